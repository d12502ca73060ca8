"""Runs the command for scripts/reproduce. Finished runs are cached, and are not repeated."""

import json
import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from harness import ROOT, Result, glasstree

CACHE = ROOT / "runs" / "reproduce"
ONE_CORE = ["--threads", 1, "--workers", 1]
FIRST_EPISODE = 1_000_000
# Defaults are tuned on lower seeds, so that the reported ones stay unseen.
FIRST_SEED = 1000

T = TypeVar("T")
U = TypeVar("U")


def reported_seeds(count: int) -> range:
    return range(FIRST_SEED, FIRST_SEED + count)


def parallel_map(work: Callable[[T], U], items: Iterable[T]) -> list[U]:
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return list(pool.map(work, items))


def cached(path: Path, work: Callable[[], Result]) -> Result:
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(work()))
    result: Result = json.loads(path.read_text())
    return result


def output_flags(folder: Path) -> list[object]:
    return ["-o", folder, "--resume"] if folder.exists() else ["-o", folder]


def learn(name: str, seed: int, words: Sequence[object], *, alone: bool = False) -> Result:
    """Runs a learning command in a folder named after `name` and `seed`.

    It gets one core, unless it runs `alone`.
    """
    cores = [] if alone else ONE_CORE
    return glasstree(*words, "--seed", seed, *cores, *output_flags(CACHE / name / str(seed)))


def study(name: str, seeds: int, *words: object) -> list[Result]:
    flags = ["--seeds", f"{FIRST_SEED}-{FIRST_SEED + seeds - 1}", *output_flags(CACHE / name)]
    groups: list[Result] = glasstree("study", *words, *flags)["groups"]
    return groups


def evaluate(run: Result, episodes: int, mode: str = "soft") -> float:
    """Returns a run's mean return in Gymnasium. Each seed is evaluated on different episodes."""
    first = FIRST_EPISODE + episodes * run["seed"]
    flags = ["--backend", "gym", "--mode", mode, "--episodes", episodes, "--seed", first]
    cache_file = Path(run["run"], f"score-{mode}-{episodes}.json")
    return float(
        cached(cache_file, lambda: glasstree("eval", run["run"], *flags, *ONE_CORE))["return_mean"]
    )


def demonstrations(env_id: str, episodes: int, seed: int) -> Path:
    """Records the environment's heuristic teacher, and returns the path of the table."""
    path = CACHE / f"{env_id}-{episodes}-{seed}.csv"
    if not path.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        flags = ["--episodes", episodes, "--seed", seed, "-o", path]
        glasstree("record", env_id, "--teacher", "heuristic", *flags)
    return path
