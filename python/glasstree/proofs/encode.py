"""Turns tests and rules into terms. Branches meet again in if-then-else terms, so the formula grows
with the text, and not with the number of its paths."""

import ast
from functools import reduce
from typing import Any, NamedTuple

from glasstree.printed_rules import Rules
from glasstree.proofs import terms
from glasstree.proofs.evaluate import operation_of
from glasstree.proofs.terms import Sum, Terms, Truth, both, either, negate
from glasstree.proofs.trigonometry import Trigonometry

Variables = dict[str, Sum]


class Stop(NamedTuple):
    """A place where evaluation may end early."""

    happens: Truth
    lacks_result: bool  # A test reads a result of rules that raised. Otherwise it is a fault.


class Returned(NamedTuple):
    """Where a block of statements returns, and what."""

    happens: Truth
    results: list[Sum]


class Encoder:
    """In each method, `reached` is where Python evaluates the node."""

    def __init__(self) -> None:
        self.terms = Terms()
        self.trigonometry = Trigonometry(self.terms)
        self.undefined: dict[str, Truth] = {}  # where each result or feature has no value
        self.gaps: list[tuple[Truth, Sum]] = []  # between the sides of each <, <=, > and >=
        self._stops: list[Stop] = []

    def take_stops(self) -> list[Stop]:
        """Returns those since the last call, in the order of evaluation."""
        stops, self._stops = self._stops, []
        return stops

    def _fault(self, reached: Truth, operand: Sum, sign: ast.cmpop) -> None:
        self._stops.append(Stop(both(reached, self.terms.compare(operand, sign, {})), False))

    def _pick(self, index: Sum, items: list[Sum], reached: Truth) -> Sum:
        matches = [
            self.terms.compare(index, ast.Eq(), terms.constant(k)) for k in range(len(items))
        ]
        self._stops.append(Stop(both(reached, negate(either(*matches))), False))
        picked = items[0]
        for is_match, item in zip(matches[1:], items[1:], strict=True):
            picked = self.terms.choose(is_match, item, picked)
        return picked

    def _apply(self, name: str, operands: list[Sum], reached: Truth) -> Sum:
        first, last = operands[0], operands[-1]
        match name:
            case "USub":
                return terms.scaled(first, -1)
            case "Add":
                return terms.add(first, last)
            case "Sub":
                return terms.subtract(first, last)
            case "Mult":
                return self.terms.multiply(first, last)
            case "Div":
                self._fault(reached, last, ast.Eq())
                return self.terms.divide(first, last)
            case "Pow":
                exponent = int(terms.constant_of(last) or 0)
                if exponent < 0:
                    self._fault(reached, first, ast.Eq())
                return self.terms.power(first, exponent)
            case "abs":
                return self.terms.maximum(first, terms.scaled(first, -1))
            case "max":
                return reduce(self.terms.maximum, operands)
            case "min":
                negated = (terms.scaled(operand, -1) for operand in operands)
                return terms.scaled(reduce(self.terms.maximum, negated), -1)
            case "sqrt":
                self._fault(reached, first, ast.Lt())
                return self.terms.root(first)
            case "pick":
                return self._pick(first, operands[1:], reached)
        return self.trigonometry.apply(name, operands)

    def value(self, node: Any, variables: Variables, reached: Truth) -> Sum:
        if isinstance(node, ast.Constant):
            return terms.constant(node.value)
        if isinstance(node, ast.Name):
            if node.id in self.undefined:
                self._stops.append(Stop(both(reached, self.undefined[node.id]), True))
            return variables[node.id]
        name, operands = operation_of(node)
        return self._apply(
            name, [self.value(each, variables, reached) for each in operands], reached
        )

    def passes(self, test: Any, variables: Variables, reached: Truth) -> Truth:
        truths = []
        match test:
            case ast.UnaryOp(_, operand):
                return negate(self.passes(operand, variables, reached))
            case ast.BoolOp(sign, parts):
                is_and = isinstance(sign, ast.And)
                for part in parts:
                    truths.append(self.passes(part, variables, reached))
                    reached = both(reached, truths[-1] if is_and else negate(truths[-1]))
                return both(*truths) if is_and else either(*truths)
        left = self.value(test.left, variables, reached)
        for comparison, comparator in zip(test.ops, test.comparators, strict=True):
            right = self.value(comparator, variables, reached)
            if not isinstance(comparison, ast.Eq | ast.NotEq):
                self.gaps.append((reached, terms.subtract(left, right)))
            truths.append(self.terms.compare(left, comparison, right))
            left, reached = right, both(reached, truths[-1])
        return both(*truths)

    def _choose_all(self, condition: Truth, then: list[Sum], otherwise: list[Sum]) -> list[Sum]:
        """An empty list is that of a block that never returns."""
        if not then or not otherwise:
            return then or otherwise
        return [self.terms.choose(condition, *pair) for pair in zip(then, otherwise, strict=True)]

    def _leaf(self, rules: Rules, leaf: Any, variables: Variables, reached: Truth) -> list[Sum]:
        nodes = rules.returned(leaf)
        action: list[Sum] = []
        for index in reversed(rules.preferences(nodes.pop(0)) if rules.has_masks else []):
            is_allowed = self.terms.compare(variables[f"allowed[{index}]"], ast.NotEq(), {})
            choice = list(map(terms.constant, rules.choices[index]))
            action = self._choose_all(is_allowed, choice, action)
        return action + [self.value(node, variables, reached) for node in nodes]

    def _branch(self, rules: Rules, node: Any, variables: Variables, reached: Truth) -> Returned:
        passed = self.passes(node.test, variables, reached)
        if_passed, if_failed = dict(variables), dict(variables)
        then = self.run(rules, node.body, if_passed, both(reached, passed))
        otherwise = self.run(rules, node.orelse, if_failed, both(reached, negate(passed)))
        if then.happens is True or otherwise.happens is True:
            variables.update(if_failed if then.happens is True else if_passed)
        else:
            for name, value in (if_passed | if_failed).items():
                variables[name] = self.terms.choose(passed, if_passed.get(name, value), value)
        return Returned(
            terms.select(passed, then.happens, otherwise.happens),
            self._choose_all(passed, then.results, otherwise.results),
        )

    def run(self, rules: Rules, block: list[Any], variables: Variables, reached: Truth) -> Returned:
        """Leaves in `variables` what they are after the block, where it does not return."""
        exits = []
        for statement in block:
            if isinstance(statement, ast.Return):
                exits.append(Returned(True, self._leaf(rules, statement, variables, reached)))
            elif isinstance(statement, ast.If):
                exits.append(self._branch(rules, statement, variables, reached))
                reached = both(reached, negate(exits[-1].happens))
            else:
                variables[statement.targets[0].id] = self.value(statement.value, variables, reached)
        results: list[Sum] = []
        for each in reversed(exits):
            results = self._choose_all(each.happens, each.results, results)
        return Returned(either(*(each.happens for each in exits)), results)
