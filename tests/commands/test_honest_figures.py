"""A run's figures do not flatter it, and it says when it learnt nothing or a cap held it back."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest

from helpers import ROOT, load_policy, long, long_under_asan, release_only, result, run

HARDEN = ["--refit-starts", 2, "--refit-updates", 400, "--search-steps", 2000, "--generations", 1]
IMITATE = ["--restarts", 1, "--min-updates", 500, *HARDEN]
ON_A_TASK = ["--steps", 2000, "--episodes", 20, "--workers", 1]


@pytest.fixture(autouse=True)
def trap_tasks(sandbox):
    shutil.copy(ROOT / "tests" / "support" / "trap_tasks.py", ".")


def distill(task, teacher, *flags):
    teacher = f"py:trap_tasks:{teacher}"
    return result(
        "distill", f"trap_tasks:{task}", "--teacher", teacher, *ON_A_TASK, *IMITATE, *flags
    )


def distill_table(inputs, actions, *flags):
    rows = np.column_stack([np.arange(len(actions)) // 20, inputs, actions])
    names = ["episode", *(f"x{i}" for i in range(inputs.shape[1])), "action"]
    np.savetxt("steps.csv", rows, "%.6g", ",", header=",".join(names), comments="")
    return result("distill", "--demos", "steps.csv", *IMITATE[:6], "-o", "run", "--force", *flags)


def notes_on_figures(values):
    """These tests share their flags, so some have no effect in a run, and get a note for that."""
    return [note for note in values["notes"] if "has no effect" not in note]


@long
def test_wide_bounds_do_not_hide_a_small_action():
    values = distill("Lever-v0", "quarter", "-o", "run")
    assert values["r2"] > 0.999
    assert values["commonest_action_share"] is None
    assert notes_on_figures(values) == []
    assert load_policy("run/rules.py")(0.8, 0.3) == pytest.approx([0.2], abs=0.005)


@release_only
def test_the_reported_r2_is_the_usual_one():
    from sklearn.metrics import r2_score

    states = np.random.default_rng(0).uniform(-1, 1, (200, 3)).round(3)
    rows = np.column_stack([np.arange(200) // 20, states, states[:, 0] / 10])
    np.savetxt("steps.csv", rows, "%.6g", ",", header="episode,c,s,v,action", comments="")
    Path("rules.py").write_text("def policy(c, s, v):\n    return (0.05 * c + 0.01,)\n")
    values = result("eval", "rules.py", "--data", "steps.csv")
    assert values["r2"] == pytest.approx(r2_score(rows[:, -1], 0.05 * states[:, 0] + 0.01), 1e-4)


@long_under_asan
def test_a_policy_that_learnt_nothing_says_so_even_when_quiet():
    flags = [*ON_A_TASK, "--harden", "none", "--quiet"]
    said = run("train", "trap_tasks:Blindfold-v0", *flags).stderr
    assert "may have learnt nothing: it is no better than a constant action" in said


@long
def test_a_faithful_copy_of_a_useless_teacher_blames_the_teacher():
    assert notes_on_figures(distill("Guess-v0", "sign")) == []
    values = distill("Guess-v0", "other_sign")
    assert values["accuracy"] > 0.97
    assert "nor is the teacher" in " ".join(values["notes"])


@long
@release_only
def test_a_constant_action_that_never_ends_an_episode_is_no_rival():
    values = distill("Toggle-v0", "toggle")
    assert values["return_mean"] == -2
    assert notes_on_figures(values) == []


@long_under_asan
def test_agreement_stands_beside_the_share_of_the_commonest_action():
    random = np.random.default_rng(0)
    values = distill_table(random.normal(size=(2000, 2)), random.random(2000) < 0.1)
    confusion = np.array(values["confusion"])
    share = confusion.sum(axis=1).max() / confusion.sum()
    assert values["commonest_action_share"] == pytest.approx(share)
    assert values["accuracy"] > 0.85
    assert "may have learnt nothing" in " ".join(values["notes"])


@long_under_asan
@pytest.mark.parametrize("cap", ["--max-conditions 1", "--max-numbers 2"])
def test_a_cap_is_named_only_where_it_costs_agreement(cap):
    states = np.random.default_rng(0).uniform(-1, 1, (3000, 3))
    corner = (states[:, 0] + states[:, 2] > 0.2) & (states[:, 1] > -0.3)
    (note,) = distill_table(states, corner, *cap.split())["notes"]
    assert cap in note
    assert distill_table(states, states[:, 0] > 0.3, *cap.split())["notes"] == []


@long_under_asan
@pytest.mark.parametrize(("step", "last_low"), [(0.1, 3), (1, 0), (5, 4)])
def test_a_learnt_threshold_lies_between_the_values_of_the_data(step, last_low):
    levels = np.random.default_rng(0).integers(0, 8, (2000, 1))
    distill_table(levels * step, levels[:, 0] > last_low)
    policy = load_policy("run/rules.py")
    for level in (last_low, last_low + 1):
        for nudge in (-1e-4, 0, 1e-4):
            assert policy((level + nudge) * step) == (level > last_low)


@long
@release_only
def test_ppo_and_the_search_keep_to_the_mask_and_learn_a_second_choice():
    flags = ["--steps", 20000, "--workers", 1, "--episodes", 20, "--policy", "sdt:1", *HARDEN]
    values = result("train", "trap_tasks:Doors-v0", *flags, "-o", "run")
    assert notes_on_figures(values) == []
    assert values["trained_on"] == "gym"
    policy = load_policy("run/rules.py")
    for sign in (-1, 1):
        assert policy(0.5 * sign, 0) == 2
        assert policy(0.5 * sign, 0, allowed=[True, True, False]) == (sign > 0)
    lost = result(
        "explain", "run", "--env", "trap_tasks:Doors-v0", "--episodes", 20, "--workers", 1
    )["return_lost"]
    assert lost[0] > 0.5
    assert lost[1] < 0.3


@release_only
def test_rules_without_masks_get_them_when_they_are_hardened_on_a_task_that_has_them():
    Path("r.py").write_text("def policy(allowed, other):\n    return 2\n")
    result("harden", "r.py", "--env", "trap_tasks:Doors-v0", *ON_A_TASK, *HARDEN, "-o", "run")
    policy = load_policy("run/rules.py")
    assert [policy(0.5, 0, allowed=[1, 1, is_open]) for is_open in (1, 0)] == [2, 0]


def test_a_study_repeats_each_kind_of_note_once():
    flags = ["--steps", 512, "--learning-rate", 1e-9, "--harden", "none", "--episodes", 8]
    values = result("study", "train", "MountainCar-v0", "--seeds", "0-2", *flags, "--restarts", 1)
    (note,) = values["notes"]
    assert re.match("in 3 of 3 runs, such as .*seed-0: the policy may have learnt nothing", note)
