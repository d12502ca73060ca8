"""Timing glasstree and a peer in turns, on the same cores."""

import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from harness import GLASSTREE, Result

CORES = sorted(os.sched_getaffinity(0))
Row = list[object]


@contextmanager
def on_cores(count: int) -> Iterator[None]:
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, CORES[:count])
    yield
    os.sched_setaffinity(0, before)


def seconds_of(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def measure(*words: object) -> tuple[Result, float, float]:
    """A whole command's result, its seconds, and its peak memory in MiB."""
    with tempfile.TemporaryDirectory() as folder:
        # A child of this process would inherit PyTorch's peak, so a small one starts the command.
        timer = ["/usr/bin/time", "--format=%M", f"--output={folder}/peak"]
        flags = ["--json", "--quiet", "-o", f"{folder}/run"]
        began = time.perf_counter()
        output = subprocess.check_output([*timer, GLASSTREE, *map(str, words), *flags])
        seconds = time.perf_counter() - began
        return json.loads(output), seconds, int(Path(folder, "peak").read_text()) / 1024


def brief(number: float) -> str:
    """To three digits."""
    return f"{float(f'{number:.3g}'):,.10g}"


def compare(
    work: str, peer: str, ours: Callable[[], float], theirs: Callable[[], float], pairs: int = 5
) -> Row:
    """Both give a rate. Each pair gives a ratio, and the row has their median and range."""
    rates = [(ours(), theirs()) for _ in range(pairs)]
    ratios = sorted(a / b for a, b in rates)
    own, other = (brief(median(side)) for side in zip(*rates, strict=True))
    spread = f" ({brief(ratios[0])} to {brief(ratios[-1])})" if pairs > 1 else ""
    return [work, own, f"{peer}: {other}", brief(median(ratios)) + spread]
