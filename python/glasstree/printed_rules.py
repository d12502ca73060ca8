"""One set of rules, from the text that the library printed. It has only the library's forms."""

import ast
from collections import Counter
from functools import cached_property
from typing import Any

Number = Any  # an int, a float, or in exact arithmetic a Fraction


def indexed(name: str, count: int) -> list[str]:
    return [f"{name}[{index}]" for index in range(count)]


def flatten(value: Any) -> list[Any]:
    """Flattens nested tuples, of values or of syntax."""
    items = value.elts if isinstance(value, ast.Tuple) else value
    if not isinstance(items, tuple | list):
        return [value]
    return [leaf for item in items for leaf in flatten(item)]


class Rules:
    """A decision's results are one flat list: the action, any probabilities, and any next state."""

    def __init__(self, text: str, model: dict[str, Any]) -> None:
        self.model = model
        self._module = ast.parse(text)
        function = next(node for node in self._module.body if isinstance(node, ast.FunctionDef))
        self.body: list[Any] = function.body
        self.has_masks = bool(function.args.defaults)
        names = [argument.arg for argument in function.args.args]
        names = names[:-1] if self.has_masks else names
        self.columns: list[str] = self.model["observations"]["names"]
        first_input = len(names) - len(self.columns)
        self.inputs = names[first_input:]

        starts = [node.value for node in self._module.body if isinstance(node, ast.Assign)]
        self.state_argument = names[0] if first_input else None
        self.is_state_machine = bool(first_input) and not starts
        self.start: list[Number] = (
            flatten(ast.literal_eval(starts[0])) if starts else [0] * first_input
        )
        self.state = names[:first_input]  # the variables that hold its numbers
        if len(self.start) > 1:  # The first line unpacks it.
            unpacking: Any = self.body[0]
            self.state = [name.id for name in unpacking.targets[0].elts]
            self.body = self.body[1:]

        actions = self.model["actions"]
        self.table: dict[str, Any] | None = self.model.get("table")
        self.action_names: list[str] = actions["names"]
        self.is_continuous: bool = actions["kind"] == "continuous"
        self.has_probabilities = self.is_state_machine and not self.is_continuous
        self.leaves = [node for node in ast.walk(function) if isinstance(node, ast.Return)]
        self.choices = self._list_choices(actions["start"])
        width = len(self.action_names) if self.is_continuous else len(self.choices[0])
        self.results = {
            "action": width,
            "probability": len(self.action_names) if self.has_probabilities else 0,
            "next_state": len(self.state),
        }

    def _list_choices(self, first: int) -> list[list[int]]:
        """The numbers of each discrete action, in the order of a mask."""
        if self.is_continuous:
            return []
        action: Any = self.leaves[0].value
        action = action.elts[0] if self.state else action
        action = action.args[1] if self.has_masks else action
        if isinstance(action, ast.Tuple) and not self.has_probabilities:
            return [flatten(ast.literal_eval(name)) for name in self.action_names]
        return [[first + index] for index in range(len(self.action_names))]

    def returned(self, leaf: Any) -> list[Any]:
        """The expressions of a leaf's results. With masks, the first is a call of first_allowed."""
        nodes = flatten(leaf.value)
        if not self.has_probabilities:
            return nodes
        probabilities = [ast.literal_eval(node) for node in nodes[:-1]]
        return [ast.Constant(probabilities.index(max(probabilities))), *nodes]

    def preferences(self, call: Any) -> list[int]:
        """The positions in a mask of all actions, in the order that first_allowed() tries them."""
        preferred = [self.choices.index(flatten(ast.literal_eval(arg))) for arg in call.args[1:]]
        return list(dict.fromkeys([*preferred, *range(len(self.choices))]))

    @cached_property
    def opening(self) -> list[Any]:
        """The assignments before the first test or return, which run on every path."""
        others = (k for k, node in enumerate(self.body) if not isinstance(node, ast.Assign))
        return self.body[: next(others)]

    @cached_property
    def features(self) -> list[str]:
        """The names that have one value throughout a decision, such as those of --define."""
        nodes: list[Any] = [node for statement in self.body for node in ast.walk(statement)]
        assignments: list[Any] = [node for node in nodes if isinstance(node, ast.Assign)]
        assigned = Counter(node.targets[0].id for node in assignments)
        assigned.update(self.state + self.inputs)
        return [node.targets[0].id for node in self.opening if assigned[node.targets[0].id] == 1]

    @cached_property
    def _policy(self) -> Any:
        """The library printed this text from its own structure, so it holds nothing but rules."""
        namespace: dict[str, Any] = {}
        exec(compile(self._module, "rules", "exec"), namespace)
        return namespace["policy"]

    def run(self, variables: dict[str, Number]) -> list[Number]:
        """Gives the results of the text itself, as Python runs it."""
        state = [variables[name] for name in self.state]
        arguments = [tuple(state)] if len(state) > 1 else state
        arguments += [variables[name] for name in self.inputs]
        if self.has_masks:
            arguments.append([variables[name] for name in indexed("allowed", len(self.choices))])
        results = flatten(self._policy(*arguments))
        if self.has_probabilities:
            return [results.index(max(results[:-1])), *results]
        return results
