"""Tasks and teachers on which a careless figure would mislead."""

import gymnasium as gym
import numpy as np


class Guess(gym.Env):
    """Pays 1 on each of ten steps for naming the sign of the first of two hidden numbers."""

    observation_space = gym.spaces.Box(-1, 1, (2,), np.float32)
    action_space = gym.spaces.Discrete(2)

    def draw(self):
        self.state = self.np_random.uniform(-1, 1, 2).astype(np.float32)
        return self.state

    def pay(self, action):
        return float(action == (self.state[0] > 0))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return self.draw(), {}

    def step(self, action):
        reward = self.pay(action)
        return self.draw(), reward, False, False, {}


class Blindfold(Guess):
    def draw(self):
        return super().draw() * np.float32([0, 1])


class Lever(Guess):
    """The best action is a quarter of the first number, within bounds a thousand times as wide."""

    action_space = gym.spaces.Box(-250, 250, (1,), np.float32)

    def pay(self, action):
        return -abs(float(action[0]) - self.state[0] / 4)


class Doors(Guess):
    """Each step, one of three doors is locked. Door 2 pays most, and then door 1 or door 0."""

    action_space = gym.spaces.Discrete(3)

    def draw(self):
        self.locked = self.np_random.integers(3)
        return super().draw()

    def action_masks(self):
        return np.arange(3) != self.locked

    def pay(self, action):
        assert action != self.locked, "that door is locked"
        return 2.0 if action == 2 else super().pay(action)


class Toggle(gym.Env):
    """Ends only once both actions have been taken, so no constant action ends it."""

    observation_space = gym.spaces.Box(0, 1, (1,), np.float32)
    action_space = gym.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.last = 0
        return np.float32([0]), {}

    def step(self, action):
        is_over = bool(self.last == 1 and action == 0)
        self.last = action
        return np.float32([action]), -1.0, is_over, False, {}


def sign(observation):
    return int(observation[0] > 0)


def other_sign(observation):
    return int(observation[1] > 0)


def quarter(observation):
    return [observation[0] / 4]


def toggle(observation):
    return 1 - int(observation[0])


for task in (Guess, Blindfold, Lever, Doors):
    gym.register(f"{task.__name__}-v0", task, max_episode_steps=10)
gym.register("Toggle-v0", Toggle, max_episode_steps=1000000)
