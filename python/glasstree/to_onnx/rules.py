"""Converts rules to ONNX. Every branch is computed, and the conditions select the result."""

import ast
from typing import Any

import numpy as np

from glasstree.printed_rules import Rules, flatten
from glasstree.spaces import tuples_named
from glasstree.to_onnx import operators
from glasstree.to_onnx.graph import DOUBLE, INT64, Graph
from glasstree.to_onnx.ports import Ports, are_finite


class _Translation:
    """Translates statements. Each variable is a tensor of shape (batch, 1).

    The source was printed by the library, so only the forms that it prints are handled.
    """

    def __init__(self, graph: Graph, variables: dict[str, str]) -> None:
        self.graph, self.variables = graph, variables
        self.returns: list[tuple[Any, list[Any]]] = []
        self.preferences: list[list[Any]] = []  # of each call of first_allowed()
        # For each operator that may raise: the number of returns before it, and the rows.
        self.faults: list[tuple[int, str]] = []

    def apply(self, name: str, operands: list[Any], reached: Any) -> str:
        result, raises = operators.apply(self.graph, name, *operands)
        if raises:
            self.faults.append((len(self.returns), self.graph("And", reached, raises)))
        return result

    def value(self, node: Any, reached: Any) -> Any:
        """`reached` tells the rows in which Python evaluates the node, unless it has returned."""
        match node:
            case ast.Constant():
                return np.float64(ast.literal_eval(node))
            case ast.Name(name):
                return self.variables[name]
            case ast.UnaryOp(_, operand):
                return self.graph("Neg", self.value(operand, reached))
            case ast.BinOp(left, sign, right):
                name, arguments = type(sign).__name__, [left, right]
            case ast.Call(ast.Name("first_allowed"), [_, *preferred]):
                # The call stands for its own index until the leaf is known.
                self.preferences.append([ast.literal_eval(action) for action in preferred])
                return np.float64(len(self.preferences) - 1)
            case _:
                name, arguments = node.func.id, node.args
        return self.apply(name, [self.value(argument, reached) for argument in arguments], reached)

    def passes(self, test: Any, reached: Any) -> Any:
        """Returns the rows of `reached` in which the test holds."""
        graph = self.graph
        match test:
            case ast.BoolOp(ast.And(), parts):
                for part in parts:
                    reached = self.passes(part, reached)
                return reached
            case ast.BoolOp(ast.Or(), parts):
                undecided = reached
                for part in parts:
                    undecided = graph("And", undecided, graph("Not", self.passes(part, undecided)))
                return graph("And", reached, graph("Not", undecided))
        left = self.value(test.left, reached)
        for sign, comparator in zip(test.ops, test.comparators, strict=True):
            right = self.value(comparator, reached)
            reached = graph("And", reached, self.apply(type(sign).__name__, [left, right], reached))
            left = right
        return reached

    def run(self, statements: list[Any], reached: Any) -> None:
        graph = self.graph
        for statement in statements:
            if isinstance(statement, ast.If):
                passed = self.passes(statement.test, reached)
                self.run(statement.body, passed)
                self.run(statement.orelse, graph("And", reached, graph("Not", passed)))
            elif isinstance(statement, ast.Return):
                values = [self.value(node, reached) for node in flatten(statement.value)]
                self.returns.append((reached, values))
            else:
                name, new = statement.targets[0].id, self.value(statement.value, reached)
                if reached is not np.True_ and name in self.variables:
                    new = graph("Where", reached, new, self.variables[name])
                self.variables[name] = new

    def defined_rows(self, rows: str) -> str:
        """Returns those of the rows in which Python raises no exception."""
        graph = self.graph
        is_running: Any = np.True_
        passed_returns = 0
        for earlier_returns, raises in self.faults:
            for reached, _ in self.returns[passed_returns:earlier_returns]:
                is_running = graph("And", is_running, graph("Not", reached))
            passed_returns = earlier_returns
            rows = graph("And", rows, graph("Not", graph("And", is_running, raises)))
        return rows

    def result(self, shape: str) -> str:
        """Selects the values of the first return that is reached, with shape (batch, values)."""
        numbers = self.returns[-1][1]
        for reached, returned in reversed(self.returns[:-1]):
            pairs = zip(returned, numbers, strict=True)
            numbers = [self.graph("Where", reached, *pair) for pair in pairs]
        return self.graph(
            "Concat", *(self.graph("Expand", value, shape) for value in numbers), axis=1
        )


def compute_definitions(ports: Ports, definitions: dict[str, Any], observation: str) -> str:
    """Returns a soft model's definitions, with shape (batch, definitions).

    A row in which one has no finite value is left with no action.
    """
    graph, arguments = ports.graph, definitions["arguments"]
    variables = {name: graph.columns(observation, [index]) for index, name in enumerate(arguments)}
    translation = _Translation(graph, variables)
    translation.run(ast.parse("\n".join(definitions["lines"])).body, np.True_)
    column = graph("Shape", variables[arguments[0]])
    defined = list(variables.values())[len(arguments) :]
    values = graph("Concat", *(graph("Expand", value, column) for value in defined), axis=1)
    is_finite = are_finite(graph, values, len(defined))
    ports.has_action = graph("And", translation.defined_rows(ports.has_action), is_finite)
    return values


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


def _take_state(graph: Graph, start: list[float], observation: str) -> str:
    """Adds the input "state", which is `start` unless it is given."""
    shape = graph("Concat", graph("Shape", observation, end=1), [len(start)], axis=0)
    return graph("Expand", graph.take_optional("state", np.array([start])), shape)


def _give_action(ports: Ports, translation: _Translation, result: str, width: int) -> None:
    graph, actions = ports.graph, ports.actions
    if actions["kind"] == "continuous":
        ports.give_floats("action", result, width)
    elif ports.allowed:
        leaf = graph("Cast", graph.columns(result, 0), to=INT64)
        scores = graph("Gather", _rank_actions(translation.preferences, actions), leaf)
        ports.give_choice(ports.best_allowed(scores))
    else:
        ports.give_integers(result, width if tuples_named(actions["names"]) else 0)


def translate(text: str, model: dict[str, Any], dtype: str, ties: list[float]) -> Graph:
    rules, actions = Rules(text, model), model["actions"]
    inputs, recurrent = rules.inputs, rules.is_state_machine
    start = [] if recurrent else [float(number) for number in rules.start]
    width = len(flatten(rules.leaves[0].value))
    graph = Graph(inputs=inputs, actions=actions["names"], **({"start": start} if start else {}))
    ports = Ports(graph, len(inputs), actions, dtype)
    observation = ports.observation
    if dtype == "float32":
        observation = _widen(graph, observation, ties)
    variables = {name: graph.columns(observation, [index]) for index, name in enumerate(inputs)}
    if recurrent:
        state = variables[rules.state[0]] = graph("Unsqueeze", graph.take("state", INT64), [1])
    elif start:
        state = _take_state(graph, start, observation)
        variables |= {name: graph.columns(state, [index]) for index, name in enumerate(rules.state)}
    translation = _Translation(graph, variables)
    translation.run(rules.body, np.True_)
    ports.has_action = translation.defined_rows(ports.has_action)
    column = graph("Concat", graph("Shape", observation, end=1), [1], axis=0)
    result = translation.result(column)

    if recurrent:
        _give_prediction(ports, result, width, state)
    elif start:
        action_width = width - len(start)
        _give_action(ports, translation, graph.columns(result, range(action_width)), action_width)
        next_state = ports.or_else(graph.columns(result, range(action_width, width)), state)
        graph.give("next_state", next_state, DOUBLE, len(start))
    else:
        _give_action(ports, translation, result, width)
    return graph
