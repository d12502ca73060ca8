"""Turns a table that is not CSV into CSV, for the C library's one table reader.

The library runs main() in a child process. Nothing here unpickles, so a file cannot run code.
"""

import csv
import gzip
import shutil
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
    import pandas as pd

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


def _copy_worksheet(path: Path, copy: Path) -> None:
    """Copies the first sheet that has cells, row for row, so that the reader finds its header."""
    import pandas as pd

    sheets = pd.read_excel(
        path, sheet_name=None, header=None, dtype=object, keep_default_na=False, engine="openpyxl"
    )
    filled = [(name, sheet) for name, sheet in sheets.items() if not sheet.empty]
    if not filled:
        raise InputError("the workbook is empty; check that it is the right file")
    first_name, first = filled[0]
    for name, sheet in filled[1:]:
        if sheet.iloc[0].tolist() == first.iloc[0].tolist():
            raise InputError(
                f'the sheets "{first_name}" and "{name}" start with the same row, and only one '
                "can be read; join them, or save one alone"
            )
    with copy.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_ALL, lineterminator="\n")
        writer.writerows(map(columns.text_of, row) for row in first.to_numpy())


def _copy_as_csv(path: Path, copy: Path) -> None:
    if path.suffix.lower() == ".gz":
        with gzip.open(path) as source, copy.open("wb") as target:
            shutil.copyfileobj(source, target)
    elif path.suffix.lower() == ".xlsx":
        _copy_worksheet(path, copy)
    else:
        table = read(path)
        is_plain = table and all(map(_is_plain, table.values()))
        (_write_numbers if is_plain else columns.write)(copy, table)


def _convert(path: str, copy: str) -> None:
    try:
        _copy_as_csv(Path(path), Path(copy))
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except ImportError as error:
        engine = "openpyxl" if path.lower().endswith(".xlsx") else "pyarrow"
        missing = "pandas" if error.name == "pandas" else engine
        raise InputError(f"reading {path} needs {missing}; {install_hint(missing)}") from error
    except Exception as error:
        cause = "it is pickled, or no NumPy file" if "pickle" in str(error) else str(error)
        raise InputError(
            f"cannot read {path}: {cause}; check the file, or save it as CSV"
        ) from error


def main(arguments: list[str]) -> int:
    return work_for_parent(lambda: _convert(*arguments), "dev")
