"""Times glasstree and a baseline alternately, on the same cores."""

import json
import os
import resource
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


def child_cpu_seconds() -> float:
    """The CPU time of all the child processes that have ended so far."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(*words: object, program: str = GLASSTREE) -> tuple[Result, float, float]:
    """Runs a command, and returns its result, its wall time and its peak memory in MiB."""
    with tempfile.TemporaryDirectory() as folder:
        # A direct child would inherit this process's peak memory, which PyTorch inflates.
        timer = ["/usr/bin/time", "--format=%M", f"--output={folder}/peak"]
        flags = ["--json", "--quiet", "-o", f"{folder}/run"]
        began = time.perf_counter()
        output = subprocess.check_output([*timer, program, *map(str, words), *flags])
        seconds = time.perf_counter() - began
        return json.loads(output), seconds, int(Path(folder, "peak").read_text()) / 1024


def three_digits(number: float) -> str:
    """Formats a number with three significant digits."""
    return f"{float(f'{number:.3g}'):,.10g}"


def compare(
    work: str, baseline: str, ours: Callable[[], float], theirs: Callable[[], float], pairs: int = 5
) -> Row:
    """`ours` and `theirs` each measure a rate. The row has the median and range of their ratios."""
    rates = [(ours(), theirs()) for _ in range(pairs)]
    ratios = sorted(a / b for a, b in rates)
    our_rate, their_rate = (three_digits(median(side)) for side in zip(*rates, strict=True))
    ratio_range = f" ({three_digits(ratios[0])} to {three_digits(ratios[-1])})" if pairs > 1 else ""
    return [work, our_rate, f"{baseline}: {their_rate}", three_digits(median(ratios)) + ratio_range]
