"""A policy for an environment, with the predict() of a Stable-Baselines3 agent."""

import warnings
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glasstree.api.action_masks import mask_rows
from glasstree.api.call import Result
from glasstree.api.inputs import Task
from glasstree.api.library import ffi, invoke, lib
from glasstree.api.model import Model
from glasstree.errors import InputError
from glasstree.key_paths import KeyPaths
from glasstree.spaces import tuples_named


class Policy(Model):
    """Rules, a soft tree or a network. Any number of threads may use one."""

    @cached_property
    def _choices(self) -> NDArray[Any] | None:
        """The tuple or name of each discrete action, or None if actions are plain integers."""
        actions = self._stored["actions"]
        if tuples := tuples_named(actions["names"]):
            return np.array(tuples)
        return np.array(actions["names"]) if actions["kind"] == "named" else None

    @cached_property
    def _key_paths(self) -> KeyPaths | None:
        paths = self._stored["observations"].get("key_paths")
        return KeyPaths(paths, self.feature_names) if paths else None

    def _parts(self, observation: Any, path: str = "") -> list[NDArray[Any]]:
        """Splits an observation into arrays, in the order of the model's inputs.

        A dict's entries are ordered by the model's feature names, or by key if those do not match.
        """
        if isinstance(observation, Mapping):
            names = [f"{name}_" for name in self.feature_names]

            def position(key: Any) -> tuple[int, Any]:
                prefix = f"{path}{key}_"
                if prefix in names:
                    return names.index(prefix), key
                matches = (index for index, name in enumerate(names) if name.startswith(prefix))
                return next(matches, 0), key

            keys = sorted(observation, key=position)
            return [part for key in keys for part in self._parts(observation[key], f"{path}{key}_")]
        if isinstance(observation, tuple):
            items = enumerate(observation)
            return [part for k, item in items for part in self._parts(item, f"{path or 'x'}{k}_")]
        if isinstance(observation, list) and observation and isinstance(observation[0], Mapping):
            return [np.stack([self._rows(item)[0] for item in observation])]
        if hasattr(observation, "loc"):  # pandas: match by name, or by position if none match
            missing = [name for name in self.feature_names if name not in observation]
            if 0 < len(missing) < len(self.feature_names):
                raise InputError(f"the observation lacks {', '.join(missing)}; check its names")
            if not missing:
                observation = observation[self.feature_names]
            if observation.ndim == 2:  # Each column has a type of its own.
                return [column.to_numpy()[:, None] for _, column in observation.items()]
        if np.ma.is_masked(observation):
            raise InputError("the observation is a masked array that hides a value; fill it in")
        return [np.asarray(observation)]

    def _as_doubles(self, part: NDArray[Any]) -> NDArray[np.float64]:
        """Rules read a float32 that is the nearest to a threshold as that threshold."""
        if part.dtype.type is not np.float32:
            return part.astype(np.float64)
        floats, doubles = np.ascontiguousarray(part, np.float32), np.empty(part.shape)
        source, target = ffi.from_buffer("float[]", floats), ffi.from_buffer("double[]", doubles)
        lib.gt_model_widen(self._handle, source, part.size, target)
        return doubles

    def _rows(self, observation: Any) -> tuple[NDArray[np.float64], bool]:
        """Returns an array with one flat observation per row, and whether the input was a batch."""
        width = lib.gt_model_observation_count(self._handle)
        order: Any = slice(None)
        if self._key_paths and self._key_paths.can_split(observation):
            parts, order = self._key_paths.split(observation)
        else:
            parts = self._parts(observation)
        count, rest = divmod(sum(part.size for part in parts), width)
        has_batch_axis = all(part.shape[:1] == (count,) for part in parts)
        is_flat = all(part.ndim == 1 and part.dtype.kind == "f" for part in parts)
        if rest or (count != 1 and not has_batch_axis):
            shapes = ", ".join(str(part.shape) for part in parts)
            raise InputError(
                f"the observation has the shape {shapes}, and the policy reads {width} numbers; "
                "give one observation of its task, or a batch of them"
            )
        columns = [self._as_doubles(part).reshape(count, -1 if count else width) for part in parts]
        rows = np.ascontiguousarray(np.concatenate(columns, axis=1)[:, order])
        return rows, count != 1 or (has_batch_axis and not is_flat)

    def _allowed(self, action_masks: Any, count: int) -> Any:
        """Returns the masks as the library takes them, or NULL."""
        if action_masks is None:
            return ffi.NULL
        if not lib.gt_model_has_action_masks(self._handle):
            message = "this model was learnt without action masks, and ignores them"
            warnings.warn(message, stacklevel=4)
            return ffi.NULL
        names = self._stored["actions"]["names"]
        return ffi.from_buffer("uint8_t[]", mask_rows(action_masks, names, count))

    @property
    def start_state(self) -> NDArray[np.float64]:
        """The numbers that it remembers at an episode's start. Without memory there are none."""
        start = np.empty(lib.gt_model_state_size(self._handle))
        lib.gt_model_start_state(self._handle, ffi.from_buffer("double[]", start))
        return start

    def _states(self, state: Any, episode_start: Any, count: int) -> NDArray[np.float64]:
        """Returns a new array with the state of each of `count` environments."""
        start = self.start_state
        states = np.tile(start, (count, 1))
        if state is None or start.size == 0:
            return states
        try:
            given = np.asarray(state, np.float64).reshape(states.shape)
        except (TypeError, ValueError):
            raise InputError(
                f"state must hold {start.size} numbers for each of {count} observations; "
                "pass what the last call returned, or None at the start"
            ) from None
        starts = np.asarray(False if episode_start is None else episode_start, bool).reshape(-1, 1)
        if len(starts) not in (1, count):
            raise InputError(
                f"episode_start has {len(starts)} values for {count} observations; "
                "give one for each"
            )
        return np.ascontiguousarray(np.where(starts, states, given))

    def _forward(
        self, rows: NDArray[np.float64], states: NDArray[np.float64], action_masks: Any
    ) -> tuple[NDArray[Any], NDArray[np.float64]]:
        """Returns the actions and their scores, and puts the next states in `states`."""
        scores = np.empty((len(rows), lib.gt_model_action_count(self._handle)))
        is_continuous = self._stored["actions"]["kind"] == "continuous"
        actions = np.empty(scores.shape if is_continuous else len(rows), np.float32)
        allowed = self._allowed(action_masks, len(rows))
        carried = ffi.from_buffer("double[]", states)
        inputs = carried, ffi.from_buffer("double[]", rows), allowed, len(rows)
        outputs = ffi.from_buffer("float[]", actions), ffi.from_buffer("double[]", scores)
        invoke(lib.gt_model_step, self._handle, ffi.NULL, *inputs, *outputs)
        return actions if is_continuous else actions.astype(np.int64), scores

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = True,
        action_masks: Any = None,
    ) -> tuple[NDArray[Any], Any]:
        """Returns the action for an observation or a batch, and the next state.

        A policy with memory needs that state back in the next call. It starts anew if `state` is
        None, and in each environment whose `episode_start` is true. Any other policy returns
        `state` unchanged.
        With `deterministic=False`, a soft model samples a discrete action from its distribution.
        `action_masks` says which actions are allowed, as the environment's action_masks() does.
        """
        rows, is_batch = self._rows(observation)
        states = self._states(state, episode_start, len(rows))
        actions, scores = self._forward(rows, states, action_masks)
        if states.shape[1] > 0:
            state = states if is_batch else states[0]
        start = self._stored["actions"]["start"]
        if not deterministic and actions.ndim == 1:
            # Sample by inverting the cumulative distribution.
            cumulative = scores.cumsum(axis=1)
            passed = cumulative[:, :-1] <= cumulative[:, -1:] * np.random.random((len(rows), 1))
            actions = start + passed.sum(axis=1)
        if self._choices is not None:
            actions = self._choices[actions - start]
        return actions if is_batch else actions[0], state

    def predict_proba(
        self, observation: Any, action_masks: Any = None, state: Any = None
    ) -> NDArray[np.float64]:
        """Returns the probability of each discrete action, or the continuous action itself."""
        rows, is_batch = self._rows(observation)
        scores = self._forward(rows, self._states(state, None, len(rows)), action_masks)[1]
        return scores if is_batch else scores[0]

    def explain(self, at: Any = None, *, env: Task | None = None, **options: Any) -> Result:
        """Returns feature importance, or explains the action for the observation `at`."""
        rows = None if at is None else self._rows(at)[0]
        if rows is not None and len(rows) != 1:
            raise InputError(f"explain takes one observation, not {len(rows)}; pass many as data")
        numbers = None if rows is None else rows[0].tolist()
        return super().explain(numbers, env=env, **options)
