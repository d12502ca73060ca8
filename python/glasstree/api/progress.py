"""The progress of a long call, and a progress bar."""

import io
import math
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from tqdm import tqdm

SECONDS_BETWEEN_LINES = 5


@dataclass(frozen=True)
class Progress:
    """A stage has finished `done` of `total` units. If unknown, `total` is 0 and `score` NaN."""

    stage: str
    unit: str
    done: float
    total: float
    score_name: str
    score: float


Callback = Callable[[Progress], object]


class Bar:
    """A tqdm bar on a terminal or in a notebook. Elsewhere, it prints a line every few seconds."""

    def __init__(self) -> None:
        self.is_interactive = sys.stderr.isatty() or "ipykernel" in sys.modules
        self.stage = ""
        self.bar: Any = None

    def show(self, progress: Progress) -> None:
        if progress.stage != self.stage or progress.done < self.bar.n:
            self.close()
            pause = 0.1 if self.is_interactive else SECONDS_BETWEEN_LINES
            self.stage = progress.stage
            self.bar = tqdm(
                desc=progress.stage,
                total=progress.total or None,
                initial=progress.done,
                unit=f" {progress.unit}",
                unit_scale=True,
                file=sys.stderr if self.is_interactive else io.StringIO(),
                leave=False,
                miniters=0,
                mininterval=pause,
                delay=pause,
            )
        if not math.isnan(progress.score):
            self.bar.set_postfix_str(f"{progress.score_name} {progress.score:.4g}", refresh=False)
        if self.bar.update(progress.done - self.bar.n) and not self.is_interactive:
            print(self.bar, file=sys.stderr)

    def close(self) -> None:
        if self.bar is not None:
            self.bar.close()
