"""Calls Z3. Effort is counted in Z3's own steps, so only the time limit depends on the machine."""

import time
from collections.abc import Iterator
from typing import Any, NamedTuple

import z3

from glasstree.proofs.problem import Formulas
from glasstree.proofs.terms import Term, Truth, both

CLASSIC_SIMPLEX = 2  # Z3's number for it
QUICK = 1_000_000  # a few tenths of a second
MAX_EFFORT = (1 << 32) - 1
MAX_CONCESSIONS = 8


class Solution(NamedTuple):
    exists: bool | None
    model: Any = None


class Solver:
    def __init__(self, formulas: Formulas, deadline: float) -> None:
        self.formulas, self.deadline = formulas, deadline

    @property
    def has_time(self) -> bool:
        return time.monotonic() < self.deadline

    def _prepare(self, solver: Any, goal: Truth, effort: int) -> Any:
        milliseconds = max(1, round(1000 * (self.deadline - time.monotonic())))
        solver.set(timeout=milliseconds, rlimit=min(effort, MAX_EFFORT))
        solver.add(both(*self.formulas.domain, *self.formulas.encoder.terms.facts, goal))
        return solver

    def _solvers(self) -> Iterator[Any]:
        """Each is quick on some problems that stall the other. The first can name a conflict."""
        first = z3.SimpleSolver()
        if self.formulas.encoder.terms.is_linear:
            first.set("arith.solver", CLASSIC_SIMPLEX)
            yield first
            yield z3.Solver()
        else:
            yield first
            yield z3.Tactic("qfnra-nlsat").solver()

    def solve(self, goal: Truth, effort: int = QUICK) -> Solution:
        if goal is False:
            return Solution(False)
        for solver in self._solvers():
            found = self._prepare(solver, goal, effort).check()
            if found == z3.unsat:
                return Solution(False)
            if found == z3.sat:
                return Solution(True, solver.model())
        return Solution(None)

    def solve_with_wishes(self, goal: Truth, wishes: list[Term], effort: int) -> Any:
        """Returns a model that meets those of the wishes that do not conflict, or None."""
        solver = self._prepare(next(self._solvers()), goal, effort)
        switches = [z3.FreshBool("wish") for _ in wishes]
        solver.add([z3.Implies(*pair) for pair in zip(switches, wishes, strict=True)])
        for _ in range(MAX_CONCESSIONS):
            found = solver.check(switches)
            if found != z3.unsat:
                return solver.model() if found == z3.sat else None
            conflict = {switch.get_id() for switch in solver.unsat_core()}
            switches = [switch for switch in switches if switch.get_id() not in conflict]
        return None
