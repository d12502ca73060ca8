"""Reads the `action_masks` of a call to predict()."""

from typing import Any

import gymnasium as gym
import numpy as np

from glasstree.errors import InputError, RunError
from glasstree.masks import MaskReader
from glasstree.spaces import tuples_named


def _space(names: list[str]) -> gym.Space[Any]:
    """Returns an action space that has the model's actions."""
    tuples = np.array(tuples_named(names))
    if len(tuples) == 0:
        return gym.spaces.Discrete(len(names))
    return gym.spaces.MultiDiscrete(tuples[-1] - tuples[0] + 1, start=tuples[0])


def mask_rows(action_masks: Any, names: list[str], count: int) -> bytes:
    """Returns a byte for each action of each of `count` observations.

    It takes one mask for all of them, or one for each.
    """
    space = _space(names)
    # Gymnasium's mask of a MultiDiscrete space is a tuple with an array for each dimension.
    is_split = isinstance(action_masks, tuple) and isinstance(space, gym.spaces.MultiDiscrete)
    if is_split or np.ndim(action_masks) < 2:
        masks, repeats = [action_masks], count
    else:
        masks, repeats = action_masks, 1
    if len(masks) * repeats != count:
        raise InputError(
            f"action_masks has {len(masks)} masks for {count} observations; give one for each"
        )
    reader = MaskReader("the caller", space)
    try:
        return b"".join(reader.read(mask) for mask in masks) * repeats
    except RunError as error:
        raise InputError(str(error)) from None
