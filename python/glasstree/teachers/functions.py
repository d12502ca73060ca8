"""A user's function, class or callable object as a teacher."""

import copy
import inspect
import itertools
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from glasstree import spaces
from glasstree.errors import InputError, RunError, describe
from glasstree.teacher_interface import (
    MASK_KEYWORDS,
    Answers,
    MaskWriter,
    Step,
    TaskInfo,
    Teacher,
    are_alike,
)
from glasstree.teachers import networks
from glasstree.teachers.memory import Memory, RandomState

PROBABILITY_TOLERANCE = 0.01  # of their sum, which suits rounded ones
INTEGERS = (int, np.integer)
RESETS = 4  # that may show an attribute of the environment to be its state

# Takes an observation and its mask, and keeps the memory of one episode.
Player = Callable[[Any, Any], Any]


def _parameters(function: Any) -> Mapping[str, inspect.Parameter]:
    try:
        return inspect.signature(function).parameters
    except (TypeError, ValueError):  # a function in C may have no signature
        return {}


def _find_reset(teacher: Any) -> Callable[[], Any] | None:
    owner = getattr(teacher, "__self__", teacher)
    reset = getattr(owner, "reset", None)
    if not inspect.ismethod(reset) or isinstance(owner, gym.Env):
        return None
    needs_arguments = any(
        parameter.default is parameter.empty and parameter.kind is parameter.POSITIONAL_OR_KEYWORD
        for parameter in _parameters(reset).values()
    )
    return None if needs_arguments else reset


class _Caller:
    """Calls the user's code with the keywords that it takes. It is a Player."""

    def __init__(self, teacher: Any, task: TaskInfo) -> None:
        self.reset = _find_reset(teacher)
        self.function = getattr(teacher, "predict", teacher)
        is_module = networks.is_torch_module(self.function)
        all_parameters = _parameters(self.function.forward if is_module else self.function)
        parameters = dict(list(all_parameters.items())[1:])  # those after the observation
        if is_module:
            self.function = networks.TorchFunction(self.function)

        self.keywords: dict[str, Any] = {}
        if "deterministic" in parameters and parameters["deterministic"].default is False:
            self.keywords["deterministic"] = True
        self.passes_state = "state" in parameters and "episode_start" in parameters
        self.state = None
        self.has_started = False
        # A parameter with another default than None is the user's own setting.
        defaults = (inspect.Parameter.empty, None) if task.has_masks else (inspect.Parameter.empty,)
        self.mask_keywords = [
            name
            for name in MASK_KEYWORDS
            if name in parameters and any(parameters[name].default is value for value in defaults)
        ]
        self.write_mask = MaskWriter(task.action_space).write if self.mask_keywords else None

    def __call__(self, observation: Any, allowed: NDArray[np.bool_] | None) -> Any:
        is_first, self.has_started = not self.has_started, True
        if is_first and self.reset:
            self.reset()
        keywords = self.keywords
        if self.write_mask:
            keywords = keywords | {self.mask_keywords[0]: self.write_mask(allowed)}
        if self.passes_state:
            keywords = keywords | {"state": self.state, "episode_start": np.array([is_first])}
            action, self.state = self.function(observation, **keywords)
            return action
        answer = self.function(observation, **keywords)
        if isinstance(answer, tuple) and len(answer) == 2 and answer[1] is None:
            return answer[0]  # an agent's predict() returns (action, state)
        return answer


def _are_probabilities(scores: NDArray[np.float64]) -> bool:
    sums = scores.sum(axis=1)
    return bool((scores >= 0).all() and (abs(sums - 1) <= PROBABILITY_TOLERANCE).all())


def _agree(first: list[float], second: list[float]) -> bool:
    return first == second or are_alike(np.array(first), np.array(second))


def _numbers_in(answer: Any) -> list[Any]:
    """Flattens lists, tuples, arrays and tensors. Each number stays an int or a float."""
    plain = answer.tolist() if hasattr(answer, "tolist") else answer
    if isinstance(plain, (int, float, str, bytes)) or not isinstance(plain, Sequence):
        return [plain]
    return [number for part in plain for number in _numbers_in(part)]


def _is_action_and_more(answer: Any) -> bool:
    """Tells a tuple such as (action, log_probability) from scores, and from (1, 0)."""
    if not isinstance(answer, tuple):
        return False
    values = _numbers_in(answer)
    is_one_hot = all(value in (0, 1) for value in values) and sum(values) == 1
    return isinstance(values[0], int) and not is_one_hot


def _state_among(names: list[str], env: gym.Env[Any, Any]) -> list[str]:
    """Names the attributes of `env`, which has just been played, that a reset changes."""

    def describe_all() -> list[str]:
        values = (env.get_wrapper_attr(name) for name in names)
        return [repr(value() if inspect.ismethod(value) else value) for value in values]

    changed: set[str] = set()
    with suppress(Exception):  # The run itself reports what the task raises.
        played = describe_all()
        for seed in range(RESETS if names else 0):
            env.reset(seed=seed)
            changed.update(itertools.compress(names, map(str.__ne__, played, describe_all())))
    return sorted(changed)


def _package_of(teacher: Any) -> str:
    module = getattr(getattr(teacher, "func", teacher), "__module__", None)
    package = str(module).partition(".")[0]
    return "" if package == "torch" else package


class Function(Teacher):
    """Each episode has a Player: an instance of a class, or else a copy of the teacher's memory.

    If the check finds no memory, one Player serves all episodes. That is the user's own object, so
    a cache or a log in it works as it does elsewhere.
    """

    def __init__(
        self, name: str, source: Callable[..., Any], task: TaskInfo, *, may_copy: bool = True
    ) -> None:
        super().__init__(name)
        self.source, self.task = source, task
        actions = spaces.describe_actions(task.action_space)
        self.start, self.width = actions["start"], spaces.size(task.action_space)
        self.score_count = actions["count"] if actions["kind"] == "discrete" else 0
        self.index_actions = spaces.action_indexer(task.action_space)
        self.players: dict[int, Player] = {}  # by slot
        self.caller = None if inspect.isclass(source) else _Caller(source, task)
        self.memory = Memory(self.caller or source, _package_of(source), may_copy=may_copy)
        self.common_player: Player | None = None
        self.episodes: dict[int, list[Step]] = {}  # by slot, while there is a common player
        self.first_random_state = RandomState(self.memory.generators)
        self.draws_random_numbers = False  # as far as is known

    def random_generators(self) -> list[Any]:
        return self.memory.generators

    def finish_check(self, steps: Sequence[Step], answers: Sequence[Answers]) -> None:
        given = [answer.scores for answer in answers if answer.scores is not None]
        if given:
            is_distribution = _are_probabilities(np.concatenate(given))
            self.scores = "probabilities" if is_distribution else "q-values"
        if not self.keeps_memory and self.caller and not self.caller.reset:
            self.common_player = self.caller
        if steps and self.task.env is not None:
            self._check_own_env(self.task.env)

    def _check_own_env(self, env: gym.Env[Any, Any]) -> None:
        """The user's loop steps the environment that the teacher holds, and glasstree does not."""
        names = self.memory.explorer.env_attributes_read(env)
        if state := _state_among(names, env):
            self.note(
                f"the teacher reads {', '.join(state)} from an environment of its own, which "
                "stands still while glasstree plays on others, so its actions are probably wrong; "
                "put what it needs into the observation, and take masks as the parameter "
                "action_masks"
            )

    def _new_player(self) -> Player:
        if self.caller:
            return self.memory.new_copy()
        try:
            instance = self.source()
        except (Exception, SystemExit) as error:
            raise RunError(
                f"the teacher {self.name} must be a class that takes no arguments, and making it "
                f"raised {describe(error)}"
            ) from error
        if not callable(instance) and not hasattr(instance, "predict"):
            raise InputError(
                f"an instance of the teacher {self.name} cannot be called; "
                "give it __call__(self, observation) or predict(self, observation)"
            )
        return _Caller(instance, self.task)

    def _ask(self, player: Player, step: Step) -> list[float]:
        """Returns an action, or a score for each action."""
        seen = step.observation  # The teacher gets a copy, which it may change or keep.
        seen = seen.copy() if isinstance(seen, np.ndarray) else copy.deepcopy(seen)
        try:
            answer = player(seen, step.allowed)
        except (Exception, SystemExit) as error:
            raise RunError(f"the teacher {self.name} raised {describe(error)}") from error
        if self.width == 1 and isinstance(answer, INTEGERS):  # the usual answer, so it is quick
            return [float(answer)]
        numbers = _numbers_in(answer)
        are_scores = len(numbers) == self.score_count > 0 and not _is_action_and_more(answer)
        fits = len(numbers) == self.width or are_scores
        if not fits or not all(hasattr(value, "__float__") for value in numbers):
            wanted = "one action number" if self.width == 1 else f"{self.width} numbers"
            if self.score_count:
                wanted += f", or {self.score_count} probabilities or scores"
            raise RunError(f"the teacher {self.name} returned {answer!r}; return {wanted}")
        return list(map(float, numbers))

    def _ask_own_player(self, step: Step) -> list[float]:
        if step.number == 0:
            self.players[step.slot] = self._new_player()
        return self._ask(self.players[step.slot], step)

    def _ask_common_player(self, player: Player, steps: Sequence[Step]) -> list[Any] | None:
        """Returns None if the teacher turns out to keep memory.

        Some memory shows only in steps that the check did not reach. So slot 0 has a player of its
        own as well, and the two must agree. Giving both the same random numbers is slow, so that
        begins only once chance has made them differ.
        """
        rows = []
        for step in steps:
            if step.slot == 0:
                saved = RandomState(self.memory.generators) if self.draws_random_numbers else None
                expected = self._ask_own_player(step)
                if saved:
                    saved.restore()
            rows.append(self._ask(player, step))
            if step.slot == 0 and not _agree(rows[-1], expected):
                if self.draws_random_numbers or not self.first_random_state.has_moved():
                    return None
                self.draws_random_numbers = True
        for step in steps:
            if step.number == 0:
                self.episodes[step.slot] = []
            self.episodes[step.slot].append(step)
        return rows

    def _separate_episodes(self) -> None:
        """Gives each slot a player that has seen the slot's episode so far."""
        self.common_player, self.keeps_memory = None, True
        self.note(
            "the teacher keeps memory, which showed only after it had begun to serve several "
            "episodes at once, so a few of its actions may be wrong; write it as a class, of which "
            "each episode gets an instance, and distill it with --memory"
        )
        for episode in self.episodes.values():
            for step in episode:
                self._ask_own_player(step)
        self.episodes.clear()

    def _scores_of(self, row: NDArray[np.float64]) -> NDArray[np.float64]:
        if len(row) == self.width:  # It returns scores on other steps, and an action on this one.
            index = np.ravel(self.index_actions([row]))[0] - self.start
            if index not in range(self.score_count):
                raise RunError(f"the teacher's action {row} is not in {self.task.action_space}")
            return np.array(np.arange(self.score_count) == index, float)
        finite = row[row != -np.inf]  # minus infinity is the usual logit of a forbidden action
        if not finite.size or not np.isfinite(finite).all():
            raise RunError(f"the teacher {self.name} gave a score that is not finite; mend it")
        return (
            np.maximum(row, np.nextafter(finite.min(), -np.inf)) if finite.size < row.size else row
        )

    def act(self, steps: Sequence[Step]) -> Answers:
        rows = None
        if self.common_player:
            rows = self._ask_common_player(self.common_player, steps)
            if rows is None:
                self._separate_episodes()
        if rows is None:
            rows = [self._ask_own_player(step) for step in steps]
        if self.scores == "none" and all(len(row) == self.width for row in rows):
            return Answers(np.array(self.index_actions(rows), float).reshape(len(rows), -1), None)

        scores = np.array([self._scores_of(np.array(row)) for row in rows])
        if self.scores == "probabilities":
            if not _are_probabilities(scores):
                raise RunError(
                    f"the teacher {self.name} returned probabilities at first, and now numbers "
                    "that are negative or do not add up to 1; return one kind throughout"
                )
            scores /= scores.sum(axis=1, keepdims=True)
        return Answers(scores.argmax(axis=1)[:, None] + float(self.start), scores)
