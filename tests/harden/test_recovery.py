"""`distill` recovers hand-written teachers exactly, and says when it has only approximated one."""

import math
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

from helpers import load_policy, long, long_under_asan, read_json, release_only, result, run

# The soft tree plays no part in a recovery.
BRIEF = ["--steps", 12000, "--min-updates", 50, "--epochs", 1, "--restarts", 1, "--dagger", 0]
BRIEF += ["--episodes", 2, "--refit-starts", 1, "--refit-updates", 100, "--search-steps", 20000]
NATIVE = [*BRIEF, "--backend", "native"]

ARGUMENTS = {
    "CartPole-v1": "x, v, angle, spin",
    "MountainCar-v0": "p, v",
    "MountainCarContinuous-v0": "p, v",
    "Pendulum-v1": "c, s, w",
    "LunarLander-v3": "x, y, vx, vy, angle, spin, left, right",
}
# Each has its environment, the body of its policy, and the most numbers that it may come back with.
TEACHERS = {
    "nested clips": (
        "CartPole-v1",
        """
    speed = min(max(-0.8 * x, -0.5), 0.5)
    lean = min(max(0.07 * (speed - v), -0.05), 0.04)
    if 6 * (angle - lean) + spin > 0: return 1
    return 0""",
        7,
    ),
    "a branch that no episode visits": (
        "CartPole-v1",
        """
    if x > 3.1: return 0
    if x + 3 * v + 30 * angle + 10 * spin > 0: return 1
    return 0""",
        4,
    ),
    "a product with an abs": (
        "CartPole-v1",
        """
    if angle + 0.25 * spin * abs(spin) + 0.02 * v > 0: return 1
    return 0""",
        4,
    ),
    "a parabola": (
        "MountainCar-v0",
        """
    if v > 0.003 - 0.05 * (p + 0.4) ** 2: return 2
    return 0""",
        3,
    ),
    "a third action exactly on a boundary": (
        "MountainCar-v0",
        """
    if v > 0: return 2
    if v < 0: return 0
    return 1""",
        0,
    ),
    "a law with two kinks": (
        "MountainCarContinuous-v0",
        """
    return (min(max(30 * v, -0.7), 0.6) - 0.2 * abs(p),)""",
        6,
    ),
    "laws with an angle and a cube": (
        "Pendulum-v1",
        """
    if c > 0.8 and abs(w) < 5: return (min(max(-9 * atan2(s, c) - 1.5 * w, -2), 2),)
    return (min(max(w * (3 - 3 * c - 0.1 * w ** 2), -2), 2),)""",
        9,
    ),
    "shared features and flags": (
        "LunarLander-v3",
        """
    turn = 0.7 * (min(max(0.37 * x + 0.83 * vx, -0.31), 0.45) - angle) - 0.9 * spin
    lift = 0.43 * (0.62 * abs(x) - y) - 0.58 * vy
    if left > 0.5 and right > 0.5: return 0
    if lift > abs(turn) and lift > 0.07: return 2
    if turn < -0.04: return 3
    if turn > 0.06: return 1
    return 0""",
        12,
    ),
}


def write_teacher(name):
    env_id, body, _ = TEACHERS[name]
    imports = "from math import atan2\n" if "atan2" in body else ""
    Path("teacher.py").write_text(f"{imports}def policy({ARGUMENTS[env_id]}):{body}\n")
    return env_id


def states_of(env_id, count):
    """States all over the observation space, and as many near its middle."""
    space = gym.make(env_id).observation_space
    random = np.random.default_rng(0)
    states = random.uniform(space.low.clip(-3), space.high.clip(max=4), (count, len(space.low)))
    states[::2] /= 10
    if "Lander" in env_id:
        states[:, -2:] = random.random((count, 2)) < 0.3
    return states.tolist()


@long_under_asan
@pytest.mark.parametrize("name", TEACHERS)
def test_a_program_comes_back_whole_and_no_longer(name):
    env_id = write_teacher(name)
    found = result("distill", env_id, "--teacher", "teacher.py", *NATIVE, "-o", "run")
    assert found["recovered"] and found["largest_difference"] is None
    assert found["checked_states"] > 30000 and found["numbers"] <= TEACHERS[name][2]
    assert found["accuracy"] > 0.9999

    teacher, student = load_policy("teacher.py"), load_policy("run/rules.py")
    states = states_of(env_id, 3000)
    taught, learnt = (np.array([act(*state) for state in states]) for act in (teacher, student))
    assert learnt == pytest.approx(taught, abs=1e-3)


@long
def test_the_landers_heuristic_is_the_same_program_from_every_seed():
    words = ["LunarLander-v3", "--teacher", "heuristic", *NATIVE, "--seeds", "0-1"]
    (group,) = result("study", "distill", *words, "-o", "study")["groups"]
    assert group["stability"]["imitator_distance"] < 0.001
    assert group["stability"]["teacher_distance"] < 0.02
    text = Path(group["typical_run"], "rules.py").read_text()
    assert "min(max(0.5 * x + x_velocity, -0.4), 0.4)" in text and "0.55 * abs(x)" in text
    assert read_json(Path(group["typical_run"], "result.json"))["numbers"] == 10


@long_under_asan
def test_the_summary_says_which_kind_of_result_it_is():
    words = ["distill", "CartPole-v1", "--teacher", "heuristic", *NATIVE]
    printed = run(*words, "-o", "whole").stdout
    assert (
        "Recovered the teacher: no difference on 36000 fresh states, 6000 of them near" in printed
    )
    assert Path("whole/soft.json").exists()

    write_teacher("nested clips")
    words[3] = "teacher.py"
    assert "Approximated the teacher" in run(*words, "--max-numbers", 3, "-o", "cut").stdout
    cut = read_json("cut/result.json")
    assert not cut["recovered"] and cut["checked_states"] == 0 and cut["numbers"] <= 3


@long_under_asan
def test_a_definition_can_be_part_of_the_program():
    Path("teacher.py").write_text(
        "from math import sin\ndef policy(p, v):\n    return (20 * v + 0.3 * sin(3 * p),)\n"
    )
    words = ["distill", "MountainCarContinuous-v0", "--teacher", "teacher.py", *NATIVE]
    assert not result(*words)["recovered"]
    found = result(*words, "--define", "slope = sin(3 * position)", "-o", "run")
    assert found["recovered"]
    assert load_policy("run/rules.py")(0.2, 0.01) == pytest.approx((0.2 + 0.3 * math.sin(0.6),))


def python_teacher(body):
    Path("mine.py").write_text(f"import math\nlast = 0\n\ndef act(o):\n    global last\n{body}\n")
    return ["--teacher", "py:mine:act", *BRIEF]


@pytest.mark.parametrize("backend", ["native", "gym"])
@long
def test_questions_stay_within_the_observation_space_and_reach_its_edges(backend):
    teacher = python_teacher(
        "    assert -1.2001 <= o[0] <= 0.6001 and abs(o[1]) <= 0.07001\n"
        "    return 1 if o[0] > 0.58 else 2 * int(o[1] > 0)"
    )
    found = result("distill", "MountainCar-v0", *teacher, "--backend", backend, "-o", "run")
    assert found["recovered"] and all("has no effect" in note for note in found["notes"])
    assert load_policy("run/rules.py")(0.59, 0.01) == 1


@long
def test_flags_are_only_ever_asked_as_0_or_1():
    teacher = python_teacher(
        "    assert o[6] in (0, 1) and o[7] in (0, 1)\n    return 2 * int(o[3] < -0.2 and not o[6])"
    )
    found = result("distill", "LunarLander-v3", *teacher, "--backend", "native")
    assert found["recovered"] and found["conditions"] == 2


@long
def test_a_teacher_that_fails_on_a_made_up_state_is_fitted_with_a_note():
    teacher = python_teacher("    return int(math.sqrt(9 - o[0] ** 2) * o[2] + o[3] > 0)")
    found = result("distill", "CartPole-v1", *teacher)
    assert not found["recovered"] and found["accuracy"] > 0.95
    assert "math domain error" in str(found["notes"])


@long
def test_a_teacher_with_memory_is_never_called_recovered():
    teacher = python_teacher(
        "    if abs(3 * o[2] + o[3]) > 0.3:\n"
        "        last = int(3 * o[2] + o[3] > 0)\n    return last"
    )
    assert not result("distill", "CartPole-v1", *teacher)["recovered"]


@long_under_asan
def test_a_table_is_approximated_and_the_worst_region_is_named():
    random = np.random.default_rng(0)
    a, b = random.uniform(-1, 1, (2, 6000))
    action = np.where(b > 0.6, random.random(6000) < 0.5, a > 0)
    rows = np.c_[np.arange(6000) // 10, a, b, action]
    np.savetxt("t.csv", rows, delimiter=",", header="episode,a,b,action", comments="")
    found = result("distill", "--demos", "t.csv", "--min-updates", 200, "--refit-starts", 1)
    region = found["largest_difference"]
    assert not found["recovered"] and (region["input"], region["comparison"]) == ("b", ">")
    assert region["threshold"] == pytest.approx(0.6, abs=0.07) and region["error_share"] > 0.85


@long_under_asan
def test_the_islands_of_a_ragged_table_are_found():
    random = np.random.default_rng(0)
    a, b = random.uniform(-1, 1, (2, 12000))
    action = np.where((a > 0.3) & (a < 0.6) & (b > 0.2), 2, np.where(a + b < -1.2, 2, b > 0))
    rows = np.c_[np.arange(12000) // 10, a, b, action]
    np.savetxt("t.csv", rows, delimiter=",", header="episode,a,b,action", comments="")
    found = result("distill", "--demos", "t.csv", "--min-updates", 200, "--refit-starts", 1)
    assert found["accuracy"] > 0.99 and found["conditions"] <= 7


def test_no_default_cap_cuts_a_faithful_result_short():
    Path("teacher.py").write_text(
        "def policy(x, v, angle, spin):\n"
        "    if x > 1: return 0\n    if v < -1: return 1\n    if spin < -2: return 1\n"
        "    if 3 * angle + spin > 0: return 1\n    return 0\n"
    )
    found = result("distill", "CartPole-v1", "--teacher", "teacher.py", *NATIVE)
    assert found["recovered"] and found["conditions"] == 4


@long_under_asan
def test_a_difference_in_states_that_lie_on_a_boundary_counts():
    """Every episode starts with a velocity of exactly 0, which no made-up state has."""
    Path("teacher.py").write_text(
        "def policy(p, v):\n    if v > 0 or v == 0 and p < -0.5: return 2\n    return 0\n"
    )
    found = result("distill", "MountainCar-v0", "--teacher", "teacher.py", *NATIVE)
    assert found["accuracy"] > 0.99
    assert found["accuracy"] == 1 or not found["recovered"]


@long
@release_only
def test_a_steep_law_is_found_from_every_seed():
    Path("teacher.py").write_text(
        "from math import atan2\n"
        "def policy(c, s, w):\n"
        "    if c > 0.85: return (min(max(-10 * atan2(s, c) - 2 * w, -2), 2),)\n"
        "    return (min(max(w * (7.5 - 7.5 * c - 0.25 * w ** 2), -2), 2),)\n"
    )
    words = ["distill", "Pendulum-v1", "--teacher", "teacher.py", *NATIVE]
    assert all(result(*words, "--seed", seed)["recovered"] for seed in range(25))
