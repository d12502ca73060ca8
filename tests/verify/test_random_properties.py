"""Random piecewise-linear rules and properties, with plain Python on their text as the oracle."""

import itertools
import random
from collections import Counter

import pytest

from helpers import long, release_only
from proving import ask, policy_of

NAMES = ["x", "y", "z"]
NUMBERS = ["0.1", "0.25", "0.3", "0.5", "0.7", "1", "1.5", "2", "3"]
ORDERS = ["<", "<=", ">", ">="]
BOUNDS = [1, 1, 8]  # of Pendulum-v1, which the continuous rules are for


class Writer:
    def __init__(self, seed):
        self.chance, self.names = random.Random(seed), list(NAMES)
        self.is_continuous = self.chance.random() < 0.4

    def number(self):
        return self.chance.choice(["", "-"]) + self.chance.choice(NUMBERS)

    def expression(self, depth=1):
        if depth and self.chance.random() < 0.4:
            form = self.chance.choice(["abs({})", "min({}, {})", "max({}, {})", "({}) / 4 - ({})"])
            return form.format(self.expression(depth - 1), self.expression(depth - 1))
        names = self.chance.sample(self.names, self.chance.randint(1, 3))
        return " + ".join(f"{self.number()} * {name}" for name in names)

    def test(self, depth=1):
        if depth and self.chance.random() < 0.4:
            form = self.chance.choice(["{} and {}", "{} or {}", "not ({} and {})"])
            return form.format(self.test(depth - 1), self.test(depth - 1))
        order = self.chance.choice(ORDERS)
        if self.chance.random() < 0.15:
            return f"-{self.chance.choice(NUMBERS)} < {self.expression()} {order} {self.number()}"
        return f"{self.expression()} {order} {self.number()}"

    def block(self, depth, indent):
        if depth == 0 or self.chance.random() < 0.15:
            if self.is_continuous:
                return [f"{indent}return (min(max({self.expression()}, -2), 2),)"]
            return [f"{indent}return {self.chance.randrange(3)}"]
        lines = [f"{indent}if {self.test()}:"]
        if self.chance.random() < 0.3:
            lines.append(f"{indent}    f = {self.expression()}")
        else:
            lines += self.block(depth - 1, indent + "    ")
        return lines + self.block(depth - 1, indent)

    def program(self):
        lines = ["# env: Pendulum-v1"] * self.is_continuous
        lines += ["def policy(x, y, z):", f"    f = {self.expression()}"]
        self.names.append("f")
        lines += self.block(self.chance.randint(2, 4), "    ")
        self.names.remove("f")
        return "\n".join(lines) + "\n"

    def given(self):
        """A box around a point, and perhaps a test too. A small box makes a proof likely."""
        reach = self.chance.choice([0.05, 0.3, 1])
        centres = [round(self.chance.uniform(-1, 1), 1) for _ in NAMES]
        box = [(round(centre - reach, 2), round(centre + reach, 2)) for centre in centres]
        parts = [f"{low} <= {name} <= {high}" for name, (low, high) in zip(NAMES, box, strict=True)]
        return " and ".join(parts + [f"({self.test()})"] * (self.chance.random() < 0.3)), box

    def then(self):
        if self.is_continuous:
            claim = f"action {self.chance.choice(ORDERS)} {self.expression()}"
        else:
            claim = f"action {self.chance.choice(['==', '!='])} {self.chance.randrange(3)}"
        return claim + f" or {self.test()}" * (self.chance.random() < 0.3)

    def edit(self, text):
        """Changes one number."""
        places = [at for at in range(len(text)) if text.startswith(" * ", at)]
        at = self.chance.choice(places)
        return f"{text[:at]} * 1.5{text[at:]}"


def dense_points(box, chance):
    """A grid that takes in the corners, and random points.

    Points are nudged off the grid's lines, since there doubles need not agree with real numbers.
    """
    axes = [[low + (high - low) * step / 7 for step in range(8)] for low, high in box]
    for point in itertools.product(*axes):
        yield [value + chance.uniform(-1e-7, 1e-7) for value in point]
    for _ in range(1000):
        yield [chance.uniform(low, high) for low, high in box]


def check_case(seed):
    """Returns the kind of the verdict, after checking it."""
    writer = Writer(seed)
    text = writer.program()
    given, box = writer.given()
    policy = policy_of(text)
    bounds = BOUNDS if writer.is_continuous else None
    if seed % 4 == 0:
        edited = writer.edit(text)
        then, other = "action == other", policy_of(edited)
        found = ask(text, given=given, same_as=edited, bounds=bounds)
    else:
        then, other = writer.then(), policy
        found = ask(text, then, given=given, bounds=bounds)
    applies, is_true = (eval(f"lambda x, y, z, action, other: {test}") for test in (given, then))

    def breaks(point, tolerance=0.0):
        if writer.is_continuous and any(abs(v) > b for v, b in zip(point, BOUNDS, strict=True)):
            return False
        ours, theirs = policy(*point), other(*point)
        if writer.is_continuous:
            ours, theirs = ours[0], theirs[0]
            theirs = ours if abs(ours - theirs) <= tolerance else theirs
        nearby = [ours - tolerance, ours + tolerance] * writer.is_continuous
        is_kept = any(is_true(*point, action, theirs) for action in [ours, *nearby])
        return applies(*point, ours, theirs) and not is_kept

    case = f"seed {seed}: given {given}, then {then}, of\n{text}"
    if found["holds"] is None:
        return "unknown"
    if found["holds"] is False:
        assert breaks(found["counterexample"]), case
        return "counterexample"
    assert found["counterexample"] is None
    assert not any(breaks(point, 1e-12) for point in dense_points(box, writer.chance)), case
    return "vacuous" if found["vacuous"] else "holds"


@release_only
@pytest.mark.timeout(1800)
@pytest.mark.parametrize("count", [40, pytest.param(1000, marks=long)])
def test_counterexamples_are_real_and_sampling_never_contradicts_a_proof(count):
    verdicts = Counter(check_case(seed) for seed in range(count))
    print(dict(verdicts))
    assert verdicts["unknown"] <= count // 200
    assert min(verdicts["holds"], verdicts["counterexample"]) >= count // 4
