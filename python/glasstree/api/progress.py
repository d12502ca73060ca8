"""How far a long call has come, and a bar that shows it."""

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
    """`done` of `total` units of a stage. The total is 0 and the score NaN where unknown."""

    stage: str
    unit: str
    done: float
    total: float
    score_name: str
    score: float


Callback = Callable[[Progress], object]


class Bar:
    """It redraws itself on a terminal and in a notebook, and is sparse elsewhere."""

    def __init__(self) -> None:
        self.is_watched = sys.stderr.isatty() or "ipykernel" in sys.modules
        self.stage = ""
        self.bar: Any = None

    def show(self, progress: Progress) -> None:
        if progress.stage != self.stage or progress.done < self.bar.n:
            self.close()
            pause = 0.1 if self.is_watched else SECONDS_BETWEEN_LINES
            self.stage = progress.stage
            self.bar = tqdm(
                desc=progress.stage,
                total=progress.total or None,
                initial=progress.done,
                unit=f" {progress.unit}",
                unit_scale=True,
                file=sys.stderr if self.is_watched else io.StringIO(),
                leave=False,
                miniters=0,
                mininterval=pause,
                delay=pause,
            )
        if not math.isnan(progress.score):
            self.bar.set_postfix_str(f"{progress.score_name} {progress.score:.4g}", refresh=False)
        if self.bar.update(progress.done - self.bar.n) and not self.is_watched:
            print(self.bar, file=sys.stderr)

    def close(self) -> None:
        if self.bar is not None:
            self.bar.close()
