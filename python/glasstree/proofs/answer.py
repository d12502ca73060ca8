"""A verdict as the keys of --json, and as text."""

import textwrap
from typing import Any

from glasstree.printed_rules import Number, Rules, indexed
from glasstree.proofs.evaluate import FAULTS, InDoubles
from glasstree.proofs.inputs import OTHER, Input, Point
from glasstree.proofs.problem import Decision, Problem
from glasstree.proofs.verdict import Verdict

Json = dict[str, Any]

LINE_WIDTH, MAX_LISTED_BOUNDS = 100, 24
NO_BREAK = "\0"  # It stands for a space at which a line is not wrapped.
TABLE_SETTINGS = {
    "id": "the id column",
    "time": "the time column",
    "action": "the action column",
    "dates": "the order of dates",
    "time_unit": "the time unit",
    "missing": "the values that count as missing",
    "duplicates": "the rule for duplicates",
    "first_share": "the share treated at a first visit",
}


def _argument_names(problem: Problem, position: int) -> list[str]:
    rules, order = problem.rule_sets[position], problem.question["rules"][position]["call_order"]
    state = [rules.state_argument] if rules.state_argument else []
    return state + sorted(rules.inputs, key=order.index) + ["allowed"] * rules.has_masks


def _one_or_list(numbers: list[Number]) -> Any:
    return numbers[0] if len(numbers) == 1 else numbers or None


def _arguments(problem: Problem, position: int, point: Point) -> list[Any]:
    rules = problem.rule_sets[position]
    values = {name: point[to] for name, to in problem.inputs.bindings[position].items()}
    if rules.state_argument:
        values[rules.state_argument] = _one_or_list([values[name] for name in rules.state])
    if rules.has_masks:
        values["allowed"] = [bool(point[name]) for name in problem.inputs.mask]
    return [values[name] for name in _argument_names(problem, position)]


def _call_to_json(problem: Problem, position: int, decision: Decision | None) -> Json:
    """The arguments of one set of rules at the counterexample, and what it does with them."""
    rules = problem.rule_sets[position]
    keys = "counterexample", "action", "probabilities", "next_state", "error"
    call: Json = dict.fromkeys(keys) | {"arguments": _argument_names(problem, position)}
    if decision is None:
        return call
    call["counterexample"] = _arguments(problem, position, decision.values)
    call["error"] = decision.errors[position]
    if not call["error"]:
        action, probabilities, next_state = (
            [_as_json_number(decision.values[name]) for name in indexed(OTHER * position + kind, n)]
            for kind, n in rules.results.items()
        )
        call["action"] = action if rules.is_continuous else _one_or_list(action)
        call["probabilities"], call["next_state"] = probabilities or None, _one_or_list(next_state)
    return call


def _as_json_number(value: Number) -> Number:
    """The library reads no integer beyond 64 bits."""
    return float(value) if abs(value) > 2**53 else value


def _fills(rules: Rules) -> dict[str, Any]:
    return {column["name"]: column["fill"] for column in (rules.table or {}).get("columns", [])}


def _settings(rules: Rules) -> dict[str, Any]:
    """What decides, apart from the fills, which inputs the rules get from a table."""
    table = rules.table or {}
    units = {f"the unit of {each['name']}": each.get("unit") for each in table.get("columns", [])}
    return {words: table.get(key) for key, words in TABLE_SETTINGS.items()} | units


def _differing(ours: dict[str, Any], theirs: dict[str, Any]) -> str:
    return ", ".join(name for name in ours if theirs.get(name, ours[name]) != ours[name])


def _comparison_notes(problem: Problem, values: Json) -> list[str]:
    first, second = problem.rule_sets
    notes = []
    if first.has_masks != second.has_masks:
        notes.append("only one of the two takes action masks, so every action counts as allowed")
    if first.has_probabilities != second.has_probabilities:
        notes.append("only one of the two gives probabilities, so its likeliest action is compared")
    if changed := _differing(_settings(first), _settings(second)):
        notes.append(
            f"the two differ in {changed}, so they may get different inputs from one table, "
            "which this comparison does not cover"
        )
    if refilled := _differing(_fills(first), _fills(second)):
        notes.append(
            f"the two fill in {refilled} differently, so they get different inputs "
            "before a patient's first measurement, which this comparison does not cover"
        )
    other = values["other"]
    if values["action"] is not None and values["action"] == other["action"]:
        if values["probabilities"] == other["probabilities"]:
            notes.append(
                "the actions agree here, and only the next states differ. Rules that just store "
                "their memory differently may still act alike in every episode"
            )
        else:
            notes.append("the likeliest action is the same here, but the probabilities differ")
    return notes


def _counterexample_notes(problem: Problem, decision: Decision) -> list[str]:
    first, point = problem.rule_sets[0], decision.values
    notes = []
    if any(point[name] != value for name, value in problem.inputs.start.items()):
        notes.append(
            "the counterexample is not in the first state. If its state never occurs with these "
            "inputs, rule that out with --given"
        )
    if not first.table and not problem.question["task"]:
        notes.append(
            "no task gives bounds, so the counterexample may be no possible observation; add "
            "--env, or bounds in --given"
        )
    if not problem.is_comparison and not any(decision.errors):
        try:
            InDoubles().passes(problem.claims[0], point)
        except FAULTS as error:
            notes.append(f"--then has no value at the counterexample: {error}")
    return notes


def _to_json(problem: Problem, verdict: Verdict) -> Json:
    decision = None if verdict.point is None else problem.decide(verdict.point, InDoubles())
    task = problem.question["task"]
    values: Json = {"holds": verdict.holds} | _call_to_json(problem, 0, decision)
    values["other"] = _call_to_json(problem, 1, decision) if problem.is_comparison else None
    values |= {"reason": verdict.reason, "vacuous": verdict.is_vacuous, "env": task and task["id"]}
    values["bounds"] = [
        {"name": each.name, "low": each.low, "high": each.high, "whole": each.whole}
        for each in problem.inputs.all.values()
    ]
    values["notes"] = problem.notes + verdict.notes
    if decision:
        values["notes"] += _counterexample_notes(problem, decision)
    if problem.is_comparison:
        values["notes"] += _comparison_notes(problem, values)
    return values


def _spell(value: Any) -> str:
    """A value as Python source."""
    if isinstance(value, list):
        return f"({', '.join(map(_spell, value))}{',' * (len(value) == 1)})"
    return repr(value).removesuffix(".0")


def _wrap(start: str, items: list[str]) -> str:
    text = start + ", ".join(item.replace(" ", NO_BREAK) for item in items)
    wrapped = textwrap.fill(
        text, LINE_WIDTH, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False
    )
    return wrapped.replace(NO_BREAK, " ")


def _describe_bounds(each: Input) -> str:
    low, high = (None if end is None else f"{end + 0:.7g}" for end in (each.low, each.high))
    if low and low == high:
        return f"{each.name} = {low}"
    if low and high:
        text = f"{low} <= {each.name} <= {high}"
    else:
        text = f"{each.name} >= {low}" if low else f"{each.name} <= {high}"
    return text + " (whole)" * each.whole


def _assumptions(problem: Problem) -> list[str]:
    inputs, task = problem.inputs, problem.question["task"]
    assumed = ["real arithmetic", "one decision"]
    if inputs.start:
        assumed.append("any state")
    if inputs.mask and inputs.mask_varies:
        assumed.append("any mask that allows an action")
    if problem.rule_sets[0].table:
        assumed.append("missing values filled in")
    listed = [each for name, each in inputs.all.items() if name not in inputs.mask]
    bounds = [_describe_bounds(each) for each in listed if (each.low, each.high) != (None, None)]
    if not bounds:
        return [_wrap("Assumed: ", [*assumed, "no bounds on the inputs"])]
    unbounded = ["none on the others"] * (len(bounds) < len(listed))
    if len(bounds) > MAX_LISTED_BOUNDS:
        bounds[MAX_LISTED_BOUNDS:] = [f"{len(bounds) - MAX_LISTED_BOUNDS} more in --json"]
    start = f"Bounds of {task['id']}: " if task else "Bounds: "
    return [_wrap("Assumed: ", assumed), _wrap(start, bounds + unbounded)]


def _with_label(value: Any, labels: dict[str, int]) -> str:
    names = [label for label, code in labels.items() if code == value and label != str(code)]
    return _spell(value) + (f" ({names[0]})" if names else "")


def _describe_results(rules: Rules, call: Json) -> str:
    if call["error"]:
        return f"raise {call['error']}"
    pairs = zip(rules.action_names, rules.choices, strict=False)
    labels = {name: choice[0] for name, choice in pairs if len(choice) == 1}
    text = f"take the action {_with_label(call['action'], labels)}"
    if call["probabilities"]:
        text += f", with the probabilities {_spell(call['probabilities'])}"
    if call["next_state"] is not None:
        text += f", and the next state is {_spell(call['next_state'])}"
    return text


def _describe_counterexample(problem: Problem, values: Json, point: Point) -> list[str]:
    inputs = problem.inputs
    named = [
        f"{name} = {_with_label(point[name], each.labels)}"
        for name, each in inputs.all.items()
        if name not in inputs.mask
    ]
    if inputs.mask:
        named.append(f"allowed = {_spell([bool(point[name]) for name in inputs.mask])}")
    lines = [_wrap("Counterexample: ", named)]
    calls = [values, values["other"]][: len(problem.rule_sets)]
    for position, (rules, call) in enumerate(zip(problem.rule_sets, calls, strict=True)):
        lines.append(f"The {OTHER * position}rules {_describe_results(rules, call)}")
    sources = [f"policy({', '.join(map(_spell, call['counterexample']))})" for call in calls]
    rerun = ", and the other with ".join(dict.fromkeys(sources))
    return [*lines, f"Rerun it in Python with {rerun}"]


def _join_tests(lines: str) -> str:
    tests = [line.strip() for line in lines.split("\n")]
    return tests[0] if len(tests) == 1 else " and ".join(f"({test})" for test in tests)


def _summary(problem: Problem, verdict: Verdict, values: Json) -> str:
    question = problem.question
    word = {True: "Holds", False: "Does not hold", None: "Unknown"}[verdict.holds]
    word += ", but only because nothing satisfies --given" * verdict.is_vacuous
    claim = "the two act alike" if problem.is_comparison else _join_tests(question["then"])
    lines = [f"{word}: {claim}"]
    if question["given"] is not None:
        lines.append(f"Given: {_join_tests(question['given'])}")
    lines += _assumptions(problem)
    if verdict.point is not None:
        lines += _describe_counterexample(problem, values, verdict.point)
    if verdict.reason:
        lines.append(textwrap.fill(f"Reason: {verdict.reason}", LINE_WIDTH, subsequent_indent="  "))
    return "\n".join(lines) + "\n"


def build(problem: Problem, verdict: Verdict) -> Json:
    values = _to_json(problem, verdict)
    return {"values": values, "summary": _summary(problem, verdict, values)}
