"""Recurrent trees and LSTMs on tasks, from learning to the export."""

import runpy
import signal
from pathlib import Path

import gymnasium as gym
import pytest

from helpers import PATIENCE, long, record, refusal, release_only, result, run, wait_until

BLIND_POLE = ["CartPole-v1", "--ignore", "cart_velocity,pole_angular_velocity", "--harden=none"]
TAXI = max(name for name in gym.registry if name.startswith("Taxi-"))
BRIEF = ["--harden=none", "--episodes", 3]
BRIEF_PPO = [*BRIEF, "--steps", 2000, "--envs", 4, "--restarts", 1, "--validation-episodes", 0]
BRIEF_IMITATION = [*BRIEF, "--epochs", 1, "--restarts", 1]
RELAY = """class Relay:
    push = 0

    def __call__(self, observation):
        x, velocity, angle, spin = observation
        lean = 0.1 * x + 0.3 * velocity + 3 * angle + spin
        if abs(lean) > 0.3:
            self.push = int(lean > 0)
        return self.push
"""


def model_bytes(folder):
    return Path(folder, "model.json").read_bytes()


def play_export(folder, task, seed):
    """The return of the Python export in plain Gymnasium."""
    run("export", folder, "--to", "python", "-o", "policy.py")
    module, env = runpy.run_path("policy.py"), gym.make(task)
    observation, info = env.reset(seed=seed)
    state, total, over = module["START"], 0.0, False
    while not over:
        if "action_mask" in info:
            action, state = module["policy"](state, observation, info["action_mask"])
            assert info["action_mask"][action]
        else:
            action, state = module["policy"](state, *observation)
        observation, reward, terminated, truncated, info = env.step(action)
        total, over = total + float(reward), terminated or truncated
    return total


@release_only
@pytest.mark.parametrize("policy", ["rdt:2", "lstm:16"])
def test_the_pole_is_balanced_without_velocities(policy):
    flags = ["--policy", policy, "--episodes", 20]
    assert result("train", *BLIND_POLE, *flags, "-o", "run")["return_mean"] > 450


@long
@release_only
def test_a_relay_is_imitated_from_a_teacher_and_from_its_table():
    Path("relay.py").write_text(RELAY)
    here = {"env": {"PYTHONPATH": str(Path.cwd())}}
    flags = [*BRIEF_IMITATION, "--min-updates", 600]
    teacher = ["CartPole-v1", "--teacher", "py:relay:Relay", "--steps", 20000, "--dagger", 1]
    assert result("distill", *teacher, *flags, "--policy=rdt:2", **here)["accuracy"] > 0.97
    record("CartPole-v1", "py:relay:Relay", 40, **here)
    table = ["distill", "--demos", "demos.csv", "--epochs=1", "--restarts=1", "--min-updates=600"]
    assert result(*table, "--policy=lstm:8")["accuracy"] > 0.97


@pytest.mark.parametrize(
    ("task", "flags"),
    [
        pytest.param("LunarLanderContinuous-v3", [], marks=long),
        ("Acrobot-v1", ["--recurrence", "diagonal+input", "--units", 3]),
        pytest.param(TAXI, [], marks=long),
    ],
)
def test_the_python_export_plays_as_the_model_does(task, flags):
    result("train", task, "--policy=rdt:2", *BRIEF_PPO, *flags, "-o", "run")
    expected = result("eval", "run", "--episodes", 1, "--seed", 3, "--backend", "gym")
    assert play_export("run", task, 3) == pytest.approx(expected["return_mean"], abs=0.01)


@pytest.mark.parametrize("policy", ["rdt:2", "lstm:4"])
def test_a_model_is_learnt_on_from_with_more_and_fewer_inputs(policy):
    first = result("train", "CartPole-v1", "--policy", policy, *BRIEF_PPO, "-o", "first")
    words = ["train", "CartPole-v1", "--init", "first", *BRIEF_PPO, "--learning-rate", 0]
    wider = result(*words, "--define", "lean = pole_angle * 2", "-o", "wider")
    assert wider["return_mean"] == first["return_mean"]
    assert wider["parameters"] > first["parameters"]
    assert result(*words, "--ignore", "cart_velocity", "-o", "fewer")["policy"] == policy


@release_only
def test_threads_and_an_interruption_change_no_byte(spawn):
    words = ["train", *BLIND_POLE, "--policy=rdt:2", "--steps=400000", "--round-steps=10000"]
    words += ["--restarts=2", "--episodes=3", "--validation-episodes=4"]
    process = spawn(*words, "--threads", 4, "-o", "broken")
    wait_until(Path("broken/progress.csv").exists)
    process.send_signal(signal.SIGINT)
    assert process.wait(PATIENCE) == 130
    result(*words, "--threads", 4, "-o", "broken", "--resume")
    result(*words, "--threads", 1, "-o", "whole")
    assert model_bytes("broken") == model_bytes("whole")


def test_the_options_of_a_recurrent_tree_need_one():
    assert "--policy rdt" in refusal("train", "CartPole-v1", "--policy=lstm:4", "--units", 3)
