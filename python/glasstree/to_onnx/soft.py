"""A cascade or a network as ONNX, from its model file. docs/files.md has that format."""

from collections.abc import Iterator
from functools import reduce
from typing import Any

import numpy as np

from glasstree.spaces import tuples_named
from glasstree.to_onnx.graph import DOUBLE, FLOAT, INT64, Graph

Json = dict[str, Any]


def _floats(numbers: Any) -> Any:
    """The file's nine digits stand for a float."""
    return np.array(numbers, np.float32).astype(np.float64)


def _affine(graph: Graph, x: str, rows: Any, *, biased: bool = True) -> str:
    product = graph("MatMul", x, _floats(rows)[:, int(biased) :].T)
    return graph("Add", product, _floats(rows)[:, 0]) if biased else product


def _paths(children: list[list[int]]) -> Any:
    """[depth][leaves]: places in a row that has each gate's two shares, and then a 1."""
    gates = len(children)
    ways: dict[int, list[int]] = {0: []}
    for gate, pair in enumerate(children):
        ways |= {child: [*ways[gate], side * gates + gate] for side, child in enumerate(pair)}
    leaves = [ways[gates + leaf] for leaf in range(gates + 1)]
    depth = max(map(len, leaves))
    return np.array([way + [2 * gates] * (depth - len(way)) for way in leaves]).T


class _Cascade:
    def __init__(self, graph: Graph, policy: Json, mode: str, ones: str) -> None:
        self.graph, self.mode, self.ones = graph, mode, ones
        self.trees, self.temperature = policy["trees"], _floats(policy["temperature"])

    def shares(self, tree: Json, x: str) -> str:
        """[batch][leaves]"""
        graph = self.graph
        if not tree["gates"]:
            return self.ones
        margins = _affine(graph, x, tree["gates"])
        if self.mode == "hard":
            tests = ("Greater", "LessOrEqual")
            sides = [graph("Cast", graph(test, margins, 0.0), to=DOUBLE) for test in tests]
        else:
            odds = (graph("Exp", graph("Mul", margins, s * self.temperature)) for s in (-1, 1))
            sides = [graph("Div", 1.0, graph("Add", own, 1.0)) for own in odds]
        row = graph("Concat", *sides, self.ones, axis=1)
        levels = [graph.columns(row, level) for level in _paths(tree["children"])]
        shares = reduce(lambda first, second: graph("Mul", first, second), levels)
        if self.mode != "likeliest":
            return shares
        places = np.arange(len(tree["gates"]) + 1)
        return graph("Cast", graph("Equal", graph("ArgMax", shares, axis=1), places), to=DOUBLE)

    def visit(self, index: int, x: str, before: list[str], weight: str) -> Iterator[str]:
        """What each way through the trees adds to the result."""
        graph, tree = self.graph, self.trees[index]
        shares = graph("Mul", weight, self.shares(tree, x))
        if "logits" in tree:
            yield graph("MatMul", shares, graph("Softmax", _floats(tree["logits"]), axis=1))
            return
        for leaf, rows in enumerate(np.split(np.array(tree["maps"]), len(tree["gates"]) + 1)):
            share = graph.columns(shares, [leaf])
            features = [*before, _affine(graph, x, rows, biased=tree.get("constants", True))]
            if tree is self.trees[-1]:
                yield graph("Mul", share, features[0])
            elif self.trees[index + 1].get("beside"):
                yield from self.visit(index + 1, x, features, share)
            else:
                yield from self.visit(index + 1, graph("Concat", *features, axis=1), [], share)


def _network(graph: Graph, policy: Json, x: str) -> str:
    *hidden, last = policy["layers"]
    for layer in hidden:
        x = graph(policy["activation"].title(), _affine(graph, x, layer["units"]))
    return _affine(graph, x, last["units"])


def translate(model: Json, mode: str) -> Graph:
    seen, actions, policy = model["observations"], model["actions"], model["policy"]
    graph, count = Graph(inputs=seen["names"], actions=actions["names"]), len(actions["names"])
    x = graph.take("observation", FLOAT, len(seen["names"]))
    x = graph("Div", graph("Sub", x, _floats(seen["mean"])), _floats(seen["scale"]))
    if policy["kind"] == "mlp":
        scores = _network(graph, policy, x)
    else:
        ones = graph("Expand", 1.0, graph("Shape", graph.columns(x, [0])))
        scores = graph("Sum", *_Cascade(graph, policy, mode, ones).visit(0, x, [], ones))

    if actions["kind"] == "continuous":
        amounts = graph("Mul", scores, _floats(actions["scale"]))
        amounts = graph("Add", amounts, _floats(actions["mean"]))
        amounts = graph(
            "Min", graph("Max", amounts, _floats(actions["low"])), _floats(actions["high"])
        )
        graph.give("action", amounts, FLOAT, count)
        return graph
    choices = np.array(tuples_named(actions["names"]) or np.arange(count) + actions["start"])
    chosen = graph("Gather", choices, graph("ArgMax", scores, axis=1, keepdims=0))
    graph.give("action", chosen, INT64, *choices.shape[1:])
    probabilities = graph("Softmax", scores, axis=1) if policy["kind"] == "mlp" else scores
    graph.give("probabilities", probabilities, FLOAT, count)
    return graph
