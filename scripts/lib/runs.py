"""Running the command for scripts/reproduce. What is finished is kept, and is not run again."""

import json
import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from harness import ROOT, Result, glasstree

KEPT = ROOT / "runs" / "reproduce"
ONE_CORE = ["--threads", 1, "--workers", 1]
FIRST_EPISODE = 1_000_000

T = TypeVar("T")
U = TypeVar("U")


def side_by_side(work: Callable[[T], U], items: Iterable[T]) -> list[U]:
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return list(pool.map(work, items))


def remember(path: Path, work: Callable[[], Result]) -> Result:
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(work()))
    result: Result = json.loads(path.read_text())
    return result


def learn(name: str, seed: int, words: Sequence[object]) -> Result:
    """Runs a learning command on one core, in the folder of that name and seed."""
    return glasstree(*words, "--seed", seed, *ONE_CORE, "-o", KEPT / name / str(seed), "--resume")


def score(run: Result, episodes: int, mode: str = "soft") -> float:
    """A run's return in the real Gymnasium. Each seed has its own episodes."""
    first = FIRST_EPISODE + episodes * run["seed"]
    flags = ["--backend", "gym", "--mode", mode, "--episodes", episodes, "--seed", first]
    kept = Path(run["run"], f"score-{mode}-{episodes}.json")
    return float(
        remember(kept, lambda: glasstree("eval", run["run"], *flags, *ONE_CORE))["return_mean"]
    )


def demonstrations(task: str, episodes: int, seed: int) -> Path:
    """A table of the task's heuristic."""
    path = KEPT / f"{task}-{episodes}-{seed}.csv"
    if not path.exists():
        KEPT.mkdir(parents=True, exist_ok=True)
        flags = ["--episodes", episodes, "--seed", seed, "-o", path]
        glasstree("record", task, "--teacher", "heuristic", *flags)
    return path
