"""How long `verify` takes, beside a Python that only starts and imports Z3."""

import os
import random
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from harness import GLASSTREE
from timing import Row, child_cpu_seconds, seconds_of, three_digits

VERIFY_HEADER = ["Question", "Verdict", "Seconds", "CPU seconds", "Python's start", "Ratio"]
VERDICTS = {0: "holds", 1: "counterexample", 3: "unknown"}
PAIRS, CONDITIONS = 3, 200

INPUTS = ["x", "y", "x_velocity", "y_velocity", "angle", "angular_velocity"]
START = f"# env: LunarLander-v3\ndef policy({', '.join(INPUTS)}, left_leg, right_leg):\n"
LANDER = f"""{START}\
    left_engine = x + 1.4 * x_velocity - 1.9 * angle - 2.6 * angular_velocity
    main_engine = -y - 1.5 * y_velocity + 2.6 * x_velocity * angle
    if main_engine > 0.3:
        return 2
    elif abs(left_engine) < 0.2:
        return 0
    elif left_engine > 0:
        return 1
    else:
        return 3
"""


def _conditions() -> list[str]:
    """Each is a weighted sum of all the inputs, and passes in a small share of the box of +-1."""
    chance = random.Random(1000)
    sums = (
        " + ".join(f"{chance.gauss(0, 1):.2f} * {x}" for x in INPUTS) for _ in range(CONDITIONS)
    )
    return [f"{each} > {chance.uniform(2, 4):.2f}" for each in sums]


def _chain(conditions: list[str]) -> str:
    lines = [f"    if {test}:\n        return {1 + k % 3}\n" for k, test in enumerate(conditions)]
    return f"{START}{''.join(lines)}    return 0\n"


def _vote(conditions: list[str]) -> str:
    """Every condition is tested in every decision, so there are 2 ** 200 paths."""
    lines = [f"    if {test}:\n        votes = votes + 1\n" for test in conditions]
    end = "    if votes > 20:\n        return 1\n    return 0\n"
    return f"{START}    votes = 0\n{''.join(lines)}{end}"


def _row(title: str, *words: object) -> Row:
    python = [os.environ.get("GLASSTREE_PYTHON", sys.executable), "-c", "import z3"]
    command = [GLASSTREE, "verify", *map(str, words)]
    statuses, runs = [], []
    for _ in range(PAIRS):
        start = seconds_of(lambda: subprocess.run(python, check=True))
        before = child_cpu_seconds()
        seconds = seconds_of(
            lambda: statuses.append(subprocess.run(command, capture_output=True).returncode)
        )
        runs.append((seconds, child_cpu_seconds() - before, start, seconds / start))
    medians = (three_digits(median(column)) for column in zip(*runs, strict=True))
    return [title, VERDICTS[statuses[0]], *medians]


def verify() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:

        def write(name: str, text: str) -> Path:
            Path(folder, name).write_text(text)
            return Path(folder, name)

        lander, falls = write("lander.py", LANDER), "y < 0.5 and y_velocity < -1"
        level = f"{falls} and abs(angle) < 0.1 and abs(x_velocity) < 1"
        for given in (level, falls):
            yield _row("The lander's rules", lander, "--given", given, "--then", "action == 2")

        conditions = _conditions()
        doubled = [f"2 * ({test.replace(' > ', ') > 2 * ')}" for test in conditions]
        edited = [*conditions[:100], f"{conditions[100]} - 0.5", *conditions[101:]]
        near, far = (" and ".join(f"abs({x}) < {size}" for x in INPUTS) for size in (0.2, 1))
        for shape, make in (("in a chain", _chain), ("that vote", _vote)):
            rules, title = write("rules.py", make(conditions)), f"{CONDITIONS} conditions {shape}"
            for given in (near, far):
                yield _row(title, rules, "--given", given, "--then", "action == 0")
            for other in (doubled, edited):
                yield _row(f"{title}, `--same-as`", rules, "--same-as", write("b.py", make(other)))
