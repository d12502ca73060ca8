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


def begin_on_table(call: Call, data: Any, keywords: dict[str, Any]) -> Path:
    """Begins a call whose subject is a table, and returns the path that the library reads."""
    is_path = tables.is_path(data)
    path = Path(data).expanduser() if is_path else call.memory_file("data")
    call.begin(path, keywords)
    return path if is_path else columns.write(path, columns.columns_of(data))


def read_run(kind: type[M], path: Path, result: Result | None = None) -> M:
    """Loads a run's model, soft model and result. `path` may also be a model or rules file."""
    if result is None and (path / "result.json").is_file():
        with suppress(ValueError):
            result = Result(json.loads((path / "result.json").read_bytes()))
            if "notes" in result:
                result["notes"] = [for_python(str(note)) for note in result["notes"]]
    soft = read_model(path / "soft.json") if (path / "soft.json").is_file() else b""
    return kind(read_model(path), soft, result)


def _model_of(call: Call, kind: type[M], result: Result | None = None) -> M:
    if call.get("out"):
        return read_run(kind, Path(call.get("out")), result)
    return kind(call.read("model.json"), call.read("soft.json"), result)


def learn(call: Call, kind: type[M], function: Any, *arguments: Any) -> M:
    call.watch_run()
    try:
        result = call.result(function, *arguments, call.options, ffi.NULL)
    except (Stopped, KeyboardInterrupt) as stop:
        vars(stop)["model"] = None
        with suppress(Error):
            vars(stop)["model"] = _model_of(call, kind)
        raise
    return _model_of(call, kind, result)
