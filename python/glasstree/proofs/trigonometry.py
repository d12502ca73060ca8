"""sin, cos and atan2, which Z3 lacks. Each call is an unknown that only true facts constrain.

So what is proved with them is true, but a solution may give a call a value that it does not have.
refine() then adds a fact that rules that value out.
"""

import ast
import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import z3

from glasstree.proofs import terms
from glasstree.proofs.terms import Sum, Term, Terms, Truth, both, either, real, value_in

BELOW_PI, ABOVE_PI = Fraction("3.141592653589793"), Fraction("3.141592653589794")
# Facts have rounded coefficients, and this much slack for that and for the math library's error.
DIGITS, SLACK = 10, Fraction(1, 10**8)
LEAST_ERROR = 1e-7  # A value that is nearer to the truth cannot be ruled out.
LARGEST_ANGLE = 1e6  # Beyond it, a double is too coarse for that slack.
MAX_RELATED_CALLS = 32


@dataclass
class Call:
    function: str
    arguments: list[Term]
    value: Term


def _near(value: float) -> Term:
    return real(round(value, DIGITS))


def _sine_facts(angle: Term, sine: Term) -> list[Term]:
    return [
        z3.And(sine >= -1, sine <= 1),
        z3.Implies(angle >= 0, z3.And(sine <= angle, sine >= -angle)),
        z3.Implies(angle <= 0, z3.And(sine >= angle, sine <= -angle)),
        z3.Implies(z3.And(angle > 0, angle <= real(BELOW_PI)), sine > 0),
        z3.Implies(z3.And(angle < 0, angle >= real(-BELOW_PI)), sine < 0),
    ]


def _cosine_facts(angle: Term, cosine: Term) -> list[Term]:
    return [
        z3.And(cosine >= -1, cosine <= 1),
        z3.Implies(angle == 0, cosine == 1),
        z3.Implies(z3.And(angle >= real(-BELOW_PI / 2), angle <= real(BELOW_PI / 2)), cosine > 0),
    ]


def _angle_facts(y: Term, x: Term, angle: Term) -> list[Term]:
    """The sign stays open where y is 0 and x is not positive, since Python has two zeros."""
    size = z3.If(angle >= 0, angle, -angle)
    return [
        size <= real(ABOVE_PI),
        z3.Implies(y > 0, angle > 0),
        z3.Implies(y < 0, angle < 0),
        z3.Implies(z3.And(y == 0, x > 0), angle == 0),
        z3.Implies(z3.And(y == 0, x < 0), size >= real(BELOW_PI)),
        z3.Implies(z3.Or(x > 0, z3.And(x == 0, y != 0)), size <= real(ABOVE_PI / 2)),
        z3.Implies(z3.Or(x < 0, z3.And(x == 0, y != 0)), size >= real(BELOW_PI / 2)),
    ]


def _tangent_fact(call: Call, at: Fraction, claimed: Fraction) -> Term | None:
    """Within `reach` of a point, a sine or a cosine is within reach ** 2 / 2 of its tangent."""
    if abs(at) > LARGEST_ANGLE:
        return None
    centre = round(float(at), DIGITS)
    sine, cosine = math.sin(centre), math.cos(centre)
    height, slope = (sine, cosine) if call.function == "sin" else (cosine, -sine)
    error = abs(height - claimed)
    if error < LEAST_ERROR:
        return None
    reach = Fraction(repr(float(f"{math.sqrt(error):.2g}")))
    step = call.arguments[0] - real(centre)
    deviation = call.value - _near(height) - _near(slope) * step
    limit = real(reach**2 / 2 + SLACK)
    is_within_reach = z3.And(step >= real(-reach), step <= real(reach))
    return z3.Implies(is_within_reach, z3.And(deviation >= -limit, deviation <= limit))


def _ray_fact(call: Call, y_at: Fraction, x_at: Fraction, claimed: Fraction) -> Term | None:
    """A ray between the true angle and the claimed one bounds the angles to each side of it."""
    if y_at == 0:
        return None
    size = max(abs(y_at), abs(x_at))
    true_angle = math.atan2(y_at / size, x_at / size)
    between = (true_angle + float(claimed)) / 2
    is_inside_half_plane = LEAST_ERROR < abs(between) < math.pi - LEAST_ERROR
    if abs(true_angle - claimed) < LEAST_ERROR or not is_inside_half_plane:
        return None
    y, x = call.arguments
    turn = _near(math.cos(between)) * y - _near(math.sin(between)) * x
    at_least = z3.Implies(turn >= 0, call.value >= _near(between) - real(SLACK))
    at_most = z3.Implies(turn <= 0, call.value <= _near(between) + real(SLACK))
    return z3.Implies(y > 0 if between > 0 else y < 0, z3.And(at_least, at_most))


FACTS: dict[str, Any] = {"sin": _sine_facts, "cos": _cosine_facts, "atan2": _angle_facts}


class Trigonometry:
    def __init__(self, all_terms: Terms) -> None:
        self.terms = all_terms
        self.calls: dict[tuple[Any, ...], Call] = {}
        self._angles: list[list[Sum]] = []  # the operands of each use of atan2

    def apply(self, function: str, operands: list[Sum]) -> Sum:
        if function != "atan2" and terms.leading_weight(operands[0]) < 0:
            mirrored = self.apply(function, [terms.scaled(operands[0], -1)])
            return terms.scaled(mirrored, -1 if function == "sin" else 1)
        if function == "atan2":
            self._angles.append(operands)
        key = function, *map(terms.key_of, operands)
        if key not in self.calls:
            call = Call(function, list(map(self.terms.term, operands)), z3.FreshReal(function))
            self.terms.facts += FACTS[function](*call.arguments, call.value)
            self._relate(call)
            self.calls[key] = call
        return self.terms.wrap(self.calls[key].value)

    def _relate(self, call: Call) -> None:
        """Adds what holds where an earlier call has equal arguments."""
        for earlier in list(self.calls.values())[:MAX_RELATED_CALLS]:
            if earlier.function == call.function:
                pairs = zip(earlier.arguments, call.arguments, strict=True)
                are_equal = z3.And([ours == theirs for ours, theirs in pairs])
                self.terms.facts.append(z3.Implies(are_equal, earlier.value == call.value))
            is_pair = {earlier.function, call.function} == {"sin", "cos"}
            if is_pair and earlier.arguments[0].eq(call.arguments[0]):
                squares = (self.terms.power(self.terms.wrap(c.value), 2) for c in (earlier, call))
                total = terms.add(*squares)
                self.terms.facts.append(self.terms.compare(total, ast.Eq(), terms.constant(1)))

    def on_branch_cut(self) -> Truth:
        """Where two uses of atan2 count as equal, though Python's two zeros can set them apart."""
        if len(self._angles) < 2:
            return False
        compare = self.terms.compare
        return either(
            *(both(compare(y, ast.Eq(), {}), compare(x, ast.LtE(), {})) for y, x in self._angles)
        )

    def refine(self, model: Any) -> bool:
        """Adds facts that a solution contradicts, and says whether it found any."""
        facts = []
        for call in self.calls.values():
            values = [value_in(model, term) for term in (*call.arguments, call.value)]
            find_fact: Any = _ray_fact if call.function == "atan2" else _tangent_fact
            if (fact := find_fact(call, *values)) is not None:
                facts.append(fact)
        self.terms.facts += facts
        return bool(facts)
