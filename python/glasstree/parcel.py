"""The pickle file that passes a program's environment and teacher to its private servers."""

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


def _pickle(kind: str, value: object) -> bytes:
    buffer = io.BytesIO()
    try:
        _Pickler(buffer).dump(value)
    except Exception as error:
        raise InputError(
            f"the {kind} must run in other processes, and cannot be pickled: {error}; "
            "give a function or class that opens its files, locks and connections by itself"
        ) from error
    return buffer.getvalue()


class Snapshot:
    """Unpickles to a factory as it was when this was made, with its class's and its module's state.

    A simulator may record there that it has been started, and must not find that in a server.
    """

    def __init__(self, factory: object) -> None:
        self.pickled = _pickle("environment", factory)

    def __reduce__(self) -> tuple[Any, ...]:
        return pickle.loads, (self.pickled,)


def pack(path: Path, known: dict[str, Any], teacher: object) -> None:
    """Writes the file. `known` maps each environment id to a factory or a Gymnasium spec."""
    # Notebook cells exist only in linecache, with no modification time. Tracebacks need them.
    cells = {name: entry for name, entry in linecache.cache.items() if entry[1:2] == (None,)}
    folders = [str(Path(folder).absolute()) for folder in sys.path]
    parts = _pickle("environment", known), _pickle("teacher", teacher)
    path.write_bytes(pickle.dumps((folders, cells, *parts)))


def unpack(path: Path, wants_teacher: bool) -> Any:
    """Registers the file's environments in this process, and returns its teacher if wanted."""
    try:
        folders, cells, known, teacher = pickle.loads(path.read_bytes())
        folders.append(str(Path.cwd()))  # A Dask worker has the program's modules there.
        sys.path.extend(folder for folder in folders if folder not in sys.path)
        linecache.cache.update(cells)
        for env_id, factory_or_spec in pickle.loads(known).items():
            if callable(factory_or_spec):
                tasks.FACTORIES[env_id] = factory_or_spec
            else:
                gym.registry[env_id] = factory_or_spec
        return pickle.loads(teacher) if wants_teacher else None
    except Exception as error:
        raise RunError(
            f"a server cannot unpickle its task or teacher: {describe(error)}"
        ) from error
