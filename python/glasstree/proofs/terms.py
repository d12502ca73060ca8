"""Real numbers and truth values for Z3.

A number is kept as a weighted sum of Z3's terms, and a comparison in one normal form. So the parts
that two sets of rules share become the same terms, however they are spelt, and cancel.
"""

import ast
import math
from fractions import Fraction
from typing import Any

import z3

from glasstree.printed_rules import Number
from glasstree.proofs.evaluate import COMPARISONS, decimal_value

Term = Any  # one of Z3's expressions
Truth = Any  # a bool where it is known, or else a Term
Sum = dict[int, Fraction]  # the weight of each term, by its index; no weight is 0
Key = tuple[tuple[int, Fraction], ...]

CONSTANT = -1  # in place of an index


def constant(value: Number) -> Sum:
    exact = decimal_value(value) if isinstance(value, float) else Fraction(value)
    return {CONSTANT: exact} if exact else {}


def constant_of(number: Sum) -> Fraction | None:
    return None if number.keys() - {CONSTANT} else number.get(CONSTANT, Fraction(0))


def scaled(number: Sum, factor: Fraction | int) -> Sum:
    return {index: weight * factor for index, weight in number.items()} if factor else {}


def add(first: Sum, second: Sum) -> Sum:
    total = dict(first)
    for index, weight in second.items():
        total[index] = total.get(index, 0) + weight
        if not total[index]:
            del total[index]
    return total


def subtract(first: Sum, second: Sum) -> Sum:
    return add(first, scaled(second, -1))


def key_of(number: Sum) -> Key:
    return tuple(sorted(number.items()))


def leading_weight(number: Sum) -> Fraction:
    return number[max(number)] if number else Fraction(1)


def common_factor(number: Sum) -> Fraction:
    """Divided by this, the weights of the terms are coprime integers, and the last is positive."""
    weights = [weight for index, weight in number.items() if index != CONSTANT]
    factor = Fraction(
        math.gcd(*(weight.numerator for weight in weights)),
        math.lcm(*(weight.denominator for weight in weights)),
    )
    return factor if leading_weight(number) > 0 else -factor


def real(value: Number) -> Term:
    return z3.RealVal(str(decimal_value(value) if isinstance(value, float) else value))


def negate(truth: Truth) -> Truth:
    if isinstance(truth, bool):
        return not truth
    return truth.arg(0) if z3.is_not(truth) else z3.Not(truth)


def _join(truths: tuple[Truth, ...], neutral: bool, join: Any) -> Truth:
    if any(truth is (not neutral) for truth in truths):
        return not neutral
    open_truths = [truth for truth in truths if truth is not neutral]
    if len(open_truths) > 1:
        return join(open_truths)
    return open_truths[0] if open_truths else neutral


def both(*truths: Truth) -> Truth:
    return _join(truths, True, z3.And)


def either(*truths: Truth) -> Truth:
    return _join(truths, False, z3.Or)


def select(condition: Truth, then: Truth, otherwise: Truth) -> Truth:
    if then is otherwise:
        return then
    return either(both(condition, then), both(negate(condition), otherwise))


def value_in(model: Any, term: Term) -> Fraction:
    value = model.eval(term, model_completion=True)
    if z3.is_algebraic_value(value):
        value = value.approx(30)
    return Fraction(value.as_string())


class Terms:
    def __init__(self) -> None:
        self.facts: list[Truth] = []  # They define or bound terms, and exclude no input.
        self.is_linear = True
        self._terms: list[Term] = []
        self._indices: dict[int, int] = {}  # by Z3's id
        self._ranges: dict[int, tuple[Fraction, Fraction]] = {}  # of choices among constants
        self._choices: dict[int, tuple[Truth, Sum, Sum]] = {}
        self._differences: dict[Key, Truth] = {}
        self._sums: dict[Key, Term] = {}
        self._defined: dict[tuple[Any, ...], Sum] = {}

    def wrap(self, term: Term) -> Sum:
        index = self._indices.setdefault(term.get_id(), len(self._terms))
        if index == len(self._terms):
            self._terms.append(term)
        return {index: Fraction(1)}

    def term(self, number: Sum) -> Term:
        key = key_of(number)
        if key not in self._sums:
            parts = [self._weighted(index, weight) for index, weight in key] or [real(0)]
            self._sums[key] = z3.Sum(parts) if len(parts) > 1 else parts[0]
        return self._sums[key]

    def _weighted(self, index: int, weight: Fraction) -> Term:
        if index == CONSTANT:
            return real(weight)
        return self._terms[index] if weight == 1 else real(weight) * self._terms[index]

    def compare(self, left: Sum, sign: ast.cmpop, right: Sum) -> Truth:
        difference = subtract(left, right)
        if (known := constant_of(difference)) is not None:
            return COMPARISONS[type(sign)](known, 0)
        weight = common_factor(difference)
        normal = scaled(difference, 1 / weight)
        threshold = real(-normal.pop(CONSTANT, 0))
        term = self.term(normal)
        if isinstance(sign, ast.Eq | ast.NotEq):
            truth = term == threshold
        elif isinstance(sign, ast.LtE | ast.Gt) == (weight > 0):
            truth = term <= threshold
        else:
            truth = term >= threshold
        return z3.Not(truth) if isinstance(sign, ast.NotEq | ast.Gt | ast.Lt) else truth

    def _range(self, number: Sum) -> tuple[Fraction, Fraction] | None:
        low = high = number.get(CONSTANT, Fraction(0))
        for index in number.keys() - {CONSTANT}:
            if index not in self._ranges:
                return None
            ends = [number[index] * end for end in self._ranges[index]]
            low, high = low + min(ends), high + max(ends)
        return low, high

    def choose(self, condition: Truth, then: Sum, otherwise: Sum) -> Sum:
        """What both have in common stays outside, so a score that many tests add to is one sum."""
        if isinstance(condition, bool) or then == otherwise:
            return otherwise if condition is False else then
        if z3.is_not(condition):
            condition, then, otherwise = condition.arg(0), otherwise, then
        common = {index: weight for index, weight in then.items() if otherwise.get(index) == weight}
        then, otherwise = subtract(then, common), subtract(otherwise, common)
        term = z3.If(condition, self.term(then), self.term(otherwise))
        choice = self.wrap(term)
        self._choices[max(choice)] = condition, then, otherwise
        # With its range stated, Z3 can bound such a sum without trying each combination.
        first, second = self._range(then), self._range(otherwise)
        if first and second and max(choice) not in self._ranges:
            low, high = min(first[0], second[0]), max(first[1], second[1])
            self._ranges[max(choice)] = low, high
            self.facts += [term >= real(low), term <= real(high)]
        return add(common, choice)

    def may_differ(self, first: Sum, second: Sum) -> Truth:
        """Holds wherever they differ. It follows both choices down together, and so leads Z3
        straight to an edit, past the branches that are alike."""
        difference = subtract(first, second)
        are_two_choices = len(difference) == 2 and difference.keys() <= self._choices.keys()
        if not are_two_choices or sum(difference.values()) != 0:
            return bool(difference)
        key = key_of(difference)
        if key not in self._differences:
            (ours, *our_branches), (theirs, *their_branches) = (self._choices[k] for k, _ in key)
            within = select(ours, *map(self.may_differ, our_branches, their_branches))
            self._differences[key] = within if ours.eq(theirs) else either(ours != theirs, within)
        return self._differences[key]

    def maximum(self, first: Sum, second: Sum) -> Sum:
        first, second = sorted((first, second), key=key_of)
        larger = self.choose(self.compare(first, ast.GtE(), second), first, second)
        self.facts += [self.compare(larger, ast.GtE(), each) for each in (first, second)]
        return larger

    def multiply(self, first: Sum, second: Sum) -> Sum:
        for factor, other in ((first, second), (second, first)):
            if (known := constant_of(factor)) is not None:
                return scaled(other, known)
        self.is_linear = False
        factors = sorted((scaled(f, 1 / leading_weight(f)) for f in (first, second)), key=key_of)
        product = self.term(factors[0]) * self.term(factors[1])
        if factors[0] == factors[1]:
            self.facts.append(product >= 0)
        return scaled(self.wrap(product), leading_weight(first) * leading_weight(second))

    def power(self, base: Sum, exponent: int) -> Sum:
        if exponent <= 0:
            return (
                self.divide(constant(1), self.power(base, -exponent)) if exponent else constant(1)
            )
        half = self.power(base, exponent // 2)
        square = self.multiply(half, half)
        return self.multiply(square, base) if exponent % 2 else square

    def divide(self, dividend: Sum, divisor: Sum) -> Sum:
        """The quotient is any number where the divisor is 0."""
        if (known := constant_of(divisor)) is not None:
            return scaled(dividend, 1 / known if known else 0)
        key = "Div", key_of(dividend), key_of(divisor)
        if key not in self._defined:
            quotient = self._defined[key] = self.wrap(z3.FreshReal("quotient"))
            is_defined = self.compare(self.multiply(quotient, divisor), ast.Eq(), dividend)
            self.facts.append(either(self.compare(divisor, ast.Eq(), {}), is_defined))
        return self._defined[key]

    def root(self, square: Sum) -> Sum:
        """The root of a negative number is any that is not negative."""
        key = "sqrt", key_of(square)
        if key not in self._defined:
            root = self._defined[key] = self.wrap(z3.FreshReal("root"))
            is_defined = self.compare(self.multiply(root, root), ast.Eq(), square)
            self.facts.append(self.compare(root, ast.GtE(), {}))
            self.facts.append(either(self.compare(square, ast.Lt(), {}), is_defined))
        return self._defined[key]
