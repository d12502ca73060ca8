"""What is asked, and what it means for an input to break it: at one point, and as a formula."""

import ast
import contextlib
from typing import Any, NamedTuple

import z3

from glasstree.printed_rules import Rules, indexed
from glasstree.proofs import terms
from glasstree.proofs.encode import Encoder, Variables
from glasstree.proofs.evaluate import FAULTS, InDoubles, NoResult
from glasstree.proofs.inputs import OTHER, Input, Inputs, Point
from glasstree.proofs.properties import Meaning, Reader, all_of, call, compare
from glasstree.proofs.terms import Term, Truth, both, either, negate, real

FEATURE = "feature "  # It starts the name of a feature's value.
# A discrete input with so few values is a choice among reals, which Z3's nonlinear solver can take.
MAX_LISTED_VALUES = 32


def result_names(rules: Rules, position: int) -> list[str]:
    """`position` is 0 for the model, and 1 for the rules of --same-as."""
    prefix = OTHER * position
    return [name for kind, count in rules.results.items() for name in indexed(prefix + kind, count)]


class Decision(NamedTuple):
    values: Point  # the inputs, and the features and results that there are
    errors: list[str | None]  # what each set of rules raised


class Problem:
    def __init__(self, question: dict[str, Any]) -> None:
        self.question = question
        self.time_limit: float = question["time_limit"]
        self.rule_sets = [
            Rules("\n".join(each["lines"]), each["model"]) for each in question["rules"]
        ]
        self.is_comparison = len(self.rule_sets) == 2
        self.inputs = Inputs(self.rule_sets, question["task"])
        reader = self._reader()
        has_given = question["given"] is not None
        self.given = reader.read(question["given"], "--given") if has_given else all_of([])
        # All of the claims must hold. The first to break gives the counterexample.
        self.claims = (
            self._likeness() if self.is_comparison else [reader.read(question["then"], "--then")]
        )
        self.notes = list(dict.fromkeys(reader.notes))

    def _reader(self) -> Reader:
        rules = self.rule_sets[0]
        own = {
            name: Meaning([name], {label: [code] for label, code in each.labels.items()})
            for name, each in self.inputs.all.items()
            if name.isidentifier()
        }
        own |= {name: Meaning([FEATURE + name]) for name in rules.features}
        if rules.state_argument:
            own[rules.state_argument] = Meaning(rules.state)
            own.setdefault("state", Meaning(rules.state))
        if self.inputs.mask:
            own["allowed"] = Meaning(self.inputs.mask, positions=rules.action_names)
        results = {kind: Meaning(indexed(kind, n)) for kind, n in rules.results.items() if n}
        if rules.is_continuous:
            results["action"].positions = rules.action_names
        else:
            results["action"].labels = dict(zip(rules.action_names, rules.choices, strict=True))
        if rules.has_probabilities:
            results["probability"].positions = rules.action_names
        # A feature that is named like a result is most likely what the rules go on to return.
        return Reader(own | results, set(results) & {*self.inputs.all, rules.state_argument})

    def _likeness(self) -> list[ast.expr]:
        first, second = self.rule_sets
        kinds = ["action"]
        kinds += ["probability"] * (first.has_probabilities and second.has_probabilities)
        kinds += ["next_state"] * self.inputs.shares_state
        claims = []
        for kind in kinds:
            names = indexed(kind, first.results[kind])
            pairs = [(ast.Name(name), ast.Name(OTHER + name)) for name in names]
            if kind == "action" and not first.is_continuous:
                claims.append(all_of([compare(a, ast.Eq(), b) for a, b in pairs]))
                continue
            # As a distance, it lets the search prefer a difference that is plain to see.
            distances = (call("abs", ast.BinOp(a, ast.Sub(), b)) for a, b in pairs)
            largest = call("max", ast.Constant(0), *distances)
            claims.append(compare(largest, ast.LtE(), ast.Constant(0)))
        return claims

    def decide(self, point: Point, arithmetic: InDoubles) -> Decision:
        values = {name: arithmetic.number(value) for name, value in point.items()}
        errors: list[str | None] = []
        first = self.rule_sets[0]
        variables = dict(values)
        with contextlib.suppress(*FAULTS):
            for statement in first.opening:
                name = statement.targets[0].id
                variables[name] = arithmetic.value(statement.value, variables)
                values[FEATURE + name] = variables[name]
        for position, rules in enumerate(self.rule_sets):
            arguments = {name: values[to] for name, to in self.inputs.bindings[position].items()}
            try:
                results = arithmetic.results(rules, arguments)
            except FAULTS as error:
                errors.append(f"{type(error).__name__}: {error}")
            else:
                errors.append(None)
                values.update(zip(result_names(rules, position), results, strict=True))
        return Decision(values, errors)

    def applies(self, decision: Decision, arithmetic: InDoubles) -> bool:
        """Whether --given passes. One that asks about an action cannot excuse rules that raise."""
        try:
            return arithmetic.passes(self.given, decision.values)
        except NoResult:
            return True
        except FAULTS:
            return False

    def breaks(self, claim: ast.expr | None, point: Point, arithmetic: InDoubles) -> bool:
        """Without a claim, it says only whether --given passes."""
        decision = self.decide(point, arithmetic)
        return self.applies(decision, arithmetic) and self.is_broken(claim, decision, arithmetic)

    def is_broken(self, claim: ast.expr | None, decision: Decision, arithmetic: InDoubles) -> bool:
        if claim is None:
            return True
        if any(decision.errors):
            return not (self.is_comparison and all(decision.errors))
        try:
            return not arithmetic.passes(claim, decision.values)
        except FAULTS:
            return True


class Formulas:
    """The twin of Problem's methods, for all points at once."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self.encoder = problem, Encoder()
        self.domain: list[Truth] = []
        self.unknowns = {name: self._declare(each) for name, each in problem.inputs.all.items()}
        if problem.inputs.mask:
            self.domain.append(z3.Or([self.unknowns[name] == 1 for name in problem.inputs.mask]))
        self.values = {name: self.encoder.terms.wrap(term) for name, term in self.unknowns.items()}
        self.raises = [self._run(position) for position in range(len(problem.rule_sets))]

        passes = self.encoder.passes(problem.given, self.values, True)
        stops = self.encoder.take_stops()
        self.given_faults = either(*(stop.happens for stop in stops if not stop.lacks_result))
        self.applies: Truth = passes
        for stop in reversed(stops):
            self.applies = terms.select(stop.happens, stop.lacks_result, self.applies)

    def _declare(self, each: Input) -> Term:
        low, high = each.low, each.high
        if each.whole and low is not None and high is not None and high - low < MAX_LISTED_VALUES:
            term = z3.FreshReal("input")
            self.domain.append(z3.Or([term == value for value in range(low, high + 1)]))
        else:
            term = z3.ToReal(z3.FreshInt("input")) if each.whole else z3.FreshReal("input")
        if low is not None:
            self.domain.append(term >= real(low))
        if high is not None:
            self.domain.append(term <= real(high))
        return term

    def _stopped(self) -> Truth:
        return either(*(stop.happens for stop in self.encoder.take_stops()))

    def _run(self, position: int) -> Truth:
        """Adds the features and results of one set of rules, and returns where it raises."""
        rules, binding = self.problem.rule_sets[position], self.problem.inputs.bindings[position]
        variables: Variables = {name: self.values[to] for name, to in binding.items()}
        raises: Truth = False
        for statement in rules.opening:
            self.encoder.run(rules, [statement], variables, True)
            raises = either(raises, self._stopped())
            name = statement.targets[0].id
            if position == 0:
                self.values[FEATURE + name] = variables[name]
                self.encoder.undefined[FEATURE + name] = raises
        returned = self.encoder.run(rules, rules.body[len(rules.opening) :], variables, True)
        raises = either(raises, self._stopped())
        for name, result in zip(result_names(rules, position), returned.results, strict=True):
            self.values[name], self.encoder.undefined[name] = result, raises
        return raises

    def breaks(self, claim: ast.expr | None) -> Truth:
        if claim is None:
            return self.applies
        fails = negate(self.encoder.passes(claim, self.values, self.applies))
        broken = either(fails, self._stopped(), *self.raises)
        if not self.problem.is_comparison:
            return both(self.applies, broken)
        names = {node.id for node in ast.walk(claim) if isinstance(node, ast.Name)}
        hints = [
            self.encoder.terms.may_differ(self.values[name], self.values[OTHER + name])
            for name in sorted(names)
            if OTHER + name in names
        ]
        return both(self.applies, broken, negate(both(*self.raises)), either(*hints, *self.raises))
