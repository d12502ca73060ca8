"""A task with any spaces, whose return is a fingerprint of the actions, and a loop to play it."""

import copy

import gymnasium as gym
import numpy as np
from gymnasium.spaces import Box, Discrete

LENGTH = 12


class Fingerprint(gym.Env):
    """With `masked`, it forbids one discrete action at each step, and raises if that is taken."""

    def __init__(self, observation_space=None, action_space=None, masked=False):
        self.observation_space = observation_space or Box(-1, 1, (3,))
        self.sampler = copy.deepcopy(self.observation_space)
        self.action_space = action_space or Discrete(3)
        self.masked = masked

    def _observe(self):
        self.forbidden = self.np_random.integers(3) if self.masked else -1
        size = gym.spaces.flatdim(self.action_space)
        info = {"action_mask": np.arange(size) != self.forbidden} if self.masked else {}
        return self.sampler.sample(), info

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.sampler.seed(int(self.np_random.integers(1 << 30)))
        self.steps = 0
        return self._observe()

    def step(self, action):
        numbers = np.ravel(action).astype(float)
        assert not self.masked or numbers[0] != self.forbidden, "a forbidden action"
        reward = float(numbers @ self.np_random.uniform(1, 2, len(numbers)))
        self.steps += 1
        observation, info = self._observe()
        return observation, reward, False, self.steps == LENGTH, info


def plain_loop(env, make_player, episodes):
    """The mean return. Each episode has a new player, which takes an observation and its info."""
    total = 0.0
    for seed in range(episodes):
        player, over = make_player(), False
        observation, info = env.reset(seed=seed)
        while not over:
            observation, reward, terminated, truncated, info = env.step(player(observation, info))
            total, over = total + float(reward), terminated or truncated
    return total / episodes
