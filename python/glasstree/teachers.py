"""Teachers that are written in Python. Each acts on a batch of observations."""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from glasstree import spaces
from glasstree.agents import Agent, Network, load_network
from glasstree.errors import InputError, RunError, describe
from glasstree.spaces import Space
from glasstree.tasks import import_function

Source = Network | Callable[[Any], Any]


class Teacher(Protocol):
    name: str
    scores: str  # "none", "probabilities" or "q-values"

    def ask(self, observations: NDArray[np.float32]) -> tuple[Any, Any]:
        """Returns the actions for a batch of flat observations, and their scores if it has any."""


class Function:
    """A user's function. It gets each observation in the observation space's shape and dtype."""

    scores = "none"

    def __init__(
        self, name: str, function: Callable[[Any], Any], space: Space, actions: Space
    ) -> None:
        self.name, self.function = name, function
        self.space, self.width = space, spaces.size(actions)
        self.index_actions = spaces.action_indexer(actions)

    def _act(self, observation: Any) -> Any:
        try:
            action = self.function(observation)
        except (Exception, SystemExit) as error:
            raise RunError(f"the teacher {self.name} raised {describe(error)}") from error
        if isinstance(action, tuple) and len(action) == 2 and action[1] is None:
            action = action[0]  # an agent's predict() returns (action, state)
        plain = action.tolist() if hasattr(action, "tolist") else action
        numbers = np.asarray(plain, object).ravel()
        if len(numbers) != self.width or not all(hasattr(value, "__float__") for value in numbers):
            wanted = "one action number" if self.width == 1 else f"{self.width} numbers"
            raise RunError(f"the teacher {self.name} returned {action!r}; return {wanted}")
        return numbers.astype(float)

    def ask(self, observations: NDArray[np.float32]) -> tuple[Any, Any]:
        actions = [self._act(spaces.unflatten(self.space, row)) for row in observations]
        return self.index_actions(actions), []


def find(name: str, vecnormalize: str) -> Source:
    """Loads the teacher that `name` gives as sb3:ALGO:FILE.zip or py:module:function."""
    if name.startswith("sb3:"):
        return load_network(name, vecnormalize)
    module_name, _, path = name.removeprefix("py:").rpartition(":")
    if not module_name or not path:
        raise InputError(f'--teacher is "{name}", but must look like py:module:function')
    return import_function(name.removeprefix("py:"), "--teacher")


def employ(name: str, source: Source, space: Space, actions: Space) -> Teacher:
    if isinstance(source, Network):
        return Agent(source, spaces.size(space), actions)
    return Function(name, source, space, actions)
