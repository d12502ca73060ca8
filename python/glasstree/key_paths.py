"""Key paths, which say where each input of a model lies in a Dict observation.

A path joins the keys and indices that lead to one number, as in goal/2. As in a JSON pointer, ~0
and ~1 stand for a ~ and a / within a key. ~2 stands for a line break.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glasstree.errors import InputError


def join(keys: Iterable[Any]) -> str:
    escapes = str.maketrans({"~": "~0", "/": "~1", "\n": "~2"})
    return "/".join(str(key).translate(escapes) for key in keys)


def _arrays(value: Any, keys: tuple[Any, ...] = ()) -> Iterator[tuple[str, NDArray[Any]]]:
    if isinstance(value, Mapping | tuple):
        for key, item in value.items() if isinstance(value, Mapping) else enumerate(value):
            yield from _arrays(item, (*keys, key))
    else:
        yield join(keys), np.asarray(value)


def _holds_dict(value: Any) -> bool:
    return isinstance(value, Mapping) or (isinstance(value, tuple) and any(map(_holds_dict, value)))


class KeyPaths:
    """Finds a model's inputs in observations, whatever the order of their keys."""

    def __init__(self, paths: Sequence[str], feature_names: Sequence[str]) -> None:
        self.paths, self.feature_names = paths, set(feature_names)
        # For each start of a path, the inputs below it, in the order of a flattened array.
        self.inputs_below: dict[str, list[int]] = {}
        steps = [path.split("/") for path in paths]
        for index in sorted(range(len(paths)), key=lambda i: [(len(s), s) for s in steps[i]]):
            for depth in range(1, len(steps[index]) + 1):
                self.inputs_below.setdefault("/".join(steps[index][:depth]), []).append(index)

    def can_split(self, observation: Any) -> bool:
        """False for an array, and for a dict that is keyed by feature names and not as the task."""
        if isinstance(observation, Mapping) and set(observation) == self.feature_names:
            return all(join([key]) in self.inputs_below for key in observation)
        return _holds_dict(observation)

    def split(self, observation: Any) -> tuple[list[NDArray[Any]], NDArray[np.intp]]:
        """Returns the arrays that the model reads, and the place of each input among them."""
        arrays = {path: array for path, array in _arrays(observation) if path in self.inputs_below}
        inputs = [index for path in arrays for index in self.inputs_below[path]]
        if missing := set(range(len(self.paths))).difference(inputs):
            raise InputError(
                f'the observation lacks "{self.paths[min(missing)]}"; give it the keys of the '
                "policy's task"
            )
        if len({array.size / len(self.inputs_below[path]) for path, array in arrays.items()}) > 1:
            sizes = ", ".join(f'{len(self.inputs_below[path])} under "{path}"' for path in arrays)
            raise InputError(f"the policy reads {sizes}; give it that many numbers under each key")
        return list(arrays.values()), np.argsort(inputs)
