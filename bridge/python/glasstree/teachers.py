"""Teachers that live in Python. Each answers a batch of observations."""

from typing import Any, Protocol

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from glasstree import spaces
from glasstree.agents import Agent
from glasstree.errors import InputError, TaskError, describe
from glasstree.tasks import import_function


class Teacher(Protocol):
    name: str
    scores: str  # "none", "probabilities" or "q-values"

    def ask(self, observations: NDArray[np.float32]) -> tuple[Any, Any]:
        """From one flat observation a row to the actions, and their scores or nothing."""


class Function:
    """py:module:function. It gets each observation in the shape and type that its task gives."""

    scores = "none"

    def __init__(self, name: str, space: gym.Space[Any], actions: gym.Space[Any]) -> None:
        module_name, _, path = name.removeprefix("py:").rpartition(":")
        if not module_name or not path:
            raise InputError(f'--teacher is "{name}", but must look like py:module:function')
        self.name = name
        self.space, self.actions, self.width = space, actions, spaces.size(actions)
        self.function = import_function(name.removeprefix("py:"), "--teacher")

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
        actions = [self._act(spaces.unflatten(self.space, row)) for row in observations]
        return spaces.index_actions(self.actions, actions), []


def load(name: str, vecnormalize: str, space: gym.Space[Any], actions: gym.Space[Any]) -> Teacher:
    if name.startswith("sb3:"):
        return Agent(name, vecnormalize, spaces.size(space), actions)
    return Function(name, space, actions)
