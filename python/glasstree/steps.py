"""Lays out the arrays of recorded episodes as a table with one row for each step.

Which columns are then inputs, and which mark episodes, is for the C library to say.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glasstree.columns import Columns, flatten
from glasstree.errors import InputError

Arrays = dict[str, NDArray[Any]]

OBSERVATIONS = ("obs", "observations", "observation")
STATES = ("states", "state")
ACTIONS = ("action", "actions", "acts", "act")
# These two are the names that agent/table/log_columns.c knows.
END_FLAGS = (
    *("done", "dones", "is_done", "next_done", "is_last", "timeout", "timeouts"),
    *("terminal", "terminals", "is_terminal"),
    *("terminated", "terminateds", "termination", "terminations", "next_terminated"),
    *("truncated", "truncateds", "truncation", "truncations", "next_truncated"),
    *("trunc", "time_limit_truncated"),
    *("episode_end", "episode_ends", "episode_over", "end_of_episode"),
)
START_FLAGS = ("episode_start", "episode_starts", "is_first", "new_episode")
LENGTHS = ("episode_lengths", "lengths", "traj_lengths")

# So many entries along each of two axes show which of them is time.
CORNER = 100
CLEARLY_MORE = 1.5


def _rename(arrays: dict[str, Any], aliases: tuple[str, ...]) -> dict[str, Any]:
    """Gives the first of `aliases` to the array that has the earliest of them."""
    found = next((alias for alias in aliases if alias in arrays), None)
    return {aliases[0] if name == found else name: array for name, array in arrays.items()}


def _letters(name: str) -> str:
    """Makes one name of is_last, isLast and "Is last", as the library does."""
    return "".join(filter(str.isalnum, str(name).lower()))


def _flags(arrays: Arrays, names: tuple[str, ...], shape: tuple[int, ...]) -> NDArray[np.bool_]:
    """Where any of those flags is set. Only arrays with a flag for each step count."""
    flags = np.zeros(shape, bool)
    known = set(map(_letters, names))
    for name, array in arrays.items():
        if _letters(name) in known and array.shape in (shape, (*shape, 1)):
            flags |= array.reshape(shape) == 1
    return flags


def _is_batched(arrays: Arrays) -> bool:
    """Whether steps lie along two axes, as [episodes, steps] or as [steps, environments]."""
    observations, actions = arrays["obs"], arrays["action"]
    if actions.ndim < 2 or observations.ndim < 3 or len(observations) != len(actions):
        return False
    if actions.ndim == 2:
        # A stack of frames may happen to be as deep as the action is wide. Then the rewards or the
        # flags lie along one axis.
        names = ("episode", "reward", "rewards", *END_FLAGS, *START_FLAGS)
        if any(arrays[name].shape == (len(actions),) for name in names if name in arrays):
            return False
    extra = observations.shape[1] - actions.shape[1]
    return bool(extra == 0 or (extra == 1 and actions.shape[1] > 1))


def _is_time_first(arrays: Arrays, flags: NDArray[np.bool_]) -> bool:
    """Whether the axes are [steps, environments], as in the buffers of Stable-Baselines3."""
    steps, environments = flags.shape
    if environments == 1:
        return True
    has_lengths = any(name in arrays for name in LENGTHS) or arrays["obs"].shape[1] > environments
    has_episode_in_each_row = flags[:, -1].all() or (flags.sum(axis=1) == 1).all()
    if has_lengths or has_episode_in_each_row or steps == 1 or not flags.any():
        return False
    # Observations change less from step to step than from one environment to the next.
    corner = np.nan_to_num(arrays["obs"][:CORNER, :CORNER].astype(float))
    down, across = (np.abs(np.diff(corner, axis=axis)).mean() for axis in (0, 1))
    if max(down, across) > CLEARLY_MORE * min(down, across):
        return bool(down < across)
    return bool(steps > environments and flags[:, :-1].any())


def _unpadded(arrays: Arrays, ends: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Which of [episodes, steps] were really played, and do not just fill the array."""
    episodes, steps = ends.shape
    for name in LENGTHS:
        if name in arrays and arrays[name].shape == (episodes,):
            return np.asarray(np.arange(steps) < arrays[name][:, None])
    observations = arrays["obs"][:, :steps].reshape(episodes, steps, -1)
    is_filler = np.zeros_like(ends)
    if observations.dtype.kind == "f" and observations.shape[2] > 1:
        is_filler |= ~np.nan_to_num(observations).any(axis=2)
    is_filler[:, 1:] |= ends[:, :-1] & (ends[:, 1:] | (arrays["obs"].shape[1] > steps))
    # Filler counts only where it lasts to the end.
    return ~np.logical_and.accumulate(is_filler[:, ::-1], axis=1)[:, ::-1]


def _unbatch(arrays: Arrays) -> Arrays:
    shape = arrays["action"].shape[:2]
    ends = _flags(arrays, END_FLAGS, shape)
    flags = ends | _flags(arrays, START_FLAGS, shape)
    per_step = {
        name: array[:, : shape[1]]
        for name, array in arrays.items()
        if array.shape[:2] in (shape, (shape[0], shape[1] + 1))
    }
    if _is_time_first(arrays, flags):
        per_step = {name: array.swapaxes(0, 1) for name, array in per_step.items()}
        ends = ends.T
        played = _unpadded(per_step, np.zeros_like(ends))  # Here play goes on after an end.
    else:
        played = _unpadded(arrays, ends)
    rows = {name: array[played] for name, array in per_step.items()}
    starts = _flags(per_step, START_FLAGS, ends.shape)
    starts[:, 0] = True
    starts[:, 1:] |= ends[:, :-1]
    return {"episode": np.cumsum(starts[played]) - 1} | rows


def _episode_lengths(arrays: Arrays) -> NDArray[Any] | None:
    """The lengths, if an array with an entry for each episode gives them."""
    steps = len(arrays["action"])
    for name in ("indices", "episode_ends", "episode_starts", *LENGTHS):
        values = arrays.get(name)
        if values is None or values.ndim != 1 or len(values) >= steps:
            continue
        # The imitation library's `indices` are the steps at which its episodes are split.
        lengths = values if name in LENGTHS else np.diff(np.union1d(values, [0, steps]))
        if lengths.sum() != steps:
            raise InputError(f'"{name}" does not fit the {steps} actions; check the episodes')
        return lengths.astype(np.int64)
    return None


def _align(arrays: Arrays) -> Arrays:
    """Keeps the arrays that have an entry for each step, without any final observations."""
    steps = len(arrays["action"])
    lengths = _episode_lengths(arrays)
    rows: Arrays = {}
    if lengths is not None:
        episodes = rows["episode"] = np.repeat(np.arange(len(lengths)), lengths)
    else:
        starts = _flags(arrays, START_FLAGS, (steps,))
        starts[1:] |= _flags(arrays, END_FLAGS, (steps,))[:-1]
        starts[0] = False
        episodes = np.cumsum(starts)
    for name, array in arrays.items():
        if len(array) == steps:
            rows[name] = array
        elif len(array) == steps + episodes[-1] + 1:
            rows[name] = array[np.arange(steps) + episodes]
        elif name == "obs" and len(array) == steps + 1:  # A vectorized environment resets itself.
            rows[name] = array[:-1]
        elif name == "obs":
            raise InputError(
                f"there are {len(array)} observations for {steps} actions; give one for each "
                "action, or one more in each episode, and mark the episodes' ends"
            )
    return rows


def from_arrays(named: Mapping[str, Any]) -> Columns:
    """Returns the columns of named arrays. An array is None if it was pickled, and so not read."""
    # One number named "state" is more likely one input among several than the whole observation.
    vectors = (name for name in STATES if named.get(name) is None or np.ndim(named[name]) > 1)
    named = _rename(_rename(dict(named), (*OBSERVATIONS, *vectors)), ACTIONS)
    if any(named.get(name, ()) is None for name in ("obs", "action")):
        raise InputError(
            "its observations or actions are pickled Python objects, which could run any code; "
            "join the episodes with numpy.concatenate(), and save plain arrays and end flags"
        )
    arrays = {name: np.asarray(array) for name, array in named.items() if array is not None}
    arrays = {name: array for name, array in arrays.items() if array.ndim > 0}
    if not any(array.size for array in arrays.values()) or len(arrays.get("action", [0])) == 0:
        raise InputError("it holds no steps; save arrays such as observations, actions and dones")
    if "obs" in arrays and "action" in arrays and _is_batched(arrays):
        arrays = _unbatch(arrays)
    elif "action" in arrays:
        arrays = _align(arrays)
    count = len(arrays.get("action", arrays.get("obs", max(arrays.values(), key=len))))
    arrays = {name: array for name, array in arrays.items() if len(array) == count}
    # An empty column makes the library's note name what was left out.
    unread = {name: np.full(count, "") for name, array in named.items() if array is None}
    return flatten(unread | arrays)
