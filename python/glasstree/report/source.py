"""Reads a run folder, and queries its model through the glasstree command."""

import csv
import io
import json
import subprocess
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from glasstree.errors import InputError
from glasstree.files import unnamed_file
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

    @property
    def is_scored_here(self) -> bool:
        """Whether the run's result has a return on the task that the report plays."""
        return bool(self.result.get("episodes")) and self.env == self.model["env"]

    @property
    def first_seed(self) -> int:
        return int(self.result["seed"])

    def episode_flags(self) -> list[str]:
        """The flags that select the episodes of the run's evaluation."""
        backend = "auto"
        if self.is_scored_here:
            backend = "native" if self.result["backend"] == "native" else "gym"
        return [*self.states, f"--seed={self.first_seed}", f"--backend={backend}"]

    def explain(self, episodes: int) -> tuple[Json, Rows]:
        flags = self.episode_flags() if self.env else self.states
        return self.listing("explain", *flags, f"--episodes={episodes}")

    def say(self, command: str, *words: str, model: str = "model.json") -> str:
        line = [self.program, command, "--quiet", str((self.folder / model).absolute()), *words]
        done = subprocess.run(line, capture_output=True, text=True, errors="replace", check=False)
        if done.returncode != 0:
            raise InputError(done.stderr.removeprefix("glasstree: ").strip())
        return done.stdout

    def listing(self, command: str, *words: str, model: str = "model.json") -> tuple[Json, Rows]:
        """Runs a command, and returns its JSON result and the table that it writes."""
        with unnamed_file() as path:
            result = json.loads(self.say(command, *words, "--json", f"--out={path}", model=model))
            return result, read_table(path)

    def tree(self, room: int, episodes: int = 20) -> Tree | None:
        counted = [*self.states, f"--episodes={episodes if self.env else 0}"]
        if not self.has_tree:
            return None
        # A task's tree shrinks to any width, so that the whole of it stays beside the replay.
        return Tree(self.say("export", "--to=svg", *counted), room, "table" not in self.model)

    def words(self) -> str:
        return self.say("show", "--words") if self.model["policy"]["kind"] == "rules" else ""

    def rules(self) -> str:
        return self.say("show") if self.model["policy"]["kind"] == "rules" else ""
