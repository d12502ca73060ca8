"""--define, and starting from rules that have operations."""

from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import exported
import glasstree
from helpers import (
    ROOT,
    load_policy,
    long,
    long_under_asan,
    play,
    read_json,
    refusal,
    release_only,
    result,
    run,
)

SOFT = ROOT / "tests" / "fixtures" / "v2" / "models" / "defined_tree.json"
BRIEF = ["--harden", "axis", "--refit-starts", 2, "--refit-updates", 300]
FEW_STEPS = ["--steps", 2048, "--restarts", 1, "--validation-episodes", 4, "--episodes", 20]
UNTRAINED = [*FEW_STEPS, "--harden", "none", "--backend", "native"]

SWING_UP = """\
# env: Pendulum-v1
from math import atan2
def policy(cos_angle, sin_angle, angular_velocity):
    angle = atan2(sin_angle, cos_angle)
    energy = angular_velocity ** 2 / 2 + 15 * (cos_angle - 1)
    if cos_angle > 0.85:
        torque = -10 * angle - 2 * angular_velocity
    else:
        torque = -0.5 * energy * angular_velocity
    return (min(max(torque, -1.9), 1.9),)
"""
LANDER = """\
# env: LunarLander-v3
def policy(x, y, x_velocity, y_velocity, angle, angular_velocity, left_leg, right_leg):
    left_engine = x + 0.4 * x_velocity - 1.5 * angle - 0.68 * angular_velocity
    main_engine = -0.51 * y - 0.73 * y_velocity - 0.044
    if main_engine > max(abs(left_engine), 0.068):
        return 2
    elif left_engine > 0.068:
        return 1
    elif left_engine < -0.068:
        return 3
    return 0
"""


def defining(*definitions):
    return [word for definition in definitions for word in ("--define", definition)]


@release_only
def test_rules_of_a_table_assign_just_the_definitions_that_they_use():
    rows = np.random.default_rng(0).uniform(-1, 1, (2000, 2))
    inside = np.hypot(*rows.T) < 0.8
    lines = [
        f"{index // 50},{y},{x},{int(action)}"
        for index, ((y, x), action) in enumerate(zip(rows, inside, strict=True))
    ]
    Path("ring.csv").write_text("\n".join(["episode,y,x,action", *lines]))
    definitions = defining("square = x**2 + y**2", "wave = sin(9 * x)", "radius = sqrt(square)")
    words = ["--demos", "ring.csv", "--policy", "sdt:1", *definitions, *BRIEF, "-o", "run"]
    assert result("distill", *words)["accuracy"] > 0.98
    text = Path("run/rules.py").read_text()
    assert "def policy(y, x):\n    square = x ** 2 + y ** 2\n" in text
    assert "wave" not in text
    policy = load_policy("run/rules.py")
    assert np.mean([policy(*row) for row in rows] == inside) > 0.98
    soft = glasstree.load("run/soft.json")
    assert np.mean(soft.predict(rows)[0] == inside) > 0.95


@release_only
def test_a_teacher_sees_only_the_observation_and_the_score_is_that_of_the_text():
    def teacher(observation):
        _, _, angle, velocity = observation
        return int(3 * angle + velocity > 0)

    definitions = ["lean = max(min(3 * pole_angle, 1), -1) + pole_angular_velocity"]
    options = {"harden": "axis", "refit_starts": 2, "refit_updates": 300, "search_steps": 0}
    options |= {"policy": "sdt:1", "steps": 4000, "episodes": 2, "dagger": 0, "out": "run"}
    glasstree.distill("CartPole-v1", teacher, define=definitions, **options)
    figures = read_json("run/result.json")
    assert figures["backend"] == "native"
    assert definitions[0] in Path("run/rules.py").read_text()
    policy, env = load_policy("run/rules.py"), gym.make("CartPole-v1")
    assert figures["return_mean"] == np.mean([play(env, policy, seed) for seed in range(2)])


def test_a_resumed_run_keeps_its_definitions():
    definitions = defining("speed = abs(cart_velocity)", "push = speed * pole_angle")
    result("train", "CartPole-v1", *UNTRAINED, *definitions, "-o", "run")
    before = Path("run/model.json").read_bytes()
    for name in ("result.json", "model.json", "checkpoint.json"):
        Path("run", name).unlink(missing_ok=True)
    resume = ["train", "CartPole-v1", "-o", "run", "--resume"]
    assert "the run was started with" in refusal(*resume, "--define", "speed = 1")
    result(*resume)
    assert Path("run/model.json").read_bytes() == before


@pytest.mark.parametrize("rules", [SWING_UP, LANDER], ids=["pendulum", "lander"])
def test_softened_rules_score_as_they_do(rules):
    Path("rules.py").write_text(rules)
    task = rules.split()[2]
    expected = result("eval", "rules.py", "--backend", "native", "--episodes", 20)["return_mean"]
    found = result("train", task, "--init", "rules.py", *UNTRAINED, "-o", "run")["return_mean"]
    assert found == pytest.approx(expected, abs=15)
    assert result("eval", "run", "--backend", "native", "--episodes", 20)["return_mean"] == found


@long_under_asan
def test_rules_with_operations_can_be_hardened():
    Path("rules.py").write_text(SWING_UP)
    figures = result(
        "harden",
        "rules.py",
        *BRIEF,
        "--search-steps",
        0,
        "--steps",
        4000,
        "--episodes",
        20,
        "-o",
        "run",
    )
    assert figures["return_mean"] > figures["return_before"] - 30
    assert "    angle = atan2(sin_angle, cos_angle)\n" in Path("run/rules.py").read_text()


def test_a_soft_model_keeps_its_definitions_and_takes_more():
    more = defining("tilt = abs(pole_angle)")
    result("train", "CartPole-v1", "--init", SOFT, *UNTRAINED, *more, "-o", "run")
    lines = read_json(SOFT)["definitions"]["lines"]
    assert read_json("run/model.json")["definitions"]["lines"] == [*lines, more[1]]
    assert lines[0] in run("show", SOFT).stdout
    assert "spin" in run("export", SOFT, "--to", "dot", "--episodes", 1).stdout
    assert len(result("explain", SOFT, "--episodes", 1)["inputs"]) == 4


def states_and_actions():
    """The first state is one in which a definition has no value."""
    states = np.random.default_rng(0).normal(0, 0.3, (200, 4)).astype(np.float32)
    states[0, 0] = -10
    actions = exported.python_api(SOFT, 1)(states)
    assert np.isnan(actions[0]) and set(actions[1:, 0]) == {0, 1}
    return states, actions


@release_only
def test_exported_code_computes_the_definitions():
    states, actions = states_and_actions()
    exported.assert_same(exported.python_export(SOFT, 1)(states), actions)
    exported.assert_same(exported.c_export(SOFT, 0)(states), actions)


@release_only
def test_exports_of_continuous_actions_compute_the_definitions():
    definitions = defining("gravity = 15", "pump = gravity * cos_angle / angular_velocity")
    result("train", "Pendulum-v1", "--policy", "mlp:4", *UNTRAINED, *definitions, "-o", "run")
    states = np.random.default_rng(0).normal(0, 1, (50, 3)).astype(np.float32)
    actions = exported.python_api("run", 1)(states)
    exported.assert_same(exported.python_export("run", 1)(states), actions)
    states[0, 2], actions[0] = 0, np.nan
    exported.assert_same(exported.c_export("run", 1)(states), actions)


@long
def test_a_study_gives_every_run_its_definitions():
    definitions = defining("speed = max(cart_velocity, 0)", "push = speed * pole_angle")
    words = ["CartPole-v1", "--seeds", "0,1", *UNTRAINED, *definitions, "-o", "study"]
    assert result("study", "train", *words)["failed"] == 0
    stored = read_json("study/runs/all/seed-1/model.json")
    assert stored["definitions"]["lines"] == definitions[1::2]


@long
@release_only
def test_onnx_computes_the_definitions():
    states, actions = states_and_actions()
    exported.assert_same(exported.onnx_actions(exported.onnx_session(SOFT))(states), actions)


@pytest.mark.parametrize(
    ("definitions", "message"),
    [
        (["a = position +"], "'a = position +':1:15: expected a number or a name"),
        (["position * 2"], "expected NAME = EXPRESSION"),
        (["a = b", "b = 1"], "b is neither an observation nor defined earlier; the names are pos"),
        (["a = math.sin(position)"], "write just sin(x)"),
        (["velocity = 1"], "velocity is an observation"),
        (["a = 1", "a = 2"], "a is already defined otherwise"),
        (["cos = position"], "cos cannot name a feature"),
        (["a = sqrt(position)"], "a = sqrt(position) has no finite value where position is -0."),
        (["a = min(1, 1 / velocity)"], "has no finite value where velocity is 0;"),
    ],
)
def test_a_bad_definition_is_refused(definitions, message):
    assert message in refusal("train", "MountainCar-v0", *UNTRAINED, *defining(*definitions))
