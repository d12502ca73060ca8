"""Rules with memory, on tasks whose velocities are hidden and from teachers that remember."""

import json
import os
from collections.abc import Iterator
from unittest.mock import patch

from harness import print_table
from runs import CACHE, study
from table_recovery import CASES
from table_rules import EPISODES, rule_row, span

HIDDEN = {
    "CartPole-v1": "cart_velocity,pole_angular_velocity",
    "Pendulum-v1": "angular_velocity",
    "MountainCarContinuous-v0": "velocity",
    "LunarLander-v3": "x_velocity,y_velocity,angular_velocity",
}
TEACHERS = {"PoleRelay": "a relay", "pole_differences": "a difference of angles"}


def teacher_row(name: str, seeds: int) -> list[object]:
    study(name, seeds, "distill", "CartPole-v1", "--teacher", f"py:controllers:{name}", "--memory")
    paths = sorted((CACHE / name).glob("runs/all/*/result.json"))
    runs = [json.loads(path.read_text()) for path in paths]
    agreements = ", ".join(f"{run['accuracy']:.1%}" for run in runs)
    title = f"`distill CartPole-v1 --memory`, from {TEACHERS[name]}"
    return [title, agreements, span(runs, "numbers"), span(runs, "conditions")]


def rows(seeds: int) -> Iterator[list[object]]:
    for env_id, hidden in HIDDEN.items():
        yield rule_row(["train", env_id, "--ignore", hidden, "--memory"], seeds, EPISODES)[:-1]
    if not CASES.exists():
        print(f"\nThe teachers need {CASES}.")
        return
    with patch.dict(os.environ, {"PYTHONPATH": str(CASES)}):
        yield from (teacher_row(name, seeds) for name in TEACHERS)


def memory(seeds: int | None) -> None:
    header = ["Command", "Return or agreement of each seed", "Numbers", "Conditions"]
    print_table("Rules with memory", header, rows(seeds or 5))
