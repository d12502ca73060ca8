"""What is said of a teacher where an input is unusual, and where there is no teacher."""

from pathlib import Path

import numpy as np
import pytest

from helpers import long, long_under_asan, result, run

BRIEF = ["--min-updates", 50, "--epochs", 1, "--restarts", 1]
BRIEF += ["--refit-starts", 1, "--refit-updates", 100]
PLAY = ["--steps", 4000, "--episodes", 2, "--search-steps", 20000]

TASK = """
import gymnasium as gym
import numpy as np

class Task(gym.Env):
    observation_space = gym.spaces.Box(-100, 100, (3,), np.float32)
    action_space = gym.spaces.Discrete(2)

    def observe(self):
        a, b = self.np_random.uniform(-1, 1, 2)
        return np.array([{observation}], np.float32)

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.time = 0
        return self.observe(), dict()

    def step(self, action):
        self.time += 1
        return self.observe(), 1.0, False, self.time == 100, dict()

gym.register("Task-v0", Task)

def act(x):
    return int({action})
"""


def distill(observation, action):
    Path("mine.py").write_text(TASK.format(observation=observation, action=action))
    return result("distill", "mine:Task-v0", "--teacher", "py:mine:act", *BRIEF, *PLAY)


@long
def test_a_count_of_steps_leaves_room_for_a_test_on_a_later_flag():
    found = distill("self.time, a > 0, b", "x[2] > 0.3 if x[1] else x[2] < -0.2")
    assert found["recovered"] and "is always" not in str(found["notes"])


@long
def test_a_recovery_names_an_input_that_was_never_varied():
    found = distill("0.25, a, b", "x[0] + x[1] + 2 * x[2] > 0")
    assert found["recovered"] and 'the input "x0" is always 0.25' in str(found["notes"])


@long_under_asan
def test_the_worst_region_is_found_on_an_input_that_lies_far_from_0():
    random = np.random.default_rng(0)
    a, b = random.uniform(-1, 1, (2, 6000))
    action = np.where(b > 0.6, random.random(6000) < 0.5, a > 0)
    rows = np.c_[np.arange(6000) // 10, a, 1234 + b, action]
    np.savetxt("t.csv", rows, delimiter=",", header="episode,a,b,action", comments="")
    region = result("distill", "--demos", "t.csv", *BRIEF)["largest_difference"]
    assert region["input"] == "b" and region["threshold"] == pytest.approx(1234.6, abs=0.11)


def test_hardening_without_a_teacher_says_nothing_of_approximating_one():
    Path("mine.py").write_text(
        "def policy(x, v, a, s):\n    if a + 0.2 * s > 0: return 1\n    return 0\n"
    )
    printed = run("harden", "mine.py", "--env", "CartPole-v1", *PLAY, *BRIEF[-4:]).stdout
    assert "Agreement" in printed and "Approximated" not in printed


def test_a_model_that_teaches_itself_is_not_probed():
    Path("pole.py").write_text(
        "# env: CartPole-v1\ndef policy(x, v, angle, spin):\n"
        "    if 3 * angle + spin > 0: return 1\n    return 0\n"
    )
    flags = ["--goal", "fidelity", "--steps", 5000, "--refit-starts", 1, "--refit-updates", 50]
    assert not result("harden", "pole.py", *flags, "--episodes", 2)["recovered"]
