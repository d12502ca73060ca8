"""A vectorized environment, which steps all its sub-environments for one message."""

import contextlib
import time
from array import array
from typing import Any

import numpy as np

from glasstree import masks, spaces
from glasstree.errors import RunError, describe
from glasstree.tasks import Env

TERMINATED, TRUNCATED = 1, 2
FLOAT = np.dtype(np.float32)
OLD_GYM_ERRORS = (
    "(expected 5, got 4)",
    "unexpected keyword argument 'seed'",
    "no (observation, info)",
)
OLD_GYM_HINT = (
    " has the old Gym interface; make reset(seed, options) return (observation, info), and "
    "step(action) return (observation, reward, terminated, truncated, info). It"
)


class Vector:
    """A sub-environment whose episode ends is reset in the same step, as in SB3's VecEnv.

    Observations are kept as bytes, because each NumPy call costs a few percent of a LunarLander
    step.
    """

    def __init__(self, env_id: str, envs: list[Env], *, masked: bool = False) -> None:
        self.env_id = env_id
        self.envs = envs
        self.active: dict[int, Any] = {}  # the step() of each one that is not idle, by index
        self.observation_space, self.action_space = envs[0].observation_space, envs[0].action_space
        self.tuples = np.array(spaces.tuples(self.action_space))
        self.action_width = 1 if len(self.tuples) else spaces.size(self.action_space)
        self.level_starts, self.level_counts = spaces.levels(self.observation_space).T
        self.has_discrete = bool(self.level_counts.any())
        self.rows = [self.level_starts.astype(FLOAT).tobytes()] * len(envs)
        self.row_bytes = len(self.rows[0])
        self.used_at = time.monotonic()
        self.mask_reader = masks.MaskReader(env_id, self.action_space) if masked else None
        self.mask_methods = [masks.find_method(env) for env in envs]
        self.masks = [self.mask_reader.all_allowed] * len(envs) if self.mask_reader else []

    def _env_error(self, error: BaseException) -> RunError:
        hint = OLD_GYM_HINT if any(sign in str(error) for sign in OLD_GYM_ERRORS) else ""
        return RunError(f"{self.env_id}{hint} raised {describe(error)}")

    def _row(self, observation: Any) -> bytes:
        if type(observation) is not np.ndarray or observation.dtype is not FLOAT:
            observation = spaces.flatten(self.observation_space, observation).astype(FLOAT)
        row: bytes = observation.tobytes()
        if len(row) != self.row_bytes:
            raise RunError(
                f"{self.env_id} returned an observation of {observation.size} numbers, but its "
                f"observation_space has {len(self.level_starts)}; mend the environment"
            )
        return row

    def _read_mask(self, index: int, info: dict[str, Any]) -> None:
        if self.mask_reader:
            method = self.mask_methods[index]
            self.masks[index] = self.mask_reader.read(
                method() if method else info.get(masks.INFO_KEY)
            )

    def _observations(self) -> bytes:
        """Joins the observations, and checks that the discrete ones are within their space.

        Rules on a discrete observation are simplified on the assumption that they are.
        """
        self.used_at, joined = time.monotonic(), b"".join(self.rows)
        if self.has_discrete:
            values = np.frombuffer(joined, FLOAT).reshape(len(self.rows), -1)
            offsets = values - self.level_starts
            invalid = values[
                ((offsets < 0) | (offsets >= self.level_counts)) & (self.level_counts > 0)
            ]
            if invalid.size:
                raise RunError(
                    f"{self.env_id} returned the observation {invalid[0]:g}, which is outside "
                    f"{self.observation_space}; mend its observation_space"
                )
        return joined

    def _reset_env(self, index: int, seed: int) -> None:
        if seed < 0:
            # step() may be iterating over the dict, so it is replaced and not modified.
            self.active = {other: step for other, step in self.active.items() if other != index}
            return
        result = self.envs[index].reset(seed=seed)
        if not (isinstance(result, tuple) and len(result) == 2 and isinstance(result[1], dict)):
            raise TypeError("reset() gave no (observation, info)")
        self.rows[index] = self._row(result[0])
        self._read_mask(index, result[1])

    def reset(self, seeds: Any) -> dict[str, Any]:
        self.active = {index: env.step for index, env in enumerate(self.envs) if seeds[index] >= 0}
        try:
            for index in self.active:
                self._reset_env(index, int(seeds[index]))
        except RunError:
            raise
        except (Exception, SystemExit) as error:
            raise self._env_error(error) from error
        return {"observations": self._observations(), "action_masks": b"".join(self.masks)}

    def step(self, numbers: Any, seeds: Any) -> dict[str, Any]:
        shape, dtype = self.action_space.shape, self.action_space.dtype
        if len(self.tuples):
            numbers = self.tuples[numbers.astype(int)]
        numbers = numbers.astype(dtype)
        actions = numbers.reshape(-1, *shape) if shape else numbers.tolist()
        rewards, ends = array("d", bytes(8 * len(self.envs))), bytearray(len(self.envs))
        rows, finals = self.rows, []
        try:
            for index, step in self.active.items():
                observation, reward, terminated, truncated, info = step(actions[index])
                rewards[index], rows[index] = float(reward), self._row(observation)
                if terminated or truncated:
                    ends[index] = TERMINATED * bool(terminated) + TRUNCATED * bool(truncated)
                    finals.append(rows[index])
                    self._reset_env(index, int(seeds[index]))
                elif self.mask_reader:
                    self._read_mask(index, info)
        except RunError:
            raise
        except (Exception, SystemExit) as error:
            raise self._env_error(error) from error
        return {
            "observations": self._observations(),
            "rewards": rewards.tobytes(),
            "ends": bytes(ends),
            "final_observations": b"".join(finals),
            "action_masks": b"".join(self.masks),
        }

    def close(self) -> None:
        for env in self.envs:
            with contextlib.suppress(Exception):
                env.close()
