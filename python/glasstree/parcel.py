"""The file in which a Python program hands its task and its teacher to its private servers."""

import io
import linecache
import marshal
import pickle
import sys
import types
from pathlib import Path
from typing import Any

import cloudpickle
import gymnasium as gym

from glasstree import tasks
from glasstree.errors import InputError, RunError, describe


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: object) -> Any:
        """cloudpickle may drop the name of a function's file, which its tracebacks need."""
        if isinstance(value, types.CodeType):
            return marshal.loads, (marshal.dumps(value),)
        return super().reducer_override(value)


def _freeze(kind: str, value: object) -> bytes:
    frozen = io.BytesIO()
    try:
        _Pickler(frozen).dump(value)
    except Exception as error:
        raise InputError(
            f"the {kind} must run in other processes, and cannot be pickled: {error}; "
            "let it open its files, locks and connections by itself"
        ) from error
    return frozen.getvalue()


def pack(path: Path, known: dict[str, Any], teacher: object) -> None:
    """`known` has a factory or Gymnasium's spec for each id."""
    # A notebook's cells are in no file, and a traceback should show their lines.
    cells = {name: own for name, own in linecache.cache.items() if own[1:2] == (None,)}
    folders = [str(Path(folder).absolute()) for folder in sys.path]
    parts = _freeze("environment", known), _freeze("teacher", teacher)
    path.write_bytes(pickle.dumps((folders, cells, *parts)))


def unpack(path: Path, wants_teacher: bool) -> Any:
    """Makes the task known to this process, and returns the teacher."""
    try:
        folders, cells, known, teacher = pickle.loads(path.read_bytes())
        sys.path.extend(folder for folder in folders if folder not in sys.path)
        linecache.cache.update(cells)
        for name, own in pickle.loads(known).items():
            (tasks.FACTORIES if callable(own) else gym.registry)[name] = own
        return pickle.loads(teacher) if wants_teacher else None
    except Exception as error:
        raise RunError(
            f"a server cannot unpickle its task or teacher: {describe(error)}"
        ) from error
