"""The native tasks against the real Gymnasium, step by step."""

import os
import subprocess

import gymnasium as gym
import numpy as np
import pytest

from glasstree.tasks import split_id
from helpers import BUILD, long_under_asan

NO_SUCH_KERNEL = 77
# States are drawn from past every limit: walls, top speeds, wrapped angles and the goal.
RANGES = {
    "CartPole-v1": [(-2.5, 2.5), (-3, 3), (-0.25, 0.25), (-3, 3)],
    "MountainCar-v0": [(-1.2, 0.6), (-0.07, 0.07)],
    "Acrobot-v1": [(-np.pi, np.pi)] * 2 + [(-4 * np.pi, 4 * np.pi), (-9 * np.pi, 9 * np.pi)],
    "Pendulum-v1": [(-10, 10), (-8, 8)],
    "MountainCarContinuous-v0": [(-1.2, 0.6), (-0.07, 0.07)],
}
SOLVERS = {
    "CartPole-v1": lambda x: int(3 * x[2] + x[3] > 0),
    "MountainCar-v0": lambda x: 2 * int(x[1] > 0),
    "Acrobot-v1": lambda x: 2 * int(x[5] > 0),
    "Pendulum-v1": lambda x: 0.5,
    "MountainCarContinuous-v0": lambda x: 1.0 if x[1] > 0 else -1.0,
}
# Full ids with every argument of Gymnasium's constructors, and with other time limits.
WITH_ARGUMENTS = [
    "CartPole-v1?sutton_barto_reward=true&max_episode_steps=60",
    "MountainCar-v0?goal_velocity=0.03&max_episode_steps=260",
    "Acrobot-v1?max_episode_steps=120",
    "Pendulum-v1?g=12.3&max_episode_steps=30",
    "MountainCarContinuous-v0?goal_velocity=0.03&max_episode_steps=200",
]


def make(full_id):
    task, arguments, _ = split_id(full_id)
    return task, gym.make(task, **arguments)


def take(env, action):
    return env.step(np.array([action], np.float32) if env.action_space.shape else action)


def native(task, mode, rows):
    """The output of the baseline kernel, which every other kernel of this CPU must equal."""
    outputs = []
    for kernel in ("baseline", "avx2", "avx512"):
        run = subprocess.run(
            [BUILD / "tests" / "tool_native", task, mode],
            input=np.array(rows, float).tobytes(),
            stdout=subprocess.PIPE,
            env={**os.environ, "GLASSTREE_KERNEL": kernel},
            check=False,
        )
        if run.returncode != NO_SUCH_KERNEL:
            run.check_returncode()
            outputs.append(run.stdout)
    assert len(set(outputs)) == 1
    return np.frombuffer(outputs[0]).reshape(len(rows), -1)


@pytest.mark.parametrize("full_id", [*RANGES, *WITH_ARGUMENTS])
@long_under_asan
def test_one_step_from_any_state(full_id):
    random = np.random.default_rng(0)
    task, env = make(full_id)
    env = env.unwrapped
    rows, expected = [], []
    for _ in range(5000 if task == full_id else 500):
        state = random.uniform(*np.transpose(RANGES[task]))
        if env.action_space.shape:
            state = state.astype(np.float32).astype(float)
            action = float(np.float32(random.uniform(-3, 3)))
        else:
            action = int(random.integers(env.action_space.n))
        env.reset(seed=0)
        env.state = state.copy()
        observation, reward, terminated, _, _ = take(env, action)
        expected.append([*observation, reward, terminated])
        if task == "Acrobot-v1":
            state = [*state, *(f(angle) for angle in state[:2] for f in (np.cos, np.sin))]
        if task == "Pendulum-v1":
            state = [*state, np.sin(state[0])]
        rows.append([*state, *[0] * (8 - len(state)), action])
    assert task == "Pendulum-v1" or 0 < np.mean(np.array(expected)[:, -1]) < 1
    np.testing.assert_allclose(native(full_id, "states", rows), expected, rtol=3e-7, atol=2e-7)


@pytest.mark.parametrize("full_id", [*RANGES, *WITH_ARGUMENTS])
def test_whole_episodes_from_the_same_seeds(full_id):
    task, env = make(full_id)
    seeds = [0, 1, 2**32 - 1, 2**32, 2**53 - 1, 2**62 + 2**20, 7, 8, 9]
    observation, _ = env.reset(seed=seeds[0])
    final = np.zeros_like(observation)
    rows, expected = [[seeds[0], 0]], [[*observation, 0, 0, *final]]
    for episode, next_seed in enumerate(seeds[1:]):
        end = 0
        while not end:
            action = SOLVERS[task](observation) if episode % 2 else 0
            observation, reward, terminated, truncated, _ = take(env, action)
            if end := terminated + 2 * truncated:
                final, (observation, _) = observation, env.reset(seed=next_seed)
            rows.append([next_seed, action])
            expected.append([*observation, reward, end, *final])
    assert {2 if task == "Pendulum-v1" else 1, 2} <= {row[len(final) + 1] for row in expected}
    np.testing.assert_allclose(native(full_id, "episodes", rows), expected, rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize("task", [*RANGES, "LunarLander-v3", "LunarLanderContinuous-v3"])
def test_the_observation_space_is_gymnasiums(task):
    space = gym.make(task).observation_space
    bounds = native(task, "bounds", [[]]).reshape(-1, 2)
    np.testing.assert_allclose(bounds, np.c_[space.low, space.high], rtol=1e-6)
