"""`--memory` and `--ignore`, from the command to the printed rules in plain Gymnasium."""

import json
import runpy
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import glasstree
from helpers import (
    load_policy,
    long,
    long_under_asan,
    read_json,
    refusal,
    release_only,
    result,
    run,
)

BLIND = ["CartPole-v1", "--ignore", "cart_velocity,pole_angular_velocity"]
BRIEF = ["--min-updates", 300, "--restarts", 1, "--refit-starts", 1, "--refit-updates", 200]
PLAY = ["--steps", 12000, "--episodes", 3, "--search-steps", 20000]
RELAY = """# env: CartPole-v1
def policy(state, x, v, angle, spin):
    lean = 3 * angle + spin
    if lean > 0.3 or lean > -0.3 and state == 1:
        return 1, 1
    return 0, 0
"""
DIFFERENCES = """# env: CartPole-v1
def policy(state, x, v, angle, spin):
    if 3 * angle + 50 * (angle - state) > 0:
        return 1, angle
    return 0, angle
"""
FILTER = """# env: CartPole-v1
def policy(state, x, v, angle, spin):
    average = 0.5 * state + spin
    if 3 * angle + state > 0:
        return 1, average
    return 0, average
"""


def play(path, env_id="CartPole-v1", seed=0, hidden=()):
    """The return and the states of one episode, with NaN for the hidden observations."""
    rules = runpy.run_path(str(path))
    env = gym.make(env_id)
    observation, _ = env.reset(seed=seed)
    states, total, is_over = [rules["START"]], 0, False
    while not is_over:
        observation[list(hidden)] = np.nan
        action, state = rules["policy"](states[-1], *observation.tolist())
        observation, reward, terminated, truncated, _ = env.step(action)
        states.append(state)
        total, is_over = total + reward, terminated or truncated
    return total, states


@long_under_asan
def test_a_pole_is_balanced_without_velocities_and_learning_goes_on_without_them():
    found = result("train", *BLIND, "--memory", "--episodes", 5, "-o", "run")
    assert found["memory"] in (1, 2) and found["numbers"] <= 6 and not found["notes"]
    assert play("run/rules.py", hidden=(1, 3))[0] == 500
    assert result("eval", "run/soft.json", "--episodes", 5)["return_mean"] == found["return_before"]

    result("harden", "run", *PLAY, "--refit-starts", 2, "--refit-updates", 300, "-o", "again")
    assert read_json("again/model.json")["observations"]["ignored"] == [False, True, False, True]
    assert play("again/rules.py", hidden=(1, 3))[0] == 500


@long_under_asan
def test_no_memory_is_used_where_none_helps_and_the_rules_still_take_a_state():
    printed = run(
        "distill", "CartPole-v1", "--teacher", "heuristic", "--memory", *BRIEF, *PLAY, "-o", "run"
    ).stdout
    assert "No memory helped" in printed and read_json("run/result.json")["memory"] == 0
    total, states = play("run/rules.py")
    assert total == 500 and set(states) == {0}


@long_under_asan
@pytest.mark.parametrize("source", ["teacher", "table"])
def test_a_relay_comes_back_with_two_states(source):
    Path("relay.py").write_text(RELAY)
    words = ["CartPole-v1", "--teacher", "relay.py", *PLAY]
    if source == "table":
        run("record", *words[:3], "--episodes", 20, "-o", "relay.csv")
        words = ["--demos", "relay.csv"]
    found = result("distill", *words, "--memory", *BRIEF, "-o", "run")
    assert found["accuracy"] > 0.99 and found["memory"] == 1
    assert set(play("run/rules.py")[1]) == {0, 1}


@long_under_asan
def test_learning_goes_on_from_handwritten_rules_with_memory():
    Path("mine.py").write_text(DIFFERENCES)
    found = result("train", *BLIND, "--init", "mine.py", *PLAY, "-o", "run")
    assert found["memory"] == 1 and "angle_change" in Path("run/rules.py").read_text()
    assert play("run/rules.py", hidden=(1, 3))[0] == 500


@pytest.mark.parametrize("policy", ["cdt", "mlp:8"])
def test_a_teacher_sees_what_its_student_does_not(policy):
    flags = ["--teacher", "heuristic", "--policy", policy, "--harden", "none", *BRIEF[:4]]
    found = result("distill", *BLIND, *flags, *PLAY[:4], "-o", "run")
    assert found["teacher_return_mean"] == 500 and found["accuracy"] < 0.8
    run("export", "run", "--to", "python", "-o", "soft.py")
    act = load_policy("soft.py")
    for x, angle in np.random.default_rng(0).normal(0, 0.05, (20, 2)):
        assert act(x, 50, angle, 50) == act(x, -50, angle, -50) == act(x, 0, angle, 0)


def learn_on_from_a_filter(*flags):
    Path("filter.py").write_text(FILTER)
    words = ["--init", "filter.py", "--harden", "none", "--steps", 4000, "--episodes", 1]
    run("train", "CartPole-v1", *words, *flags, "-o", "run")


@release_only
def test_the_memory_of_init_does_not_read_what_is_hidden():
    learn_on_from_a_filter("--ignore", "spin")
    model = glasstree.load("run/model.json")
    states = [model.predict(np.array([0, 0, 0.1, spin]))[1] for spin in (0, 5)]
    assert np.array_equal(*states)


def test_a_damaged_memory_is_refused():
    learn_on_from_a_filter()
    copying, defining = (read_json("run/model.json") for _ in range(2))
    copying["policy"]["memory"]["step"] = (
        "def policy(s, x, v, angle, spin):\n    return (spin, s)\n"
    )
    defining["observations"] = {key: items[:3] for key, items in defining["observations"].items()}
    defining["definitions"] = {
        "arguments": ["a", "b", "c"],
        "lines": ["d = a * b"],
        "mean": [0],
        "scale": [1],
    }
    for model in (copying, defining):
        Path("bad.json").write_text(json.dumps(model))
        assert "does not fit" in refusal("show", "bad.json")


def test_choosing_a_memory_prints_nothing_of_its_own():
    words = ["CartPole-v1", "--memory", "--harden", "none", "--steps", 2000, "--episodes", 1]
    assert run("train", *words, "--json", "--quiet", "-o", "run").stderr == ""


@release_only
def test_memory_that_is_switched_off_leaves_the_tabular_policy():
    options = {"steps": 2000, "episodes": 1, "harden": "none"}
    glasstree.train("FrozenLake-v1", memory=False, out="run", **options)
    assert read_json("run/result.json")["policy"].startswith("sdt")


@long_under_asan
def test_a_recurrent_tree_finds_its_cue_in_columns_that_are_not_sorted_by_name():
    random = np.random.default_rng(0)
    rows = ["episode,signal,noise,action"]
    for episode, sign in enumerate(random.choice([-1, 1], 60)):
        rows += [f"{episode},{sign * (t == 0)},{random.normal()},{int(sign > 0)}" for t in range(8)]
    Path("signs.csv").write_text("\n".join(rows))
    run(
        "distill",
        "--demos",
        "signs.csv",
        "--policy",
        "rdt:2",
        "--harden",
        "none",
        *BRIEF[:4],
        "-o",
        "soft",
    )
    run("harden", "soft", "--demos", "signs.csv", *BRIEF[4:], "-o", "run")
    assert "last_nonzero_signal" in Path("run/rules.py").read_text()


def test_what_cannot_be_hidden_or_remembered_is_refused():
    train = ["train", "MountainCar-v0", "-o", "run"]
    assert "choose among position, velocity" in refusal(*train, "--ignore", "speed")
    assert "every observation" in refusal(*train, "--ignore", "position,velocity")
    assert "which --ignore hides" in refusal(
        *train, "--ignore", "velocity", "--define", "energy = velocity ** 2"
    )
    Path("car.py").write_text("def policy(p, v):\n    if v > 0: return 2\n    return 0\n")
    assert "no memory to go on from" in refusal(*train, "--memory", "--init", "car.py")
    assert not Path("run").exists()


@long
def test_a_cue_is_kept_until_it_is_needed():
    Path("corridor.py").write_text(
        """import gymnasium as gym, numpy as np
class Corridor(gym.Env):
    observation_space = gym.spaces.Box(-1, 1, (2,), np.float32)
    action_space = gym.spaces.Discrete(2)
    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.door, self.steps = self.np_random.choice([-1, 1]), 0
        return np.float32([self.door, 0]), {}
    def step(self, action):
        self.steps += 1
        reward = float(self.steps == 8 and 2 * action - 1 == self.door)
        return np.float32([0, self.steps == 7]), reward, self.steps == 8, False, {}
gym.register("Corridor-v0", Corridor, max_episode_steps=8)
"""
    )
    found = result("train", "corridor:Corridor-v0", "--memory", "--steps", 60000, "-o", "run")
    assert found["return_mean"] == 1 and found["memory"] == 1
    assert "last_nonzero_x0" in Path("run/rules.py").read_text()


@long
def test_a_recurrent_tree_hardens_into_rules_with_memory():
    found = result("train", *BLIND, "--policy", "rdt:2", "-o", "run")
    assert found["memory"] > 0 and read_json("run/soft.json")["policy"]["kind"] == "recurrent"
    assert play("run/rules.py", hidden=(1, 3))[0] == 500


@release_only
def test_a_state_that_is_not_finite_is_refused():
    Path("relay.py").write_text(RELAY)
    with pytest.raises(glasstree.InputError, match="a state holds nan"):
        glasstree.load("relay.py").predict(np.zeros(4), np.array([np.nan]))
