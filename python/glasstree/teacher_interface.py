"""What every Python teacher is asked, and what it answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from glasstree import spaces
from glasstree.spaces import Space

MASK_KEYWORDS = ("action_masks", "action_mask", "mask", "allowed")


@dataclass
class TaskInfo:
    """The task that a teacher is to act in."""

    observation_space: Space
    action_space: Space
    has_masks: bool
    # An instance, which is open only until the teacher has been checked. It is None for a task that
    # this process cannot make, such as one in C. The spaces are then flat and have no bounds.
    env: gym.Env[Any, Any] | None


class Step(NamedTuple):
    """One question to a teacher."""

    observation: Any  # in the structure, shape and dtype of the observation space
    allowed: NDArray[np.bool_] | None  # [actions], if the task has action masks
    slot: int  # the sub-environment
    number: int  # the steps of the episode before this one


class Answers(NamedTuple):
    actions: NDArray[np.float64]  # [steps][action width]; a tuple action is its index
    scores: NDArray[np.float64] | None  # [steps][actions]


def are_alike(first: NDArray[Any], second: NDArray[Any]) -> bool:
    """Whether two answers differ by no more than a network's rounding from call to call."""
    if first.shape != second.shape:
        return False
    return np.array_equal(first, second) or np.allclose(first, second, 1e-4, 1e-6, equal_nan=True)


class Teacher:
    """Acts on a batch of steps. The steps of a slot come in order, one episode after another."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.scores = "none"  # or "probabilities" or "q-values"
        self.keeps_memory: bool | None = None  # None until the check has found out
        self.plays_one_episode_at_a_time = False
        self.acts_at_random = False
        self.training_returns: list[float] = []
        self.notes: list[str] = []

    @property
    def is_known_to_keep_memory(self) -> bool:
        """One that plays an episode at a time may just as well act at random."""
        return bool(self.keeps_memory) and not self.plays_one_episode_at_a_time

    @property
    def is_repeatable(self) -> bool:
        """Whether its answers depend on nothing but the steps of their own episode."""
        return not self.acts_at_random and not self.plays_one_episode_at_a_time

    def act(self, steps: Sequence[Step]) -> Answers:
        raise NotImplementedError

    def random_generators(self) -> list[Any]:
        """Lists the generators that it may draw from, besides the global ones."""
        return []

    def finish_check(self, steps: Sequence[Step], answers: Sequence[Answers]) -> None:
        """Is told the steps that it played in the check, if any, and all its first answers."""

    def note(self, sentence: str) -> None:
        line = " ".join(sentence.split())
        if line not in self.notes:
            self.notes.append(line)

    def note_lines(self) -> str:
        return "".join(f"{line}\n" for line in self.notes)


class MaskWriter:
    """Gives masks the layout of sb3-contrib.

    That of a tuple action has an entry for each value of each dimension, and not for each tuple.
    """

    def __init__(self, action_space: Space) -> None:
        self.count: int = spaces.describe_actions(action_space)["count"]
        dimensions = np.array(spaces.tuples(action_space)).T
        # [entries][tuples]: whether the tuple has that value in that dimension.
        self.has_value = np.array(
            [values == value for values in dimensions for value in np.unique(values)]
        )

    def write(self, allowed: NDArray[np.bool_] | None) -> Any:
        mask = np.ones(self.count, bool) if allowed is None else allowed.copy()
        return (self.has_value & mask).any(axis=1) if len(self.has_value) else mask
