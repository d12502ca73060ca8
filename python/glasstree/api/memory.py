"""Files in memory, by which data and models reach the library without a name on any disk."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from glasstree import files
from glasstree.api.library import ffi, lib
from glasstree.errors import RunError

MFD_CLOEXEC = 1


@contextmanager
def memory_file(name: str) -> Iterator[Path]:
    """Gives the path of an empty file. The library's messages and files call it `name`."""
    descriptor = lib.memfd_create(f"glasstree:{name}".encode(), MFD_CLOEXEC)
    if descriptor < 0:
        raise RunError(f"cannot make a file in memory: {os.strerror(ffi.errno)}; raise ulimit -n")
    try:
        yield files.path_of(descriptor)
    finally:
        os.close(descriptor)
