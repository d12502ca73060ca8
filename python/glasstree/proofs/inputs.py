"""The unknowns of a proof, with their bounds, and which of them each set of rules reads."""

import ast
from dataclasses import dataclass, field
from typing import Any

from glasstree.errors import InputError
from glasstree.printed_rules import Number, Rules, indexed

Point = dict[str, Number]

LARGEST_FLOAT32 = 3.4028234663852886e38  # The library takes no larger observation.
OTHER = "other "  # It starts the names of what only the rules of --same-as have.
ACTION_COLUMN, NO_LEVEL, UNLISTED_CATEGORY = -1, -1, -1

# The low bound, the high bound, and whether it is whole, for the kinds of input that have any.
VISIT_BOUNDS: dict[str, tuple[int, int | None, bool]] = {
    "missing": (0, 1, True),
    "visit_number": (1, None, True),
    "time_since_last_visit": (0, None, False),
    "time_since_first_visit": (0, None, False),
    "visits_since_action_changed": (0, None, True),
    "time_since_action_changed": (0, None, False),
    "share_of_visits_treated": (0, 1, False),
    "recent_share_treated": (0, 1, False),
}


@dataclass
class Input:
    name: str
    low: Number | None = None
    high: Number | None = None
    whole: bool = False
    labels: dict[str, int] = field(default_factory=dict)  # the codes of a category

    def clip(self, value: Number) -> Number:
        """The nearest value that it can take."""
        low = -LARGEST_FLOAT32 if self.low is None else self.low
        high = LARGEST_FLOAT32 if self.high is None else self.high
        value = min(max(value, low), high)
        return round(value) if self.whole else float(value) + 0.0  # The sum turns -0.0 into 0.0.


def _codes(labels: list[str]) -> dict[str, int]:
    return {label: code for code, label in enumerate(labels) if label}


def _visit_input(name: str, described: dict[str, Any], rules: Rules) -> Input:
    assert rules.table
    kind, column = described["kind"], described["column"]
    if kind in VISIT_BOUNDS:
        return Input(name, *VISIT_BOUNDS[kind])
    if described["level"] != NO_LEVEL:
        return Input(name, 0, 1, whole=True)
    if column == ACTION_COLUMN:
        if rules.is_continuous:
            return Input(name)
        if kind == "sum":
            return Input(name, 0, None, whole=True)
        return Input(name, 0, len(rules.choices) - 1, True, _codes(rules.action_names))
    levels = rules.table["columns"][column]["levels"]
    if levels and kind == "value":
        return Input(name, UNLISTED_CATEGORY, len(levels) - 1, True, _codes(levels))
    return Input(name)


def _observations(rules: Rules, task: dict[str, Any] | None) -> list[Input]:
    if rules.table:
        pairs = zip(rules.inputs, rules.table["inputs"], strict=True)
        return [_visit_input(name, described, rules) for name, described in pairs]
    bounds = task["bounds"] if task else [{}] * len(rules.inputs)
    return [Input(name, **bound) for name, bound in zip(rules.inputs, bounds, strict=True)]


def _kinds(rules: Rules) -> dict[str, str]:
    """How each input of a visit is derived, by its column's name."""
    assert rules.table
    pairs = zip(rules.columns, rules.table["inputs"], strict=True)
    return {column: described["kind"] for column, described in pairs}


def _states(rules: Rules) -> list[Input]:
    if not rules.is_state_machine:
        return [Input(name) for name in rules.state]
    last = max(ast.literal_eval(rules.returned(leaf)[-1]) for leaf in rules.leaves)
    return [Input(rules.state[0], 0, last, whole=True)]


def _check_comparable(first: Rules, second: Rules) -> None:
    if bool(first.table) != bool(second.table):
        raise InputError(
            "only one of the two reads a table of visits; give --same-as rules of the same kind"
        )
    if (first.is_continuous, first.results["action"]) != (
        second.is_continuous,
        second.results["action"],
    ) or (first.has_masks and second.has_masks and first.choices != second.choices):
        raise InputError("the two have different action spaces; give --same-as rules for one task")
    are_named = all(rules.model["actions"]["kind"] == "named" for rules in (first, second))
    both_have_probabilities = first.has_probabilities and second.has_probabilities
    if (are_named and first.action_names != second.action_names) or (
        both_have_probabilities and first.choices != second.choices
    ):
        raise InputError(
            f"one has the actions {', '.join(first.action_names)}, and the other "
            f"{', '.join(second.action_names)}; list the same ones, in the same order"
        )
    if first.table:
        return
    if len(first.inputs) != len(second.inputs):
        raise InputError(
            f"one reads {len(first.inputs)} observations, and the other {len(second.inputs)}; "
            "give --same-as rules for the same task"
        )
    for ours, theirs in zip(first.inputs, second.inputs, strict=True):
        if ours != theirs and theirs in first.inputs:
            raise InputError(
                f"one takes {ours} where the other takes {theirs}; give their arguments one order"
            )


class Inputs:
    """The unknowns take their names from the first rules."""

    def __init__(self, rule_sets: list[Rules], task: dict[str, Any] | None) -> None:
        first, *others = rule_sets
        self.all = {each.name: each for each in _states(first) + _observations(first, task)}
        # For each set of rules, the unknown that each of its arguments stands for.
        self.bindings = [{name: name for name in self.all}]
        self.start: Point = dict(zip(first.state, first.start, strict=True))
        self.shares_state = False
        for second in others:
            _check_comparable(first, second)
            self.bindings.append(
                self._bind_state(first, second) | self._bind_observations(first, second)
            )
        # Rules without masks take every action for allowed, so a comparison must do that too.
        masked = [rules for rules in rule_sets if rules.has_masks]
        self.mask = indexed("allowed", len(masked[0].choices)) if masked else []
        self.mask_varies = len(masked) == len(rule_sets)
        for name in self.mask:
            self.all[name] = Input(name, 0 if self.mask_varies else 1, 1, whole=True)
            for binding in self.bindings:
                binding[name] = name

    def _add_other(self, added: Input) -> str:
        added.name = OTHER + added.name if added.name in self.all else added.name
        self.all[added.name] = added
        return added.name

    def _bind_state(self, first: Rules, second: Rules) -> dict[str, str]:
        self.shares_state = bool(first.state) and first.start == second.start
        if not self.shares_state:
            names = [self._add_other(each) for each in _states(second)]
            self.start |= dict(zip(names, second.start, strict=True))
            return dict(zip(second.state, names, strict=True))
        if first.is_state_machine:
            state = self.all[first.state[0]]
            state.high = max(state.high or 0, _states(second)[0].high or 0)
        return dict(zip(second.state, first.state, strict=True))

    def _bind_observations(self, first: Rules, second: Rules) -> dict[str, str]:
        """A task passes observations by position, and a table by the names of its columns."""
        if not second.table:
            return dict(zip(second.inputs, first.inputs, strict=True))
        by_column = dict(zip(first.columns, first.inputs, strict=True))
        our_kinds, their_kinds = _kinds(first), _kinds(second)
        binding = {}
        for column, theirs in zip(second.columns, _observations(second, None), strict=True):
            argument = theirs.name
            if column not in by_column:
                binding[argument] = self._add_other(theirs)
                continue
            if our_kinds[column] != their_kinds[column]:
                raise InputError(
                    f"one derives {column} from other columns, and the other reads a column of "
                    "that name; give them the same `# trend:` and `# fill:` comments"
                )
            ours = self.all[by_column[column]]
            if (ours.labels, ours.low, ours.high) != (theirs.labels, theirs.low, theirs.high):
                raise InputError(
                    f"the two code {column} differently; give them the same `# code:`, "
                    "`# trend:` and `# actions:` comments"
                )
            binding[argument] = ours.name
        return binding

    def contain(self, point: Point) -> bool:
        allows_an_action = not self.mask or any(point[name] for name in self.mask)
        return allows_an_action and all(
            each.clip(point[name]) == point[name] for name, each in self.all.items()
        )

    @property
    def usual(self) -> Point:
        """The first state, with every action allowed. A counterexample there needs no excuse."""
        return self.start | dict.fromkeys(self.mask, 1)
