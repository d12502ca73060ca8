"""Environments as users write them, faults included."""

import os
import signal
import time
from pathlib import Path

import gymnasium as gym
import numpy as np


class Sign(gym.Env):
    """Pays 1 for naming the sign of a cell of a 2 x 2 observation, as action -1 or 1."""

    observation_space = gym.spaces.Box(-1, 1, (2, 2), np.float64)
    action_space = gym.spaces.Discrete(3, start=-1)

    def __init__(self, fault=None):
        self.fault = fault

    def draw(self):
        self.state = self.np_random.uniform(-1, 1, (2, 2))
        return self.state

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        np.random.seed(seed)  # as older environments do; it takes 32 bits at most
        return self.draw(), {}

    def close(self):
        with Path("closed").open("a") as file:
            file.write("x")

    def step(self, action):
        assert self.action_space.contains(action)
        reward = float(action == np.sign(self.state[1, 0]))
        observation = self.fault(self.draw()) if self.fault else self.draw()
        return observation, reward, False, False, {}


def explode(_):
    raise ValueError("the reactor is too hot")


def chatter(observation):
    print("chatter")
    return observation


FAULTS = {
    "Sign": None,
    "Raises": explode,
    "Prints": chatter,
    "Exits": lambda _: os._exit(7),
    "Dies": lambda _: os.kill(os.getpid(), signal.SIGKILL),
    "Hangs": lambda _: time.sleep(1000),
    "HangsInRun": lambda seen: time.sleep(1000) if Path("run/config.json").exists() else seen,
    "NaN": lambda observation: observation * np.nan,
    "Shrinks": lambda observation: observation[0, :1],
}
for name, fault in FAULTS.items():
    gym.register(f"{name}-v0", Sign, max_episode_steps=10, kwargs={"fault": fault})
