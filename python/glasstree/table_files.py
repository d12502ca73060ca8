"""Turns a table that is not CSV into CSV, for the C library's one table reader.

The library runs main() in a child process. Nothing here unpickles, so a file cannot run code.
"""

from pathlib import Path
from typing import Any

import numpy as np

from glasstree import columns, steps
from glasstree.errors import InputError, install_hint
from glasstree.parent import work_for_parent

CHUNK_ROWS = 4096


def archive_columns(archive: Any) -> columns.Columns:
    """The columns of an open .npz file."""
    arrays: dict[str, Any] = {}
    for name in archive.files:
        try:
            arrays[name] = archive[name]
        except ValueError as error:
            if "allow_pickle" not in str(error):
                raise
            arrays[name] = None
    return steps.from_arrays(arrays)


def _read_frame(path: Path) -> Any:
    import pandas as pd  # type: ignore[import-untyped, unused-ignore]

    if path.suffix.lower() == ".parquet":
        return pd.read_parquet(path)
    if path.suffix.lower() == ".feather":
        return pd.read_feather(path)
    return pd.read_json(path, lines=True, precise_float=True, convert_dates=False, dtype=False)


def read(path: Path) -> columns.Columns:
    if path.suffix.lower() == ".npz":
        with np.load(path, allow_pickle=False) as archive:
            return archive_columns(archive)
    if path.suffix.lower() == ".npy":
        return columns.flatten(columns.columns_of(np.load(path, allow_pickle=False)))
    return columns.flatten(columns.columns_of(_read_frame(path)))


def _write_numbers(path: Path, table: columns.Columns) -> None:
    """Does as columns.write() does, in a third of the time."""
    formats = ["%.9g" if column.dtype == np.float32 else "%s" for column in table.values()]
    line = ",".join(formats) + "\n"
    columns.write(path, {name: [] for name in table})
    with path.open("a", encoding="utf-8") as file:
        for first in range(0, len(next(iter(table.values()))), CHUNK_ROWS):
            chunk = [column[first : first + CHUNK_ROWS].tolist() for column in table.values()]
            file.writelines(line % row for row in zip(*chunk, strict=True))


def _is_plain(column: Any) -> bool:
    """Whether no cell needs quotes."""
    return column.dtype.kind in "biuf" or (column.dtype.kind == "U" and not any(column))


def _convert(path: str, copy: str) -> None:
    try:
        table = read(Path(path))
        is_plain = table and all(map(_is_plain, table.values()))
        (_write_numbers if is_plain else columns.write)(Path(copy), table)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except ImportError as error:
        missing = "pandas" if error.name == "pandas" else "pyarrow"
        raise InputError(f"reading {path} needs {missing}; {install_hint(missing)}") from error
    except Exception as error:
        cause = "it is pickled, or no NumPy file" if "pickle" in str(error) else str(error)
        raise InputError(
            f"cannot read {path}: {cause}; check the file, or save it as CSV"
        ) from error


def main(arguments: list[str]) -> int:
    return work_for_parent(lambda: _convert(*arguments), "dev")
