"""Turns the library's actions, which are float32 numbers, into those of a Gymnasium space."""

from typing import Any

import numpy as np

from glasstree import spaces


class ActionDecoder:
    """Every action that it gives lies within the space, and has the space's shape and dtype."""

    def __init__(self, space: Any) -> None:
        self.space = space
        description = spaces.describe_actions(space)
        self.is_continuous = description["kind"] == "continuous"
        self.count, self.start = description["count"], description["start"]
        self.width = self.count if self.is_continuous else 1
        self.tuples = np.array(spaces.tuples(space), space.dtype)
        if self.is_continuous:
            largest = np.finfo(space.dtype).max
            self.low = np.maximum(space.low, -largest).ravel()
            self.high = np.minimum(space.high, largest).ravel()

    def decode(self, numbers: Any) -> Any:
        """Takes `width` numbers for each action, and returns a sequence of the actions."""
        if self.is_continuous:
            # A float32 may lie outside a float64 bound that it was clipped to.
            rows = np.minimum(np.maximum(numbers.reshape(-1, self.width), self.low), self.high)
            rows = rows.astype(self.space.dtype, copy=False)
        elif len(self.tuples):
            rows = self.tuples[numbers.astype(int)]
        else:
            return numbers.astype(int).tolist()
        if not self.space.shape:  # NumPy would give scalars, which a Box does not contain
            return [row.reshape(()) for row in rows]
        return rows.reshape(-1, *self.space.shape)
