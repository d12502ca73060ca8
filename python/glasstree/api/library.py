"""Loading the C library, and calling it. cffi releases the GIL for the length of a call."""

import itertools
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import cffi

from glasstree.api.keywords import Placeholders, as_keywords
from glasstree.errors import Error, InputError, RunError, Stopped

LIBRARY = "libglasstree.so"
# A Python that was built for an old glibc has no os.memfd_create().
FROM_LIBC = "void free(void *); int memfd_create(const char *, unsigned);"
ERRORS: dict[int, type[Error]] = {1: RunError, 2: InputError, 3: Stopped}
# Between them, these take every option that a keyword can set.
COMMANDS = "study train|distill|harden|fit|eval|compare|predict|export|audit|explain|verify"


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
    interface.cdef((folder / "glasstree.cdef").read_text() + FROM_LIBC)
    # cffi would unload it as Python exits, under the ZeroMQ threads of a task that is still open.
    library: Any = interface.dlopen(str(folder / LIBRARY), os.RTLD_NOW | os.RTLD_NODELETE)
    library.gt_set_default_python(os.fsencode(sys.executable or ""))
    return interface, library


ffi, lib = _load()


def encode(text: object) -> Any:
    if text is None:
        return ffi.NULL
    if "\0" in str(text):
        raise InputError(f"{text!r} holds a NUL; take it out")
    return os.fsencode(str(text))


def decode(text: Any) -> str:
    return str(ffi.string(text).decode(errors="replace")) if text else ""


def option_rows(command: str) -> list[Any]:
    """Returns the gt_option_info of each option of a command."""
    pointer = obtain("gt_options", lib.gt_options_create, encode(command))
    options = ffi.gc(pointer, lib.gt_options_free)
    rows = (lib.gt_options_describe(options, index) for index in itertools.count())
    return list(itertools.takewhile(bool, rows))


@cache
def _placeholders() -> Placeholders:
    found: dict[str, set[str]] = {}
    for command in COMMANDS.split("|"):
        for row in option_rows(command):
            found.setdefault(decode(row.name), set()).add(decode(row.value))
    return found


def for_python(text: str, own_texts: Iterable[str] = ()) -> str:
    """Returns a message with keywords in place of flags, except within the user's `own_texts`."""
    return as_keywords(text, _placeholders(), own_texts) if "-" in text else text


@contextmanager
def errors_for_python(own_texts: Iterable[str] = ()) -> Iterator[None]:
    """Does that to the errors of the Python code that the API shares with the command's servers."""
    try:
        yield
    except Error as error:
        error.args = (for_python(str(error), own_texts),)
        raise


def texts_among(arguments: Iterable[Any]) -> list[str]:
    return [each.decode(errors="replace") for each in arguments if isinstance(each, bytes)]


def invoke(function: Any, *arguments: Any, own_texts: Iterable[str] = ()) -> None:
    """Calls a C function whose last argument is a gt_error, and raises the error if it fails."""
    error = ffi.new("gt_error *")
    if status := function(*arguments, error):
        own = [*own_texts, *texts_among(arguments)]
        raise ERRORS[status](for_python(decode(error.message), own))


def obtain(kind: str, function: Any, *arguments: Any) -> Any:
    """Like invoke(), for a function that outputs a pointer to `kind`. Returns that pointer."""
    pointer = ffi.new(f"{kind} **")
    invoke(function, *arguments, pointer)
    return pointer[0]


def obtain_text(function: Any, *arguments: Any) -> str:
    return decode(ffi.gc(obtain("char", function, *arguments), lib.free))


VERSION = decode(lib.gt_version())
