"""Writes in-memory data as the CSV files that the C library reads."""

import csv
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from glasstree.errors import InputError

Columns = dict[str, Any]
MISSING = ("None", "nan", "NaT", "<NA>")


def is_path(data: object) -> bool:
    return isinstance(data, str | os.PathLike)


def _cells(column: Any) -> Any:
    """Converts a column to an array. A timedelta becomes a number of days.

    pandas extension types become object arrays, because NumPy might change their values.
    """
    kind = getattr(column, "dtype", None)
    if getattr(kind, "kind", "") == "m":
        return np.asarray(column) / np.timedelta64(1, "D")
    if hasattr(column, "isna") and (not isinstance(kind, np.dtype) or kind.kind == "M"):
        return column.astype(object).to_numpy()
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
    array = np.asarray(data)
    if array.dtype.names:
        return {name: array[name] for name in array.dtype.names}
    if array.ndim != 2:
        raise InputError(f"the data has the shape {array.shape}; give it a row for each step")
    return {name_of(index): column for index, column in enumerate(array.T)}


def name_of(column: object) -> str:
    return f"x{column}" if isinstance(column, int | np.integer) else str(column)


def demonstrations(data: Any) -> Columns:
    """Returns the columns of a table, or of the arrays (observations, actions, episodes)."""
    if not isinstance(data, tuple):
        return columns_of(data)
    if len(data) != 3:
        raise InputError(
            "demos must be (observations, actions, episodes), since whole episodes are held out; "
            "add the number of each step's episode"
        )
    observations, actions, episodes = data
    if not hasattr(observations, "keys"):
        observations = np.reshape(observations, (len(observations), -1))
    action_columns = np.reshape(actions, (len(actions), -1)).T
    names = ["action"]
    if len(action_columns) > 1:
        names = [f"action_{k}" for k in range(len(action_columns))]
    named_actions = dict(zip(names, action_columns, strict=True))
    return columns_of(observations) | named_actions | {"episode": episodes}


def write(path: Path, columns: Columns) -> Path:
    lengths = {name: len(column) for name, column in columns.items()}
    if len(set(lengths.values())) > 1:
        raise InputError(f"the data's columns differ in length, {lengths}; give each a cell a row")
    with path.open("w", newline="", encoding="utf-8") as file:
        # Quotes keep a semicolon or a tab in a cell from looking like the separator.
        writer = csv.writer(file, quoting=csv.QUOTE_ALL, lineterminator="\n")
        writer.writerow(columns)
        texts = [map(_text, _cells(column)) for column in columns.values()]
        writer.writerows(zip(*texts, strict=True))
    return path


def _text(cell: object) -> str:
    text = str(cell)
    return "" if not isinstance(cell, str) and text in MISSING else text
