"""Finds the files of the user's own modules, as opposed to those that are installed.

--resume checks them for changes, and a study sends them to its Dask workers.
"""

import ast
import os
import sys
import warnings
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import cache
from importlib.machinery import PathFinder
from importlib.util import resolve_name
from pathlib import Path

# The standard library and glasstree, and the folders in which pip usually installs.
LIBRARY_FOLDERS = tuple(f"{Path(file).parent}/" for file in (os.__file__, __file__))
SITE_FOLDERS = ("/site-packages/", "/dist-packages/")
FALSE_ON_IMPORT = ("__name__ == '__main__'", "TYPE_CHECKING", "typing.TYPE_CHECKING")


def _locate(name: str) -> str | None:
    """Finds a module's file without running its packages."""
    if name in sys.modules:
        with suppress(Exception):  # sys.modules may hold any object.
            loaded = sys.modules[name].__spec__
            if loaded and loaded.has_location and loaded.name == name:
                return loaded.origin
        return None
    origin, search_path = None, [*map(str, sys.path), ""]
    for part in name.split("."):
        spec = PathFinder.find_spec(part, search_path)
        if spec is None:
            return None
        origin, search_path = spec.origin, list(spec.submodule_search_locations or [])
    return origin


def _is_package(file: Path) -> bool:
    return file.name.startswith("__init__.")


def _import_folder(name: str, file: Path) -> Path:
    """The folder that must be on sys.path for the file to be that module."""
    return file.parents[min(name.count(".") + _is_package(file), len(file.parents) - 1)]


@cache
def _installed_files(folder: Path) -> set[str]:
    """What pip has put in a folder of any name, as with --target."""
    files: set[str] = set()
    for record in folder.glob("*.dist-info/RECORD"):
        with suppress(OSError):
            lines = record.read_text(errors="replace").splitlines()
            files.update(line.partition(",")[0] for line in lines)
    return files


def _own_file(name: str) -> Path | None:
    origin = _locate(name)
    if not origin or origin.startswith(LIBRARY_FOLDERS):
        return None
    if any(folder in origin for folder in SITE_FOLDERS):
        return None
    file = Path(origin).absolute()
    folder = _import_folder(name, file)
    return None if str(file.relative_to(folder)) in _installed_files(folder) else file


def is_own(module: str | None) -> bool:
    """Whether the module is the program itself or one of the user's files, and no library."""
    return module in (None, "__main__") or _own_file(str(module)) is not None


def _imports(node: ast.AST, package: str) -> Iterator[str]:
    """Yields what may be a module among the names that are imported, in functions too."""
    children: Iterable[ast.AST] = ast.iter_child_nodes(node)
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        with suppress(ImportError):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)
    elif isinstance(node, ast.If) and ast.unparse(node.test) in FALSE_ON_IMPORT:
        children = node.orelse
    for child in children:
        yield from _imports(child, package)


def _find(names: Iterable[str]) -> dict[str, Path]:
    """Finds the user's own among these modules, their packages and all that they import.

    The program itself is left out: one edits it to resume, and its objects travel as pickles.
    """
    files: dict[str, Path] = {}
    pending, seen = list(names), {"", "__main__"}
    while pending:
        name = pending.pop()
        if name in seen:
            continue
        seen.add(name)
        parent = name.rpartition(".")[0]
        pending.append(parent)
        if file := _own_file(name):
            files[name] = file
            # A file that does not parse is compiled, or its import will report it.
            unreadable = suppress(OSError, SyntaxError, ValueError, RecursionError)
            with unreadable, warnings.catch_warnings():
                warnings.simplefilter("ignore")
                package = name if _is_package(file) else parent
                pending += _imports(ast.parse(file.read_bytes()), package)
    return files


def files_to_check(names: Iterable[str]) -> list[str]:
    """A path within the current folder is relative, so that a project can be moved."""
    return sorted(str(file).removeprefix(f"{Path.cwd()}/") for file in _find(names).values())


def loaded() -> str:
    """The field "sources" of a private server's replies."""
    return "".join(f"{file}\n" for file in files_to_check(sys.modules))


def files_to_send(names: Iterable[str], first_path: Collection[str]) -> dict[str, Path]:
    """Those in the current folder, and in folders that the user's code has added to sys.path.

    `first_path` is sys.path before any of that code ran. A key of the result is where the file must
    lie, relative to a folder on sys.path.
    """
    own_folders = {Path.cwd()} | {
        Path(entry).absolute()
        for entry in sys.path
        if entry not in first_path or Path(entry).absolute().is_relative_to(Path.cwd())
    }
    files: dict[str, Path] = {}
    for name, file in _find(names).items():
        folder = _import_folder(name, file)
        if folder in own_folders and file.is_file():
            files[str(file.relative_to(folder))] = file
    return files
