"""The progress of a long call, and a progress bar."""

import io
import math
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from tqdm import tqdm

SECONDS_BETWEEN_LINES = 5

# Once a stage has run this long, a run that will take that much longer says so, as in the command.
SECONDS_TO_MEASURE = 3
SLOW_SECONDS = 90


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
        self.began = self.first_done = 0.0
        self.has_said_slow = False

    def _say_if_slow(self, progress: Progress, later_steps: float) -> None:
        elapsed = time.monotonic() - self.began
        done = progress.done - self.first_done
        is_measured = elapsed >= SECONDS_TO_MEASURE and done > 0
        if self.has_said_slow or not progress.total or progress.unit != "steps" or not is_measured:
            return
        seconds_left = (progress.total - progress.done + later_steps) * elapsed / done
        if seconds_left < SLOW_SECONDS:
            return
        option = "search_steps" if progress.stage in ("searching", "choosing") else "steps"
        tqdm.write(
            f"At {done / elapsed:,.0f} steps a second, this will take up to about "
            f"{seconds_left / 60:.0f} more minutes. A lower `{option}` shortens it.",
            file=sys.stderr,
        )
        self.has_said_slow = True

    def show(self, progress: Progress, later_steps: float = 0) -> None:
        """`later_steps` is about how many steps the stages after this one will play."""
        if progress.stage != self.stage or progress.done < self.bar.n:
            self.close()
            pause = 0.1 if self.is_interactive else SECONDS_BETWEEN_LINES
            self.stage = progress.stage
            self.began, self.first_done = time.monotonic(), progress.done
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
        self._say_if_slow(progress, later_steps)
        if not math.isnan(progress.score):
            self.bar.set_postfix_str(f"{progress.score_name} {progress.score:.4g}", refresh=False)
        if self.bar.update(progress.done - self.bar.n) and not self.is_interactive:
            print(self.bar, file=sys.stderr)

    def close(self) -> None:
        if self.bar is not None:
            self.bar.close()
