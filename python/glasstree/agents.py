"""Stable-Baselines3 agents as teachers. Loading one unpickles it, and so runs its code."""

import importlib
import pickle
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector.utils import concatenate, create_empty_array
from numpy.typing import NDArray

from glasstree import spaces
from glasstree.errors import InputError, describe, install_hint

ALGORITHMS = ("PPO", "A2C", "DQN", "SAC", "TD3", "DDPG")

# These replace saved training settings, which inference does not need and which often fail to
# unpickle under another Python version.
CUSTOM_OBJECTS = {
    "learning_rate": 0.0,
    "lr_schedule": lambda _: 0.0,
    "clip_range": lambda _: 0.0,
    "exploration_schedule": lambda _: 0.0,
    "buffer_size": 1,
}


def _load_agent(algorithm: str, path: Path) -> Any:
    try:
        library = importlib.import_module("stable_baselines3")
    except ImportError as error:
        hint = install_hint("stable-baselines3")
        raise InputError(f"an sb3: teacher needs Stable-Baselines3 ({error}); {hint}") from error
    try:
        return getattr(library, algorithm).load(path, device="cpu", custom_objects=CUSTOM_OBJECTS)
    except Exception as error:
        raise InputError(
            f"{path} does not load as {algorithm}; check the algorithm and the file. "
            f"{describe(error)}"
        ) from error


def _find_statistics(path: Path) -> Path | None:
    """Looks for VecNormalize statistics where CheckpointCallback, the RL Zoo and SB3 save them."""
    names = [
        re.sub(r"(_\d+_steps)?$", r"_vecnormalize\1.pkl", path.stem, count=1),
        f"{path.stem}/vecnormalize.pkl",
        f"{path.stem}.pkl",
        "vecnormalize.pkl",
        "vec_normalize.pkl",
    ]
    return next((path.parent / name for name in names if (path.parent / name).is_file()), None)


def _needs_statistics(agent: Any) -> bool:
    """PPO and A2C keep an original observation only when they train under VecNormalize."""
    return not hasattr(agent, "replay_buffer") and agent._last_original_obs is not None


def _lacks_statistics(name: object) -> InputError:
    return InputError(
        f"{name} was trained under VecNormalize, and its statistics are not beside it; name them "
        "with --vecnormalize FILE, or do without with --vecnormalize none"
    )


def _choose_statistics(agent: Any, path: Path, named: str) -> Path | None:
    if named:
        return None if named == "none" else Path(named)
    if not _needs_statistics(agent):
        return _find_statistics(path) if hasattr(agent, "replay_buffer") else None
    if found := _find_statistics(path):
        return found
    raise _lacks_statistics(path)


def _load_statistics(path: Path, agent: Any) -> Any:
    try:
        statistics = pickle.loads(path.read_bytes())
        statistics.normalize_obs(agent.observation_space.sample())
    except Exception as error:
        raise InputError(
            f"{path} is not this agent's VecNormalize file ({error}); check --vecnormalize"
        ) from error
    return statistics


@dataclass
class Network:
    """The policy network of an agent, with its observation normalisation."""

    name: str
    policy: Any
    statistics: Any  # a VecNormalize, or None


def load_network(name: str, vecnormalize: str) -> Network:
    """Loads the agent that `name` gives as sb3:ALGO:FILE.zip."""
    algorithm, _, file = name.removeprefix("sb3:").partition(":")
    if algorithm.upper() not in ALGORITHMS or not file:
        raise InputError(
            f'--teacher is "{name}", but must look like sb3:ALGO:FILE.zip, '
            f"with one of {', '.join(ALGORITHMS)}"
        )
    path = Path(file).expanduser()
    if not path.is_file():
        path = Path(f"{path}.zip")
    if not path.is_file():
        raise InputError(f"there is no file {file}; check --teacher")
    agent = _load_agent(algorithm.upper(), path)
    if found := _choose_statistics(agent, path, vecnormalize):
        return Network(f"{name} with {found}", agent.policy, _load_statistics(found, agent))
    return Network(name, agent.policy, None)


def network_of(agent: Any, vecnormalize: Any) -> Network:
    """Wraps an agent in memory. `vecnormalize` is None, "none", a path or a VecNormalize."""
    name, statistics = type(agent).__name__, vecnormalize or agent.get_vec_normalize_env()
    if statistics is None and _needs_statistics(agent):
        raise _lacks_statistics(name)
    if isinstance(statistics, str | Path):
        statistics = None if statistics == "none" else _load_statistics(Path(statistics), agent)
    return Network(name, agent.policy, statistics)


class Agent:
    """A teacher that acts deterministically, with the most probable or highest-Q action."""

    def __init__(self, network: Network, inputs: int, task: gym.Space[Any]) -> None:
        self.name, self.policy, self.statistics = network.name, network.policy, network.statistics
        observation_space, action_space = self.policy.observation_space, self.policy.action_space
        agent_actions = spaces.describe_actions(action_space)
        env_actions = spaces.describe_actions(task)
        actions = env_actions["count"]
        agent_sizes = spaces.size(observation_space), agent_actions["count"], agent_actions["kind"]
        if agent_sizes != (inputs, actions, env_actions["kind"]):
            raise InputError(
                f"{self.name} observes {observation_space.shape} and acts in {action_space}, "
                f"but the task has {inputs} observations and {actions} actions; "
                "use the task that it was trained on"
            )
        self.index_actions = spaces.action_indexer(action_space)
        if not isinstance(action_space, gym.spaces.Discrete):
            self.scores = "none"
        elif hasattr(self.policy, "q_net"):
            self.scores = "q-values"
        else:
            self.scores = "probabilities"
        self.policy.set_training_mode(False)

    def ask(self, observations: NDArray[np.float32]) -> tuple[Any, Any]:
        policy, observation_space = self.policy, self.policy.observation_space
        empty: Any = create_empty_array(observation_space, len(observations))
        batch = concatenate(
            observation_space,
            [spaces.unflatten(observation_space, row) for row in observations],
            empty,
        )
        if self.statistics:
            batch = self.statistics.normalize_obs(batch)
        if self.scores == "none":
            return self.index_actions(policy.predict(batch, deterministic=True)[0]), []
        tensor, _ = policy.obs_to_tensor(batch)
        if self.scores == "q-values":
            scores = policy.q_net(tensor).detach().cpu().numpy()
        else:
            scores = policy.get_distribution(tensor).distribution.probs.detach().cpu().numpy()
        return scores.argmax(axis=1) + policy.action_space.start, scores
