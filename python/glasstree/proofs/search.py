"""Looks for a point that breaks a claim. Z3 proposes points, and running the rules decides."""

import ast
import enum
import math
import struct
from collections.abc import Iterator
from fractions import Fraction
from typing import Any, NamedTuple

import z3

from glasstree.printed_rules import Number
from glasstree.proofs.evaluate import Exactly, InDoubles, TooClose
from glasstree.proofs.inputs import Point
from glasstree.proofs.sampling import Sampler
from glasstree.proofs.solver import QUICK, Solver
from glasstree.proofs.terms import both, constant_of, real, value_in

MARGINS = (Fraction(1, 50), Fraction(1, 10**4), Fraction(1, 10**8))
GRID_STEPS = (4, 1024)  # Sums and products of their multiples are exact in doubles.
MAX_REFINEMENTS, MAX_DIGITS = 200, 7


class Outcome(enum.Enum):
    FOUND = enum.auto()
    NONE_EXISTS = enum.auto()
    LOST_IN_ROUNDING = enum.auto()
    LEFT_OPEN_BY_TRIGONOMETRY = enum.auto()
    GAVE_UP = enum.auto()


class Quality(NamedTuple):
    """How surely a point that breaks the claim in doubles does so elsewhere. Higher is better."""

    in_reals: bool
    in_float32: bool
    clearance: int  # minus the number of comparisons that are nearly ties


BEST = Quality(True, True, 0)


def _as_float32(value: Number) -> Number:
    return struct.unpack("f", struct.pack("f", value))[0] if isinstance(value, float) else value


def _roundings(value: Number) -> Iterator[Number]:
    """Yields shorter numbers near a value, the shortest first."""
    yield 0
    if abs(value) > 10:
        yield from (math.copysign(1, value), math.copysign(10, value))
    first = -math.floor(math.log10(abs(value))) if value else 0
    for places in sorted({min(first, 0), *range(first, first + MAX_DIGITS)}):
        if abs(places) > 30:
            return
        nearest = round(value, places)
        yield nearest
        yield round(nearest + math.copysign(10.0**-places, value - nearest), places)


class Search:
    """Without a claim, it looks for a point that passes --given. `fixed` pins some inputs."""

    def __init__(self, solver: Solver, claim: ast.expr | None, fixed: Point | None = None) -> None:
        self.solver, self.claim = solver, claim
        self.formulas, self.problem = solver.formulas, solver.formulas.problem
        inputs = self.problem.inputs.all
        self.fixed = {name: inputs[name].clip(value) for name, value in (fixed or {}).items()}
        self.free = [each for name, each in inputs.items() if name not in self.fixed]
        pins = (self.formulas.unknowns[name] == real(value) for name, value in self.fixed.items())
        self.goal = both(self.formulas.breaks(claim), *pins)
        self.point: Point = {}
        self.quality: Quality | None = None
        self._exists_in_reals = False
        self._effort = QUICK
        self._sampler = Sampler(self.problem, claim, self.fixed)

    def _breaks(self, point: Point, arithmetic: InDoubles) -> bool:
        try:
            return self.problem.breaks(self.claim, point, arithmetic)
        except (TooClose, OverflowError):
            return False

    def offer(self, point: Point) -> bool:
        """Keeps the point if it breaks the claim, and is no worse than the one that is kept."""
        if not self._breaks(point, InDoubles()) or not self.problem.inputs.contain(point):
            return False
        exactly = Exactly()
        in_reals = self._breaks(point, exactly)
        if not in_reals and not self._exists_in_reals:
            return False  # It may be a mere rounding error, in a property that holds.
        rounded = {name: _as_float32(value) for name, value in point.items()}
        quality = Quality(in_reals, self._breaks(rounded, InDoubles()), -exactly.close_calls)
        if self.quality and quality < self.quality:
            return False
        self.point, self.quality = point, quality
        return True

    def _point_of(self, model: Any) -> Point:
        unknowns = self.formulas.unknowns
        solved = {each.name: each.clip(value_in(model, unknowns[each.name])) for each in self.free}
        return solved | self.fixed

    def _move_inward(self) -> None:
        """Z3's points lie on boundaries. This asks for one that keeps a margin from each."""
        encoder = self.formulas.encoder
        gaps = [
            (at, encoder.terms.term(gap)) for at, gap in encoder.gaps if constant_of(gap) is None
        ]
        for margin in map(real, MARGINS):
            if self.quality == BEST or not self.solver.has_time:
                return
            wishes = [z3.Implies(at, z3.Or(gap >= margin, gap <= -margin)) for at, gap in gaps]
            model = self.solver.solve_with_wishes(self.goal, wishes, QUICK)
            if model is not None:
                self.offer(self._point_of(model))

    def _try_exact_doubles(self, near: Point) -> None:
        """An equality has no inside, so it needs a point at which rounding does no harm."""
        continuous = [each for each in self.free if not each.whole]
        for steps in GRID_STEPS:
            unknowns = (self.formulas.unknowns[each.name] for each in continuous)
            on_grid = [z3.IsInt(unknown * steps) for unknown in unknowns]
            model = self.solver.solve_with_wishes(self.goal, on_grid, self._effort)
            if model is not None and self.offer(self._point_of(model)):
                return
        for each in continuous:
            for direction in (-math.inf, math.inf):
                self.offer(near | {each.name: math.nextafter(near[each.name], direction)})

    def _sample(self, near: Point | None = None) -> bool:
        return any(map(self.offer, self._sampler.suspects(near, lambda: self.solver.has_time)))

    def find(self, *, is_patient: bool = True) -> Outcome:
        """Unless it is patient, it gives up where Z3 has no quick answer."""
        trigonometry = self.formulas.encoder.trigonometry
        refinements = 0
        while self.solver.has_time:
            solution = self.solver.solve(self.goal, self._effort, meanwhile=self._sample)
            if solution.exists is False:
                return Outcome.NONE_EXISTS
            self._exists_in_reals = bool(solution.exists) and not trigonometry.calls
            if self._exists_in_reals and self.claim is None:
                return Outcome.FOUND
            near = self._point_of(solution.model) if solution.exists else None
            if near is not None:
                self.offer(near)
            if near is not None and self._exists_in_reals and not self.quality:
                self._move_inward()
                if not self.quality:
                    self._try_exact_doubles(near)
            if near is not None and not self.quality and refinements == 0:
                self._sample(near)
            if self.quality:
                return Outcome.FOUND
            if self._exists_in_reals and self.solver.has_time:
                return Outcome.LOST_IN_ROUNDING
            if not is_patient:
                break
            if solution.exists is None:
                self._effort *= 3
                continue
            refinements += 1
            if refinements > MAX_REFINEMENTS or not trigonometry.refine(solution.model):
                self._sample(near)
                self._move_inward()
                return Outcome.FOUND if self.quality else Outcome.LEFT_OPEN_BY_TRIGONOMETRY
        return Outcome.GAVE_UP

    def polish(self) -> None:
        """Moves the point that was found away from boundaries, and then to short decimals."""
        for point in self._sampler.around(self.point):
            if self.quality == BEST or not self.solver.has_time:
                break
            self.offer(point)
        self._move_inward()
        usual = self.problem.inputs.usual
        for each in self.free:
            value = self.point[each.name]
            preferred = [usual[each.name]] if each.name in usual else []
            for shorter in dict.fromkeys(map(each.clip, [*preferred, *_roundings(value)])):
                if shorter == value or not self.solver.has_time:
                    break
                is_long_bound = shorter in (each.low, each.high) and shorter != round(shorter, 4)
                if not is_long_bound and self.offer(self.point | {each.name: shorter}):
                    break
