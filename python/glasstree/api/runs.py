"""Calls that write a run folder, and loading the model from that folder."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from glasstree import columns
from glasstree.api import tables
from glasstree.api.call import Call, Result
from glasstree.api.library import ffi, for_python
from glasstree.api.model import Model, read_model
from glasstree.errors import Error, Stopped

M = TypeVar("M", bound=Model)


def table_file(call: Call, data: Any) -> Path:
    if tables.is_path(data):
        return Path(data).expanduser()
    return columns.write(call.scratch / "data.csv", columns.columns_of(data))


def read_run(kind: type[M], path: Path, result: Result | None = None) -> M:
    """Loads a run's model, soft model and result. `path` may also be a model or rules file."""
    if result is None and (path / "result.json").is_file():
        with suppress(ValueError):
            result = Result(json.loads((path / "result.json").read_bytes()))
            if "notes" in result:
                result["notes"] = [for_python(str(note)) for note in result["notes"]]
    soft = read_model(path / "soft.json") if (path / "soft.json").is_file() else b""
    return kind(read_model(path), soft, result)


def learn(call: Call, kind: type[M], function: Any, *arguments: Any) -> M:
    folder = call.choose_folder()
    try:
        result = call.result(function, *arguments, call.options, ffi.NULL)
    except Stopped as stop:
        with suppress(Error):
            stop.model = read_run(kind, folder)
        raise
    return read_run(kind, folder, result)
