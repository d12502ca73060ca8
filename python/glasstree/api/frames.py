"""Turns the library's tables of visits into DataFrames that join with the user's own."""

import io
from typing import Any

from glasstree.columns import text_of
from glasstree.errors import InputError, install_hint


def unescape(cell: Any) -> Any:
    """Removes the apostrophe that keeps a spreadsheet from running a cell as a formula."""
    is_escaped = isinstance(cell, str) and cell.startswith(("'=", "'+", "'-", "'@"))
    return cell[1:] if is_escaped else cell


def spellings(column: Any) -> dict[str, Any]:
    """Maps the text that the library reads for each cell back to that cell."""
    return {text_of(cell).strip(): cell for cell in column}


def read_visits(
    text: str, keys: list[str], originals: list[dict[str, Any]], labels: dict[str, Any]
) -> Any:
    """Reads a CSV table whose first two columns are the patient and the time.

    Those get the names `keys`, and the values in `originals`. Without any, as for a table that was
    a file, they are as pandas.read_csv() makes them. `labels` maps the actions' names to classes.
    """
    try:
        import pandas as pd
    except ImportError as error:
        raise InputError(f"a DataFrame needs pandas; {install_hint('pandas')}") from error

    header = pd.read_csv(io.StringIO(text), nrows=0).columns
    restored = {header[index]: values for index, values in enumerate(originals) if values}
    if labels:
        restored |= {name: labels for name in ("action", "predicted") if name in header}
    types = dict.fromkeys(restored, object)
    frame = pd.read_csv(io.StringIO(text), dtype=types, keep_default_na=False, na_values=[""])
    for name, values in restored.items():
        frame[name] = pd.Series([values.get(cell, cell) for cell in map(unescape, frame[name])])
    frame.columns = [*keys, *frame.columns[2:]]
    for name in keys:
        if not pd.api.types.is_numeric_dtype(frame[name]):
            frame[name] = frame[name].map(unescape)
    return frame
