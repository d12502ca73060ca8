"""The inputs and outputs that every exported graph shares, and what it gives for a bad input."""

from typing import Any

import numpy as np

from glasstree.spaces import tuples_named
from glasstree.to_onnx.graph import DOUBLE, FLOAT, INT64, Graph

LARGEST_FLOAT = float(np.finfo(np.float32).max)


def are_finite(graph: Graph, values: str, width: int) -> str:
    """Returns whether all of a row is finite as float32, with shape (batch, 1)."""
    is_finite = graph("LessOrEqual", graph("Abs", values), LARGEST_FLOAT)
    return graph("Equal", graph.row_sums(is_finite), float(width))


class Ports:
    """A graph cannot raise, so a row that has no action gets NaN, or an integer that is no action.

    Those are the rows with NaN or an infinity, those whose mask allows nothing, and those on which
    rules would raise an exception in Python.
    """

    def __init__(self, graph: Graph, width: int, actions: dict[str, Any], dtype: str) -> None:
        self.graph, self.actions = graph, actions
        self.observation = graph.take("observation", DOUBLE if dtype == "float64" else FLOAT, width)
        self.has_action = are_finite(graph, self.observation, width)
        self.allowed = None
        if actions.get("masks"):
            self.allowed = graph.take_optional("allowed", np.ones((1, len(actions["names"])), bool))
            allows_any = graph("Greater", graph.row_sums(self.allowed), 0.0)
            self.has_action = graph("And", self.has_action, allows_any)

    def or_else(self, value: str, substitute: Any) -> str:
        """Puts `substitute` in the rows that have no action. `value` has two dimensions."""
        return self.graph("Where", self.has_action, value, substitute)

    def give_floats(self, name: str, value: str, width: int) -> None:
        self.graph.give(name, self.or_else(value, np.nan), FLOAT, width)

    def best_allowed(self, scores: str) -> str:
        """Returns the index of each row's best action. With masks, no score may be negative."""
        if self.allowed:
            scores = self.graph("Where", self.allowed, scores, -1.0)
        return self.graph("ArgMax", scores, axis=1, keepdims=0)

    def give_choice(self, index: str) -> None:
        """Outputs the number or the tuple of the action with that index."""
        names = self.actions["names"]
        tuples = tuples_named(names)
        choices = np.array(tuples or np.arange(len(names))[:, None] + self.actions["start"], float)
        self.give_integers(self.graph("Gather", choices, index), len(tuples[0]) if tuples else 0)

    def give_integers(self, value: str, tuple_length: int) -> None:
        """Outputs a discrete action of shape (batch, 1), or (batch, tuple_length) for tuples."""
        lowest = np.min(tuples_named(self.actions["names"]) or self.actions["start"])
        action = self.or_else(value, float(min(-1, lowest - 1)))
        if tuple_length:
            self.graph.give("action", action, INT64, tuple_length)
        else:
            self.graph.give("action", self.graph.columns(action, 0), INT64)
