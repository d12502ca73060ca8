"""From searches to a verdict. It is "holds" only where Z3 has shown that nothing breaks a claim."""

import time
from dataclasses import dataclass, field

from glasstree.proofs.inputs import Point
from glasstree.proofs.problem import Formulas, Problem
from glasstree.proofs.search import Outcome, Search
from glasstree.proofs.solver import Solver
from glasstree.proofs.terms import both

REASONS = {
    Outcome.LOST_IN_ROUNDING: (
        "it fails for some real numbers, but no input was found on which it also fails when the "
        "rules run in doubles"
    ),
    Outcome.LEFT_OPEN_BY_TRIGONOMETRY: (
        "it depends on sin, cos or atan2 in a way that could not be proved, and no counterexample "
        "was found; try narrower bounds in --given, or a margin in the property"
    ),
}
INCOMPARABLE_STATES = (
    "the two have states of different sizes or starts, which cannot be compared in one decision. "
    "No difference was found at an episode's first step, but later ones may differ"
)


@dataclass
class Verdict:
    holds: bool | None
    point: Point | None = None  # the counterexample
    reason: str | None = None  # why it is unknown
    is_vacuous: bool = False
    notes: list[str] = field(default_factory=list)


def out_of_time(problem: Problem) -> Verdict:
    remedy = "raise --time-limit, or narrow --given"
    return Verdict(None, reason=f"the time limit of {problem.time_limit:g} s ran out; {remedy}")


def _refutation(search: Search) -> Verdict:
    usual = search.problem.inputs.usual
    if usual:
        plainer = Search(search.solver, search.claim, usual)
        if plainer.offer(search.point | usual) or plainer.find(is_patient=False) == Outcome.FOUND:
            search = plainer
    search.polish()
    verdict = Verdict(False, search.point)
    if search.quality and not search.quality.in_float32:
        verdict.notes.append(
            "the counterexample lies on a boundary, so pass it as doubles: rounded to float32, it "
            "no longer breaks the property"
        )
    return verdict


def _proof(solver: Solver) -> Verdict:
    """Adds what a reader must know before trusting a proof."""
    formulas, verdict = solver.formulas, Verdict(True)
    if formulas.problem.question["given"] is not None:
        outcome = Search(solver, None).find()
        verdict.is_vacuous = outcome == Outcome.NONE_EXISTS
        if verdict.is_vacuous:
            verdict.notes.append(
                "no input within the bounds satisfies --given, so any property holds, and this "
                "proves nothing about the rules; check --given"
            )
        elif outcome != Outcome.FOUND:
            verdict.notes.append(
                "no input was found that satisfies --given. If there is none, any property holds, "
                "and this proves nothing about the rules"
            )
    if solver.solve(formulas.given_faults).exists is not False:
        verdict.notes.append(
            "inputs on which --given has no value, as where it divides by 0, are not covered"
        )
    on_cut = both(formulas.applies, formulas.encoder.trigonometry.on_branch_cut())
    if solver.solve(on_cut).exists is not False:
        verdict.notes.append(
            "where y is 0 and x is not positive, atan2(y, x) depends on the sign of that zero, "
            "which real numbers lack. Such inputs are not covered"
        )
    both_raise = both(formulas.applies, *formulas.raises)
    if formulas.problem.is_comparison and solver.solve(both_raise).exists is not False:
        verdict.notes.append(
            "there may be inputs on which both sets of rules raise an exception, which counts as "
            "acting alike; `--then True` looks for one"
        )
    return verdict


def _compare_first_steps(solver: Solver) -> Verdict:
    """States that cannot be compared give a proof only if the actions do not depend on them."""
    problem = solver.formulas.problem
    for claim in problem.claims:
        search = Search(solver, claim, problem.inputs.start)
        if search.find() == Outcome.FOUND:
            return _refutation(search)
    if all(Search(solver, claim).find() == Outcome.NONE_EXISTS for claim in problem.claims):
        return _proof(solver)
    return Verdict(None, reason=INCOMPARABLE_STATES) if solver.has_time else out_of_time(problem)


def decide(problem: Problem) -> Verdict:
    deadline = time.monotonic() + problem.time_limit
    solver = Solver(Formulas(problem), deadline)
    all_have_states = all(rules.state for rules in problem.rule_sets)
    if problem.is_comparison and all_have_states and not problem.inputs.shares_state:
        return _compare_first_steps(solver)
    unknown = None
    for claim in problem.claims:
        search = Search(solver, claim)
        outcome = search.find()
        if outcome == Outcome.FOUND:
            return _refutation(search)
        if outcome == Outcome.GAVE_UP:
            return out_of_time(problem)
        if outcome != Outcome.NONE_EXISTS:
            unknown = unknown or Verdict(None, reason=REASONS[outcome])
    return unknown or _proof(solver)
