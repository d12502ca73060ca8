"""Reads an environment's action mask, as one truth value for each of glasstree's actions."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import gymnasium as gym
import numpy as np

from glasstree import spaces, tasks
from glasstree.errors import RunError

INFO_KEY = "action_mask"
USUAL_NAMES = ("action_mask", "action_masks", "valid_action_mask", "get_action_mask")


def find_method(env: gym.Env[Any, Any]) -> Callable[[], Any] | None:
    """Returns the action_masks() of the outermost wrapper or environment that has one."""
    try:
        method = env.get_wrapper_attr("action_masks")
    except AttributeError:
        return None
    return method if callable(method) else None


def _flatten(mask: Any) -> Any:
    """Gymnasium's mask of a MultiDiscrete space is a tuple of arrays, which may differ in size."""
    if isinstance(mask, tuple | list) and mask and np.ndim(mask[0]) > 0:
        return np.concatenate([_flatten(part) for part in mask])
    return np.asarray(mask).ravel()


class MaskReader:
    """Converts the masks of one discrete action space.

    The mask of a tuple action has an entry for each value of each dimension, as in sb3-contrib. A
    tuple is allowed if all its values are.
    """

    def __init__(self, env_id: str, space: spaces.Space) -> None:
        self.env_id, self.space = env_id, space
        self.count = spaces.describe_actions(space)["count"]
        self.all_allowed: bytes = b"\x01" * self.count
        self.size = self.count
        self.tuples = np.array(spaces.tuples(space))
        if len(self.tuples):
            offsets = self.tuples - self.tuples[0]
            value_counts = offsets[-1] + 1
            self.size = int(value_counts.sum())
            # [actions][dimensions]: where the mask has each value of each tuple.
            self.entries = offsets + value_counts.cumsum() - value_counts

    def look_up(self, method: Callable[[], Any] | None, info: dict[str, Any]) -> bytes:
        """Reads the present mask of an environment, given its find_method() and its last info."""
        return self.read(method() if method else info.get(INFO_KEY))

    def read(self, mask: Any) -> bytes:
        """Returns a byte for each action. None allows them all."""
        if mask is None:
            return self.all_allowed
        values = _flatten(mask)
        if isinstance(self.space, gym.spaces.MultiBinary) and 2 * values.size == self.size:
            # As in MultiBinary.sample(), 0 and 1 fix a value, and 2 leaves it free.
            allowed = ((self.tuples == values) | (values == 2)).all(axis=1)
        elif values.dtype != bool and not ((values == 0) | (values == 1)).all():
            raise RunError(
                f"{self.env_id} gave the action mask {values}; give 1 or True for an allowed "
                "action, and 0 or False for a forbidden one"
            )
        elif len(self.tuples) and values.size == self.size:
            allowed = values[self.entries].all(axis=1)
        elif values.size == self.count:
            allowed = values.astype(bool)
        else:
            raise RunError(
                f"{self.env_id} gave an action mask of {values.size} values, and {self.space} "
                f"needs {self.size}; mend the mask, or the wrapper that changes the actions"
            )
        return bytes(allowed.tobytes())


def _is_offered(env: gym.Env[Any, Any], info: dict[str, Any]) -> bool:
    is_discrete = spaces.describe_actions(env.action_space)["kind"] == "discrete"
    return is_discrete and (find_method(env) is not None or INFO_KEY in info)


def are_for_other_actions(env: gym.Env[Any, Any], info: dict[str, Any]) -> bool:
    """Whether a wrapper has changed the actions, and left a mask that does not fit them."""
    if not _is_offered(env, info) or env.action_space == env.unwrapped.action_space:
        return False
    try:
        MaskReader("", env.action_space).look_up(find_method(env), info)
    except RunError:
        return True
    return False


def _find_unread(env: gym.Env[Any, Any], info: dict[str, Any]) -> str:
    """Names something that looks like a mask, if glasstree reads none. It takes one step."""
    if spaces.describe_actions(env.action_space)["kind"] != "discrete" or _is_offered(env, info):
        return ""
    space = env.observation_space
    for name in USUAL_NAMES:
        if name in info:
            return f'info["{name}"]'
        if isinstance(space, gym.spaces.Dict) and name in space.spaces:
            return f'the observation\'s "{name}"'
        if any(hasattr(layer, name) for layer in tasks.layers(env)):
            return f"the attribute {name}"
    env.action_space.seed(0)
    with suppress(Exception):  # The action may be a forbidden one.
        if INFO_KEY in env.step(env.action_space.sample())[4]:
            return f'info["{INFO_KEY}"], which reset() does not give,'
    return ""


def explain_unused(name: str, env: gym.Env[Any, Any], seed: int) -> str:
    """Returns a note if `env` seems to have a mask that glasstree does not obey. It resets it."""
    info = env.reset(seed=seed)[1]
    if are_for_other_actions(env, info):
        return (
            f"the action mask of {name} is ignored, since it does not fit the actions that its "
            "wrapper takes; give the wrapper an action_masks() of its own"
        )
    if unread := _find_unread(env, info):
        return (
            f"in {name}, {unread} is not read as an action mask, so every action may be taken; to "
            "forbid actions, give it or a wrapper the method action_masks()"
        )
    return ""


def are_usable(env: gym.Env[Any, Any], info: dict[str, Any]) -> bool:
    """Whether an environment has masks for its actions. It has just given `info` in reset()."""
    return _is_offered(env, info) and not are_for_other_actions(env, info)
