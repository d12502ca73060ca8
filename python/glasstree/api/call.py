"""One call into the C library, with its options, files, progress and errors."""

import csv
import json
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from glasstree import columns
from glasstree.api import options, tables
from glasstree.api.library import (
    decode,
    encode,
    errors_for_python,
    ffi,
    for_python,
    invoke,
    lib,
    texts_among,
)
from glasstree.api.memory import memory_file
from glasstree.api.progress import Bar, Callback, Progress
from glasstree.board import Board
from glasstree.errors import Error, Stopped
from glasstree.guard import guarded_folder

TRAINING_COMMANDS = ("train", "distill", "harden", "fit")
# The files that are kept of a run without a folder, beside each progress.csv.
KEPT_FILES = ("model.json", "soft.json", "predictions.csv")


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


def _is_in_memory(name: str, value: object) -> bool:
    is_table = name in ("demos", "data", "folds") and hasattr(value, "__len__")
    return hasattr(value, "as_model_file") or (is_table and not tables.is_path(value))


class Call:
    def __init__(self, command: str, keywords: dict[str, Any], stack: ExitStack) -> None:
        """Removes the Python-only keywords (callback, quiet, tensorboard) from `keywords`."""
        self.command, self.stack = command, stack
        self.learns = command.split()[-1] in TRAINING_COMMANDS
        self.files: dict[str, bytes] = {}  # of a run without a folder
        self.scratch: Path | None = None  # the folder of a study on a cluster, without `out`
        self.callback: Callback | None = keywords.pop("callback", None)
        self.bar = None if keywords.pop("quiet", False) else Bar()
        self.logs = keywords.pop("tensorboard", None) if self.learns else None
        self.board: Board | None = None
        self.raised: BaseException | None = None
        self.own_texts: list[str] = []  # the user's, which a message may repeat
        self.notes: list[str] = []  # for the result, beside the library's
        stack.enter_context(errors_for_python(self.own_texts))
        self.options = options.create(command, {})
        lib.gt_options_allow_binary_tables(self.options)
        self.watcher = self.for_library("gt_progress_callback", self._watch, failed=False)
        lib.gt_options_on_progress(self.options, self.watcher, ffi.NULL)
        self.keeper = self.for_library("gt_file_callback", self._keep_file, failed=None)
        lib.gt_options_on_file(self.options, self.keeper, ffi.NULL)
        if self.bar:
            stack.callback(self.bar.close)

    def memory_file(self, name: str) -> Path:
        """Returns the path of an empty file that lasts as long as this call."""
        return self.stack.enter_context(memory_file(name))

    def set(self, **keywords: Any) -> None:
        options.assign(self.options, keywords, self.own_texts)

    def begin(self, subject: object, keywords: dict[str, Any]) -> None:
        """Sets the user's options. A model or a table among them becomes a file in memory.

        A call that learns first reserves its folder, since writing a table takes time.
        """
        paths = {
            name: self.memory_file(name)
            for name, value in keywords.items()
            if _is_in_memory(name, value)
        }
        self.set(**keywords | paths)
        if self.learns:
            self._reserve_folder(subject)
        for name, path in paths.items():
            if hasattr(keywords[name], "as_model_file"):
                keywords[name].as_model_file(path)
            else:
                columns.write(path, tables.demonstrations(keywords[name]))

    def _reserve_folder(self, subject: object) -> None:
        pointer = ffi.new("gt_reservation **")

        def end(_kind: object, error: BaseException | None, _traceback: object) -> None:
            was_stopped = isinstance(error, KeyboardInterrupt | SystemExit | Stopped)
            lib.gt_reservation_end(pointer[0], was_stopped)

        self.stack.push(end)
        self.run(lib.gt_reserve_folder, encode(subject), self.options, pointer)
        if note := decode(lib.gt_reservation_note(pointer[0])):
            warnings.warn(note, stacklevel=2)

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

    def _keep_file(self, c_name: Any, offset: int, content: Any, count: int, _user: Any) -> None:
        name = decode(c_name)
        if name in KEPT_FILES or (self.logs and name.endswith("progress.csv")):
            added = bytes(ffi.buffer(content, count)) if count else b""
            self.files[name] = self.files.get(name, b"")[:offset] + added

    def read(self, name: str) -> bytes:
        """Returns a file of the run, or no bytes if it has none of that name."""
        if not self.get("out"):
            return self.files.get(name, b"")
        path = Path(self.get("out"), name)
        return path.read_bytes() if path.is_file() else b""

    def watch_run(self) -> None:
        """Prepares for the files of a run or a study. Without `out` they stay in memory."""
        if self.get("scheduler") and not self.get("out") and self.get("resume") != "on":
            self.scratch = self.stack.enter_context(guarded_folder())
            self.set(out=self.scratch)
        if self.logs:
            run = Path(self.get("out")) if self.get("out") else self.files
            self.board = Board(run, Path(self.logs).expanduser())
            if self.get("resume") == "on":
                self.board.skip()
            self.stack.callback(self.board.update)

    def _without_scratch(self, text: str) -> str:
        """Removes the temporary folder from a message, since the user cannot look there."""
        if self.scratch:
            folder = re.escape(str(self.scratch))
            text = re.sub(
                rf"(?m)(^Saved in|; the finished runs are in) {folder}.*|{folder}/", "", text
            )
        return text.rstrip()

    def message(self, text: str) -> str:
        """Returns a text of the library as a Python caller should read it."""
        return for_python(self._without_scratch(text), self.own_texts)

    def run(self, function: Any, *arguments: Any) -> None:
        self.own_texts += texts_among(arguments)
        try:
            invoke(function, *arguments, own_texts=self.own_texts)
        except Error as error:
            message = self._without_scratch(str(error))
            # Only the library knows what it has saved.
            if isinstance(self.raised, Stopped):
                self.raised.args = (f"{self.raised}{message.removeprefix('interrupted')}",)
            elif isinstance(self.raised, KeyboardInterrupt):
                self.raised.__cause__ = Stopped(message)
            self.raised = self.raised or type(error)(message)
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
        text = decode(lib.gt_result_json(pointer))
        if self.scratch:  # Paths there become null, because the folder is about to be deleted.
            text = re.sub(rf'"{re.escape(str(self.scratch))}[^"]*"', "null", text)
        result = Result(json.loads(text))
        result.summary = self.message(decode(lib.gt_result_summary(pointer)))
        if "notes" in result:
            result["notes"] = [*map(self.message, result["notes"]), *self.notes]
        for note in result.get("notes", []):
            warnings.warn(note, stacklevel=2)
        return result

    def evaluation(self, function: Any, *arguments: Any) -> Result:
        """Like result(), for an evaluation on a task. The result has its `episode_rows`."""
        is_saved = bool(self.get("out"))
        if not is_saved:
            self.set(out=self.memory_file("episodes"))
        result = self.result(function, *arguments, self.options)
        if not is_saved:
            result.summary = re.sub(r"(?m)^Saved in episodes$\n?", "", result.summary).rstrip()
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
