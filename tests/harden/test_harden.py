import ast
import csv
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

from helpers import (
    load_policy,
    long,
    long_under_asan,
    play,
    read_json,
    read_table,
    record,
    refusal,
    release_only,
    result,
    run,
)

BRIEF = ["--refit-starts", 3, "--refit-updates", 800, "--search-steps", 300000, "--generations", 1]
BY_HAND = """\
# env: CartPole-v1
def policy(x, v, angle, spin):
    lean = 3 * angle + spin
    if lean > 0 and x < 2.4:
        return 1  # push right
    else:
        return 0  # push left
"""


def comparisons(path):
    nodes = ast.walk(ast.parse(Path(path).read_text()))
    return [node for node in nodes if isinstance(node, ast.Compare)]


def is_axis_aligned(node):
    return isinstance(node.left, ast.Name) and isinstance(
        ast.literal_eval(node.comparators[0]), int | float
    )


@pytest.mark.parametrize(
    ("task", "flags", "least", "most"),
    [
        ("CartPole-v1", [], 499.5, 2),
        pytest.param("MountainCar-v0", ["--search-steps", 1e7], -104, 6, marks=long),
    ],
)
@release_only
def test_training_ends_in_a_few_rules_that_score_in_plain_gymnasium(task, flags, least, most):
    found = result("train", task, *flags, "-o", "run")
    assert len(comparisons("run/rules.py")) == found["conditions"] <= most
    policy, env = load_policy("run/rules.py"), gym.make(task)
    plain = np.mean([play(env, policy, seed) for seed in range(100)])
    assert plain >= least
    assert plain == pytest.approx(found["return_mean"], abs=0.5)
    assert result("eval", "run/rules.py")["return_mean"] == found["return_mean"]
    assert result("eval", "run/soft.json")["return_mean"] == found["return_before"]
    assert run("show", "run").stdout == Path("run/rules.py").read_text()
    with Path("run/tradeoff.csv").open() as file:
        *tried, last = csv.DictReader(file)
    assert {"refitted", "searched"} <= {row["stage"] for row in tried}
    assert (last["stage"], int(last["numbers"])) == ("result", found["numbers"])


@long_under_asan
def test_distilling_finds_the_teachers_own_rule():
    words = ["distill", "CartPole-v1", "--teacher", "heuristic", "--steps", 40000]
    found = result(*words, "--min-updates", 1000, "--restarts", 1, "-o", "run")
    assert (found["goal"], found["conditions"], found["return_mean"]) == ("fidelity", 1, 500)
    assert min(found["accuracy"], found["accuracy_before"]) > 0.98


@pytest.fixture
def soft(shared_files):
    """Puts a soft model of Acrobot in the folder soft, and returns the words that harden it."""
    words = ["--steps", 300000, "--policy", "cdt:2+2", "--harden", "none", "-o", "soft"]
    shared_files("acrobot", lambda: result("train", "Acrobot-v1", *words))
    return ["harden", "soft", "--steps", 10000, "--episodes", 20]


@long_under_asan
def test_each_level_aligns_its_own_conditions(soft):
    for level, expected in {
        "oblique": [False, False],
        "features": [True, False],
        "decisions": [False, True],
        "axis": [True, True],
    }.items():
        result(*soft, "--harden", level, "--method", "naive", "-o", level)
        nodes = sorted(comparisons(f"{level}/rules.py"), key=lambda node: node.lineno)
        assert list(map(is_axis_aligned, nodes)) == [expected[0]] * 3 + [expected[1]] * 3
    hard = result("eval", "soft", "--mode", "hard", "--episodes", 20)
    assert read_json("oblique/result.json")["return_mean"] == hard["return_mean"]
    assert "hard inference mode of a soft model" in run("show", "soft").stdout
    assert result(*soft, *BRIEF, "--harden", "oblique")["return_mean"] > -100


@pytest.mark.parametrize(
    "flags", [["--goal", "return"], ["--goal", "fidelity"], ["--method", "naive"]]
)
@long_under_asan
def test_the_caps_hold_and_threads_change_no_byte(soft, flags):
    for threads in (1, 3):
        caps = ["--max-conditions", 1, "--max-numbers", 3, "--threads", threads, "-o", threads]
        found = result(*soft, *BRIEF, *flags, *caps)
        assert len(comparisons(f"{threads}/rules.py")) == found["conditions"] <= 1
        assert found["parameters"] <= 3
    assert Path("1/model.json").read_text() == Path("3/model.json").read_text()
    assert result(*soft, *BRIEF, *flags, "--max-conditions", 0)["conditions"] == 0


@long
@release_only
def test_workers_change_no_byte():
    Path("rules.py").write_text(BY_HAND)
    for workers in (1, 3):
        flags = ["--backend", "gym", "--workers", workers, "--search-steps", 20000, "-o", workers]
        flags += ["--max-episode-steps", 60]
        result("harden", "rules.py", "--steps", 5000, "--episodes", 2, *BRIEF, *flags)
    assert Path("1/model.json").read_text() == Path("3/model.json").read_text()


@long_under_asan
def test_a_network_becomes_rules_only_when_asked():
    words = ["train", "CartPole-v1", "--policy", "mlp:8", "-o", "net"]
    assert result(*words)["conditions"] == 0
    assert "glasstree harden" in refusal("show", "net")
    assert "naive" in refusal("harden", "net", "--method", "naive")
    assert result("harden", "net", "--steps", 10000, *BRIEF)["return_mean"] > 490


def test_rules_written_by_hand_are_a_model_like_any_other():
    Path("mine.py").write_text(BY_HAND)
    assert run("show", "mine.py").stdout == BY_HAND
    assert result("eval", "mine.py")["return_mean"] == 500
    observations, actions = record("CartPole-v1", "mine.py", 3)
    assert (actions == (3 * observations[:, 2].astype(float) + observations[:, 3] > 0)).all()
    assert "read in order" in run("predict", "mine.py", "demos.csv").stderr

    soft = ["--init", "mine.py", "--harden", "none"]
    assert result("train", "CartPole-v1", "--steps", 2000, *soft)["return_mean"] > 490
    learnt = result("distill", "--demos", "demos.csv", "--min-updates", 200, *soft)
    assert learnt["policy"] == "cdt:0+2"
    assert learnt["accuracy"] > 0.95


@pytest.mark.parametrize(
    ("before", "after", "message"),
    [
        ("lean > 0", "lean >> 0", "mine.py:4:14:"),
        ("return 1", "return 2", "line 5 returns 2, but CartPole-v1 has the actions 0 to 1"),
        ("x, v, ", "x, ", "has 3 observations"),
        ("def", "open('ran', 'w')\ndef", "mine.py:2:1:"),
        ("# env: CartPole-v1", "# env: toys:Sign-v0", "if you trust it"),
    ],
)
def test_a_slip_in_the_rules_is_named_and_nothing_runs(before, after, message):
    Path("mine.py").write_text(BY_HAND.replace(before, after))
    assert message in refusal("eval", "mine.py")
    assert not Path("ran").exists()


def test_an_oblique_condition_survives_as_a_feature():
    Path("mine.py").write_text(
        BY_HAND.replace("lean = 3 * angle + spin", "").replace("lean", "3 * angle + spin")
    )
    found = result("harden", "mine.py", "--harden", "axis", "--steps", 10000, *BRIEF, "-o", "run")
    assert found["return_mean"] == 500
    assert all(map(is_axis_aligned, comparisons("run/rules.py")))

    Path("run/rules.py").write_text(
        Path("run/rules.py").read_text().replace("return 1", "return 0")
    )
    assert "was edited" in refusal("eval", "run")
    assert result("eval", "run/rules.py")["return_mean"] < 20


def test_the_tasks_own_names_in_another_order_are_refused():
    Path("mine.py").write_text(
        "# env: MountainCar-v0  # mine\ndef policy(velocity, position):\n    return 0\n"
    )
    assert "takes velocity where MountainCar-v0 gives position" in refusal("eval", "mine.py")


def test_a_threshold_on_a_tables_own_values_means_in_python_what_it_scored():
    levels = [round(1.5 + row % 15 / 10, 1) for row in range(600)]
    codes = [386053000 + (level >= 2.2) for level in levels]
    rows = "".join(f"{row // 30},{levels[row]},{codes[row]}\n" for row in range(600))
    Path("log.csv").write_text("episode,lactate,action\n" + rows)
    flags = ["--min-updates", 500, "--refit-starts", 2, "--refit-updates", 800, "-o", "run"]
    assert result("distill", "--demos", "log.csv", *flags)["accuracy"] == 1
    policy = load_policy("run/rules.py")
    assert [386053000 + policy(level) for level in levels] == codes

    Path("mine.py").write_text(
        "def policy(lactate):\n    if lactate <= 2.2: return 0\n    return 1\n"
    )
    predicted = read_table(run("predict", "mine.py", "log.csv").stdout)[:, 0]
    assert predicted.tolist() == [level > 2.2 for level in levels]


TINY = ["--search-steps", 30000, "--refit-starts", 1, "--steps", 5000, "--refit-updates", 200]
SWING = """\
# env: Pendulum-v1
from math import atan2, sqrt, sin, cos, pi
def policy(c, s, w):
    angle = atan2(s, c)
    energy = w ** 2 / 2 + 15 * (cos(angle) - 1)
    if -pi / 6 < angle < pi / 6 and not abs(w) > 4:
        return (min(max(-10 * sin(angle) - 2 * w, -2), 2),)
    elif energy < 0 or sqrt(abs(w)) < 0.1:
        return (max(-2, min(2, -energy * w, 1.9)),)
    else:
        return (-w / (1 + abs(w)),)
"""


@long
def test_a_gate_that_always_goes_one_way_stays_finite():
    Path("swing.py").write_text(SWING)
    assert result("harden", "swing.py", "--search-steps", 30000, "-o", "run")["r2_before"] > 0.99


def test_agreement_counts_an_action_as_the_task_clips_it():
    Path("wide.py").write_text("# env: Pendulum-v1\ndef policy(c, s, w):\n    return (9 * w,)\n")
    found = result("harden", "wide.py", *TINY, "-o", "run")
    assert found["r2_before"] == pytest.approx(1) and found["accuracy_before"] == pytest.approx(1)


@pytest.mark.parametrize(
    ("divisor", "is_guarded"),
    [
        ("(1 + abs(w))", False),
        ("(0.1 + w * w + s ** 2)", False),
        ("size", False),
        ("(1 - abs(w))", True),
        ("(w * w)", True),
    ],
)
def test_only_a_divisor_that_may_be_zero_is_guarded(divisor, is_guarded):
    Path("mine.py").write_text(
        "def policy(c, s, w):\n    size = 2 + abs(s)\n"
        f"    if c > 0: return (s,)\n    return (w / {divisor},)\n"
    )
    flags = ["--steps", 5000, "--harden", "none", "--episodes", 1, "-o", "run"]
    run("train", "Pendulum-v1", "--init", "mine.py", *flags)
    assert ("1e-12" in Path("run/model.json").read_text()) == is_guarded
