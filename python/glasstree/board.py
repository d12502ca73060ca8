"""Copies learning curves to TensorBoard: python -m glasstree.board RUN LOGS"""

import argparse
import csv
import importlib
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

from glasstree.errors import InputError, install_hint

SECONDS_BETWEEN_UPDATES = 5
LABELS = ("fold", "restart", "start")
NO_CURVES = (*LABELS, "steps", "updates", "round", "stage")


class Board:
    """Each progress.csv under `folder` gets a folder in `logs`, and each start its own tags."""

    def __init__(self, folder: Path, logs: Path) -> None:
        try:
            self.summary = importlib.import_module("tensorboard.summary")
        except ImportError as error:
            raise InputError(f"{error}; {install_hint('tensorboard')}") from error
        self.folder, self.logs = folder, logs
        self.copied: dict[Path, int] = {}
        self.updated_at = time.monotonic()

    def follow(self) -> None:
        if time.monotonic() - self.updated_at >= SECONDS_BETWEEN_UPDATES:
            self.update()

    def _fresh_rows(self) -> Iterator[tuple[Path, list[dict[str, str]]]]:
        for path in self.folder.rglob("progress.csv"):
            whole_lines = path.read_text().split("\n")[:-1]
            rows = list(csv.DictReader(whole_lines))
            if fresh := rows[self.copied.get(path, 0) :]:
                yield path.parent.relative_to(self.folder), fresh
            self.copied[path] = len(rows)

    def skip(self) -> None:
        """Takes the rows that are there now as copied."""
        list(self._fresh_rows())

    def update(self) -> None:
        for run, rows in self._fresh_rows():
            self._write(self.logs / run, rows)
        self.updated_at = time.monotonic()

    def _write(self, folder: Path, rows: list[dict[str, str]]) -> None:
        with closing(self.summary.Writer(str(folder))) as writer:
            for row in rows:
                label = "-".join(f"{name}-{row[name]}" for name in LABELS if row.get(name))
                step = int(row.get("steps") or row["updates"])
                for name in row.keys() - set(NO_CURVES):
                    with suppress(ValueError):  # an empty cell
                        writer.add_scalar(f"{name}/{label}", float(row[name]), step)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path)
    parser.add_argument("logs", type=Path)
    given = parser.parse_args()
    if not given.run.is_dir():
        parser.error(f"there is no folder {given.run}; name that of a run or a study")
    board = Board(given.run, given.logs)
    with suppress(KeyboardInterrupt):
        while not (given.run / "result.json").exists():
            board.update()
            time.sleep(SECONDS_BETWEEN_UPDATES)
    board.update()
