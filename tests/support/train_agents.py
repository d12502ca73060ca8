"""Trains one agent of each kind with Stable-Baselines3, or checks a table against them.

It runs in build/peers. With any argument, it prints for each agent the share of the rows of
ALGORITHM.csv on which it takes the recorded action.
"""

import pickle
import sys
from pathlib import Path

import numpy as np
import stable_baselines3 as sb3
import torch
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecNormalize

torch.set_num_threads(1)
for algorithm in ("PPO", "A2C", "DQN", "SAC", "TD3"):
    continuous = algorithm in ("SAC", "TD3")
    Path(algorithm).mkdir(exist_ok=True)
    statistics = Path(algorithm, "vecnormalize.pkl")
    if len(sys.argv) == 1:
        env = make_vec_env("Pendulum-v1" if continuous else "CartPole-v1", n_envs=4, seed=0)
        env = env if algorithm == "A2C" else VecNormalize(env)
        options = {"n_steps": 256} if algorithm == "PPO" else {}
        agent = getattr(sb3, algorithm)("MlpPolicy", env, seed=0, device="cpu", **options)
        agent.learn(120 if continuous else 4096).save(f"{algorithm}/agent.zip")
        if algorithm != "A2C":
            env.save(statistics)
        continue
    rows = np.loadtxt(f"{algorithm}.csv", delimiter=",", skiprows=1, dtype=np.float32)
    seen = rows[:, 2:-1]
    seen = (
        pickle.loads(statistics.read_bytes()).normalize_obs(seen) if statistics.exists() else seen
    )
    agent = getattr(sb3, algorithm).load(f"{algorithm}/agent.zip", device="cpu")
    actions = agent.predict(seen, deterministic=True)[0].ravel()
    print(np.mean(np.isclose(actions, rows[:, -1], atol=1e-5)))
