"""Relates scikit-learn's class labels to the names of the actions in a table."""

import ast
import warnings
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glasstree.columns import text_of


def labels_of(names: list[str], known: dict[str, Any]) -> NDArray[Any]:
    """Converts action names back to class labels.

    `known` maps cells of the action column to labels. If it lacks a name, the labels become numbers
    or booleans if all the names parse as such.
    """
    known = {cell.removesuffix(".0"): label for cell, label in known.items()} | known
    if all(name in known for name in names):
        return np.array([known[name] for name in names])
    with suppress(ValueError, SyntaxError):
        parsed = np.array([ast.literal_eval(name) for name in names])
        if parsed.dtype.kind in "bif" and len(set(parsed.ravel())) == parsed.size == len(names):
            return parsed
    return np.array(names)


def names_of_codes(y: Any, recorded: Any, listed: Any) -> dict[int, str]:
    """If `y` holds the actions as the codes 0, 1 and so on, maps each code to its action's cell.

    cross_val_predict() encodes `y` so, in sorted order, while `X` and the option `actions` keep the
    user's own labels. `recorded` is the action column of `X`, and `listed` is that option. Either
    may be None.
    """
    if np.asarray(y).dtype.kind not in "iu" or np.ma.is_masked(y):
        return {}
    codes = np.asarray(y).tolist()
    if recorded is not None and len(recorded) == len(codes):
        pairs = {pair for pair in zip(codes, map(text_of, recorded), strict=True) if pair[1]}
        names = dict(pairs)
        is_one_to_one = len(pairs) == len(set(codes)) == len(set(names.values()))
        return names if is_one_to_one and any(str(code) != names[code] for code in names) else {}
    if listed is None:
        return {}
    words = listed.split(",") if isinstance(listed, str) else listed
    actions = [text_of(word).strip() for word in words]
    if set(map(str, codes)) <= set(actions) or not set(codes) <= set(range(len(actions))):
        return {}
    try:
        ordered = sorted(actions, key=float)
    except ValueError:
        ordered = sorted(actions)
    if ordered != actions:
        warnings.warn(
            "the codes in y are read in sorted order, as scikit-learn makes them, so 0 is "
            f'"{ordered[0]}"; if they follow the order of actions, put the names in y',
            stacklevel=3,
        )
    return dict(enumerate(ordered))
