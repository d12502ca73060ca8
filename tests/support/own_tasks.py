"""Tasks as users bring them: odd spaces, odd scales, and the old Gym interface."""

import gymnasium as gym
import numpy as np
from gymnasium import spaces


class Dials(gym.Env):
    """Pays for turning the first dial by the sign of `level`, and the second to 2 in room 3."""

    observation_space = spaces.Dict(
        {
            "level": spaces.Box(-1, 1, (1, 1), np.float64),
            "more": spaces.Tuple((spaces.Discrete(3, start=1), spaces.MultiBinary(2))),
        }
    )
    action_space = spaces.MultiDiscrete([2, 2], start=[-1, 1])

    def __init__(self, pay=1, label=""):
        self.pay = pay * (1 + len(label))

    def observe(self):
        more = int(self.np_random.integers(1, 4)), np.array([1, 0], np.int8)
        self.seen = {"level": self.np_random.uniform(-1, 1, (1, 1)), "more": more}
        return self.seen

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        return self.observe(), {}

    def step(self, action):
        assert np.array(action) in self.action_space
        reward = self.pay * np.mean(np.array(action) == expert(self.seen))
        return self.observe(), reward, False, False, {}


def expert(observation):
    return np.array([-int(observation["level"].item() < 0), 1 + (observation["more"][0] == 3)])


def doubled(env):
    return gym.wrappers.TransformReward(env, lambda reward: 2 * reward)


class Scaled(gym.Env):
    """The best action compares two numbers that differ in scale by a million."""

    observation_space = spaces.Box(-np.inf, np.inf, (3,))
    action_space = spaces.Discrete(2, start=5)

    def __init__(self, pay=1):
        self.pay = pay

    def observe(self):
        self.pair = self.np_random.normal(size=2)
        return np.array([1e3 * self.pair[0], 1e-3 * self.pair[1], 7], np.float32)

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        return self.observe(), {}

    def step(self, action):
        reward = self.pay * (action == 5 + (self.pair[0] > self.pair[1]))
        return self.observe(), reward, False, False, {}


class Doors(gym.Env):
    """Pays for opening the doors 12, 16 and 17 alone."""

    observation_space, action_space = spaces.Discrete(8, start=10), spaces.Discrete(2)

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.door = int(self.np_random.integers(10, 18))
        return self.door, {}

    def step(self, action):
        reward = float(action == (self.door in (12, 16, 17)))
        self.door = 10 + (self.door + 1) % 8
        return self.door, reward, False, False, {}


class Stray(Doors):
    observation_space = spaces.Discrete(7, start=10)


class OldStep(Scaled):
    def step(self, action):
        return self.observe(), 0, False, {}


class OldReset(Scaled):
    def reset(self, seed=None, options=None):
        return self.observe()


class Picture(Scaled):
    observation_space = spaces.Box(0, 255, (84, 84, 3), np.uint8)


class Keyboard(Scaled):
    action_space = spaces.MultiBinary(64)


for task in (Dials, Scaled, Doors, Stray, OldStep, OldReset, Picture, Keyboard):
    gym.register(f"{task.__name__}-v0", task, max_episode_steps=8)
