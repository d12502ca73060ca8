"""Finds a limit for the episodes of an environment that has no TimeLimit."""

import itertools
import math
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np

from glasstree import spaces, tasks
from glasstree.plain_loop import FIRST_SEED, Outcome, PlainLoop

ENDLESS = 100_000  # steps, after which the library takes an episode for one that never ends
# An episode that outlasts this many steps is assumed to be endless. They are enough for two years
# of hours, and a fifth of what 100 episodes take under the default limit.
PATIENCE_STEPS = 20_000
DEFAULT_LIMIT = 1000  # as Gymnasium's MuJoCo and Box2D tasks have
MIN_LIMIT = 200  # as Taxi and FrozenLake8x8 have
STEPS_PER_OBSERVATION = 4
MIN_SAFETY_LIMIT = 10_000
# The constant actions to try, each as its share of the way from the first action to the last.
SHARES = (0.0, 0.999, 0.5, 0.25, 0.75)
HIT_KEY = "glasstree.hit_safety_limit"


def _length(episode: Iterator[Outcome]) -> tuple[int, Outcome]:
    """Returns the number of steps, up to PATIENCE_STEPS, and the last one."""
    return deque(enumerate(itertools.islice(episode, 1 + PATIENCE_STEPS)), maxlen=1).pop()


def longest_episode(
    env: tasks.Env, watch: Callable[[Iterator[Outcome]], Iterator[Outcome]]
) -> float | None:
    """Plays constant actions, since a policy that repeats itself is the kind that never finishes.

    Returns None if the environment truncates its episodes, and infinity if one has not ended.
    `watch` passes on the steps of each.
    """
    if tasks.time_limit_layers(env):
        return None
    loop, lengths = PlainLoop(env), list[int]()
    for seed, share in enumerate(SHARES, FIRST_SEED):
        choose_action = partial(loop.pick, np.full(loop.decoder.width, share))
        length, last = _length(watch(loop.episode(seed, choose_action)))
        if last.truncated:
            return None
        if not last.terminated:
            return math.inf
        lengths.append(length)
        if sum(lengths) >= DEFAULT_LIMIT:
            break
    return max(lengths)


def default_limit(env: tasks.Env) -> int:
    """An episode that is several times longer than there are observations is going in circles."""
    observation_count = math.prod(spaces.levels(env.observation_space)[:, 1].tolist())
    if observation_count == 0:  # some are continuous
        return DEFAULT_LIMIT
    hundreds = math.ceil(min(STEPS_PER_OBSERVATION * observation_count, DEFAULT_LIMIT) / 100)
    return max(100 * hundreds, MIN_LIMIT)


def safety_limit(longest: int) -> int:
    """A limit that only a policy meets which has learnt to go on for ever, as by balancing."""
    return min(max(10 * longest, MIN_SAFETY_LIMIT), ENDLESS)


class SafetyLimit(gym.Wrapper[Any, Any, Any, Any]):
    """A TimeLimit that says in `info` when it is the one to end an episode."""

    def __init__(self, env: tasks.Env, limit: int) -> None:
        super().__init__(env)
        self.limit, self.steps = limit, 0

    def reset(self, **arguments: Any) -> Any:
        self.steps = 0
        return self.env.reset(**arguments)

    def step(self, action: Any) -> Any:
        observation, reward, terminated, truncated, info = self.env.step(action)
        self.steps += 1
        if self.steps >= self.limit and not (terminated or truncated):
            return observation, reward, False, True, {HIT_KEY: True}
        return observation, reward, terminated, truncated, info
