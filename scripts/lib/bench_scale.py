"""Wall time and peak memory, for a job and for one ten times as large."""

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
