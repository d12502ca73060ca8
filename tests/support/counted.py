"""Tasks and teachers that count their work, as the length of the file `work`.

They stand still once it has reached STOP_AT, so that a test can kill the run at a known place.
"""

import os
import time

import gymnasium as gym
import numpy as np

FILE = os.open("work", os.O_WRONLY | os.O_APPEND | os.O_CREAT)
STOP_AT = float(os.environ.get("STOP_AT", "inf"))
CHANCE = np.random.default_rng(0)


def count():
    os.write(FILE, b".")
    while os.lseek(FILE, 0, os.SEEK_CUR) >= STOP_AT:
        time.sleep(0.01)


class Counted(gym.Wrapper):
    def step(self, action):
        count()
        return super().step(action)


class Tiring(Counted):
    """Its rewards depend on how many episodes this instance has played."""

    episodes = 0

    def reset(self, **arguments):
        self.episodes += 1
        return super().reset(**arguments)

    def step(self, action):
        observation, reward, *rest = super().step(action)
        return observation, reward - abs(float(observation[0])) * (self.episodes % 3), *rest


def balance(observation):
    count()
    return int(np.sin(9 * observation[2]) + observation[3] > 0)


def waver(observation):
    count()
    return int(9 * observation[2] + observation[3] > CHANCE.normal(0, 0.3))


def lean(observation):
    """It is poor, so a search has something to find, and it counts nothing."""
    return int(observation[2] > 0)
