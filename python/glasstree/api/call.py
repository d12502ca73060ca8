"""One job of the library's: its options, its temporary files, its progress and its errors."""

import json
import re
import tempfile
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from glasstree.api import options, tables
from glasstree.api.library import decode, ffi, invoke, lib
from glasstree.api.progress import Bar, Callback, Progress
from glasstree.board import Board
from glasstree.errors import Error, Stopped

LEARNING = ("train", "distill", "harden", "fit")


class Result(dict[str, Any]):
    """What the command's --json prints. It shows itself in words."""

    summary = ""

    def __repr__(self) -> str:
        return self.summary.rstrip() or super().__repr__()


class Call:
    def __init__(self, command: str, keywords: dict[str, Any], stack: ExitStack) -> None:
        """Takes the keywords that are Python's own out of `keywords`."""
        self.command, self.stack = command, stack
        self.scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="glasstree-")))
        self.callback: Callback | None = keywords.pop("callback", None)
        self.bar = None if keywords.pop("quiet", False) else Bar()
        self.logs = keywords.pop("tensorboard", None) if command.split()[-1] in LEARNING else None
        self.board: Board | None = None
        self.raised: BaseException | None = None
        self.options = options.create(command, {})
        self.watcher = self.for_library("gt_progress_callback", self._watch, failed=False)
        lib.gt_options_on_progress(self.options, self.watcher, ffi.NULL)
        if self.bar:
            stack.callback(self.bar.close)

    def set(self, **keywords: Any) -> None:
        """A model or a table in memory becomes a file."""
        options.assign(
            self.options, {key: self._as_file(key, own) for key, own in keywords.items()}
        )

    def _as_file(self, name: str, value: Any) -> Any:
        if hasattr(value, "as_model_file"):
            return value.as_model_file(self.scratch / f"{name}.json")
        is_table = name in ("demos", "data", "folds") and hasattr(value, "__len__")
        if not is_table or tables.is_path(value):
            return value
        return tables.write(self.scratch / f"{name}.csv", tables.demonstrations(value))

    def get(self, name: str) -> str:
        return decode(lib.gt_options_get(self.options, name.encode()))

    def for_library(self, kind: Any, function: Callable[..., Any], failed: object) -> Any:
        """A C callback. If it raises, as on Ctrl-C, it gives `failed`, and run() raises later."""

        def remember(_kind: object, error: BaseException, traceback: Any) -> None:
            self.raised = self.raised or error.with_traceback(traceback)

        return ffi.callback(kind, function, error=failed, onerror=remember)

    def _watch(self, given: Any, _user: Any) -> bool:
        if self.raised or not given:
            return not self.raised
        texts = decode(given.stage), decode(given.unit)
        progress = Progress(*texts, given.done, given.total, decode(given.score_name), given.score)
        if self.bar:
            self.bar.show(progress)
        if self.board:
            self.board.follow()
        answer = self.callback(progress) if self.callback else None
        if answer is not None and not answer:
            raise Stopped("the callback asked to stop")
        return True

    def choose_folder(self) -> Path:
        """That of the option out, or one that goes with the call."""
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
        """A table's line becomes its row, counted from 0. A folder that goes is no remedy."""
        place = re.escape(str(self.scratch))
        text = re.sub(rf"(?m)^(Saved in|The best model so far is in) {place}.*\n?", "", text)
        text = re.sub(rf"; the finished runs are in {place}.*", "", text)
        text = re.sub(
            rf"{place}/(\w+)\.csv:(\d+)",
            lambda found: f"{found[1]}, row {int(found[2]) - 2}" if found[2] != "1" else found[1],
            text,
        )
        return re.sub(rf"{place}/(\w+)(\.csv|\.json)?", r"\1", text).rstrip()

    def run(self, function: Any, *arguments: Any) -> None:
        try:
            invoke(function, *arguments)
        except Error as error:
            self.raised = self.raised or type(error)(self._without_scratch(str(error)))
        if self.raised:
            raise self.raised

    def obtain(self, kind: str, close: Any, function: Any, *arguments: Any) -> Any:
        """A pointer that lasts as long as the call."""
        made = ffi.new(f"{kind} **")
        self.stack.callback(lambda: close(made[0]))
        self.run(function, *arguments, made)
        return made[0]

    def result(self, function: Any, *arguments: Any) -> Result:
        made = self.obtain("gt_result", lib.gt_result_free, function, *arguments)
        gone = rf'"{re.escape(str(self.scratch))}/run[^"]*"'  # a folder that goes with the call
        result = Result(json.loads(re.sub(gone, "null", decode(lib.gt_result_json(made)))))
        result.summary = self._without_scratch(decode(lib.gt_result_summary(made)))
        if "notes" in result:
            result["notes"] = [self._without_scratch(note) for note in result["notes"]]
        for note in result.get("notes", []):
            warnings.warn(note, stacklevel=2)
        return result


@contextmanager
def calling(command: str, keywords: dict[str, Any]) -> Iterator[Call]:
    with ExitStack() as stack:
        yield Call(command, keywords, stack)
