"""A model that acts in a task, as Stable-Baselines3's agents do."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glasstree.api.call import Result
from glasstree.api.inputs import Task
from glasstree.api.library import ffi, invoke, lib
from glasstree.api.model import Model
from glasstree.errors import InputError
from glasstree.spaces import tuples_named


class Policy(Model):
    """Rules, a soft tree or a network. Any number of threads may use one."""

    @cached_property
    def _choices(self) -> NDArray[Any] | None:
        """What the library's action numbers stand for, if not for themselves."""
        actions = self._stored["actions"]
        if tuples := tuples_named(actions["names"]):
            return np.array(tuples)
        return np.array(actions["names"]) if actions["kind"] == "named" else None

    def _parts(self, observation: Any, path: str = "") -> list[NDArray[Any]]:
        """A mapping's parts go in the order of the model's names, or else of their keys."""
        if isinstance(observation, Mapping):
            names = [f"{name}_" for name in self.feature_names]

            def place(key: Any) -> tuple[int, Any]:
                own = f"{path}{key}_"
                found = (index for index, name in enumerate(names) if name.startswith(own))
                return names.index(own) if own in names else next(found, 0), key

            keys = sorted(observation, key=place)
            return [part for key in keys for part in self._parts(observation[key], f"{path}{key}_")]
        if isinstance(observation, tuple):
            items = enumerate(observation)
            return [part for k, own in items for part in self._parts(own, f"{path or 'x'}{k}_")]
        if isinstance(observation, list) and observation and isinstance(observation[0], Mapping):
            return [np.stack([self._rows(own)[0] for own in observation])]
        if hasattr(observation, "loc"):  # a DataFrame or a Series goes by name, or has none
            lacking = [name for name in self.feature_names if name not in observation]
            if 0 < len(lacking) < len(self.feature_names):
                raise InputError(f"the observation lacks {', '.join(lacking)}; check its names")
            observation = observation if lacking else observation[self.feature_names]
        return [np.asarray(observation)]

    def _rows(self, observation: Any) -> tuple[NDArray[np.float32], bool]:
        """One row an observation, and whether they came as a batch."""
        width, parts = lib.gt_model_observation_count(self._handle), self._parts(observation)
        count, rest = divmod(sum(part.size for part in parts), width)
        leads = all(part.shape[:1] == (count,) for part in parts)
        is_flat = all(part.ndim == 1 and part.dtype.kind == "f" for part in parts)
        if rest or (count != 1 and not leads):
            shapes = ", ".join(str(part.shape) for part in parts)
            raise InputError(
                f"the observation has the shape {shapes}, and the policy reads {width} numbers; "
                "give one observation of its task, or a batch of them"
            )
        columns = [part.reshape(count, -1 if count else width) for part in parts]
        rows = np.ascontiguousarray(np.concatenate(columns, axis=1), np.float32)
        return rows, count != 1 or (leads and not is_flat)

    def _ask(self, rows: NDArray[np.float32]) -> tuple[NDArray[Any], NDArray[np.float64]]:
        scores = np.empty((len(rows), lib.gt_model_action_count(self._handle)))
        is_amount = self._stored["actions"]["kind"] == "continuous"
        actions = np.empty(scores.shape if is_amount else len(rows), np.float32)
        given = ffi.from_buffer("float[]", rows), len(rows)
        filled = ffi.from_buffer("float[]", actions), ffi.from_buffer("double[]", scores)
        invoke(lib.gt_model_predict, self._handle, ffi.NULL, *given, *filled)
        return actions if is_amount else actions.astype(np.int64), scores

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = True,
    ) -> tuple[NDArray[Any], Any]:
        """The action for an observation or for a batch of them, and `state` as it came.

        Unless `deterministic`, a soft model draws a discrete action by its probability.
        """
        rows, is_batch = self._rows(observation)
        actions, scores = self._ask(rows)
        start = self._stored["actions"]["start"]
        if not deterministic and actions.ndim == 1:
            passed = scores.cumsum(axis=1)[:, :-1] <= np.random.random((len(rows), 1))
            actions = start + passed.sum(axis=1)
        actions = actions if self._choices is None else self._choices[actions - start]
        return actions if is_batch else actions[0], state

    def predict_proba(self, observation: Any) -> NDArray[np.float64]:
        """The probability of each discrete action, or the amounts of a continuous one."""
        rows, is_batch = self._rows(observation)
        scores = self._ask(rows)[1]
        return scores if is_batch else scores[0]

    def explain(self, at: Any = None, *, env: Task | None = None, **options: Any) -> Result:
        """Says how much each input matters, or why it acts as it does at one observation."""
        rows = None if at is None else self._rows(at)[0]
        if rows is not None and len(rows) != 1:
            raise InputError(f"explain takes one observation, not {len(rows)}; pass many as data")
        numbers = None if rows is None else rows[0].tolist()
        return super().explain(numbers, env=env, **options)
