"""Evaluates tests and rules at one point: in doubles as Python does, or in exact arithmetic."""

import ast
import math
import operator
from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache
from typing import Any

from glasstree.printed_rules import Number, Rules

Variables = dict[str, Number]

# What Python raises where an operation has no value.
FAULTS = (ZeroDivisionError, ValueError)

# These are relative to the size of what is compared, or to 1 if that is more.
ROUNDING_ERROR = 1e-9  # more than a chain of operations on doubles is likely to make
FLOAT32_ERROR = 1e-5

MAX_EXACT_BITS = 1 << 14


def _pick(index: Number, *items: Number) -> Number:
    if index not in range(len(items)):
        raise ValueError("there is no item at that index")
    return items[int(index)]


OPERATIONS: dict[str, Callable[..., Any]] = {
    "USub": operator.neg,
    "Add": operator.add,
    "Sub": operator.sub,
    "Mult": operator.mul,
    "Div": operator.truediv,
    "Pow": operator.pow,
    "abs": abs,
    "min": min,
    "max": max,
    "sqrt": math.sqrt,
    "sin": math.sin,
    "cos": math.cos,
    "atan2": math.atan2,
    "pick": _pick,
}
COMPARISONS: dict[type, Callable[[Any, Any], bool]] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
}


class NoResult(Exception):
    """A test reads a result that the rules did not give, because they raised."""


class TooClose(Exception):
    """Rounding could decide a comparison, so this point says nothing about real numbers."""


@lru_cache(maxsize=1 << 16)
def decimal_value(number: float) -> Fraction:
    """The value of a number's decimal text, which for 0.1 is exactly a tenth."""
    return Fraction(repr(number))


def operation_of(node: Any) -> tuple[str, list[Any]]:
    """The name of an operator or a function, and the expressions that it is applied to."""
    match node:
        case ast.UnaryOp(sign, operand):
            return type(sign).__name__, [operand]
        case ast.BinOp(left, sign, right):
            return type(sign).__name__, [left, right]
    return node.func.id, node.args


class InDoubles:
    def number(self, value: Number) -> Number:
        return value

    def apply(self, name: str, operands: list[Number]) -> Number:
        return OPERATIONS[name](*operands)

    def compare(self, left: Number, sign: ast.cmpop, right: Number) -> bool:
        if not math.isfinite(left - right):
            raise OverflowError
        return COMPARISONS[type(sign)](left, right)

    def value(self, node: Any, variables: Variables) -> Number:
        if isinstance(node, ast.Constant):
            return self.number(node.value)
        if isinstance(node, ast.Name):
            if node.id not in variables:
                raise NoResult
            return variables[node.id]
        name, operands = operation_of(node)
        return self.apply(name, [self.value(operand, variables) for operand in operands])

    def passes(self, test: Any, variables: Variables) -> bool:
        match test:
            case ast.BoolOp(sign, parts):
                join = all if isinstance(sign, ast.And) else any
                return join(self.passes(part, variables) for part in parts)
            case ast.UnaryOp(_, operand):
                return not self.passes(operand, variables)
        left = self.value(test.left, variables)
        for comparison, comparator in zip(test.ops, test.comparators, strict=True):
            right = self.value(comparator, variables)
            if not self.compare(left, comparison, right):
                return False
            left = right
        return True

    def results(self, rules: Rules, variables: Variables) -> list[Number]:
        results = rules.run(variables)
        if not all(map(math.isfinite, results)):
            raise OverflowError
        return results


class Exactly(InDoubles):
    """Values are ints and Fractions. A float is an approximation, as of a sine."""

    def __init__(self) -> None:
        self.close_calls = 0  # the comparisons that float32 arithmetic could decide otherwise

    def number(self, value: Number) -> Number:
        return decimal_value(value) if isinstance(value, float) else value

    def apply(self, name: str, operands: list[Number]) -> Number:
        first, last = operands[0], operands[-1]
        if name in ("Div", "sqrt") and isinstance(last, float) and abs(last) < ROUNDING_ERROR:
            raise TooClose
        if name in ("Div", "Pow") and isinstance(first, int):
            operands = [Fraction(first), last]
        result = super().apply(name, operands)
        if isinstance(result, Fraction):
            bits = max(result.numerator.bit_length(), result.denominator.bit_length())
            return result if bits < MAX_EXACT_BITS else float(result)
        if isinstance(result, float) and not any(isinstance(each, float) for each in operands):
            is_exact_root = name == "sqrt" and decimal_value(result) ** 2 == first
            if is_exact_root or (first == 0 and last >= 0):
                return decimal_value(result)
        return result

    def compare(self, left: Number, sign: ast.cmpop, right: Number) -> bool:
        gap = abs(left - right) / max(abs(left), abs(right), 1)
        if (isinstance(left, float) or isinstance(right, float)) and gap < ROUNDING_ERROR:
            raise TooClose
        are_whole = isinstance(left, int) and isinstance(right, int)
        is_meant_equal = gap == 0 and isinstance(sign, ast.Eq | ast.NotEq)
        if gap < FLOAT32_ERROR and not are_whole and not is_meant_equal:
            self.close_calls += 1
        return super().compare(left, sign, right)

    def _find_leaf(self, statements: list[Any], variables: Variables) -> ast.Return | None:
        for statement in statements:
            if isinstance(statement, ast.Return):
                return statement
            if isinstance(statement, ast.Assign):
                target: Any = statement.targets[0]
                variables[target.id] = self.value(statement.value, variables)
                continue
            branch = statement.body if self.passes(statement.test, variables) else statement.orelse
            if leaf := self._find_leaf(branch, variables):
                return leaf
        return None

    def results(self, rules: Rules, variables: Variables) -> list[Number]:
        variables = dict(variables)
        nodes = rules.returned(self._find_leaf(rules.body, variables))
        action: list[Number] = []
        if rules.has_masks:
            order = rules.preferences(nodes.pop(0))
            action = rules.choices[next(k for k in order if variables[f"allowed[{k}]"])]
        return action + [self.value(node, variables) for node in nodes]
