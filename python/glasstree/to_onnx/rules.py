"""Converts rules to ONNX. Every branch is computed, and the conditions select the result."""

import ast
from typing import Any

import numpy as np

from glasstree.spaces import tuples_named
from glasstree.to_onnx.graph import DOUBLE, INT64, Graph
from glasstree.to_onnx.ports import Ports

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
        self.preferences: list[list[Any]] = []  # of each call of first_allowed()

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
            case ast.Call(ast.Name("first_allowed"), [_, *preferred]):
                # The call stands for its own index until the leaf is known.
                self.preferences.append([ast.literal_eval(action) for action in preferred])
                return np.float64(len(self.preferences) - 1)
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


def _widen(graph: Graph, observation: str, ties: list[float]) -> str:
    """Reads each float32 that is the nearest to a threshold as that threshold."""
    for tie in ties:
        is_nearest = graph("Equal", observation, float(np.float32(tie)))
        observation = graph("Where", is_nearest, float(tie), observation)
    return observation


def _rank_actions(preferences: list[list[Any]], actions: dict[str, Any]) -> Any:
    """Scores each action in each leaf. Those that a leaf does not list tie, so the lowest wins."""
    count, start = len(actions["names"]), actions["start"]
    choices = [tuple(item) for item in tuples_named(actions["names"]) or []]
    scores = np.zeros((len(preferences), count))
    for leaf, preferred in enumerate(preferences):
        for rank, action in enumerate(preferred):
            scores[leaf, choices.index(action) if choices else action - start] = count - rank
    return scores


def _give_prediction(ports: Ports, result: str, width: int, state: str) -> None:
    """Outputs what recurrent rules return. The last of its `width` columns is the next state."""
    graph = ports.graph
    prediction = graph.columns(result, range(width - 1))
    if ports.actions["kind"] == "continuous":
        ports.give_floats("action", prediction, 1)
    else:
        ports.give_integers(graph("Cast", graph("ArgMax", prediction, axis=1), to=DOUBLE), 0)
        ports.give_floats("probabilities", prediction, width - 1)
    next_state = ports.or_else(graph.columns(result, [width - 1]), state)
    graph.give("next_state", graph.columns(next_state, 0), INT64)


def translate(text: str, model: dict[str, Any], dtype: str, ties: list[float]) -> Graph:
    function: Any = ast.parse(text).body[0]
    names, actions = [argument.arg for argument in function.args.args], model["actions"]
    if actions.get("masks"):
        names.remove("allowed")
    returned = next(node for node in ast.walk(function) if isinstance(node, ast.Return)).value
    is_tuple, width = isinstance(returned, ast.Tuple), len(_flatten(returned))
    recurrent = "table" in model and is_tuple
    inputs = names[1:] if recurrent else names  # recurrent rules take the state first
    graph = Graph(inputs=inputs, actions=actions["names"])
    ports = Ports(graph, len(inputs), actions, dtype)
    observation = ports.observation
    if dtype == "float32":
        observation = _widen(graph, observation, ties)
    variables = {name: graph.columns(observation, [index]) for index, name in enumerate(inputs)}
    if recurrent:
        state = variables[names[0]] = graph("Unsqueeze", graph.take("state", INT64), [1])
    translation = _Translation(graph, variables)
    translation.run(function.body, np.True_)
    column = graph("Concat", graph("Shape", observation, end=1), [1], axis=0)
    result = translation.result(column)

    if recurrent:
        _give_prediction(ports, result, width, state)
    elif actions["kind"] == "continuous":
        ports.give_floats("action", result, width)
    elif ports.allowed:
        leaf = graph("Cast", graph.columns(result, 0), to=INT64)
        scores = graph("Gather", _rank_actions(translation.preferences, actions), leaf)
        ports.give_choice(ports.best_allowed(scores))
    else:
        ports.give_integers(result, width if is_tuple else 0)
    return graph
