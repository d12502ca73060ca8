"""Many environments that step in one message."""

import contextlib
import time
from collections.abc import Iterator
from typing import Any

import numpy as np

from glasstree import spaces
from glasstree.errors import RunError, describe
from glasstree.tasks import Env

TERMINATED, TRUNCATED = 1, 2
OLD_SIGNS = ("(expected 5, got 4)", "unexpected keyword argument 'seed'", "no (observation, info)")
OLD_GYM = (
    " has the old Gym interface; make reset(seed, options) return (observation, info), and "
    "step(action) return (observation, reward, terminated, truncated, info). It"
)


class Vector:
    """Unlike Gymnasium's own vectors, a slot that ends starts again in the same step."""

    def __init__(self, env_id: str, envs: list[Env]) -> None:
        self.env_id = env_id
        self.envs = envs
        self.playing = [False] * len(envs)
        self.observation_space, self.action_space = envs[0].observation_space, envs[0].action_space
        self.width = spaces.size(self.observation_space)
        self.tuples = np.array(spaces.tuples(self.action_space))
        self.action_width = 1 if len(self.tuples) else spaces.size(self.action_space)
        self.is_array = isinstance(self.observation_space, spaces.ARRAYS)
        self.observations = np.zeros((len(envs), self.width), "<f4")
        self.first, self.counts = spaces.levels(self.observation_space).T
        self.has_discrete = self.counts.any()
        self.observations += self.first
        self.used_at = time.monotonic()

    @contextlib.contextmanager
    def _blame(self) -> Iterator[None]:
        self.used_at = time.monotonic()
        try:
            yield
        except RunError:
            raise
        except (Exception, SystemExit) as error:
            hint = OLD_GYM if any(sign in str(error) for sign in OLD_SIGNS) else ""
            raise RunError(f"{self.env_id}{hint} raised {describe(error)}") from error

    def _store(self, slot: int, observation: Any) -> None:
        flat = (
            np.asarray(observation).ravel()
            if self.is_array
            else spaces.flatten(self.observation_space, observation)
        )
        if flat.size != self.width:
            raise RunError(
                f"{self.env_id} returned an observation of {flat.size} numbers, but its "
                f"observation_space has {self.width}; mend the environment"
            )
        self.observations[slot] = flat

    def _checked(self) -> bytes:
        """Rules for a discrete observation hold within its space only."""
        if self.has_discrete:
            places = self.observations - self.first
            strays = self.observations[((places < 0) | (places >= self.counts)) & (self.counts > 0)]
            if strays.size:
                raise RunError(
                    f"{self.env_id} returned the observation {strays[0]:g}, which is outside "
                    f"{self.observation_space}; mend its observation_space"
                )
        return self.observations.tobytes()

    def _start(self, slot: int, seed: int) -> None:
        self.playing[slot] = seed >= 0
        if seed >= 0:
            first = self.envs[slot].reset(seed=seed)
            if not (isinstance(first, tuple) and len(first) == 2 and isinstance(first[1], dict)):
                raise TypeError("reset() gave no (observation, info)")
            self._store(slot, first[0])

    def reset(self, seeds: list[int]) -> dict[str, Any]:
        with self._blame():
            for slot, seed in enumerate(seeds):
                self._start(slot, seed)
        return {"observations": self._checked()}

    def step(self, numbers: Any, seeds: list[int]) -> dict[str, Any]:
        shape, dtype = self.action_space.shape, self.action_space.dtype
        numbers = self.tuples[numbers.astype(int)] if len(self.tuples) else numbers
        actions = (
            numbers.astype(dtype).reshape(-1, *shape) if shape else numbers.astype(dtype).tolist()
        )
        rewards = [0.0] * len(self.envs)
        ends = bytearray(len(self.envs))
        finals = []
        with self._blame():
            for slot, env in enumerate(self.envs):
                if not self.playing[slot]:
                    continue
                observation, reward, terminated, truncated, _ = env.step(actions[slot])
                rewards[slot] = float(reward)
                self._store(slot, observation)
                if terminated or truncated:
                    ends[slot] = TERMINATED * bool(terminated) + TRUNCATED * bool(truncated)
                    finals.append(self.observations[slot].tobytes())
                    self._start(slot, seeds[slot])
        return {
            "observations": self._checked(),
            "rewards": np.array(rewards, "<f8").tobytes(),
            "ends": bytes(ends),
            "final_observations": b"".join(finals),
        }

    def close(self) -> None:
        for env in self.envs:
            with contextlib.suppress(Exception):
                env.close()
