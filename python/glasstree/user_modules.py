"""Finds the files of the user's own modules, as opposed to those that are installed."""

import ast
import sys
import sysconfig
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from importlib.machinery import PathFinder
from importlib.util import resolve_name
from pathlib import Path

NEVER_OWN = {*sys.stdlib_module_names, "glasstree", "__main__"}
FALSE_ON_IMPORT = ("__name__ == '__main__'", "TYPE_CHECKING", "typing.TYPE_CHECKING")


def _own_folders(search_path: list[str], first_path: Collection[str]) -> set[Path]:
    """Those in the current folder, and those that the user's code has added to sys.path."""
    folders = {
        Path(entry).absolute()
        for entry in search_path
        if entry not in first_path or Path(entry).absolute().is_relative_to(Path.cwd())
    }
    return {
        folder
        for folder in folders
        if not {"site-packages", "dist-packages"} & set(folder.parts)
        and not folder.is_relative_to(sysconfig.get_path("stdlib"))
    }


def _locate(name: str, search_path: list[str]) -> Path | None:
    """Finds a module's file without running its packages."""
    origin = None
    for part in name.split("."):
        spec = PathFinder.find_spec(part, search_path)
        if spec is None:
            return None
        origin, search_path = spec.origin, list(spec.submodule_search_locations or [])
    return Path(origin).absolute() if origin else None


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


def find(names: Iterable[str], first_path: Collection[str]) -> dict[str, Path]:
    """Finds the user's own among these modules, their packages and all that they import.

    `first_path` is sys.path before any of the user's code ran. A key of the result is where the
    file must lie, relative to a folder on sys.path.
    """
    search_path = [*map(str, sys.path), str(Path.cwd())]
    own_folders = _own_folders(search_path, first_path)
    files: dict[str, Path] = {}
    pending, seen = list(names), {""}
    while pending:
        name = pending.pop()
        if name in seen or name.partition(".")[0] in NEVER_OWN:
            continue
        seen.add(name)
        pending.append(name.rpartition(".")[0])
        file = _locate(name, search_path)
        if file is None or not file.is_file():
            continue
        is_package = file.name.startswith("__init__.")
        folder = file.parents[name.count(".") + is_package]
        if folder not in own_folders:
            continue
        files[str(file.relative_to(folder))] = file
        with suppress(SyntaxError, ValueError):  # It is compiled, or its run will report it.
            package = name if is_package else name.rpartition(".")[0]
            pending += _imports(ast.parse(file.read_bytes()), package)
    return files
