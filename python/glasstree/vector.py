"""A vectorized environment, which steps all its sub-environments for one message."""

import contextlib
from array import array
from dataclasses import dataclass
from typing import Any

import numpy as np

from glasstree import masks, spaces, tasks, time_limits
from glasstree.actions import ActionDecoder
from glasstree.errors import BUSY_HINT, RunError, describe, is_busy

TERMINATED, TRUNCATED, HIT_SAFETY_LIMIT = 1, 2, 4
FLOAT = np.dtype(np.float32)
SCALARS: Any = (float, int, np.floating, np.integer)
OLD_GYM_ERRORS = (
    "(expected 5, got 4)",
    "unexpected keyword argument 'seed'",
    "no (observation, info)",
)
OLD_GYM_HINT = (
    " has the old Gym interface; make reset(seed, options) return (observation, info), and "
    "step(action) return (observation, reward, terminated, truncated, info). It"
)


@dataclass(frozen=True)
class VectorSpec:
    """What the sub-environments of a vector are made from."""

    env_id: str
    allowed: frozenset[str]
    masked: bool
    safety_limit: int  # 0 for none

    def make(self) -> tasks.Env:
        env = tasks.make(self.env_id, self.allowed)
        return time_limits.SafetyLimit(env, self.safety_limit) if self.safety_limit else env


class Vector:
    """A sub-environment whose episode ends is reset in the same step, as in SB3's VecEnv.

    Observations are kept as bytes, because each NumPy call costs a few percent of a LunarLander
    step.
    """

    def __init__(self, spec: VectorSpec, slots: int) -> None:
        self.env_id, self.slots = spec.env_id, slots
        self.envs = envs = [spec.make() for _ in range(slots)]
        self.active: dict[int, Any] = {}  # the step() of each one that is not idle, by index
        self.observation_space, self.action_space = envs[0].observation_space, envs[0].action_space
        self.decoder = ActionDecoder(self.action_space)
        self.action_width: int = self.decoder.width
        self.level_starts, self.level_counts = spaces.levels(self.observation_space).T
        self.has_discrete = bool(self.level_counts.any())
        self.rows = [self.level_starts.astype(FLOAT).tobytes()] * len(envs)
        self.row_bytes = len(self.rows[0])
        self.mask_reader = masks.MaskReader(self.env_id, self.action_space) if spec.masked else None
        self.mask_methods = [masks.find_method(env) for env in envs]
        self.masks = [self.mask_reader.all_allowed] * len(envs) if self.mask_reader else []

    def _env_error(self, error: BaseException, cause: str = "") -> RunError:
        """`cause` is what may have led to the error, with a remedy."""
        if any(sign in str(error) for sign in OLD_GYM_ERRORS):
            return RunError(f"{self.env_id}{OLD_GYM_HINT} raised {describe(error)}")
        cause = BUSY_HINT if is_busy(error) else cause
        hint = f" failed: {cause}. It" if cause else ""
        return RunError(f"{self.env_id}{hint} raised {describe(error)}")

    def _blame_mask(self, index: int, numbers: Any) -> str:
        """Says how a mask may explain that a sub-environment has raised in step()."""
        with contextlib.suppress(Exception, SystemExit):  # It is broken, and may raise again.
            if not self.mask_reader:
                return masks.explain_unused("this task", self.envs[index], seed=0)
            if not self.masks[index][int(numbers[index]) - self.decoder.start]:
                return (
                    f"it was given the action {self.decoder.decode(numbers)[index]}, which its "
                    "action mask forbids; let the teacher take the parameter action_masks, or "
                    "return a score for each action"
                )
        return ""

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

    def _reward(self, reward: Any) -> float:
        """Takes an array of one number too."""
        if reward is None or np.size(reward) != 1:
            raise RunError(
                f"{self.env_id} returned the reward {reward}, which is not one number; wrap it so "
                "that it gives one, such as a weighted sum"
            )
        return float(np.asarray(reward).item())

    def _read_mask(self, index: int, info: dict[str, Any]) -> None:
        if self.mask_reader:
            self.masks[index] = self.mask_reader.look_up(self.mask_methods[index], info)

    def _observations(self) -> bytes:
        """Joins the observations, and checks that the discrete ones are within their space.

        Rules on a discrete observation are simplified on the assumption that they are.
        """
        joined = b"".join(self.rows)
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
        actions = self.decoder.decode(numbers)
        rewards, ends = array("d", bytes(8 * len(self.envs))), bytearray(len(self.envs))
        rows, finals = self.rows, []
        try:
            for index, step in self.active.items():
                observation, reward, terminated, truncated, info = step(actions[index])
                rewards[index] = reward if isinstance(reward, SCALARS) else self._reward(reward)
                rows[index] = self._row(observation)
                if terminated or truncated:
                    ends[index] = TERMINATED * bool(terminated) + TRUNCATED * bool(truncated)
                    if truncated and isinstance(info, dict) and time_limits.HIT_KEY in info:
                        ends[index] |= HIT_SAFETY_LIMIT
                    finals.append(rows[index])
                    self._reset_env(index, int(seeds[index]))
                elif self.mask_reader:
                    self._read_mask(index, info)
        except RunError:
            raise
        except (Exception, SystemExit) as error:
            raise self._env_error(error, self._blame_mask(index, numbers)) from error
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
