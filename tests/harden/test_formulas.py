"""`--harden formula`, as a user reads its result."""

import re
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

from helpers import load_policy, long, long_under_asan, play, release_only, result

NUMBER = r"\d+(?:\.\d+)?(?:e-\d+)?"
QUICK = ["--restarts", 1, "--min-updates", 500, "--refit-starts", 3, "--refit-updates", 500]


def code_of(run):
    return re.sub(r"\s*#.*", "", Path(run, "rules.py").read_text())


def write_demos(names, observations, actions):
    rows = np.column_stack([np.arange(len(actions)) // 50, observations, actions])
    np.savetxt("t.csv", rows, "%.6g", ",", header=f"episode,{names},action", comments="")


@release_only
def test_seeds_of_cartpole_print_one_form_with_two_digits_and_shares():
    forms = set()
    for seed in range(3):
        assert result("train", "CartPole-v1", "--seed", seed, "-o", seed)["harden"] == "formula"
        code = code_of(str(seed))
        (coefficient,) = re.findall(f"({NUMBER}) \\*", code)
        assert len(coefficient.replace(".", "").strip("0")) <= 2
        forms.add(code.replace(coefficient + " *", "k *"))
        shares = re.findall(r":  # (\d+)% of steps", Path(f"{seed}/rules.py").read_text())
        assert len(shares) == 2 and abs(sum(map(int, shares)) - 100) <= 1
    assert len(forms) == 1


@long
def test_mirrored_actions_share_one_feature_that_is_named_for_its_action():
    observations = np.random.default_rng(0).normal(size=(6000, 4))
    turn = observations[:, :3] @ [1, 0.5, -2]
    actions = np.where(abs(turn) < 1, "hold", np.where(turn > 0, "steer left", "steer right"))
    lines = [
        f"{i // 50},{','.join(map(str, row))},{actions[i]}" for i, row in enumerate(observations)
    ]
    Path("t.csv").write_text("episode,a,b,c,noise,action\n" + "\n".join(lines))
    found = result("distill", "--demos", "t.csv", *QUICK, "-o", "run")
    assert found["accuracy"] > 0.98 and found["numbers"] <= 3
    assert re.search(r"steer_left = a \+ 0\.\d+ \* b - [\d.]+ \* c\n", code_of("run"))
    assert "abs(steer_left)" in code_of("run")


@long
def test_a_product_is_used_where_it_pays():
    observations = np.random.default_rng(0).normal(size=(6000, 3))
    a, b, _ = observations.T
    write_demos("a,b,noise", observations, 0.5 * a - 1.5 * a * b)
    found = result("distill", "--demos", "t.csv", *QUICK, "-o", "run")
    assert found["r2"] > 0.99 and found["conditions"] == 0
    assert "0.5 * a - 1.5 * a * b" in code_of("run")


def write_four_regimes():
    """Two actions, of which one linear map explains under half."""
    observations = np.random.default_rng(0).normal(size=(1500, 3))
    a, b, c = observations.T
    first = np.where(a > 0.3, np.where(b > 0, 2 * c, -c - 2), np.where(c > 0, 3 * b, 1 - b))
    second = np.where(a > 0.3, -b, b + c)
    rows = np.column_stack([np.arange(len(a)) // 50, observations, first, second])
    np.savetxt("t.csv", rows, "%.6g", ",", header="episode,a,b,c,action_0,action_1", comments="")


def distill_regimes(*flags):
    barely_trained = ["--restarts", 1, "--min-updates", 50, "--epochs", 1, "--refit-starts", 1]
    return result("distill", "--demos", "t.csv", *barely_trained, *flags)


@long_under_asan
def test_a_formula_grows_a_branch_for_each_regime_of_continuous_actions():
    write_four_regimes()
    flags = ["--policy", "sdt:1", "--refit-updates", 10]
    found = distill_regimes(*flags, "-o", "free")
    assert found["r2"] > 0.95 and found["conditions"] >= 3
    limited = distill_regimes(*flags, "--max-conditions", 1, "--max-numbers", 16, "-o", "limited")
    assert limited["conditions"] == 1 and limited["numbers"] <= 16
    assert 0.4 < limited["r2"] < 0.9


@long_under_asan
def test_generations_raise_the_r2_of_a_tree():
    write_four_regimes()
    flags = ["--harden", "axis", "--policy", "sdt:3", "--refit-updates", 300]
    first = distill_regimes(*flags, "--generations", 0, "-o", "first")
    grown = distill_regimes(*flags, "-o", "grown")
    assert grown["r2"] > max(0.9, first["r2"] + 0.1)


@long_under_asan
def test_the_tree_for_a_network_has_a_feature_for_each_continuous_action():
    observations = np.random.default_rng(0).normal(size=(1000, 6))
    names = [f"x{i}" for i in range(6)] + [f"action_{i}" for i in range(6)]
    rows = np.column_stack([np.arange(1000) // 50, observations, observations])
    np.savetxt("t.csv", rows, "%.6g", ",", header=f"episode,{','.join(names)}", comments="")
    flags = ["--policy", "linear", "--harden", "axis", "--generations", 0, "--refit-updates", 500]
    # Three features could explain half of six independent actions, or a little more with branches.
    assert distill_regimes(*flags, "-o", "run")["r2"] > 0.9


@long
@release_only
@pytest.mark.parametrize(
    ("task", "least", "numbers", "conditions"),
    [
        ("LunarLander-v3", 272, 18, 6),
        ("LunarLanderContinuous-v3", 280, 18, 3),
        ("Acrobot-v1", -82, 8, 2),
    ],
)
def test_short_formulas_score_in_plain_gymnasium(task, least, numbers, conditions):
    found = result("train", task, "-o", "run")
    assert found["numbers"] <= numbers and found["conditions"] <= conditions
    assert not re.search(r"\bf\d", code_of("run"))
    policy, env = load_policy("run/rules.py"), gym.make(task)
    assert np.mean([play(env, policy, seed) for seed in range(100)]) > least
