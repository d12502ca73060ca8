"""Converts a soft tree or an MLP to ONNX, from the model file that docs/files.md describes."""

from collections.abc import Iterator
from functools import reduce
from typing import Any

import numpy as np

from glasstree.to_onnx.graph import DOUBLE, FLOAT, Graph
from glasstree.to_onnx.ports import Ports
from glasstree.to_onnx.rules import compute_definitions

Json = dict[str, Any]


def _floats(numbers: Any) -> Any:
    """Rounds to float32, which is what the model file's decimals stand for, and then widens."""
    return np.array(numbers, np.float32).astype(np.float64)


def _affine(graph: Graph, x: str, rows: Any, *, biased: bool = True) -> str:
    product = graph("MatMul", x, _floats(rows)[:, int(biased) :].T)
    return graph("Add", product, _floats(rows)[:, 0]) if biased else product


def _paths(children: list[list[int]]) -> Any:
    """Returns the branches on each leaf's path, as indices of shape (depth, leaves).

    They index a row that has each gate's probability of its first child, then each gate's
    probability of its second child, and then a 1, which pads the shorter paths.
    """
    gates = len(children)
    paths: dict[int, list[int]] = {0: []}
    for gate, pair in enumerate(children):
        paths |= {child: [*paths[gate], side * gates + gate] for side, child in enumerate(pair)}
    leaves = [paths[gates + leaf] for leaf in range(gates + 1)]
    depth = max(map(len, leaves))
    return np.array([path + [2 * gates] * (depth - len(path)) for path in leaves]).T


class _Cascade:
    def __init__(self, graph: Graph, policy: Json, mode: str, ones: str) -> None:
        self.graph, self.mode, self.ones = graph, mode, ones
        self.trees, self.temperature = policy["trees"], _floats(policy["temperature"])

    def leaf_weights(self, tree: Json, x: str) -> str:
        """Returns each leaf's weight in this inference mode, with shape (batch, leaves)."""
        graph = self.graph
        if not tree["gates"]:
            return self.ones
        margins = _affine(graph, x, tree["gates"])
        if self.mode == "hard":
            tests = ("Greater", "LessOrEqual")
            sides = [graph("Cast", graph(test, margins, 0.0), to=DOUBLE) for test in tests]
        else:
            odds = (graph("Exp", graph("Mul", margins, s * self.temperature)) for s in (-1, 1))
            sides = [graph("Div", 1.0, graph("Add", value, 1.0)) for value in odds]
        row = graph("Concat", *sides, self.ones, axis=1)
        levels = [graph.columns(row, level) for level in _paths(tree["children"])]
        weights = reduce(lambda first, second: graph("Mul", first, second), levels)
        if self.mode != "likeliest":
            return weights
        leaf_indices = np.arange(len(tree["gates"]) + 1)
        return graph(
            "Cast", graph("Equal", graph("ArgMax", weights, axis=1), leaf_indices), to=DOUBLE
        )

    def path_outputs(self, index: int, x: str, before: list[str], weight: str) -> Iterator[str]:
        """Yields the weighted output of each path through the trees from `index` onwards."""
        graph, tree = self.graph, self.trees[index]
        weights = graph("Mul", weight, self.leaf_weights(tree, x))
        if "logits" in tree:
            yield graph("MatMul", weights, graph("Softmax", _floats(tree["logits"]), axis=1))
            return
        for leaf, rows in enumerate(np.split(np.array(tree["maps"]), len(tree["gates"]) + 1)):
            leaf_weight = graph.columns(weights, [leaf])
            features = [*before, _affine(graph, x, rows, biased=tree.get("constants", True))]
            if tree is self.trees[-1]:
                yield graph("Mul", leaf_weight, features[0])
            elif self.trees[index + 1].get("beside"):
                yield from self.path_outputs(index + 1, x, features, leaf_weight)
            else:
                yield from self.path_outputs(
                    index + 1, graph("Concat", *features, axis=1), [], leaf_weight
                )


def _network(graph: Graph, policy: Json, x: str) -> str:
    *hidden, last = policy["layers"]
    for layer in hidden:
        x = graph(policy["activation"].title(), _affine(graph, x, layer["units"]))
    return _affine(graph, x, last["units"])


def _renormalize(graph: Graph, probabilities: str, allowed: str, chosen: str, count: int) -> str:
    """Shares the probability among the allowed actions. If they have none, the chosen gets it."""
    kept = graph("Where", allowed, probabilities, 0.0)
    total = graph.row_sums(kept)
    is_chosen = graph("Equal", graph("Unsqueeze", chosen, [1]), np.arange(count))
    shares = graph("Div", kept, total)
    return graph("Where", graph("Greater", total, 0.0), shares, graph("Cast", is_chosen, to=DOUBLE))


def translate(model: Json, mode: str, dtype: str) -> Graph:
    observations, actions, policy = model["observations"], model["actions"], model["policy"]
    graph, count = (
        Graph(inputs=observations["names"], actions=actions["names"]),
        len(actions["names"]),
    )
    ports = Ports(graph, len(observations["names"]), actions, dtype)
    x = ports.observation
    if dtype == "float64":  # It learnt on float32.
        x = graph("Cast", graph("Cast", x, to=FLOAT), to=DOUBLE)
    mean, scale = observations["mean"], observations["scale"]
    if definitions := model.get("definitions"):
        x = graph("Concat", x, compute_definitions(ports, definitions, x), axis=1)
        mean, scale = mean + definitions["mean"], scale + definitions["scale"]
    x = graph("Div", graph("Sub", x, _floats(mean)), _floats(scale))
    if policy["kind"] == "mlp":
        scores = _network(graph, policy, x)
    else:
        ones = graph("Expand", 1.0, graph("Shape", graph.columns(x, [0])))
        scores = graph("Sum", *_Cascade(graph, policy, mode, ones).path_outputs(0, x, [], ones))

    if actions["kind"] == "continuous":
        action = graph("Mul", scores, _floats(actions["scale"]))
        action = graph("Add", action, _floats(actions["mean"]))
        action = graph("Max", action, _floats(actions["low"]))
        action = graph("Min", action, _floats(actions["high"]))
        ports.give_floats("action", action, count)
        return graph
    probabilities = graph("Softmax", scores, axis=1) if policy["kind"] == "mlp" else scores
    chosen = ports.best_allowed(probabilities)
    ports.give_choice(chosen)
    if ports.allowed:
        probabilities = _renormalize(graph, probabilities, ports.allowed, chosen, count)
    ports.give_floats("probabilities", probabilities, count)
    return graph
