"""Wall time and peak memory, for a job and for a larger one."""

import os
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from harness import glasstree
from timing import Row, measure


def _steps(_folder: Path, count: int) -> list[object]:
    return ["train", "Acrobot-v1", "--harden=none", "--steps", count]


def _rows(folder: Path, count: int) -> list[object]:
    """The table is as wide as LunarLander's. --min-updates=0 makes the work grow with the rows."""
    steps = np.random.default_rng(0).normal(size=(250, 8))
    episode = "".join(
        f"#,{','.join(f'{x:.6f}' for x in step)},{step[:4].argmax()}\n" for step in steps
    )
    with (folder / "demos.csv").open("w") as file:
        file.write("episode,a,b,c,d,e,f,g,h,action\n")
        file.writelines(episode.replace("#", str(number)) for number in range(count // 250))
    flags = ["--policy=cdt:3+3", "--harden=none", "--min-updates=0", "--restarts=1"]
    return ["distill", "--demos", file.name, *flags]


def _visits(folder: Path, count: int) -> list[object]:
    table = folder / f"{count}.csv"
    glasstree("synth", "--patients", count // 10, "--visits", 10, "-o", table)
    return ["fit", table]


def _seeds(_folder: Path, count: int) -> list[object]:
    return ["study", "train", "CartPole-v1", "--harden=none", f"--seeds=0-{count - 1}"]


JOBS: dict[str, tuple[Callable[[Path, int], list[object]], int]] = {
    "Steps of `train Acrobot-v1`": (_steps, 10**6),
    "Rows of `distill --demos`": (_rows, 10**6),
    "Visits of `fit`, ten per patient": (_visits, 10**5),
    "Seeds of `study train CartPole-v1`": (_seeds, 10),
}


def scale() -> Iterator[Row]:
    for title, (prepare, count) in JOBS.items():
        with tempfile.TemporaryDirectory() as folder:
            _, small_seconds, small_memory = measure(*prepare(Path(folder), count))
            _, large_seconds, large_memory = measure(*prepare(Path(folder), 10 * count))
        sizes = f"{count:,} to {10 * count:,}"
        yield [
            title,
            sizes,
            f"{small_seconds:.1f} to {large_seconds:.1f}",
            f"{small_memory:.0f} to {large_memory:.0f}",
        ]


def _few_inputs(x: np.ndarray) -> np.ndarray:
    return np.column_stack([x[:, 3] + 2 * x[:, 7], abs(x[:, 1]) - x[:, 9]])


def _all_inputs(x: np.ndarray) -> np.ndarray:
    return np.asarray(x @ np.random.default_rng(1).normal(size=(x.shape[1], 3)))


def _all_inputs_discrete(x: np.ndarray) -> np.ndarray:
    return (_all_inputs(x)[:, :1] > 0).astype(int)


TEACHERS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "2 continuous actions, from 4 inputs": _few_inputs,
    "3 continuous actions, from all inputs": _all_inputs,
    "A discrete action, from all inputs": _all_inputs_discrete,
}


def _wide_table(folder: Path, teacher: Callable[[np.ndarray], np.ndarray], width: int) -> Path:
    observations = np.random.default_rng(0).normal(size=(4000, width))
    actions = teacher(observations)
    names = ["episode", *(f"x{i}" for i in range(width))]
    names += (
        [f"action_{k}" for k in range(actions.shape[1])] if actions.shape[1] > 1 else ["action"]
    )
    rows = np.column_stack([np.arange(len(actions)) // 50, observations, actions])
    table = folder / f"{width}.csv"
    np.savetxt(table, rows, "%.5g", ",", header=",".join(names), comments="")
    return table


def _cpu_seconds(*words: object) -> float:
    before = os.times()
    measure(*words)
    after = os.times()
    return (
        after.children_user + after.children_system - before.children_user - before.children_system
    )


def inputs() -> Iterator[Row]:
    """Gradient steps are few here, since their linear cost would hide that of simplifying."""
    flags = ["--restarts=1", "--min-updates=600", "--refit-starts=4", "--refit-updates=600"]
    for title, teacher in TEACHERS.items():
        with tempfile.TemporaryDirectory() as folder:
            tables = [_wide_table(Path(folder), teacher, width) for width in (100, 400)]
            for level in ("formula", "axis"):
                narrow, wide = (
                    _cpu_seconds("distill", "--demos", table, "--harden", level, *flags)
                    for table in tables
                )
                yield [title, f"`{level}`", f"{narrow:.1f}", f"{wide:.1f}", f"{wide / narrow:.1f}"]
