"""Files that a killed process leaves neither half-written nor lying about."""

import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


def write_whole(path: Path, content: bytes) -> None:
    """A reader sees either the old content or all of the new."""
    temporary = path.with_name(f".{path.name}.part")
    with temporary.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    temporary.replace(path)


def path_of(descriptor: int) -> Path:
    """The path by which this process and its children can open a file that has no name."""
    return Path("/proc/self").resolve() / "fd" / str(descriptor)


def name_memory_files(content: bytes) -> bytes:
    """Calls the API's files in memory by their names, as the library does in what it writes."""

    def name(path: re.Match[bytes]) -> bytes:
        with suppress(OSError):
            target = bytes(Path(path[0].decode()).readlink())
            if found := re.match(rb"/memfd:glasstree:(\w+)", target):
                return found[1]
        return path[0]

    return re.sub(rb"/proc/\d+/fd/\d+", name, content)


@contextmanager
def unnamed_file() -> Iterator[Path]:
    with tempfile.TemporaryFile() as file:
        yield path_of(file.fileno())
