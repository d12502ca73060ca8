"""The speed benchmarks. glasstree is timed as a whole command, and baselines without start-up."""

import itertools
import runpy
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
import onnxruntime
import torch
from gymnasium.wrappers import TransformObservation
from sb3_contrib import RecurrentPPO
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecNormalize

import torch_cdt
import torch_rdt
from harness import GLASSTREE, ROOT, glasstree
from timing import Row, compare, measure, on_cores, seconds_of

SB3, LANDER = "Stable-Baselines3", "LunarLander-v3"
TOOLS = ROOT / "build" / "bench" / "tests"
# Floating-point operations in one sample's forward and backward pass through cdt:3+3: 22 for each
# of 63 gates, 4 for each of 312 weights, 2 for each of 144 input gradients, and 250 others.
IMITATION_OPERATIONS = 22 * 63 + 4 * 312 + 2 * 144 + 250


def _printed(*words: object) -> float:
    return float(subprocess.check_output(list(map(str, words))))


def _rate(key: str, *words: object) -> float:
    result, seconds, _ = measure(*words)
    return float(result[key]) / seconds


def ppo() -> Iterator[Row]:
    """Stable-Baselines3 uses the RL Zoo's settings."""
    env = VecNormalize(make_vec_env("Acrobot-v1", n_envs=16))
    agent = PPO("MlpPolicy", env, n_steps=256, gae_lambda=0.94, n_epochs=4, device="cpu")
    agent.learn(4096)

    def theirs() -> float:
        return 2 * 4096 / seconds_of(lambda: agent.learn(2 * 4096))

    words = ["train", "Acrobot-v1", "--harden", "none"]
    yield compare(
        "PPO steps of `train Acrobot-v1 --harden none`",
        SB3,
        lambda: _rate("ppo_steps", *words),
        theirs,
    )
    words += ["--policy=mlp:64x64", "--critic=64x64", "--envs=16", "--rollout=256"]
    words += ["--minibatch=64", "--epochs=4", "--steps=300000"]
    title = "The same, with Stable-Baselines3's batch size, epochs and networks"
    yield compare(title, SB3, lambda: _rate("ppo_steps", *words), theirs, pairs=3)


def recurrent_ppo() -> Iterator[Row]:
    """sb3-contrib has the RL Zoo's settings for CartPole without its velocities."""

    def hide_velocities(env: gym.Env[Any, Any]) -> gym.Env[Any, Any]:
        visible = np.array([1, 0, 1, 0], np.float32)
        return TransformObservation(env, lambda seen: seen * visible, env.observation_space)

    def theirs(envs: int, networks: dict[str, Any], **settings: Any) -> Callable[[], float]:
        env = VecNormalize(make_vec_env("CartPole-v1", envs, wrapper_class=hide_velocities))
        agent = RecurrentPPO("MlpLstmPolicy", env, policy_kwargs=networks, device="cpu", **settings)
        agent.learn(1)
        return lambda: 4096 / seconds_of(lambda: agent.learn(4096))

    def ours(policy: str) -> Callable[[], float]:
        hidden = "--ignore=cart_velocity,pole_angular_velocity"
        words = ["train", "CartPole-v1", hidden, "--policy", policy, "--harden=none"]
        return lambda: _rate("ppo_steps", *words)

    baseline = "sb3-contrib's RecurrentPPO"
    networks: dict[str, Any] = {"lstm_hidden_size": 64, "net_arch": {"pi": [64], "vf": [64]}}
    zoo = theirs(8, networks, n_steps=32, batch_size=256, n_epochs=20)
    title = "Recurrent PPO steps of `rdt:2`, on CartPole without its velocities"
    yield compare(title, baseline, ours("rdt:2"), zoo, pairs=3)
    networks = {"lstm_hidden_size": 16, "net_arch": {"pi": [], "vf": [32, 32]}}
    networks |= {"shared_lstm": True, "enable_critic_lstm": False}
    alike = theirs(64, networks, n_steps=64, batch_size=1024, n_epochs=4)
    title = "The same for `lstm:16`, with glasstree's batch size, epochs and networks on both sides"
    yield compare(title, baseline, ours("lstm:16"), alike, pairs=3)


def cartpole() -> Iterator[Row]:
    seeds = itertools.count()

    def ours() -> float:
        result, seconds, _ = measure("train", "CartPole-v1", "--seed", next(seeds))
        return 1 / seconds if result["return_mean"] == 500 else 0

    def theirs() -> float:
        zoo: dict[str, Any] = {"n_steps": 32, "batch_size": 256, "gae_lambda": 0.8, "gamma": 0.98}
        zoo |= {
            "learning_rate": lambda remaining: 1e-3 * remaining,
            "clip_range": lambda remaining: 0.2 * remaining,
        }
        agent = PPO("MlpPolicy", make_vec_env("CartPole-v1", 8), n_epochs=20, device="cpu", **zoo)
        return 1 / seconds_of(lambda: agent.learn(100_000))

    title = "Runs of `train CartPole-v1`, to rules with a return of 500"
    yield compare(title, f"{SB3}'s 100,000 steps", ours, theirs, pairs=3)


def imitation() -> Iterator[Row]:
    def ours() -> float:
        return _printed(TOOLS / "tool_imitation_speed", "cdt:3+3", 8, 4, 1280, 10000)

    def peak() -> float:
        square = torch.ones(2048, 2048)
        return 2 * 2048**3 / min(seconds_of(lambda: square @ square) for _ in range(3)) / 1e9

    title = "Imitation samples, for `cdt:3+3` with Adam and a batch size of 1,280"
    yield compare(title, "PyTorch", ours, lambda: torch_cdt.samples_per_second(1280, 500))
    title = "The same, in billions of floating-point operations"
    baseline = "A large matrix product, as the core's peak"
    yield compare(title, baseline, lambda: ours() * IMITATION_OPERATIONS / 1e9, peak, pairs=3)


def recurrent() -> Iterator[Row]:
    """On the eICU table, or on the simulated cohort where that is absent."""
    table = ROOT.parent / "shared" / "data" / "eicu_demo_vasopressor.csv"
    with tempfile.TemporaryDirectory() as folder:
        if not table.exists():
            table = Path(folder, "cohort.csv")
            glasstree("synth", "-o", table)
        yield compare(
            f"Visits, in training `rdt:{torch_rdt.DEPTH}` on {table.stem}",
            "PyTorch",
            lambda: _printed(TOOLS / "tool_epoch_speed", table, 1000, torch_rdt.OPTIONS),
            lambda: torch_rdt.visits_per_second(table, 10),
        )


def bridge() -> Iterator[Row]:
    """glasstree also learns and evaluates. The baseline only steps, with precomputed actions."""
    env, actions = gym.make(LANDER), np.random.default_rng(0).integers(4, size=100_000).tolist()

    def loop() -> None:
        env.reset(seed=0)
        for action in actions:
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()

    def row(workers: int, title: str) -> Row:
        def ours() -> float:
            with on_cores(workers):
                flags = ["--harden=none", "--steps=200000", "--episodes=64", "--workers", workers]
                result, _, _ = measure("train", LANDER, "--backend", "gym", *flags)
                return float(result["steps"] / result["seconds"])

        return compare(
            title, "A bare Python loop", ours, lambda: len(actions) / seconds_of(loop), pairs=3
        )

    yield row(1, "LunarLander steps of `train`, with one worker")
    yield row(2, "The same, with two workers on two cores")


def _play_lander(policy: Callable[..., int], seed: int) -> list[int]:
    """The actions of one episode."""
    env = gym.make(LANDER)
    observation, _ = env.reset(seed=seed)
    actions, is_over = [], False
    while not is_over:
        actions.append(policy(*observation.tolist()))
        observation, _, terminated, truncated, _ = env.step(actions[-1])
        is_over = terminated or truncated
    return actions


def lander() -> Iterator[Row]:
    """Gymnasium replays the rules' actions, so that choosing them costs it nothing."""
    with tempfile.TemporaryDirectory() as folder:
        run = glasstree("train", LANDER, "--backend", "native", "-o", Path(folder, "run"))["run"]
        policy = runpy.run_path(f"{run}/rules.py")["policy"]
        episodes = [_play_lander(policy, seed) for seed in range(50)]
        env = gym.make(LANDER)

        def replay() -> None:
            for seed, actions in enumerate(episodes):
                env.reset(seed=seed)
                for action in actions:
                    env.step(action)

        def ours() -> float:
            began = time.perf_counter()
            values = glasstree("eval", run, "--backend", "native", "--episodes", 50_000)
            return float(values["steps"]) / (time.perf_counter() - began)

        steps = sum(map(len, episodes))
        title = "Steps of the native LunarLander, with trained rules acting"
        yield compare(title, "A bare Gymnasium loop", ours, lambda: steps / seconds_of(replay))


def study() -> Iterator[Row]:
    def rate(cores: int) -> float:
        with on_cores(cores):
            return _rate("runs", "study", "train", "CartPole-v1", "--harden=none", "--seeds=0-39")

    title = "Runs of a study of CartPole-v1, on two cores"
    yield compare(title, "One core", lambda: rate(2), lambda: rate(1), pairs=3)


def decision() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        folder, teacher_flags = Path(name), [LANDER, "--teacher", "heuristic", "--episodes", 20]
        result = glasstree("distill", *teacher_flags, "--steps=60000", "-o", folder / "run")
        glasstree("record", *teacher_flags, "-o", folder / "states.csv")
        states = np.loadtxt(folder / "states.csv", "f", delimiter=",", skiprows=1)[
            :2000, 2:-1
        ].copy()
        states.tofile(folder / "states")
        for form in ("c", "onnx"):
            words = ["export", folder / "run", "--to", form, "-o", folder / f"policy.{form}"]
            subprocess.run([GLASSTREE, *map(str, words)], check=True)
        sources = [Path(__file__).with_name("decision_speed.c"), folder / "policy.c"]
        subprocess.run(["cc", "-O2", *sources, "-o", folder / "time"], check=True)
        settings = onnxruntime.SessionOptions()
        settings.intra_op_num_threads = 1
        session = onnxruntime.InferenceSession(folder / "policy.onnx", settings)
        agent = PPO("MlpPolicy", LANDER, device="cpu")

        def row(title: str, baseline: str, decide: Any) -> Row:
            def theirs() -> float:
                return len(states) / seconds_of(
                    lambda: [decide(state) for state in states[:, None]]
                )

            return compare(
                title, baseline, lambda: _printed(folder / "time", folder / "states"), theirs
            )

        conditions = result["conditions"]
        title = f"Actions of LunarLander rules exported to C, with {conditions} conditions"
        yield row(
            title, f"{SB3}'s `predict`", lambda state: agent.predict(state, deterministic=True)
        )
        yield row(
            "The same", "ONNX Runtime", lambda state: session.run(None, {"observation": state})
        )


BENCHMARKS = (ppo, recurrent_ppo, cartpole, imitation, recurrent, bridge, lander, study, decision)
