"""The commands that score, imitate and explain a policy with memory follow its episodes."""

import csv
import itertools
from pathlib import Path

import pytest

from helpers import long, long_under_asan, record, result, run

DIFFERENCES = """# env: CartPole-v1
START = (0, 0)
def policy(state, x, v, angle, spin):
    last_x, last_angle = state
    angle_change = angle - last_angle
    if (x - last_x) + 3 * angle_change + 0.06 * angle > 0:
        return 1, (x, angle)
    return 0, (x, angle)
"""
RELAY = """def policy(state, x, v, angle, spin):
    if 3 * angle + spin > 0.05: return FORM(1, 1)
    if 3 * angle + spin < -0.05: return FORM(0, 0)
    if state == 1: return FORM(1, 1)
    return FORM(0, 0)
"""


@pytest.fixture
def rules():
    Path("rules.py").write_text(DIFFERENCES)
    return "rules.py"


@pytest.mark.parametrize("is_bracketed", [False, True])
def test_the_task_shows_that_a_pair_of_numbers_is_an_action_and_a_state(is_bracketed):
    text = (
        RELAY.replace("FORM", "")
        if is_bracketed
        else RELAY.replace("FORM(", "").replace(")\n", "\n")
    )
    Path("relay.py").write_text(text)
    for subject in ["relay.py"], ["--teacher", "relay.py"]:
        assert (
            result("eval", *subject, "--env", "CartPole-v1", "--episodes", 3)["return_mean"] == 500
        )


def test_rules_agree_with_their_own_recording(rules):
    record("CartPole-v1", rules, 3)
    assert result("eval", rules, "--data", "demos.csv")["accuracy"] == 1


def test_explain_takes_remembered_features_for_inputs(rules):
    found = result("explain", rules, "--episodes", 2, "-o", "steps.csv")
    assert found["remembered"] == found["inputs"][4:] == ["x_change", "angle_change"]
    assert found["return_mean"] == 500
    lost = dict(zip(found["inputs"], found["return_lost"], strict=True))
    assert lost["angle_change"] > 300
    assert lost[found["inputs"][3]] == 0
    with Path("steps.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["episode"] == "1"]
    angles = [0, *(float(row[found["inputs"][2]]) for row in rows)]
    changes = [float(row["angle_change"]) for row in rows]
    assert changes == pytest.approx([b - a for a, b in itertools.pairwise(angles)], abs=1e-8)

    first = result("explain", rules, "--episodes", 1, "--at", "0,0,0.01,0")
    later = result("explain", rules, "--episodes", 1, "--at", "0,0,0.01,0,0,-0.01")
    assert (first["action"], later["action"]) == ("push right", "push left")
    assert "first step" in first["notes"][0]


BRIEF = ["--steps", 2000, "--harden", "none", "--epochs", 1, "--episodes", 2, "--restarts", 1]


@long_under_asan
def test_distilling_a_teacher_with_memory_suggests_memory(rules):
    notes = result("distill", "CartPole-v1", "--teacher", rules, *BRIEF, "-o", "run")["notes"]
    assert any("--memory would help" in note for note in notes)


@long
def test_a_study_says_which_memory_recurs_and_its_report_shows_it(rules):
    hidden = ["--ignore", "cart_velocity,pole_angular_velocity", "--memory"]
    words = ["study", "distill", "CartPole-v1", "--teacher", rules, *hidden, *BRIEF]
    found = result(*words, "--seeds", 2, "-o", "study")
    assert {"name": "pole_angle_change", "share": 1} in found["groups"][0]["stability"][
        "remembered"
    ]
    assert not any("--memory would help" in note for note in found["notes"])
    run("report", "study")
    page = Path("study/report.html").read_text()
    assert "Memory that recurs" in page
    assert "pole_angle_change (remembered)" in page
