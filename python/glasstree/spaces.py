"""Observations as flat numbers with names, and actions from flat numbers.

A discrete observation stays one integer. Gymnasium's own flatten() would make it one-hot.
"""

import itertools
import math
import re
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from gymnasium import spaces

from glasstree.errors import InputError, RunError

Space = spaces.Space[Any]
ARRAYS = (spaces.Box, spaces.Discrete, spaces.MultiDiscrete, spaces.MultiBinary)
MOST_NUMBERS = MOST_ACTIONS = 1024
LARGEST_WHOLE = 1 << 24  # that a float32 holds exactly


def _parts(space: Space) -> list[tuple[Any, Space]]:
    return list(space.items() if isinstance(space, spaces.Dict) else enumerate(space))  # type: ignore[arg-type]


def size(space: Space) -> int:
    """Refuses a space that has no fixed numbers."""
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
    """Such as x3, x1_0 or goal_2."""
    words = [" ".join("_".join(map(str, path)).split()) for path in _paths(space, ())]
    return [word if word and not word[0].isdigit() else f"x{word or 0}" for word in words]


def flatten(space: Space, value: Any) -> Any:
    if isinstance(space, spaces.Dict | spaces.Tuple):
        return np.concatenate([flatten(part, value[key]) for key, part in _parts(space)])
    return np.asarray(value).ravel()


def unflatten(space: Space, numbers: Any) -> Any:
    """In the shape and the types that the task itself gives."""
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


def _ranges(space: Space) -> list[range]:
    """The values of each number. None for one that is not discrete."""
    if isinstance(space, spaces.Dict | spaces.Tuple):
        return [own for _, part in _parts(space) for own in _ranges(part)]
    if isinstance(space, spaces.Discrete):
        ends = space.start, space.start + space.n - 1
    elif isinstance(space, spaces.MultiDiscrete):
        ends = space.start, space.start + space.nvec - 1
    elif isinstance(space, spaces.MultiBinary):
        ends = np.zeros(size(space)), np.ones(size(space))
    elif isinstance(space, spaces.Box) and not np.issubdtype(space.dtype, np.floating):
        ends = space.low, space.high
    else:
        return [range(0)] * size(space)
    return [range(int(a), int(b) + 1) for a, b in zip(*map(np.ravel, ends), strict=True)]


def levels(space: Space) -> Any:
    """For each number: its first value and how many it has, if it is discrete, or zeros."""
    rows = [
        (own.start, len(own)) if -LARGEST_WHOLE <= own.start < own.stop <= LARGEST_WHOLE else (0, 0)
        for own in _ranges(space)
    ]
    return np.array(rows, "<i4").reshape(-1, 2)


def tuples(space: Space) -> list[tuple[int, ...]]:
    """Every action of a space that has several whole numbers, and else none. They go by index."""
    ranges = [] if isinstance(space, spaces.Discrete) else _ranges(space)
    count = math.prod(own.stop - own.start for own in ranges)
    if count > MOST_ACTIONS:
        raise InputError(
            f"{space} has {count} actions, and a policy chooses among up to {MOST_ACTIONS}; "
            "wrap the task so that it takes fewer, or a Box of floats"
        )
    return list(itertools.product(*ranges)) if ranges else []


def tuples_named(names: list[str]) -> list[tuple[int, ...]]:
    """The reverse, from a model's names for its actions. None unless every name is one."""
    if not all(re.fullmatch(r"\((-?\d+, ?)+(-?\d+)?\)", name) for name in names):
        return []
    return [tuple(map(int, re.findall(r"-?\d+", name))) for name in names]


def action_indexer(space: Space) -> Callable[[Any], Any]:
    """A function that takes flat actions, one a row, and gives each tuple as its index."""
    known = {own: index for index, own in enumerate(tuples(space))}

    def index_actions(numbers: Any) -> Any:
        try:
            return [known[tuple(np.ravel(row))] for row in numbers] if known else numbers
        except KeyError as error:
            stray = np.array(error.args[0])
            raise RunError(f"the teacher's action {stray} is not in {space}") from error

    return index_actions


def describe_observations(space: Space) -> dict[str, Any]:
    if size(space) > MOST_NUMBERS:
        raise InputError(
            f"its observation has {size(space)} numbers, and a policy reads up to {MOST_NUMBERS}; "
            "for an image, wrap the task so that it gives a few meaningful ones, such as positions"
        )
    return {
        "count": size(space),
        "names": "\n".join(names(space)),
        "levels": levels(space).tobytes(),
    }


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
    low, high = (bound.astype("<f4").tobytes() for bound in (space.low, space.high))
    return {"kind": "continuous", "count": size(space), "start": 0, "low": low, "high": high}
