"""Many environments that step in one message."""

import contextlib
import time
from array import array
from typing import Any

import numpy as np

from glasstree import spaces
from glasstree.errors import RunError, describe
from glasstree.tasks import Env

TERMINATED, TRUNCATED = 1, 2
FLOAT = np.dtype(np.float32)
OLD_SIGNS = ("(expected 5, got 4)", "unexpected keyword argument 'seed'", "no (observation, info)")
OLD_GYM = (
    " has the old Gym interface; make reset(seed, options) return (observation, info), and "
    "step(action) return (observation, reward, terminated, truncated, info). It"
)


class Vector:
    """Unlike Gymnasium's own vectors, a slot that ends starts again in the same step.

    Each call into NumPy costs a few percent of a lander's step, so observations are kept as bytes.
    """

    def __init__(self, env_id: str, envs: list[Env]) -> None:
        self.env_id = env_id
        self.envs = envs
        self.playing: dict[int, Any] = {}  # from a slot to its step()
        self.observation_space, self.action_space = envs[0].observation_space, envs[0].action_space
        self.tuples = np.array(spaces.tuples(self.action_space))
        self.action_width = 1 if len(self.tuples) else spaces.size(self.action_space)
        self.first, self.counts = spaces.levels(self.observation_space).T
        self.has_discrete = bool(self.counts.any())
        self.rows = [self.first.astype(FLOAT).tobytes()] * len(envs)
        self.row_bytes = len(self.rows[0])
        self.used_at = time.monotonic()

    def _blame(self, error: BaseException) -> RunError:
        hint = OLD_GYM if any(sign in str(error) for sign in OLD_SIGNS) else ""
        return RunError(f"{self.env_id}{hint} raised {describe(error)}")

    def _row(self, observation: Any) -> bytes:
        if type(observation) is not np.ndarray or observation.dtype is not FLOAT:
            observation = spaces.flatten(self.observation_space, observation).astype(FLOAT)
        row: bytes = observation.tobytes()
        if len(row) != self.row_bytes:
            raise RunError(
                f"{self.env_id} returned an observation of {observation.size} numbers, but its "
                f"observation_space has {len(self.first)}; mend the environment"
            )
        return row

    def _observations(self) -> bytes:
        """Rules for a discrete observation hold within its space only."""
        self.used_at, joined = time.monotonic(), b"".join(self.rows)
        if self.has_discrete:
            values = np.frombuffer(joined, FLOAT).reshape(len(self.rows), -1)
            places = values - self.first
            strays = values[((places < 0) | (places >= self.counts)) & (self.counts > 0)]
            if strays.size:
                raise RunError(
                    f"{self.env_id} returned the observation {strays[0]:g}, which is outside "
                    f"{self.observation_space}; mend its observation_space"
                )
        return joined

    def _start(self, slot: int, seed: int) -> None:
        if seed < 0:
            self.playing = {own: step for own, step in self.playing.items() if own != slot}
            return
        first = self.envs[slot].reset(seed=seed)
        if not (isinstance(first, tuple) and len(first) == 2 and isinstance(first[1], dict)):
            raise TypeError("reset() gave no (observation, info)")
        self.rows[slot] = self._row(first[0])

    def reset(self, seeds: Any) -> dict[str, Any]:
        self.playing = {slot: env.step for slot, env in enumerate(self.envs) if seeds[slot] >= 0}
        try:
            for slot in self.playing:
                self._start(slot, int(seeds[slot]))
        except RunError:
            raise
        except (Exception, SystemExit) as error:
            raise self._blame(error) from error
        return {"observations": self._observations()}

    def step(self, numbers: Any, seeds: Any) -> dict[str, Any]:
        shape, dtype = self.action_space.shape, self.action_space.dtype
        numbers = (self.tuples[numbers.astype(int)] if len(self.tuples) else numbers).astype(dtype)
        actions = numbers.reshape(-1, *shape) if shape else numbers.tolist()
        rewards, ends = array("d", bytes(8 * len(self.envs))), bytearray(len(self.envs))
        rows, finals = self.rows, []
        try:
            for slot, step in self.playing.items():
                observation, reward, terminated, truncated, _ = step(actions[slot])
                rewards[slot], rows[slot] = float(reward), self._row(observation)
                if terminated or truncated:
                    ends[slot] = TERMINATED * bool(terminated) + TRUNCATED * bool(truncated)
                    finals.append(rows[slot])
                    self._start(slot, int(seeds[slot]))
        except RunError:
            raise
        except (Exception, SystemExit) as error:
            raise self._blame(error) from error
        return {
            "observations": self._observations(),
            "rewards": rewards.tobytes(),
            "ends": bytes(ends),
            "final_observations": b"".join(finals),
        }

    def close(self) -> None:
        for env in self.envs:
            with contextlib.suppress(Exception):
                env.close()
