"""The native lander against Gymnasium's, and runs that learn on one and are scored on the other."""

import os
import subprocess
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.box2d.lunar_lander import heuristic

from helpers import BUILD, long, long_under_asan, read_json, refusal, release_only, result, run

LANDER, CONTINUOUS = "LunarLander-v3", "LunarLanderContinuous-v3"
NO_SUCH_KERNEL = "GLASSTREE_KERNEL is"
SHORT = ["--steps", 4096, "--restarts", 1, "--validation-episodes", 2, "--episodes", 4]
SHORT += ["--harden", "none", "--workers", 1]
COPY = ["distill", CONTINUOUS, "--teacher", "heuristic", "--policy", "mlp:32", "--steps", 20000]
COPY += ["--restarts", 1, "--min-updates", 2000, "--episodes", 12, "--workers", 1]


def replay(task, seed, actions):
    """The native observation and reward after the reset, and after each action."""
    rows = np.array([[seed, action] for action in (0, *actions)], float)
    command = [BUILD / "tests" / "tool_native", task, "episodes"]
    output = subprocess.check_output(command, input=rows.tobytes())
    return np.frombuffer(output).reshape(len(rows), -1)[:, :9]


def episodes(task, backend, policy, count, first_seed=0, kernel=""):
    """The seed, the return, the length and the last reward of each, in the order of the seeds."""
    command = [BUILD / "tests" / "tool_episodes", task, backend, policy, first_seed, count]
    environment = {**os.environ, "GLASSTREE_KERNEL": kernel}
    done = subprocess.run(map(str, command), capture_output=True, text=True, env=environment)
    if NO_SUCH_KERNEL in done.stderr:
        return None
    assert done.returncode == 0, done.stderr
    rows = np.loadtxt(done.stdout.splitlines(), ndmin=2)
    return rows[rows[:, 0].argsort()]


@pytest.mark.parametrize(
    "arguments",
    [{}, {"gravity": -4}, {"enable_wind": True, "wind_power": 20, "turbulence_power": 2.0}],
    ids=["plain", "gravity", "wind"],
)
def test_a_seed_gives_gymnasiums_push_scatter_and_wind(arguments):
    env = gym.make(LANDER, **arguments)
    task = "&".join(f"{name}={value}" for name, value in arguments.items())
    for seed in (0, 1, 2**40):
        actions = np.random.default_rng(seed).integers(4, size=40).tolist()
        expected = [[*env.reset(seed=seed)[0], 0]]
        for action in actions:
            observation, reward, *_ = env.step(action)
            expected.append([*observation, reward])
        found = replay(f"{LANDER}?{task}".rstrip("?"), seed, actions)
        np.testing.assert_allclose(found[:, :8], np.array(expected)[:, :8], atol=0.015)
        np.testing.assert_allclose(found[:, 8], np.array(expected)[:, 8], atol=0.5)


@long_under_asan
def test_a_falling_lander_meets_gymnasiums_terrain():
    Path("fall.py").write_text("def policy(x, y, vx, vy, a, w, left, right):\n    return 0\n")
    real, native = (episodes(LANDER, backend, "fall.py", 40) for backend in ("gym", "native"))
    assert np.mean(native[:, 3] == -100) > 0.9
    assert np.ptp(real[:, 2]) > 20
    # The others bounce off a leg, which is chaotic.
    assert np.mean(abs(native[:, 2] - real[:, 2]) <= 1) > 0.7


@release_only
def test_every_kernel_lands_and_comes_to_rest_as_gymnasium_does():
    env = gym.make(CONTINUOUS)
    real = []
    for seed in range(12):
        observation, _ = env.reset(seed=seed)
        rewards, is_over = [], False
        while not is_over:
            observation, reward, is_over, *_ = env.step(heuristic(env, observation))
            rewards.append(reward)
        real.append([seed, sum(rewards), len(rewards), rewards[-1]])
    for kernel in ("baseline", "avx2", "avx512"):
        if (native := episodes(CONTINUOUS, "native", "heuristic", 12, kernel=kernel)) is not None:
            _, returns, lengths, _ = np.median(abs(native - real), axis=0)
            assert returns < 1
            assert lengths < 8
            assert (native[:, 3] == 100).all()


def test_an_episode_does_not_depend_on_its_lane_or_on_the_one_before():
    task = f"{LANDER}?enable_wind=True"
    many = episodes(task, "native", "heuristic", 70)
    assert (episodes(task, "native", "heuristic", 3, first_seed=67) == many[67:]).all()


def test_a_time_limit_is_native_and_other_arguments_are_gymnasiums():
    assert (episodes(f"{LANDER}?max_episode_steps=7", "native", "random", 2)[:, 2] == 7).all()
    for argument in ("gravity=3", "gravity=low", "render_mode=rgb_array"):
        message = refusal("train", LANDER, "--env-arg", argument, "--backend", "native")
        assert "--backend gym" in message


@long_under_asan
@pytest.mark.parametrize(
    ("backend", "trained_on", "scored_on"),
    [("auto", "native", "gym"), ("native", "native", "native"), ("gym", "gym", "gym")],
)
def test_the_backend_says_where_a_run_learns_and_is_scored(backend, trained_on, scored_on):
    values = result("train", LANDER, *SHORT, "--backend", backend, "-o", "run")
    assert (values["trained_on"], values["backend"]) == (trained_on, scored_on)
    again = result("eval", "run", "--episodes", 4, "--backend", backend, "--workers", 1)
    assert (again["backend"], again["return_mean"]) == (scored_on, values["return_mean"])

    Path("run/result.json").unlink()
    resumed = result("train", LANDER, "-o", "run", "--resume")
    assert (resumed["backend"], resumed["return_mean"]) == (scored_on, values["return_mean"])


def test_without_python_a_run_is_scored_natively_and_says_so():
    said = run("train", LANDER, *SHORT, "-o", "run", env={"GLASSTREE_PYTHON": "/no/python"}).stderr
    assert "the scores come from the native approximation" in said
    assert "/no/python" in said
    assert read_json("run/result.json")["backend"] == "native"


@release_only
@long
def test_a_run_warns_only_if_gymnasium_disagrees():
    assert result(*COPY)["notes"] == []
    Path("weak").mkdir()
    Path("weak/sitecustomize.py").write_text(
        "from gymnasium.envs.box2d import lunar_lander\nlunar_lander.MAIN_ENGINE_POWER = 5\n"
    )
    values = result(*COPY, env={"PYTHONPATH": "weak"})
    assert values["return_mean"] < 100
    assert "learnt on a native approximation" in " ".join(values["notes"])
