"""One call into the C library, with its options, temporary files, progress and errors."""

import csv
import json
import re
import tempfile
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from glasstree import columns
from glasstree.api import options, tables
from glasstree.api.library import (
    decode,
    errors_for_python,
    ffi,
    for_python,
    invoke,
    lib,
    texts_among,
)
from glasstree.api.progress import Bar, Callback, Progress
from glasstree.board import Board
from glasstree.errors import Error, Stopped

TRAINING_COMMANDS = ("train", "distill", "harden", "fit")


class Result(dict[str, Any]):
    """The object that the command's --json prints. Its repr is a readable summary."""

    summary = ""
    # From an evaluation on a task: the seed, return, length and terminated of each episode.
    episode_rows: Sequence[dict[str, Any]] = ()

    def __repr__(self) -> str:
        return self.summary.rstrip() or super().__repr__()


class Verdict(Result):
    """The result of verify(). It is true only if the property is proved."""

    def __init__(self, result: Result) -> None:
        super().__init__(result)
        self.summary = result.summary

    def __bool__(self) -> bool:
        return self.get("holds") is True


class Call:
    def __init__(self, command: str, keywords: dict[str, Any], stack: ExitStack) -> None:
        """Removes the Python-only keywords (callback, quiet, tensorboard) from `keywords`."""
        self.command, self.stack = command, stack
        self.scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="glasstree-")))
        self.callback: Callback | None = keywords.pop("callback", None)
        self.bar = None if keywords.pop("quiet", False) else Bar()
        self.logs = (
            keywords.pop("tensorboard", None) if command.split()[-1] in TRAINING_COMMANDS else None
        )
        self.board: Board | None = None
        self.raised: BaseException | None = None
        self.own_texts: list[str] = []  # the user's, which a message may repeat
        self.notes: list[str] = []  # for the result, beside the library's
        stack.enter_context(errors_for_python(self.own_texts))
        self.options = options.create(command, {})
        lib.gt_options_allow_binary_tables(self.options)
        self.watcher = self.for_library("gt_progress_callback", self._watch, failed=False)
        lib.gt_options_on_progress(self.options, self.watcher, ffi.NULL)
        if self.bar:
            stack.callback(self.bar.close)

    def set(self, **keywords: Any) -> None:
        """Sets options. A model or a table in memory is first written to a temporary file."""
        values = {key: self._as_file(key, value) for key, value in keywords.items()}
        options.assign(self.options, values, self.own_texts)

    def _as_file(self, name: str, value: Any) -> Any:
        if hasattr(value, "as_model_file"):
            return value.as_model_file(self.scratch / f"{name}.json")
        is_table = name in ("demos", "data", "folds") and hasattr(value, "__len__")
        if not is_table or tables.is_path(value):
            return value
        return columns.write(self.scratch / f"{name}.csv", tables.demonstrations(value))

    def get(self, name: str) -> str:
        return decode(lib.gt_options_get(self.options, name.encode()))

    def for_library(self, kind: Any, function: Callable[..., Any], failed: object) -> Any:
        """Wraps `function` as a C callback.

        An exception cannot pass through C. If `function` raises, as on Ctrl-C, the callback returns
        `failed`, and run() raises the exception once the library has returned.
        """

        def remember(_kind: object, error: BaseException, traceback: Any) -> None:
            self.raised = self.raised or error.with_traceback(traceback)

        return ffi.callback(kind, function, error=failed, onerror=remember)

    def _watch(self, update: Any, _user: Any) -> bool:
        if self.raised or not update:
            return not self.raised
        texts = decode(update.stage), decode(update.unit)
        progress = Progress(
            *texts, update.done, update.total, decode(update.score_name), update.score
        )
        if self.bar:
            self.bar.show(progress, update.later_steps)
        if self.board:
            self.board.follow()
        answer = self.callback(progress) if self.callback else None
        if answer is not None and not answer:
            raise Stopped("the callback asked to stop")
        return True

    def choose_folder(self) -> Path:
        """Returns the run folder: the option `out`, or else a temporary folder."""
        if not self.get("out") and self.get("resume") != "on":
            self.set(out=self.scratch / "run")
        folder = Path(self.get("out"))
        if self.logs:
            self.board = Board(folder, Path(self.logs).expanduser())
            if self.get("resume") == "on":
                self.board.skip()
            self.stack.callback(self.board.update)
        return folder

    def _without_scratch(self, text: str) -> str:
        """Removes the temporary folder from a message, since the user cannot look there.

        A line number in a temporary table becomes a row index, counted from 0.
        """
        folder = re.escape(str(self.scratch))
        text = re.sub(rf"(?m)^(Saved in|The best model so far is in) {folder}.*\n?", "", text)
        text = re.sub(rf"; the finished runs are in {folder}.*", "", text)
        text = re.sub(
            rf"{folder}/(\w+)\.csv:(\d+)",
            lambda found: f"{found[1]}, row {int(found[2]) - 2}" if found[2] != "1" else found[1],
            text,
        )
        return re.sub(rf"{folder}/(\w+)(\.csv|\.json)?", r"\1", text).rstrip()

    def message(self, text: str) -> str:
        """Returns a text of the library as a Python caller should read it."""
        return for_python(self._without_scratch(text), self.own_texts)

    def run(self, function: Any, *arguments: Any) -> None:
        self.own_texts += texts_among(arguments)
        try:
            invoke(function, *arguments, own_texts=self.own_texts)
        except Error as error:
            self.raised = self.raised or type(error)(self._without_scratch(str(error)))
        if self.raised:
            raise self.raised

    def obtain(self, kind: str, close: Any, function: Any, *arguments: Any) -> Any:
        """Calls a function that outputs a pointer to `kind`. `close` frees it after this call."""
        pointer = ffi.new(f"{kind} **")
        self.stack.callback(lambda: close(pointer[0]))
        self.run(function, *arguments, pointer)
        return pointer[0]

    def result(self, function: Any, *arguments: Any) -> Result:
        pointer = self.obtain("gt_result", lib.gt_result_free, function, *arguments)
        # Paths in a temporary run folder become null, because the folder is about to be deleted.
        temporary_path = rf'"{re.escape(str(self.scratch))}/run[^"]*"'
        result = Result(
            json.loads(re.sub(temporary_path, "null", decode(lib.gt_result_json(pointer))))
        )
        result.summary = self.message(decode(lib.gt_result_summary(pointer)))
        if "notes" in result:
            result["notes"] = [*map(self.message, result["notes"]), *self.notes]
        for note in result.get("notes", []):
            warnings.warn(note, stacklevel=2)
        return result

    def evaluation(self, function: Any, *arguments: Any) -> Result:
        """Like result(), for an evaluation on a task. The result has its `episode_rows`."""
        if not self.get("out"):
            self.set(out=self.scratch / "episodes.csv")
        result = self.result(function, *arguments, self.options)
        path = Path(self.get("out"))
        if path.is_file():  # A pipe cannot be read back.
            _, *rows = csv.reader(path.read_text().splitlines())
            result.episode_rows = [
                {
                    "seed": int(seed),
                    "return": float(total),
                    "length": int(length),
                    "terminated": end == "1",
                }
                for seed, total, length, end in rows
            ]
        return result


@contextmanager
def calling(command: str, keywords: dict[str, Any]) -> Iterator[Call]:
    with ExitStack() as stack:
        yield Call(command, keywords, stack)
