"""The command and the Python API: exit statuses, output, and the spaces of tasks."""

import json
import signal
import time
from pathlib import Path

import pytest

from helpers import (
    ROOT,
    children_of,
    is_alive,
    load_policy,
    long,
    read_json,
    refusal,
    release_only,
    result,
    run,
    wait_until,
)
from random_programs import write

MODELS = ROOT / "tests" / "fixtures" / "v1" / "models"
POLE = MODELS / "pole.py"
# A case of Fermat's last theorem, which Z3 cannot settle.
VISITS = "# trend: visit_number = n\n# trend: visits_since_action_changed = m\n"
HARD = VISITS + "def policy(visit_number, visits_since_action_changed):\n    return 0\n"
HARD_TEST = "visit_number ** 2 != 2 * visits_since_action_changed ** 2"
TASKS = """
import gymnasium as gym
import numpy as np
from gymnasium.spaces import Box, Dict, Discrete, MultiDiscrete


class Mixed(gym.Env):
    observation_space = Dict(
        gear=Discrete(100, start=-1), load=Box(-0.1, 0.1, (1,), np.float64)
    )
    action_space = MultiDiscrete([2, 3])

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return {"gear": 0, "load": np.zeros(1)}, {}

    def step(self, action):
        return {"gear": 0, "load": np.zeros(1)}, 0.0, True, False, {}


class Full(Mixed):
    observation_space = Box(-0.9, 0.7, (1,), np.float32)
    action_space = Discrete(2)

    def reset(self, *, seed=None, options=None):
        return self.observation_space.high.copy(), {}

    def step(self, action):
        return self.observation_space.high.copy(), float(action), True, False, {}


gym.register("Mixed-v0", Mixed)
gym.register("Full-v0", Full)
"""
MIXED = """# env: mixed:Mixed-v0
def policy(load, gear):
    if 0.2 < gear < 0.8 or gear < -1 or gear > 98:
        return (1, 1)
    elif load >= 0.1 and gear < 0:
        return (1, 2)
    return (0, 0)
"""


def test_a_counterexample_can_be_pasted():
    text = run("verify", POLE, "--given", "-angle < -0.1", "--then", "action == 1", status=1).stdout
    assert text.startswith("Does not hold: action == 1\n")
    assert "Bounds of CartPole-v1: -4.8 <= position <= 4.8" in text
    assert "The rules take the action 0 (push left)" in text
    assert eval(text.split("Rerun it in Python with ")[1], {"policy": load_policy(POLE)}) == 0


def test_released_files_are_proved_within_their_bounds():
    found = result("verify", MODELS / "swing.py", "--then", "abs(action) <= 2 and abs(spin) <= 8")
    assert (found["holds"], found["counterexample"], found["notes"]) == (True, None, [])
    assert result("verify", MODELS / "machine.json", "--same-as", MODELS / "machine.py")["holds"]


def test_bad_input_has_status_2():
    assert "glasstree harden" in refusal("verify", MODELS / "sdt.json", "--then", "action == 1")
    assert "glasstree harden" in refusal("verify", POLE, "--same-as", MODELS / "cdt.json")
    assert "add --then" in refusal("verify", POLE)
    assert "one at a time" in refusal("verify", POLE, "--then", "True", "--same-as", POLE)
    message = refusal("verify", MODELS / "swing.py", "--same-as", POLE)
    assert "pole.py is for CartPole-v1, and does not fit Pendulum-v1" in message
    assert "did you mean angle?" in refusal("verify", POLE, "--then", "angel > 0")
    assert "if you trust it" in refusal("verify", write(MIXED), "--then", "True")


def test_a_failure_is_not_taken_for_a_counterexample(tmp_path):
    Path("z3.py").write_text("raise ImportError('No module named z3')")
    words = "verify", POLE, "--then", "action == 1"
    assert "glasstree[verify]" in refusal(*words, status=4, env={"PYTHONPATH": str(tmp_path)})
    refusal(*words, status=4, env={"GLASSTREE_PYTHON": "true"})


def test_the_time_limit_gives_unknown():
    words = "verify", write(HARD), "--then", HARD_TEST, "--time-limit", 0.1
    found = result(*words, status=3)
    assert (found["holds"], found["counterexample"]) == (None, None)
    assert "--time-limit" in found["reason"]


def test_ctrl_c_ends_a_search(spawn):
    process = spawn("verify", write(HARD), "--then", HARD_TEST, "--time-limit", 200)
    wait_until(lambda: children_of(process.pid))
    (python,) = children_of(process.pid)
    wait_until(lambda: len(list(Path(f"/proc/{python}/task").iterdir())) > 2)
    began = time.monotonic()
    process.send_signal(signal.SIGINT)
    assert process.wait() == 130
    assert time.monotonic() - began < 10 and not is_alive(python)


@release_only
def test_a_task_of_ones_own_gives_its_exact_spaces():
    """Only the very bound of the float64 Box breaks it, and the task has the other key first."""
    Path("mixed.py").write_text(TASKS)
    words = "verify", write(MIXED), "--env", "mixed:Mixed-v0"
    found = result(*words, "--then", "action == (0, 0)", status=1)
    assert (found["counterexample"], found["action"]) == ([0.1, -1], [1, 2])
    assert found["bounds"][0] == {"name": "gear", "low": -1, "high": 98, "whole": True}


@release_only
def test_a_bound_reaches_the_threshold_that_it_is_read_as():
    """As float32, both bounds lie inside their decimals, and yet pass a test for those."""
    Path("mixed.py").write_text(TASKS)
    rules = write("def policy(x):\n    if x >= 0.7 or x <= -0.9:\n        return 1\n    return 0\n")
    found = result("verify", rules, "--env", "mixed:Full-v0", "--then", "action == 0", status=1)
    assert found["bounds"] == [{"name": "x", "low": -0.9, "high": 0.7, "whole": False}]


@pytest.mark.parametrize("key", ["mean", "scale", "range"])
def test_rules_whose_file_changes_their_inputs_are_refused(key):
    model = read_json(MODELS / "machine.json")
    (model["table"]["columns"][0] if key == "range" else model["observations"])[key][-1] = 2
    Path("scaled.json").write_text(json.dumps(model))
    assert "scales or clips" in refusal("verify", "scaled.json", "--then", "True")


def test_fitted_rules_act_as_their_text(fitted_ward):
    assert result("verify", "run", "--same-as", "run/rules.py")["notes"] == []


@long
def test_discrete_observations_are_whole():
    Path("mixed.py").write_text(TASKS)
    run("verify", write(MIXED), "--env", "mixed:Mixed-v0", "--then", "action[1] != 1")


@release_only
def test_the_python_api():
    import glasstree

    policy = glasstree.load(POLE)
    found = policy.verify(given=["angle > 0.1", "spin > 0"], then="action == 0", quiet=True)
    assert policy.predict(found["counterexample"])[0] == 1
    assert json.loads(json.dumps(found))["holds"] is False and "Does not hold" in repr(found)
    machine = glasstree.load(MODELS / "machine.json")
    assert glasstree.verify(MODELS / "machine.py", same_as=machine, quiet=True)["holds"]


@long
@release_only
def test_the_second_model_may_give_the_bounds_and_only_a_proof_is_true():
    import glasstree

    text = "def policy(x, v, a, w):\n    if a > 0 or x > 5:\n        return 1\n    return 0\n"
    Path("free.py").write_text(text)
    Path("bound.py").write_text("# env: CartPole-v1\n" + text.replace(" or x > 5", ""))
    assert result("verify", "free.py", "--same-as", "bound.py")["env"] == "CartPole-v1"
    assert glasstree.verify("free.py", same_as="bound.py")
    failed = glasstree.verify("free.py", then="action == 0")
    assert not failed and repr(failed).startswith("Does not hold")
    unknown = glasstree.verify("free.py", then="x * x != 2")
    assert not unknown and unknown["holds"] is None
