"""Splits in-memory data into columns, and writes them as the CSV that the C library reads."""

import csv
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from glasstree.errors import InputError

Columns = dict[str, Any]
MISSING = ("None", "nan", "NaT", "<NA>")


def _unmasked(column: Any) -> Any:
    """Objects, with None for each masked cell. astype() would add digits to a float32."""
    cells = np.fromiter(_cells(column.data).flat, object).reshape(column.shape)
    cells[np.ma.getmaskarray(column)] = None
    return cells


def _cells(column: Any) -> Any:
    """Converts a column to an array. A timedelta becomes a number of days.

    pandas extension types become object arrays, because NumPy might change their values.
    """
    if isinstance(column, np.ma.MaskedArray) and np.ma.is_masked(column):
        return _unmasked(column)
    kind = getattr(column, "dtype", None)
    if getattr(kind, "kind", "") == "m":
        return np.asarray(column) / np.timedelta64(1, "D")
    if hasattr(column, "isna") and (not isinstance(kind, np.dtype) or kind.kind == "M"):
        return np.asarray(column.astype(object))
    return np.asarray(column)


def columns_of(data: Any) -> Columns:
    """Splits a DataFrame, a mapping or an array into columns. Unnamed ones are x0, x1, ..."""
    if hasattr(data, "reset_index"):
        named = [name for name in data.index.names if name is not None and name not in data]
        data = data.reset_index(named) if named else data
    if isinstance(data, Mapping) or hasattr(data, "columns"):
        names = list(getattr(data, "columns", data))
        if len(set(names)) < len(names):
            raise InputError("two columns of the data have one name; rename one")
        return {name_of(name): _cells(data[name]) for name in names}
    array = data if isinstance(data, np.ma.MaskedArray) else np.asarray(data)
    if array.dtype.names:
        return {name: _cells(array[name]) for name in array.dtype.names}
    if array.ndim != 2:
        raise InputError(f"the data has the shape {array.shape}; give it a row for each step")
    return {name_of(index): _cells(column) for index, column in enumerate(array.T)}


def categorical_names(data: Any) -> list[str]:
    """The columns of the pandas type Categorical, which CSV cannot tell from numbers."""
    if not isinstance(data, Mapping) and not hasattr(data, "columns"):
        return []
    names = getattr(data, "columns", data)
    return [name_of(name) for name in names if str(getattr(data[name], "dtype", "")) == "category"]


def name_of(column: object) -> str:
    return f"x{column}" if isinstance(column, int | np.integer) else str(column)


def _stacked(column: Any) -> Any:
    """A column whose cells are arrays of one shape, or dicts with the same keys, as one of them."""
    cells = _cells(column)
    if cells.dtype != object or cells.ndim != 1 or len(cells) == 0:
        return cells
    first = cells[0]
    if isinstance(first, Mapping) and first:
        if all(isinstance(cell, Mapping) and cell.keys() == first.keys() for cell in cells):
            return {key: np.fromiter((cell[key] for cell in cells), object) for key in first}
    elif np.ndim(first) > 0 and all(np.shape(cell) == np.shape(first) for cell in cells):
        return np.array(cells.tolist())
    return cells


def flatten(columns: Mapping[str, Any]) -> Columns:
    """Gives each number its own column: obs becomes obs_0, obs_1 and so on, and a dict obs.key."""
    flat: Columns = {}
    for name, column in columns.items():
        cells = column if isinstance(column, Mapping) else _stacked(column)
        if isinstance(cells, Mapping):
            parts = flatten({f"{name}.{key}": part for key, part in cells.items()})
        elif cells.ndim < 2:
            parts = {name: cells}
        else:
            split = cells.reshape(len(cells), -1).T
            parts = {f"{name}_{index}": part for index, part in enumerate(split)}
            if len(split) == 1:
                parts = {name: split[0]}
        if repeated := flat.keys() & parts.keys():
            raise InputError(f"two columns of the data are named {min(repeated)}; rename one")
        flat |= parts
    return flat


def write(path: Path, columns: Columns) -> Path:
    lengths = {name: len(column) for name, column in columns.items()}
    if len(set(lengths.values())) > 1:
        raise InputError(f"the data's columns differ in length, {lengths}; give each a cell a row")
    with path.open("w", newline="", encoding="utf-8") as file:
        # Quotes keep a semicolon or a tab in a cell from looking like the separator.
        writer = csv.writer(file, quoting=csv.QUOTE_ALL, lineterminator="\n")
        writer.writerow(columns)
        texts = [map(text_of, _cells(column)) for column in columns.values()]
        writer.writerows(zip(*texts, strict=True))
    return path


def text_of(cell: object) -> str:
    """The cell as it is written. It is empty for a missing value."""
    text = str(cell)
    return "" if not isinstance(cell, str) and text in MISSING else text
