"""Reads a run folder, and queries its model through the glasstree command."""

import csv
import io
import json
import subprocess
import tempfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from glasstree.errors import InputError
from glasstree.report.tree import Tree
from glasstree.tasks import split_id

Json = dict[str, Any]
Rows = list[dict[str, str]]


def read_rows(text: str) -> Rows:
    return list(csv.DictReader(io.StringIO(text, newline="")))


def read_table(path: Path) -> Rows:
    return read_rows(path.read_text(errors="replace")) if path.exists() else []


def numbers(rows: Rows, column: str) -> list[float]:
    return [float(row.get(column) or "nan") for row in rows]


@dataclass
class Run:
    folder: Path
    program: str
    named_env: str = ""
    named_table: str = ""
    named_wrappers: str = ""

    def read(self, name: str) -> Json:
        stored: Json = json.loads((self.folder / name).read_text())
        return stored

    @cached_property
    def result(self) -> Json:
        return self.read("result.json")

    @cached_property
    def config(self) -> Json:
        return self.read("config.json")

    @cached_property
    def model(self) -> Json:
        return self.read("model.json")

    @property
    def has_tree(self) -> bool:
        inner = self.model["policy"].get("model", self.model)  # of one with remembered features
        return inner["policy"]["kind"] not in ("mlp", "lstm")

    @property
    def env(self) -> str:
        """The environment id, or "" if it would import code that the user has not named."""
        saved = self.model["env"] or ""
        plain, _, wrappers = split_id(saved)
        if self.named_env not in ("", plain):
            return self.named_env
        trusted = (
            (self.named_env or ":" not in plain)
            and not plain.startswith("<")
            and set(wrappers) <= set(self.named_wrappers.split())
        )
        return saved if trusted else ""

    @property
    def table(self) -> str:
        if "table" in self.model:
            saved = self.config["subject"]
        else:
            saved = self.config["settings"].get("demos")
        path = self.named_table or saved or ""
        return path if Path(path).is_file() else ""

    @property
    def states(self) -> list[str]:
        """The flags that select states to run the model on, or none if there are no states."""
        if self.env:
            return [f"--env={self.env}"]
        decimal = self.config["settings"].get("decimal", "auto")
        return [f"--data={self.table}", f"--decimal={decimal}"] if self.table else []

    def say(self, command: str, *words: str, model: str = "model.json") -> str:
        line = [self.program, command, "--quiet", str((self.folder / model).absolute()), *words]
        done = subprocess.run(line, capture_output=True, text=True, errors="replace", check=False)
        if done.returncode != 0:
            raise InputError(done.stderr.removeprefix("glasstree: ").strip())
        return done.stdout

    def listing(self, command: str, *words: str, model: str = "model.json") -> tuple[Json, Rows]:
        """Runs a command, and returns its JSON result and the table that it writes."""
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "rows.csv")
            result = json.loads(self.say(command, *words, "--json", f"--out={path}", model=model))
            return result, read_table(path)

    def tree(self, room: int, episodes: int = 20) -> Tree | None:
        counted = [*self.states, f"--episodes={episodes if self.env else 0}"]
        if not self.has_tree:
            return None
        # A task's tree shrinks to any width, so that the whole of it stays beside the replay.
        return Tree(
            self.say("export", "--to=svg", *counted), room if "table" in self.model else None
        )

    def words(self) -> str:
        return self.say("show", "--words") if self.model["policy"]["kind"] == "rules" else ""

    def rules(self) -> str:
        return self.say("show") if self.model["policy"]["kind"] == "rules" else ""
