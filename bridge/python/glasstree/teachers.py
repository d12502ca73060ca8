"""Teachers that live in Python. Each answers a batch of observations."""

import functools
from collections.abc import Callable
from typing import Any, Protocol

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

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

    def __init__(self, name: str, space: gym.Space[Any]) -> None:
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
        self.space = space
        self.function: Callable[[Any], Any] = found

    def _act(self, observation: Any) -> float:
        try:
            action = self.function(observation)
        except (Exception, SystemExit) as error:
            raise TaskError(f"the teacher {self.name} raised {describe(error)}") from error
        number = action.item() if getattr(action, "size", 0) == 1 else action
        if isinstance(number, str) or not hasattr(number, "__float__") or np.size(number) != 1:
            raise TaskError(
                f"the teacher {self.name} returned {action!r}; return one action number"
            )
        return float(number)

    def ask(self, observations: NDArray[np.float32]) -> tuple[Any, Any]:
        shaped = observations.astype(self.space.dtype).reshape(-1, *(self.space.shape or ()))
        return [self._act(observation) for observation in shaped], []


def load(name: str, vecnormalize: str, space: gym.Space[Any], actions: int) -> Teacher:
    if name.startswith("sb3:"):
        return Agent(name, vecnormalize, gym.spaces.flatdim(space), actions)
    return Function(name, space)
