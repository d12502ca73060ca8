"""Agents of Stable-Baselines3 and sb3-contrib as teachers. Loading one runs its code."""

import importlib
import inspect
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

from glasstree import spaces
from glasstree.agents import files, statistics, training_task, zoo
from glasstree.agents.files import Saved
from glasstree.agents.observations import Observer
from glasstree.errors import InputError, RunError, describe
from glasstree.teacher_interface import Answers, MaskWriter, Step, TaskInfo, Teacher

SAVED_KEYS = (*files.TRAINING_KEYS, "buffer_size")
CHECKED_BATCHES = 16
CHECKED_BATCH_SIZE = 13  # It fills a SIMD register, and leaves a rest.


@dataclass
class Network:
    """The policy network of an agent, with what is known of its training."""

    name: str
    policy: Any
    statistics: Any  # a VecNormalize, or None
    saved: Saved
    settings: zoo.Settings
    may_lack_statistics: bool = False
    notes: list[str] = field(default_factory=list)
    files: list[Path] = field(default_factory=list)  # those that it came from, the agent's first


def _network(
    name: str, policy: Any, saved: Saved, settings: zoo.Settings, choice: statistics.Choice
) -> Network:
    return Network(
        name=f"{name} with {choice.path}" if choice.path else name,
        policy=policy,
        statistics=choice.statistics,
        saved=saved,
        settings=settings,
        notes=[note for note in (*settings.notes, choice.note) if note],
    )


def load_network(name: str, vecnormalize: str) -> Network:
    """Loads the agent that `name` gives as sb3:ALGO:FILE.zip."""
    word, _, file = name.removeprefix("sb3:").partition(":")
    by_word = {known.upper(): known for known in files.ALGORITHMS} | {"PPO_LSTM": "RecurrentPPO"}
    if word.upper() not in by_word or not file:
        raise InputError(
            f'--teacher is "{name}", but must look like sb3:ALGO:FILE.zip, '
            f"with one of {', '.join(files.ALGORITHMS)}"
        )
    path = Path(file).expanduser()
    if not path.is_file():
        path = Path(f"{path}.zip")
    if not path.is_file():
        raise InputError(f"there is no file {file}; check --teacher")
    policy, saved = files.load_policy(by_word[word.upper()], path)
    settings = zoo.read_settings(path)
    if vecnormalize == "none":
        choice = statistics.Choice()
    elif vecnormalize:
        choice = statistics.load_named(Path(vecnormalize), saved, settings)
    else:
        choice = statistics.find(path, saved, settings)
    network = _network(name, policy, saved, settings, choice)
    network.files = [path, *settings.files(), *([choice.path.expanduser()] if choice.path else [])]
    is_unknown = vecnormalize != "none" and statistics.was_normalized(saved, settings) is None
    network.may_lack_statistics = is_unknown and choice.statistics is None
    return network


def find_agent(teacher: Any) -> Any:
    """Returns the agent or the policy that `teacher` is, or whose predict() it is. Else None."""
    if inspect.ismethod(teacher) and teacher.__name__ == "predict":
        teacher = teacher.__self__
    kind = type(teacher)
    is_agent = hasattr(kind, "get_vec_normalize_env") or hasattr(kind, "obs_to_tensor")
    return teacher if is_agent else None


def _stacked_frames(vec_env: Any) -> int:
    while hasattr(vec_env, "venv"):
        if stack := vars(vec_env).get("stacked_obs"):
            return int(stack.n_stack)
        vec_env = vec_env.venv
    return 1


def network_of(agent: Any, vecnormalize: Any) -> Network:
    """Wraps an agent in memory. `vecnormalize` is None, "none", a path or a VecNormalize."""
    name = type(agent).__name__
    saved = {key: value for key, value in vars(agent).items() if key in SAVED_KEYS}
    vec_env = getattr(agent, "env", None)
    settings = zoo.Settings(frame_stack=_stacked_frames(vec_env))
    given = vecnormalize or (agent.get_vec_normalize_env() if vec_env else None)
    if given is None and statistics.was_normalized(saved, settings):
        raise statistics.lacks_statistics(name)
    if given == "none":
        choice = statistics.Choice()
    elif isinstance(given, str | Path):
        choice = statistics.load_named(Path(given), saved, settings)._replace(path=None)
    else:
        choice = statistics.Choice(statistics=given)
    network = _network(name, getattr(agent, "policy", agent), saved, settings, choice)
    network.may_lack_statistics = given is None and statistics.is_off_policy(saved)
    return network


class Agent(Teacher):
    """Acts through its policy's own predict(), deterministically."""

    def __init__(self, network: Network, task: TaskInfo) -> None:
        super().__init__(network.name)
        self.network, self.policy, self.task = network, network.policy, task
        settings, own_actions = network.settings, self.policy.action_space
        wrapper_notes = training_task.check_wrappers(self.name, settings, task)
        self.observer = Observer(
            self.name, self.policy.observation_space, task, settings, network.statistics
        )
        training_task.check_actions(self.name, own_actions, task)
        for note in (*network.notes, *wrapper_notes, *training_task.compare_specs(settings, task)):
            self.note(note)
        self.training_returns = training_task.recent_returns(network.saved, task)

        self.takes_batches = False  # until the check has shown that they change no action
        self.rounding: Callable[[], Any] = nullcontext
        if spaces.describe_actions(own_actions)["kind"] == "continuous":
            self.rounding = importlib.import_module("glasstree.agents.rounding").RowByRow
        self.is_recurrent = hasattr(self.policy, "lstm_hidden_state_shape")
        self.states: dict[int, Any] = {}  # of the LSTM, by slot: [2][layers][units]
        self.keeps_memory = self.is_recurrent or self.observer.keeps_memory
        takes_masks = "action_masks" in inspect.signature(self.policy.predict).parameters
        self.mask_writer = MaskWriter(own_actions) if takes_masks and task.has_masks else None
        if takes_masks and not task.has_masks:
            self.note(
                "the agent takes action masks, and the task gives none; give the task "
                "action_masks(), or add the ActionMasker of its training with --wrapper"
            )

        # The library's agents count their actions from 0, whatever their space says. If that space
        # starts elsewhere, the task got those numbers as they are. Otherwise a wrapper moved them.
        self.counts_from_task = not np.any(getattr(own_actions, "start", 0))
        self.tuple_indices = {
            action: index for index, action in enumerate(spaces.tuples(own_actions))
        }
        if isinstance(own_actions, gym.spaces.Discrete) and self.counts_from_task:
            if hasattr(self.policy, "q_net") or hasattr(self.policy, "quantile_net"):
                self.scores = "q-values"
            elif hasattr(self.policy, "get_distribution"):
                self.scores = "probabilities"

    def _acts_the_same_in_batches(self, steps: Sequence[Step], answers: Sequence[Answers]) -> bool:
        for step, answer in zip(steps[:CHECKED_BATCHES], answers, strict=False):
            batch = [step._replace(slot=slot) for slot in range(CHECKED_BATCH_SIZE)]
            if (self.act(batch).actions != answer.actions).any():
                return False
        return True

    def finish_check(self, steps: Sequence[Step], answers: Sequence[Answers]) -> None:
        self.takes_batches = True
        self.takes_batches = self._acts_the_same_in_batches(steps, answers)
        if not (self.network.may_lack_statistics and steps):
            return
        if statistics.seems_normalized(self.network.saved, self.observer.raw_frames(steps)):
            self.note(
                "the agent seems to have been trained under VecNormalize, because the last "
                "observation that it saw is not in the task's units, and it acts without its "
                "statistics; name them with --vecnormalize FILE"
            )

    def _lstm_states(self, steps: Sequence[Step]) -> Any:
        layers, _, units = self.policy.lstm_hidden_state_shape
        empty = np.zeros((2, layers, units), np.float32)
        return np.stack(
            [self.states[step.slot] if step.number else empty for step in steps], axis=2
        )

    def _scores(self, batch: Any, keywords: dict[str, Any]) -> Any:
        torch, policy = importlib.import_module("torch"), self.policy
        tensor, _ = policy.obs_to_tensor(batch)
        with torch.no_grad():
            if hasattr(policy, "quantile_net"):
                scores = policy.quantile_net(tensor).mean(dim=1)
            elif hasattr(policy, "q_net"):
                scores = policy.q_net(tensor)
            elif self.is_recurrent:
                states = torch.as_tensor(np.array(keywords["state"]), device=policy.device)
                starts = torch.zeros(states.shape[2], device=policy.device)
                scores = policy.get_distribution(tensor, tuple(states), starts)[
                    0
                ].distribution.probs
            else:
                scores = policy.get_distribution(tensor, **keywords).distribution.probs
        return scores.cpu().numpy()

    def _task_actions(self, actions: Any) -> Any:
        """Numbers the actions as the library does. actions: [steps][size of the agent's action]"""
        space = self.task.action_space
        described = spaces.describe_actions(space)
        if described["kind"] == "continuous":
            return actions
        if self.counts_from_task:
            if self.tuple_indices:
                rows = actions.round().tolist()
                actions = np.array([[self.tuple_indices[tuple(row)]] for row in rows])
            return actions + described["start"]
        for action in actions.astype(np.int64).reshape(-1, *(space.shape or ())):
            if action not in space:
                raise RunError(
                    f"{self.name} chose {action}, which is not in {space}. Stable-Baselines3 "
                    "ignores the start of an action space; train it under a wrapper that counts "
                    "the actions from 0"
                )
        return np.reshape(spaces.action_indexer(space)(actions), (-1, 1))

    def _act_on_batch(self, steps: Sequence[Step]) -> Answers:
        batch = self.observer.observe(steps)
        keywords: dict[str, Any] = {}
        if self.is_recurrent:
            keywords["state"] = tuple(self._lstm_states(steps))
        if self.mask_writer:
            keywords["action_masks"] = np.array([self.mask_writer.write(s.allowed) for s in steps])
        try:
            with self.rounding() if len(steps) > 1 else nullcontext():
                actions, states = self.policy.predict(batch, deterministic=True, **keywords)
            scores = None if self.scores == "none" else self._scores(batch, keywords)
        except Exception as error:
            raise RunError(f"the teacher {self.name} raised {describe(error)}") from error
        if self.is_recurrent:
            by_row = np.moveaxis(np.array(states), 2, 0)
            self.states.update(zip((step.slot for step in steps), by_row, strict=True))
        return Answers(self._task_actions(actions.reshape(len(steps), -1)).astype(float), scores)

    def act(self, steps: Sequence[Step]) -> Answers:
        if self.takes_batches:
            return self._act_on_batch(steps)
        actions, scores = zip(*(self._act_on_batch([step]) for step in steps), strict=True)
        return Answers(
            np.concatenate(actions), None if scores[0] is None else np.concatenate(scores)
        )
