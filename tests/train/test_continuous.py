"""Continuous actions, from learning to the exports."""

from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

from helpers import (
    exported_tuples,
    load_policy,
    long,
    play,
    read_table,
    refusal,
    release_only,
    result,
    run,
    run_onnx,
)

BRIEF = ["--refit-starts", 2, "--refit-updates", 1000]
CAR = "MountainCarContinuous-v0"
LINEAR_RULES = """# env: Pendulum-v1
def policy(cos, sin, spin):
    if sin > 0:
        return (min(max(3 * sin - 0.2 * spin, -2), 2),)
    return (-1.5,)
"""


@release_only
def test_rules_for_the_car_solve_it_in_plain_gymnasium():
    flags = ["--steps", 400000, "--restarts", 1, "--search-steps", 2000000, *BRIEF]
    assert result("train", CAR, *flags, "-o", "run")["conditions"] <= 4
    policy = load_policy("run/rules.py")
    assert np.mean([play(gym.make(CAR), policy, seed) for seed in range(10)]) > 90


@pytest.fixture
def states(shared_files, policy):
    """Trains the test's `policy` on Pendulum into run, and returns the states in t.csv."""
    flags = ["--policy", policy, "--steps", 30000, "--harden", "none"]
    flags += ["--feature-names", "min,max,zip"]
    shared_files(f"pendulum-{policy}", lambda: result("train", "Pendulum-v1", *flags, "-o", "run"))
    states = (np.random.default_rng(0).normal(size=(300, 3)) * [1, 1, 30]).astype(np.float32)
    np.savetxt("t.csv", states, delimiter=",", header="a,b,c", comments="")
    return states


@pytest.mark.parametrize("policy", ["sdt:2", "cdt:1+2", "mlp:8"])
def test_exported_code_gives_the_librarys_actions_within_the_bounds(states):
    for mode in ("soft", "hard"):
        expected = read_table(run("predict", "run", "t.csv", "--mode", mode).stdout)
        assert abs(expected).max() <= 2 and expected.std() > 0
        for found in exported_tuples("run", states, 1, "--mode", mode):
            np.testing.assert_allclose(found, expected, atol=1e-6)


@pytest.mark.parametrize(
    ("policy", "mode"),
    [
        ("sdt:2", "soft"),
        ("cdt:1+2", "hard"),
        ("mlp:8", "soft"),
        ("sdt:2", "hard"),
        ("cdt:1+2", "soft"),
        ("mlp:8", "hard"),
    ],
)
@release_only
@long
def test_onnx_gives_the_librarys_actions(states, mode):
    expected = read_table(run("predict", "run", "t.csv", "--mode", mode).stdout)
    found = run_onnx("run", {"observation": states}, "--mode", mode)["action"]
    np.testing.assert_allclose(found, expected, atol=1e-6)


@long
def test_linear_leaves_by_hand_are_distilled_from_their_table_studied_and_reported():
    Path("linear.py").write_text(LINEAR_RULES)
    run("record", "Pendulum-v1", "--teacher", "linear.py", "--episodes", 30, "-o", "t.csv")
    flags = ["--demos", "t.csv", "--policy", "sdt:2", "--min-updates", 1000, "--generations", 0]
    (group,) = result(
        "study", "distill", "Pendulum-v1", *flags, *BRIEF, "--seeds", "0-1", "-o", "s"
    )["groups"]
    assert group["stability"]["action_agreement"] > 0.9
    policy = load_policy("s/runs/all/seed-0/rules.py")
    assert policy(-0.96, 0.28, 0.5) == pytest.approx([0.74], abs=0.1)
    assert policy(-0.8, -0.6, 0) == pytest.approx([-1.5], abs=0.1)
    run("report", "s")
    assert "angular_velocity" in Path("s/report.html").read_text()
    assert "has continuous actions" in refusal("eval", "linear.py", "--env", "MountainCar-v0")


def test_the_continuous_landers_heuristic_is_gymnasiums():
    from gymnasium.envs.box2d.lunar_lander import heuristic

    task = "LunarLanderContinuous-v3"
    run("record", task, "--teacher", "heuristic", "--episodes", 3, "--workers", 1, "-o", "t.csv")
    rows, env = read_table(Path("t.csv").read_text()), gym.make(task)
    expected = [heuristic(env, row[2:10]) for row in rows]
    np.testing.assert_allclose(rows[:, 10:], expected, atol=1e-5)


@pytest.mark.parametrize("feature", ["sin", "sin + 0.1 * spin"])
def test_linear_leaves_by_hand_are_softened_and_scored_on_a_table(feature):
    text = LINEAR_RULES.replace("    if sin >", f"    f = {feature}\n    if f >").replace(
        "3 * sin", "3 * f"
    )
    Path("linear.py").write_text(LINEAR_RULES if feature == "sin" else text)
    run("record", "Pendulum-v1", "--teacher", "linear.py", "--episodes", 5, "-o", "t.csv")
    still = ["--learning-rate", 0, "--steps", 4096, "--restarts", 1, "--harden", "none"]
    run("train", "Pendulum-v1", "--init", "linear.py", *still, "-o", "run")
    assert result("eval", "run", "--data", "t.csv", "--mode", "hard")["accuracy"] > 0.99999
    assert 0.9 < result("eval", "run", "--data", "t.csv")["accuracy"] < 0.99999
