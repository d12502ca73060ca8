import json
import math
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

from clinic import predict, read, write
from helpers import long, long_under_asan, read_json, record, refusal, result, run

RULES = """def policy(a, b, c):
    if a > 0:
        f = 3 * b - c
    else:
        f = b
    if f < 1 and b > -9:
        return 0
    return 1
"""
QUICK = ["--steps", 3000, "--min-updates", 300, "--restarts", 1, "--harden", "none"]


def states(count=300):
    rows = np.random.default_rng(0).normal(size=(count, 3)) * [1, 2, 4]
    np.savetxt("states.csv", rows, delimiter=",", header="a,b,c", comments="")
    return rows


def test_hard_gates_count_through_their_features_with_unit_norms():
    Path("r.py").write_text(RULES)
    stds = states().std(0)
    found = result("explain", "r.py", "--data", "states.csv", "--at", "1,1,0")
    feature = np.array([0, 3, -1]) / (3 * stds[1] + stds[2])
    signed = np.array([1 / stds[0], 0, 0]) + feature
    measures = found["importance"]
    assert measures["path_sum"]["signed_raw"] == pytest.approx(signed, 1e-5)
    assert measures["path_mean"]["magnitude"] == pytest.approx(abs(signed) * stds / 2, 1e-5)
    assert measures["gradient"] is None and found["action"] == "1"
    assert [(step["test"], step["held"]) for step in found["path"]] == [
        ("a > 0", True),
        ("f < 1", False),
    ]
    changes = [(change["input"], change["to"], change["action"]) for change in found["changes"]]
    assert changes == [("b", pytest.approx(1 / 3), "0"), ("c", pytest.approx(2), "0")]
    assert "3 numbers" in refusal("explain", "r.py", "--data", "states.csv", "--at", "1,1")


def test_a_formula_counts_by_its_tangent_and_its_undefined_changes_do_not():
    Path("r.py").write_text(
        "def policy(a, b, c):\n"
        "    if c > 99 or a * b > max(abs(c), 0.5) or a < 0:\n"
        "        return 1\n    return 0\n"
    )
    stds = states().std(0)
    found = result("explain", "r.py", "--data", "states.csv", "--at", "2,3,-1")
    assert [step["held"] for step in found["path"]] == [False, True]
    tangent = np.array([3, 2, 1])
    signed = tangent / (tangent @ stds) - np.array([0, 0, 1 / stds[2]])
    assert found["importance"]["path_sum"]["signed_raw"] == pytest.approx(signed, 1e-5)

    Path("r.py").write_text(
        "from math import sqrt\ndef policy(a, b, c):\n"
        "    if sqrt(a + 9) >= 0 and b < 1: return 1\n    return 0\n"
    )
    found = result("explain", "r.py", "--data", "states.csv", "--at=-8.9,0,0")
    assert [change["input"] for change in found["changes"]] == ["b"]
    assert "line 3" in refusal("explain", "r.py", "--data", "states.csv", "--at=-10,0,0")


def test_global_importance_is_the_mean_of_the_listed_local_ones():
    Path("r.py").write_text(RULES)
    rows = states()
    found = result("explain", "r.py", "--data", "states.csv", "-o", "local.csv", "--signs")
    listed = read(Path("local.csv").read_text())
    means = [np.mean([float(row[f"path_mean:{name}"]) for row in listed]) for name in "abc"]
    assert found["importance"]["path_mean"]["signed"] == pytest.approx(means, abs=1e-6)
    assert [row["path"][0] == "y" for row in listed] == list(rows[:, 0] > 0)
    assert {(row["path"][1:], row["action"]) for row in listed} == {("y", "0"), ("n", "1")}


def test_a_soft_trees_measures_are_those_of_the_paper():
    run(
        "distill",
        "CartPole-v1",
        "--teacher",
        "heuristic",
        "--policy",
        "cdt:1+1",
        "--temperature",
        2,
        *QUICK,
        "-o",
        "run",
    )
    model, x = read_json("run/model.json"), np.array([0.1, -0.2, 0.02, -0.05])
    mean, scale = (np.array(model["observations"][key]) for key in ("mean", "scale"))
    features, decision = model["policy"]["trees"]
    first, second = np.array(features["gates"][0]), np.array(decision["gates"][0])
    maps, z = np.array(features["maps"]).reshape(2, 2, 4), (x - mean) / scale
    taken = maps[int(first[0] + first[1:] @ z <= 0)]
    margins = 2 * np.array([first[0] + first[1:] @ z, second[0] + second[1:] @ taken @ z])
    weights = 2 * np.sign(margins)[:, None] * [first[1:], second[1:] @ taken] / scale
    probabilities = 1 / (1 + np.exp(-abs(margins)))
    found = result("explain", "run", "--at", ",".join(map(str, x)))["importance"]
    assert found["path_sum"]["signed_raw"] == pytest.approx(weights.sum(0), 1e-4)
    assert found["path_mean"]["magnitude_raw"] == pytest.approx(
        probabilities @ abs(weights) / probabilities.sum(), 1e-4
    )
    np.savetxt(
        "near.csv", [x, *(x + 1e-4 * np.eye(4))], delimiter=",", header="a,b,c,d", comments=""
    )
    p = np.loadtxt(run("predict", "run", "near.csv").stdout.splitlines()[1:], delimiter=",")
    slopes = (p[1:, 1 + int(p[0, 0])] - p[0, 1 + int(p[0, 0])]) / 1e-4
    assert found["gradient"]["signed_raw"] == pytest.approx(slopes, rel=0.1, abs=2e-3)


def test_the_return_lost_has_the_interval_of_its_paired_differences():
    """Without its input this policy is random, so two episodes give two unequal losses."""
    Path("r.py").write_text("def policy(x, v):\n    if v > 0:\n        return 2\n    return 0\n")
    flags = ["r.py", "--env", "MountainCar-v0", "--episodes", 2]
    found, scored = result("explain", *flags), result("eval", *flags)
    assert sorted(found["returns"]) == [scored["return_min"], scored["return_max"]]
    assert found["return_lost_low"][0] == found["return_lost_high"][0] == 0
    # No random episode reaches the flag, so each loses its return's lead over -200.
    interval = [found["return_lost_low"][1], found["return_lost_high"][1]]
    assert interval == pytest.approx([scored["return_low"] + 200, scored["return_high"] + 200])


def test_the_error_added_by_a_random_input_goes_through_the_memory(fitted_ward):
    """The rules act only on the last visit's smoking, so no change at a visit alters its action."""
    model = read_json("run/model.json")
    lines = [line for line in model["policy"]["lines"] if line.startswith("def ")]
    for test, probabilities in (("state == 1", "(0, 1, 0)"), ("state == 0", "(1, 0, 0)")):
        lines += [
            f"    if {test} and smoker > 0.5:",
            f"        return {probabilities}, 1",
            f"    if {test}:",
            f"        return {probabilities}, 0",
        ]
    model["policy"] = {"kind": "rules", "lines": [*lines, "    return (1, 0, 0), 0"]}
    Path("run/model.json").write_text(json.dumps(model))
    first, second = model["actions"]["names"][:2]
    seen = set()
    for row in fitted_ward:
        is_later = row["patient"] in seen
        row["decision"] = second if is_later and row["smoker"] == "yes" else first
        seen.add(row["patient"])
    found = result(
        "explain", "run/model.json", "--data", write("new.csv", fitted_ward), "-o", "rows.csv"
    )

    smoker = found["inputs"].index("smoker")
    share = np.mean([row["smoker"] == "yes" for row in fitted_ward])
    later = 1 - len(seen) / len(fitted_ward)
    # A wrong action has a Brier score of 2.
    expected = 2 * later * 2 * share * (1 - share)
    assert found["error_added"][smoker] == pytest.approx(expected, rel=0.06)
    assert found["importance"]["permutation"]["magnitude"][smoker] == 0
    listed = [float(row["error_added:smoker"]) for row in read(Path("rows.csv").read_text())]
    assert np.mean(listed) == pytest.approx(found["error_added"][smoker], rel=1e-5)


@long_under_asan
def test_only_what_a_teacher_uses_costs_return():
    Path("mine.py").write_text("def act(x):\n    return int(3 * x[2] + x[3] > 0)\n")
    flags = ["--env", "CartPole-v1", "--episodes", 2]
    known, opaque = (
        result("explain", "--teacher", name, *flags) for name in ("heuristic", "py:mine:act")
    )
    assert known["return_lost"][:2] == [0, 0] and known["return_lost"][3] > 300
    assert known["importance"]["permutation"]["magnitude"][:2] == [0, 0]
    assert (
        opaque["return_lost"] == known["return_lost"] and opaque["importance"]["path_sum"] is None
    )


@pytest.mark.parametrize(
    "task",
    [
        "CartPole-v1",
        "MountainCar-v0",
        "Acrobot-v1",
        pytest.param("LunarLander-v3", marks=long_under_asan),
    ],
)
@long
def test_a_heuristics_gates_act_as_it_does(task):
    _, actions = record(task, "heuristic", 5)
    run(
        "explain",
        "--teacher",
        "heuristic",
        "--env",
        task,
        "--data",
        "demos.csv",
        "--episodes",
        1,
        "-o",
        "local.csv",
    )
    assert (
        np.mean([float(row["action"]) for row in read(Path("local.csv").read_text())] == actions)
        > 0.999
    )
    if task != "LunarLander-v3":
        (group,) = result(
            "study", "train", task, "--steps", 640, "--harden", "none", "--seeds", 0, "-o", "s"
        )["groups"]
        assert group["solved_share"] == (group["return_mean"] >= gym.spec(task).reward_threshold)


@pytest.mark.parametrize("model", ["run", "run/soft.json"])
def test_a_visit_is_explained_with_its_own_history(fitted_ward, model):
    found = result("explain", model, "--data", "run.csv")
    changes = dict(
        zip(found["inputs"], found["importance"]["permutation"]["magnitude"], strict=True)
    )
    assert changes["Lactate (mmol/l)"] > 3 * changes.get("pulse", 0.01)
    visits = [row for row in fitted_ward if row["patient"] == "P-7"]
    for visit, p in enumerate(predict(model, visits), 1):
        why = result("explain", model, "--data", "run.csv", "--patient", "P-7", "--visit", visit)
        assert why["action"] == ["wait", "treat", "refer"][p.argmax()]
        assert all(math.isfinite(step["value"]) and step["chance"] >= 0.5 for step in why["path"])


def test_whole_numbers_change_by_whole_steps_and_episodes_are_kept():
    Path("r.py").write_text(
        "def policy(ward):\n    if ward == 1:\n        return 1\n    return 0\n"
    )
    Path("t.csv").write_text("episode,ward\na,0\na,1\nb,2\nb,3\n")
    for start, end in ((3, 1), (1, 0)):
        found = result("explain", "r.py", "--data", "t.csv", "--at", start)
        assert [change["to"] for change in found["changes"]] == [end]
    assert found["importance"]["permutation"]["magnitude"] == pytest.approx([0.75], abs=0.05)
    run("explain", "r.py", "--data", "t.csv", "-o", "rows.csv")
    places = [row["episode"] + row["step"] for row in read(Path("rows.csv").read_text())]
    assert places == ["00", "01", "10", "11"]


def test_a_path_gives_the_value_of_each_side_that_varies():
    Path("r.py").write_text(
        "def policy(a, b, c):\n    if 0 < a < 2 and b > abs(c):\n        return 1\n    return 0\n"
    )
    states()
    said = run("explain", "r.py", "--data", "states.csv", "--at", "0.5,3,-1").stdout
    assert "0 < a  (it is 0.5)" in said and "a < 2  (it is 0.5)" in said
    assert "b > abs(c)  (the sides are 3 and 1)" in said
    assert "a from 0.5 to 0 (" in said


def test_every_dimension_of_a_continuous_action_counts_at_its_own_scale():
    Path("r.py").write_text("def policy(a, b, c):\n    return (1000 * a, -2 * b)\n")
    stds = states().std(0)
    found = result("explain", "r.py", "--data", "states.csv", "--at", "0,0,0")
    assert found["importance"]["gradient"]["magnitude_raw"] == pytest.approx([1000, 2, 0])
    changes = {change["input"]: abs(change["to"]) for change in found["changes"]}
    assert changes == pytest.approx({"a": stds[0] / 4, "b": stds[1] / 4}, rel=0.01)


def test_an_explanation_says_when_it_fell_back_on_the_native_lander():
    task = ["--env", "LunarLander-v3", "--teacher", "heuristic", "--episodes", 1]
    said = run("explain", *task, env={"GLASSTREE_PYTHON": "/no/python"})
    assert "native approximation" in said.stdout + said.stderr
