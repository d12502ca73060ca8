"""Loading the C library, and calling it. cffi releases the GIL for the length of a call."""

import os
import sys
from pathlib import Path
from typing import Any

import cffi

from glasstree.errors import Error, InputError, RunError, Stopped

LIBRARY = "libglasstree.so"
ERRORS: dict[int, type[Error]] = {1: RunError, 2: InputError, 3: Stopped}


def _find_folder() -> Path:
    """Finds the folder of the C library, which pip installs in PREFIX/lib/glasstree."""
    prefixes = [*Path(__file__).parents, Path(sys.prefix)]
    chosen = os.environ.get("GLASSTREE_LIBRARY")
    for folder in [Path(chosen)] if chosen else [prefix / "lib/glasstree" for prefix in prefixes]:
        if (folder / LIBRARY).is_file():
            return folder
    raise ImportError(f"there is no {LIBRARY} in {folder}; install glasstree again with pip")


def _load() -> tuple[Any, Any]:
    folder, interface = _find_folder(), cffi.FFI()
    interface.cdef((folder / "glasstree.cdef").read_text() + "void free(void *);")
    os.environ.setdefault("GLASSTREE_PYTHON", sys.executable)
    return interface, interface.dlopen(str(folder / LIBRARY))


ffi, lib = _load()


def encode(text: object) -> Any:
    if text is None:
        return ffi.NULL
    if "\0" in str(text):
        raise InputError(f"{text!r} holds a NUL; take it out")
    return os.fsencode(str(text))


def decode(text: Any) -> str:
    return str(ffi.string(text).decode(errors="replace")) if text else ""


def invoke(function: Any, *arguments: Any) -> None:
    """Calls a C function whose last argument is a gt_error, and raises the error if it fails."""
    error = ffi.new("gt_error *")
    if status := function(*arguments, error):
        raise ERRORS[status](decode(error.message))


def obtain(kind: str, function: Any, *arguments: Any) -> Any:
    """Like invoke(), for a function that outputs a pointer to `kind`. Returns that pointer."""
    pointer = ffi.new(f"{kind} **")
    invoke(function, *arguments, pointer)
    return pointer[0]


def obtain_text(function: Any, *arguments: Any) -> str:
    return decode(ffi.gc(obtain("char", function, *arguments), lib.free))


VERSION = decode(lib.gt_version())
