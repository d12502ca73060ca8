"""Observations as flat numbers with names, and actions from flat numbers.

A discrete observation stays one integer. Gymnasium's own flatten() would make it one-hot.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from gymnasium import spaces

from glasstree.errors import InputError

Space = spaces.Space[Any]
ARRAYS = (spaces.Box, spaces.Discrete, spaces.MultiDiscrete, spaces.MultiBinary)
MOST_NUMBERS = 1024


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


def describe_observations(space: Space) -> dict[str, Any]:
    if size(space) > MOST_NUMBERS:
        raise InputError(
            f"its observation has {size(space)} numbers, and a policy reads up to {MOST_NUMBERS}; "
            "for an image, wrap the task so that it gives a few meaningful ones, such as positions"
        )
    return {"count": size(space), "names": "\n".join(names(space))}


def describe_actions(space: Space) -> dict[str, Any]:
    if isinstance(space, spaces.Discrete):
        return {"kind": "discrete", "count": int(space.n), "start": int(space.start)}
    if not isinstance(space, spaces.Box) or not np.issubdtype(space.dtype, np.floating):
        raise InputError(
            f"it acts in {space}; wrap it so that it takes Discrete or Box actions of floats"
        )
    low, high = (bound.astype("<f4").tobytes() for bound in (space.low, space.high))
    return {"kind": "continuous", "count": size(space), "start": 0, "low": low, "high": high}
