"""Tasks with the traits of real simulators, which a vector of plain copies would get wrong."""

import os
import random
import time
from pathlib import Path

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from gymnasium.utils import EzPickle


class Heater(gym.Env):
    """Pays 1 a step for heating exactly when it is cold. It ends by itself after `length` steps."""

    observation_space = spaces.Box(-1, 1, (1,))
    action_space = spaces.Discrete(2)

    def __init__(self, length=5):
        self.length = length

    def change_weather(self):
        self.warmth = self.np_random.uniform(-1, 1)

    def sense(self):
        return np.array([self.warmth], np.float32)

    def pay(self, action):
        return float(action == (self.warmth < 0))

    def info(self):
        return {}

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.age = 0
        self.change_weather()
        return self.sense(), self.info()

    def step(self, action):
        reward = self.pay(action)
        self.age += 1
        self.change_weather()
        return self.sense(), reward, self.age == self.length, False, self.info()


class SharedWeather(Heater):
    def change_weather(self):
        SharedWeather.warmth = self.np_random.uniform(-1, 1)


class SharedRandomWeather(Heater):
    def change_weather(self):
        SharedRandomWeather.warmth = random.uniform(-1, 1)


class GlobalSeed(Heater):
    def reset(self, *, seed=None, options=None):
        np.random.seed(seed)
        return super().reset(seed=seed)

    def change_weather(self):
        self.warmth = np.random.uniform(-1, 1)


class Licensed(Heater):
    """A second instance ends the process, even after the first is closed."""

    has_run = False

    def __init__(self):
        super().__init__()
        if Licensed.has_run:
            os._exit(9)
        Licensed.has_run = True
        Path(f"{os.getpid()}.pid").touch()


class SharedFault(SharedWeather):
    """It fails in a job, and not in the checks, whose seeds are large."""

    def __init__(self, fatal=False):
        super().__init__()
        self.fatal = fatal

    def pay(self, action):
        if self.np_random_seed < 1000 and self.fatal:
            os._exit(9)
        return super().pay(action) / (self.np_random_seed >= 1000)


class Unseeded(Heater):
    def change_weather(self):
        self.warmth = np.random.default_rng().uniform(-1, 1)


class Wearing(Heater):
    wear = 0

    def pay(self, action):
        self.wear += 1
        return super().pay(action) / self.wear


class Sensor(Heater):
    """It observes `reading(warmth, age, start)` in float64."""

    observation_space = spaces.Box(-np.inf, np.inf, (2,), np.float64)

    def __init__(self, reading):
        super().__init__(length=50)
        self.reading = reading

    def sense(self):
        if self.age == 0:
            self.start = self.warmth
        return np.array(self.reading(self.warmth, self.age, self.start))


class Tireless(Heater):
    """It ends at the first mistake, so only a good policy goes on for ever."""

    def step(self, action):
        observation, reward, *_ = super().step(action)
        return observation, reward, reward == 0, False, {}


class Slow(Heater):
    def pay(self, action):
        time.sleep(0.004)
        return 1.0


class Paying(Heater):
    def __init__(self, reward):
        super().__init__()
        self.pay = lambda _: np.array(reward)


class Rooms(Heater):
    """Its Dict has the keys in the given order. Only inside[1] tells the warmth."""

    def __init__(self, keys=("outside/air", "inside")):
        super().__init__()
        self.outside = next(key for key in keys if key != "inside")
        self.observation_space = spaces.Dict(
            [(key, spaces.Box(-1, 1, (1 + (key == "inside"),))) for key in keys]
        )

    def sense(self):
        noise = self.np_random.uniform(-1, 1, 2)
        return {self.outside: np.float32(noise[:1]), "inside": np.float32([noise[1], self.warmth])}


class Valves(Heater):
    """Its action 5 is forbidden in the cold, and its mask allows nothing once it has ended."""

    action_space = spaces.Discrete(3, start=4)

    def info(self):
        return {"action_mask": np.int8([1, self.warmth > 0, 0]) * (self.age < self.length)}

    def pay(self, action):
        assert self.info()["action_mask"][action - 4]
        return float(action == 5)


class Rebuilt(Heater, EzPickle):
    """A copy is built anew. `handle` belongs to one instance, and `engine` cannot be pickled."""

    def __init__(self):
        Heater.__init__(self)
        EzPickle.__init__(self)
        self.handle, self.engine = random.random(), memoryview(bytearray([1]))

    def pay(self, action):
        return float(self.engine[0])


for task in (Heater, *Heater.__subclasses__(), SharedFault):
    gym.register(f"{task.__name__}-v0", task)
