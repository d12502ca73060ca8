"""Finds the files of the user's own modules, so that --resume can notice that one has changed."""

import ast
import os
import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import resolve_name
from pathlib import Path

# The standard library and glasstree, and the folders in which pip installs.
LIBRARY_FOLDERS = tuple(f"{Path(file).parent}/" for file in (os.__file__, __file__))
INSTALLED = ("/site-packages/", "/dist-packages/")


def _find(name: str) -> ModuleSpec | None:
    """Does as importlib.util.find_spec() does, but runs no package's code."""
    with suppress(Exception):
        if name in sys.modules:
            return sys.modules[name].__spec__
        package = name.rpartition(".")[0]
        if not package:
            return PathFinder.find_spec(name)
        parent = _find(package)
        if parent and parent.submodule_search_locations:
            return PathFinder.find_spec(name, list(parent.submodule_search_locations))
    return None


def _own_file(spec: ModuleSpec | None) -> str | None:
    file = spec.origin if spec and spec.has_location else None
    if not file or file.startswith(LIBRARY_FOLDERS) or any(part in file for part in INSTALLED):
        return None
    return file


def is_own(module: str | None) -> bool:
    """Whether the module is the program itself or one of the user's files, and no library."""
    return module in (None, "__main__") or _own_file(_find(str(module))) is not None


def _imports(file: str, package: str) -> Iterator[str]:
    """Yields what a file may import, also within its functions, which may not have run yet."""
    with suppress(OSError, SyntaxError, ValueError, ImportError, RecursionError):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree = ast.parse(Path(file).read_bytes())
        for node in ast.walk(tree):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                module = resolve_name("." * node.level + (node.module or ""), package)
                yield from (module, *(f"{module}.{alias.name}" for alias in node.names))


def files_of(modules: Iterable[str]) -> list[str]:
    """Lists the user's files among those modules and all that they import.

    The program itself is left out, since one edits it to resume. A path within the current folder
    is relative, so that a project can be moved.
    """
    pending, seen, files = list(modules), {"", "__main__"}, set()
    while pending:
        name = pending.pop()
        if name in seen:
            continue
        seen.add(name)
        spec = _find(name)
        if spec and (file := _own_file(spec)):
            files.add(str(Path(file).absolute()).removeprefix(f"{Path.cwd()}/"))
            pending += [name.rpartition(".")[0], *_imports(file, spec.parent or "")]
    return sorted(files)


def loaded() -> str:
    """The field "sources" of a private server's replies."""
    return "".join(f"{file}\n" for file in files_of(sys.modules))
