"""Teachers that live in Python. Each answers a batch of observations."""

import functools
from collections.abc import Callable
from typing import Any, Protocol

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from glasstree import spaces
from glasstree.agents import Agent
from glasstree.errors import InputError, TaskError, describe
from glasstree.tasks import import_user_module


class Teacher(Protocol):
    name: str
    scores: str  # "none", "probabilities" or "q-values"

    def ask(self, observations: NDArray[np.float32]) -> tuple[Any, Any]:
        """From one flat observation a row to the actions, and their scores or nothing."""


class Function:
    """py:module:function. It gets each observation in the shape and type that its task gives."""

    scores = "none"

    def __init__(self, name: str, space: gym.Space[Any], width: int) -> None:
        module_name, _, path = name.removeprefix("py:").rpartition(":")
        if not module_name or not path:
            raise InputError(f'--teacher is "{name}", but must look like py:module:function')
        module = import_user_module(module_name)
        try:
            found: Any = functools.reduce(getattr, path.split("."), module)
        except AttributeError:
            found = None
        if not callable(found):
            raise InputError(f"{module.__file__} has no function {path}; check --teacher")
        self.name = name
        self.space, self.width = space, width
        self.function: Callable[[Any], Any] = found

    def _act(self, observation: Any) -> Any:
        try:
            action = self.function(observation)
        except (Exception, SystemExit) as error:
            raise TaskError(f"the teacher {self.name} raised {describe(error)}") from error
        numbers = np.asarray(
            action.tolist() if hasattr(action, "tolist") else action, object
        ).ravel()
        if len(numbers) != self.width or not all(hasattr(own, "__float__") for own in numbers):
            wanted = "one action number" if self.width == 1 else f"{self.width} numbers"
            raise TaskError(f"the teacher {self.name} returned {action!r}; return {wanted}")
        return numbers.astype(float)

    def ask(self, observations: NDArray[np.float32]) -> tuple[Any, Any]:
        return [self._act(spaces.unflatten(self.space, row)) for row in observations], []


def load(
    name: str, vecnormalize: str, space: gym.Space[Any], actions: int, continuous: bool
) -> Teacher:
    if name.startswith("sb3:"):
        return Agent(name, vecnormalize, spaces.size(space), actions, continuous)
    return Function(name, space, actions if continuous else 1)
