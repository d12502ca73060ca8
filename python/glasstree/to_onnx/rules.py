"""Rules as ONNX. Every branch is computed, in the printed order, and the conditions choose."""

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


def _numbers(node: Any) -> list[Any]:
    is_tuple = isinstance(node, ast.Tuple)
    return [own for item in node.elts for own in _numbers(item)] if is_tuple else [node]


class _Translation:
    """Each variable is a column. The text is the library's own, so it has no other forms."""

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
                self.returns.append((reached, list(map(self.value, _numbers(statement.value)))))
            else:
                name, new = statement.targets[0].id, self.value(statement.value)
                self.variables[name] = graph("Where", reached, new, self.variables.get(name, new))

    def result(self, shape: str) -> str:
        """That of the first return that is reached, as [batch][numbers]."""
        numbers = self.returns[-1][1]
        for reached, own in reversed(self.returns[:-1]):
            pairs = zip(own, numbers, strict=True)
            numbers = [self.graph("Where", reached, *pair) for pair in pairs]
        return self.graph("Concat", *(self.graph("Expand", own, shape) for own in numbers), axis=1)


def translate(text: str, model: dict[str, Any]) -> Graph:
    function: Any = ast.parse(text).body[-1]
    names, actions = [argument.arg for argument in function.args.args], model["actions"]
    returned = next(node for node in ast.walk(function) if isinstance(node, ast.Return)).value
    is_tuple, width = isinstance(returned, ast.Tuple), len(_numbers(returned))
    recurrent = "table" in model and is_tuple
    inputs = names[recurrent:]
    graph = Graph(inputs=inputs, actions=actions["names"])
    # A table's cell of 2.1 must equal a printed 2.1, and a task's numbers are floats.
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
        action = result if is_tuple else graph.columns(result, 0)
        graph.give("action", action, kind, *[width] * is_tuple)
        return graph
    answer = graph.columns(result, range(width - 1))
    if kind == FLOAT:
        graph.give("action", answer, FLOAT, 1)
    else:
        graph.give("action", graph("ArgMax", answer, axis=1, keepdims=0), INT64)
        graph.give("probabilities", answer, FLOAT, width - 1)
    graph.give("next_state", graph.columns(result, width - 1), INT64)
    return graph
