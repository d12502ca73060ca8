"""Converts between Gymnasium spaces and flat arrays.

A discrete observation stays one integer, whereas Gymnasium's flatten() makes it one-hot.
"""

import itertools
import math
import re
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from gymnasium import spaces

from glasstree import key_paths
from glasstree.errors import InputError, RunError

Space = spaces.Space[Any]
ARRAYS = (spaces.Box, spaces.Discrete, spaces.MultiDiscrete, spaces.MultiBinary)
MAX_OBSERVATION_SIZE = 1024
MAX_ACTIONS = 1024
MAX_EXACT_INTEGER = 1 << 24  # a float32 holds every integer up to this


def _parts(space: Space) -> list[tuple[Any, Space]]:
    return list(space.items() if isinstance(space, spaces.Dict) else enumerate(space))  # type: ignore[arg-type]


def size(space: Space) -> int:
    """Returns the flattened size of a space. Raises InputError if it has no fixed size."""
    if isinstance(space, spaces.Dict | spaces.Tuple):
        return sum(size(part) for _, part in _parts(space))
    if not isinstance(space, ARRAYS):
        raise InputError(f"{space} is no fixed list of numbers; wrap the task so that it gives one")
    return int(np.prod(space.shape or ()))


def _paths(space: Space, path: tuple[Any, ...]) -> Iterator[tuple[Any, ...]]:
    if isinstance(space, spaces.Dict | spaces.Tuple):
        for key, part in _parts(space):
            yield from _paths(part, (*path, key))
    else:
        yield from (
            (*path, *index) if size(space) > 1 else path for index in np.ndindex(space.shape or ())
        )


def names(space: Space) -> list[str]:
    """Names each value of the flattened space, as in x3, x1_0 or goal_2."""
    words = [" ".join("_".join(map(str, path)).split()) for path in _paths(space, ())]
    return [word if word and not word[0].isdigit() else f"x{word or 0}" for word in words]


def _holds_dict(space: Space) -> bool:
    if isinstance(space, spaces.Tuple):
        return any(map(_holds_dict, space))
    return isinstance(space, spaces.Dict)


def flatten(space: Space, value: Any) -> Any:
    if isinstance(space, spaces.Dict | spaces.Tuple):
        return np.concatenate([flatten(part, value[key]) for key, part in _parts(space)])
    return np.asarray(value).ravel()


def unflatten(space: Space, numbers: Any) -> Any:
    """Restores the structure, shape and dtype of the space from a flat array."""
    if isinstance(space, spaces.Dict | spaces.Tuple):
        parts = _parts(space)
        pieces = np.split(numbers, np.cumsum([size(part) for _, part in parts])[:-1])
        values = {
            key: unflatten(part, piece) for (key, part), piece in zip(parts, pieces, strict=True)
        }
        return values if isinstance(space, spaces.Dict) else tuple(values.values())
    if isinstance(space, spaces.Discrete):
        return int(numbers[0])
    return numbers.astype(space.dtype).reshape(space.shape)


def unflatten_rows(space: Space, rows: Any) -> list[Any]:
    """Does as unflatten() for each row. A Box takes one conversion for them all."""
    if isinstance(space, spaces.Box) and space.shape:
        return list(rows.astype(space.dtype).reshape(-1, *space.shape))
    return [unflatten(space, row) for row in rows]


def _ranges(space: Space) -> list[range]:
    """Returns the range of each flattened value. The range is empty for a continuous value."""
    if isinstance(space, spaces.Dict | spaces.Tuple):
        return [values for _, part in _parts(space) for values in _ranges(part)]
    if isinstance(space, spaces.Discrete):
        bounds = space.start, space.start + space.n - 1
    elif isinstance(space, spaces.MultiDiscrete):
        bounds = space.start, space.start + space.nvec - 1
    elif isinstance(space, spaces.MultiBinary):
        bounds = np.zeros(size(space)), np.ones(size(space))
    elif isinstance(space, spaces.Box) and not np.issubdtype(space.dtype, np.floating):
        bounds = space.low, space.high
    else:
        return [range(0)] * size(space)
    return [range(int(a), int(b) + 1) for a, b in zip(*map(np.ravel, bounds), strict=True)]


def levels(space: Space) -> Any:
    """Returns (start, n) for each discrete value of the space, and (0, 0) for the others."""
    rows = []
    for values in _ranges(space):
        is_discrete = -MAX_EXACT_INTEGER <= values.start < values.stop <= MAX_EXACT_INTEGER
        rows.append((values.start, len(values)) if is_discrete else (0, 0))
    return np.array(rows, "<i4").reshape(-1, 2)


def bounds(space: Space) -> Any:
    """Returns (low, high) for each value of the flattened space."""
    if isinstance(space, spaces.Dict | spaces.Tuple):
        return np.concatenate([bounds(part) for _, part in _parts(space)])
    if isinstance(space, spaces.Box):
        return np.stack([np.ravel(bound) for bound in _float32_bounds(space)], axis=1)
    return np.array([(values.start, values.stop - 1) for values in _ranges(space)], "<f4")


def exact_bounds(space: Space) -> Any:
    """Does as bounds(), in doubles. It rounds nothing inward, so a proof covers the whole space."""
    if isinstance(space, spaces.Dict | spaces.Tuple):
        return np.concatenate([exact_bounds(part) for _, part in _parts(space)])
    if isinstance(space, spaces.Box):
        return np.stack([space.low.ravel(), space.high.ravel()], axis=1).astype("<f8")
    return np.array([(values.start, values.stop - 1) for values in _ranges(space)], "<f8")


def tuples(space: Space) -> list[tuple[int, ...]]:
    """Lists every action of a MultiDiscrete, MultiBinary or integer Box space.

    The library refers to such an action by its index in this list. Other spaces give an empty list.
    """
    ranges = [] if isinstance(space, spaces.Discrete) else _ranges(space)
    count = math.prod(values.stop - values.start for values in ranges)
    if count > MAX_ACTIONS:
        raise InputError(
            f"{space} has {count} actions, and a policy chooses among up to {MAX_ACTIONS}; "
            "wrap the task so that it takes fewer, or a Box of floats"
        )
    return list(itertools.product(*ranges)) if ranges else []


def tuples_named(names: list[str]) -> list[tuple[int, ...]]:
    """Parses action names such as "(1, 0)". Returns an empty list unless all are tuples."""
    if not all(re.fullmatch(r"\((-?\d+, ?)+(-?\d+)?\)", name) for name in names):
        return []
    return [tuple(map(int, re.findall(r"-?\d+", name))) for name in names]


def action_indexer(space: Space) -> Callable[[Any], Any]:
    """Returns a function that maps a batch of tuple actions to their indices in tuples().

    For other action spaces, the function returns the batch unchanged.
    """
    known = {action: index for index, action in enumerate(tuples(space))}

    def index_actions(numbers: Any) -> Any:
        try:
            return [known[tuple(np.ravel(row))] for row in numbers] if known else numbers
        except KeyError as error:
            invalid = np.array(error.args[0])
            raise RunError(f"the teacher's action {invalid} is not in {space}") from error

    return index_actions


def describe_observations(space: Space) -> dict[str, Any]:
    if size(space) > MAX_OBSERVATION_SIZE:
        raise InputError(
            f"its observation has {size(space)} numbers, "
            f"and a policy reads up to {MAX_OBSERVATION_SIZE}; "
            "for an image, wrap the task so that it gives a few meaningful ones, such as positions"
        )
    description = {
        "count": size(space),
        "names": "\n".join(names(space)),
        "levels": levels(space).tobytes(),
    }
    if _holds_dict(space):
        description["key_paths"] = "\n".join(map(key_paths.join, _paths(space, ())))
    return description


def _float32_bounds(space: spaces.Box) -> tuple[Any, Any]:
    """Rounds inward, so that what rules and exports clip to these bounds lies within the space."""
    with np.errstate(over="ignore"):
        low, high = space.low.astype("<f4"), space.high.astype("<f4")
    inner_low = np.where(low < space.low, np.nextafter(low, np.float32(np.inf)), low)
    inner_high = np.where(high > space.high, np.nextafter(high, np.float32(-np.inf)), high)
    holds_a_float32 = inner_low <= inner_high
    return np.where(holds_a_float32, inner_low, low), np.where(holds_a_float32, inner_high, high)


def describe_actions(space: Space) -> dict[str, Any]:
    if isinstance(space, spaces.Discrete):
        return {"kind": "discrete", "count": int(space.n), "start": int(space.start)}
    if isinstance(space, ARRAYS) and (known := tuples(space)):
        return {
            "kind": "discrete",
            "count": len(known),
            "start": 0,
            "names": "\n".join(map(str, known)),
        }
    if not isinstance(space, spaces.Box):
        raise InputError(
            f"it acts in {space}; wrap it so that it takes Discrete, MultiDiscrete or Box actions"
        )
    low, high = (bound.tobytes() for bound in _float32_bounds(space))
    return {"kind": "continuous", "count": size(space), "start": 0, "low": low, "high": high}
