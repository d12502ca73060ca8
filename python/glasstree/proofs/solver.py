"""Calls Z3. Effort is counted in Z3's own steps, so only the time limit depends on the machine."""

import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import z3

from glasstree.proofs.problem import Formulas
from glasstree.proofs.terms import Term, Truth, both

CLASSIC_SIMPLEX = 2  # Z3's number for it
SIMPLEX_STEPS = 10  # It counts about so many steps in the time of one of the other solvers.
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

    def _solvers(self, goal: Truth, effort: int) -> Iterator[Any]:
        """Each is quick on some problems that stall the others. The first can name a conflict."""
        first = z3.SimpleSolver()
        is_linear = self.formulas.encoder.terms.is_linear
        if is_linear:
            first.set("arith.solver", CLASSIC_SIMPLEX)
        yield self._prepare(first, goal, effort * (SIMPLEX_STEPS if is_linear else 1))
        yield self._prepare(z3.Tactic("qfnra-nlsat").solver(), goal, effort)
        if is_linear:
            yield self._prepare(z3.Solver(), goal, effort)

    def solve(
        self, goal: Truth, effort: int = QUICK, meanwhile: Callable[[], bool] = lambda: False
    ) -> Solution:
        """`meanwhile` runs after each solver that gives up, and returns True to spare the rest."""
        if goal is False:
            return Solution(False)
        for solver in self._solvers(goal, effort):
            found = solver.check()
            if found == z3.unsat:
                return Solution(False)
            if found == z3.sat:
                return Solution(True, solver.model())
            if not self.has_time or meanwhile():
                break
        return Solution(None)

    def solve_with_wishes(self, goal: Truth, wishes: list[Term], effort: int) -> Any:
        """Returns a model that meets those of the wishes that do not conflict, or None."""
        solver = next(self._solvers(goal, effort))
        switches = [z3.FreshBool("wish") for _ in wishes]
        solver.add([z3.Implies(*pair) for pair in zip(switches, wishes, strict=True)])
        for _ in range(MAX_CONCESSIONS):
            found = solver.check(switches)
            if found != z3.unsat:
                return solver.model() if found == z3.sat else None
            conflict = {switch.get_id() for switch in solver.unsat_core()}
            switches = [switch for switch in switches if switch.get_id() not in conflict]
        return None
