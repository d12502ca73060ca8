"""Copies learning curves to TensorBoard: python -m glasstree.board RUN LOGS"""

import argparse
import csv
import importlib
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from pathlib import Path

from glasstree.errors import InputError, install_hint

SECONDS_BETWEEN_UPDATES = 5
TABLE = "progress.csv"
LABELS = ("fold", "restart", "start")
NOT_PLOTTED = (*LABELS, "steps", "updates", "round", "stage")


class Board:
    """Logs each progress.csv of `run` to a folder in `logs`, with tags for each restart.

    `run` is a folder, or maps the names of its files to their content.
    """

    def __init__(self, run: Path | Mapping[str, bytes], logs: Path) -> None:
        try:
            self.summary = importlib.import_module("tensorboard.summary")
        except ImportError as error:
            raise InputError(f"{error}; {install_hint('tensorboard')}") from error
        self.run, self.logs = run, logs
        self.copied: dict[Path, int] = {}
        self.updated_at = time.monotonic()

    def follow(self) -> None:
        if time.monotonic() - self.updated_at >= SECONDS_BETWEEN_UPDATES:
            self.update()

    def _tables(self) -> dict[Path, bytes]:
        if isinstance(self.run, Path):
            paths = self.run.rglob(TABLE)
            return {path.relative_to(self.run): path.read_bytes() for path in paths}
        files = dict(self.run)  # A study's threads may add to it.
        return {Path(name): files[name] for name in files if name.endswith(TABLE)}

    def _new_rows(self) -> Iterator[tuple[Path, list[dict[str, str]]]]:
        for path, content in self._tables().items():
            complete_lines = content.decode(errors="replace").split("\n")[:-1]
            rows = list(csv.DictReader(complete_lines))
            if new_rows := rows[self.copied.get(path, 0) :]:
                yield path.parent, new_rows
            self.copied[path] = len(rows)

    def skip(self) -> None:
        """Marks the existing rows as logged, so that a resumed run does not log them twice."""
        list(self._new_rows())

    def update(self) -> None:
        for run, rows in self._new_rows():
            self._write(self.logs / run, rows)
        self.updated_at = time.monotonic()

    def _write(self, folder: Path, rows: list[dict[str, str]]) -> None:
        with closing(self.summary.Writer(str(folder))) as writer:
            for row in rows:
                label = "-".join(f"{name}-{row[name]}" for name in LABELS if row.get(name))
                step = int(row.get("steps") or row["updates"])
                for name in row.keys() - set(NOT_PLOTTED):
                    with suppress(ValueError):  # an empty cell
                        writer.add_scalar(f"{name}/{label}", float(row[name]), step)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path)
    parser.add_argument("logs", type=Path)
    arguments = parser.parse_args()
    if not arguments.run.is_dir():
        parser.error(f"there is no folder {arguments.run}; name that of a run or a study")
    board = Board(arguments.run, arguments.logs)
    with suppress(KeyboardInterrupt):
        while not (arguments.run / "result.json").exists():
            board.update()
            time.sleep(SECONDS_BETWEEN_UPDATES)
    board.update()
