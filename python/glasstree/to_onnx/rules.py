"""Converts rules to ONNX. Every branch is computed, and the conditions select the result."""

import ast
from typing import Any

import numpy as np

from glasstree.to_onnx.graph import DOUBLE, FLOAT, INT64, Graph

OPERATORS = {
    ast.Add: "Add",
    ast.Sub: "Sub",
    ast.Mult: "Mul",
    ast.Lt: "Less",
    ast.LtE: "LessOrEqual",
    ast.Gt: "Greater",
    ast.GtE: "GreaterOrEqual",
    ast.Eq: "Equal",
}


def _flatten(node: Any) -> list[Any]:
    """Flattens nested tuples into a list of expressions."""
    if not isinstance(node, ast.Tuple):
        return [node]
    return [leaf for item in node.elts for leaf in _flatten(item)]


class _Translation:
    """Translates statements. Each variable is a tensor of shape (batch, 1).

    The source was printed by the library, so only the forms that it prints are handled.
    """

    def __init__(self, graph: Graph, variables: dict[str, str]) -> None:
        self.graph, self.variables = graph, variables
        self.returns: list[tuple[Any, list[Any]]] = []

    def value(self, node: Any) -> Any:
        match node:
            case ast.Constant():
                return np.float64(ast.literal_eval(node))
            case ast.Name(name):
                return self.variables[name]
            case ast.UnaryOp(_, operand):
                return self.graph("Neg", self.value(operand))
            case ast.BinOp(left, sign, right) | ast.Compare(left, [sign], [right]):
                return self.graph(OPERATORS[type(sign)], self.value(left), self.value(right))
            case ast.BoolOp(_, [first, *others]):
                rest = ast.BoolOp(ast.And(), others) if others[1:] else others[0]
                return self.graph("And", self.value(first), self.value(rest))
        return self.graph(node.func.id.title(), *map(self.value, node.args))

    def run(self, statements: list[Any], reached: Any) -> None:
        graph = self.graph
        for statement in statements:
            if isinstance(statement, ast.If):
                holds = self.value(statement.test)
                self.run(statement.body, graph("And", reached, holds))
                self.run(statement.orelse, graph("And", reached, graph("Not", holds)))
            elif isinstance(statement, ast.Return):
                self.returns.append((reached, list(map(self.value, _flatten(statement.value)))))
            else:
                name, new = statement.targets[0].id, self.value(statement.value)
                self.variables[name] = graph("Where", reached, new, self.variables.get(name, new))

    def result(self, shape: str) -> str:
        """Selects the values of the first return that is reached, with shape (batch, values)."""
        numbers = self.returns[-1][1]
        for reached, returned in reversed(self.returns[:-1]):
            pairs = zip(returned, numbers, strict=True)
            numbers = [self.graph("Where", reached, *pair) for pair in pairs]
        return self.graph(
            "Concat", *(self.graph("Expand", value, shape) for value in numbers), axis=1
        )


def translate(text: str, model: dict[str, Any]) -> Graph:
    function: Any = ast.parse(text).body[-1]
    names, actions = [argument.arg for argument in function.args.args], model["actions"]
    returned = next(node for node in ast.walk(function) if isinstance(node, ast.Return)).value
    is_tuple, width = isinstance(returned, ast.Tuple), len(_flatten(returned))
    recurrent = "table" in model and is_tuple
    inputs = names[1:] if recurrent else names  # recurrent rules take the state first
    graph = Graph(inputs=inputs, actions=actions["names"])
    # Tables are read as float64, so that a cell of 2.1 equals a threshold of 2.1. Environments give
    # float32.
    observation = graph.take("observation", DOUBLE if "table" in model else FLOAT, len(inputs))
    variables = {name: graph.columns(observation, [index]) for index, name in enumerate(inputs)}
    if recurrent:
        variables[names[0]] = graph("Unsqueeze", graph.take("state", INT64), [1])
    translation = _Translation(graph, variables)
    translation.run(function.body, np.True_)
    column = graph("Concat", graph("Shape", observation, end=1), [1], axis=0)
    result = translation.result(column)

    kind = FLOAT if actions["kind"] == "continuous" else INT64
    if not recurrent:
        if is_tuple:
            graph.give("action", result, kind, width)
        else:
            graph.give("action", graph.columns(result, 0), kind)
        return graph
    prediction = graph.columns(result, range(width - 1))
    if kind == FLOAT:
        graph.give("action", prediction, FLOAT, 1)
    else:
        graph.give("action", graph("ArgMax", prediction, axis=1, keepdims=0), INT64)
        graph.give("probabilities", prediction, FLOAT, width - 1)
    graph.give("next_state", graph.columns(result, width - 1), INT64)
    return graph
