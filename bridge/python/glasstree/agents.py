"""Stable-Baselines3 agents as teachers. Loading one unpickles it, and so runs its code."""

import importlib
import pickle
import re
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector.utils import concatenate, create_empty_array
from numpy.typing import NDArray

from glasstree import spaces
from glasstree.errors import InputError, describe, install_hint

ALGORITHMS = ("PPO", "A2C", "DQN", "SAC", "TD3", "DDPG")

# Acting needs none of these, and they are what fails to unpickle in another Python.
UNUSED = {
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
        return getattr(library, algorithm).load(path, device="cpu", custom_objects=UNUSED)
    except Exception as error:
        raise InputError(
            f"{path} does not load as {algorithm}; check the algorithm and the file. "
            f"{describe(error)}"
        ) from error


def _find_statistics(path: Path) -> Path | None:
    """Where CheckpointCallback, the RL Zoo and the library's examples put them."""
    names = [
        re.sub(r"(_\d+_steps)?$", r"_vecnormalize\1.pkl", path.stem, count=1),
        f"{path.stem}/vecnormalize.pkl",
        f"{path.stem}.pkl",
        "vecnormalize.pkl",
        "vec_normalize.pkl",
    ]
    return next((path.parent / name for name in names if (path.parent / name).is_file()), None)


def _choose_statistics(agent: Any, path: Path, named: str) -> Path | None:
    if named:
        return None if named == "none" else Path(named)
    if hasattr(agent, "replay_buffer"):
        return _find_statistics(path)
    # PPO and A2C keep an original observation only when they train under VecNormalize.
    if agent._last_original_obs is None:
        return None
    if found := _find_statistics(path):
        return found
    raise InputError(
        f"{path} was trained under VecNormalize, and its statistics are not beside it; name them "
        "with --vecnormalize FILE, or do without with --vecnormalize none"
    )


def _load_statistics(path: Path, agent: Any) -> Any:
    try:
        statistics = pickle.loads(path.read_bytes())
        statistics.normalize_obs(agent.observation_space.sample())
    except Exception as error:
        raise InputError(
            f"{path} is not this agent's VecNormalize file ({error}); check --vecnormalize"
        ) from error
    return statistics


class Agent:
    """sb3:ALGO:FILE.zip. It takes its most probable or most valuable action."""

    def __init__(self, name: str, vecnormalize: str, inputs: int, task: gym.Space[Any]) -> None:
        algorithm, _, file = name.removeprefix("sb3:").partition(":")
        if algorithm.upper() not in ALGORITHMS or not file:
            raise InputError(
                f'--teacher is "{name}", but must look like sb3:ALGO:FILE.zip, '
                f"with one of {', '.join(ALGORITHMS)}"
            )
        path = Path(file).expanduser()
        path = path if path.is_file() else Path(f"{path}.zip")
        if not path.is_file():
            raise InputError(f"there is no file {file}; check --teacher")
        self.agent = _load_agent(algorithm.upper(), path)
        seen, done = self.agent.observation_space, self.agent.action_space
        own, wanted = spaces.describe_actions(done), spaces.describe_actions(task)
        actions = wanted["count"]
        if (spaces.size(seen), own["count"], own["kind"]) != (inputs, actions, wanted["kind"]):
            raise InputError(
                f"{path} observes {seen.shape} and acts in {done}, but the task has {inputs} "
                f"observations and {actions} actions; use the task that it was trained on"
            )
        found = _choose_statistics(self.agent, path, vecnormalize)
        self.statistics = _load_statistics(found, self.agent) if found else None
        self.name = f"{name} with {found}" if found else name
        self.scores = "q-values" if hasattr(self.agent, "q_net") else "probabilities"
        self.scores = self.scores if isinstance(done, gym.spaces.Discrete) else "none"
        self.agent.policy.set_training_mode(False)

    def ask(self, observations: NDArray[np.float32]) -> tuple[Any, Any]:
        seen = self.agent.observation_space
        empty: Any = create_empty_array(seen, len(observations))
        batch = concatenate(seen, [spaces.unflatten(seen, row) for row in observations], empty)
        batch = self.statistics.normalize_obs(batch) if self.statistics else batch
        if self.scores == "none":
            actions = self.agent.predict(batch, deterministic=True)[0]
            return spaces.index_actions(self.agent.action_space, actions), []
        policy = self.agent.policy
        tensor, _ = policy.obs_to_tensor(batch)
        if self.scores == "q-values":
            scores = policy.q_net(tensor).detach().numpy()
        else:
            scores = policy.get_distribution(tensor).distribution.probs.detach().numpy()
        return scores.argmax(axis=1) + self.agent.action_space.start, scores
