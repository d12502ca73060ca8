from pathlib import Path

import numpy as np
import pytest

from helpers import (
    SANITIZED,
    exported_tuples,
    load_policy,
    long,
    long_under_asan,
    read_json,
    refusal,
    release_only,
    result,
    run,
    run_onnx,
)

BRIEF = ["--refit-starts", 2, "--refit-updates", 1000, "--search-steps", 0, "--workers", 1]
DIALS = "own_tasks:Dials-v0"
BY_HAND = """def policy(level, room, a, b):
    if level < 0 and room == 3:
        return (-1, 2)
    elif level < 0:
        return (-1, 1)
    elif room == 3:
        return (0, 2)
    return (0, 1)
"""


@long
def test_nested_observations_and_tuples_of_actions_from_teacher_to_exports():
    flags = ["--teacher", "py:own_tasks:expert", "--steps", 3000, "--min-updates", 1000]
    flags += ["--policy", "sdt:3", "--restarts", 2, "--generations", 2, *BRIEF]
    assert result("distill", DIALS, *flags, "-o", "run")["return_mean"] > 7.9
    text = Path("run/rules.py").read_text()
    assert "def policy(level, more_0, more_1_0, more_1_1):" in text
    assert any(test in text for test in ("more_0 == 3:", "more_0 <= 2:"))
    assert result("eval", "run/rules.py", "--env", DIALS, "--workers", 1)["return_mean"] > 7.9
    states = np.array([[-0.5, 3, 1, 0], [0.5, 1, 1, 0]], np.float32)
    for model in ("run", "run/soft.json", "run/rules.py"):
        exports = exported_tuples(model, states, 2)
        if not SANITIZED:
            exports.append(run_onnx(model, {"observation": states})["action"])
        for actions in exports:
            assert actions.tolist() == [[-1, 2], [0, 1]]
    run("report", "run", "--env", DIALS)
    assert "(-1, 2)" in Path("run/report.html").read_text()


@long_under_asan
def test_tuples_by_hand_must_be_the_tasks_own():
    Path("r.py").write_text(BY_HAND)
    assert result("eval", "r.py", "--env", DIALS, "--workers", 1)["return_mean"] == 8
    teach = ["record", DIALS, "--teacher", "r.py", "--episodes", 3, "--workers", 1, "-o", "t.csv"]
    assert "rename it" in refusal(*teach, "--feature-names", "a,step,c,d")
    run(*teach)
    assert '"(-1, 2)"' in Path("t.csv").read_text()
    assert "as action_0, action_1" in refusal("eval", "r.py", "--data", "t.csv")
    Path("r.py").write_text(BY_HAND.replace("(0, 2)", "(0, 3)"))
    assert "line 7 returns none of the actions" in refusal("eval", "r.py", "--env", DIALS)


@long
def test_a_model_remembers_how_its_task_was_made_and_imports_nothing_unasked():
    made = ["--env-arg", "pay=0.5", "--env-arg", "label=a: &%", "--max-episode-steps", 3]
    named = ["--wrapper", "own_tasks:doubled", "--workers", 1]
    flags = ["--feature-names", "height,room,a,b", "--steps", 10000, "--harden", "none"]
    trained = result("train", DIALS, *made, *named, *flags, "-o", "run")
    assert trained["return_max"] == 3 * 0.5 * 6 * 2
    assert f"--env {DIALS} --wrapper own_tasks:doubled" in refusal("eval", "run")
    assert "--wrapper own_tasks:doubled" in refusal("eval", "run", "--env", DIALS)
    assert result("eval", "run", "--env", DIALS, *named)["return_mean"] == trained["return_mean"]
    explained = result("explain", "run", "--env", DIALS, *named, "--episodes", 2)
    assert explained["inputs"] == ["height", "room", "a", "b"]
    assert f"# env: {read_json('run/model.json')['env']}\n" in run("show", "run").stdout


def test_a_server_applies_only_the_wrappers_that_it_was_started_with(serve):
    _, address = serve("--allow", "own_tasks")
    flags = ["--connect", address, "--wrapper", "own_tasks:doubled"]
    assert "--allow own_tasks:doubled" in refusal("train", DIALS, *flags)


@pytest.mark.parametrize("pay", [1e-9, 1e9])
@release_only
@long
def test_defaults_do_not_depend_on_the_scales(pay):
    flags = ["--env-arg", f"pay={pay}", "--steps", 30000, *BRIEF]
    assert result("train", "own_tasks:Scaled-v0", *flags, "-o", "run")["return_mean"] > 7.6 * pay


@long_under_asan
def test_a_lone_discrete_observation_gives_a_chain_with_an_equality():
    found = result("train", "own_tasks:Doors-v0", "--steps", 20000, *BRIEF, "-o", "run")
    assert (found["return_mean"], found["conditions"]) == (8, 2)
    assert "if x0 == 12:" in Path("run/rules.py").read_text()
    assert list(filter(load_policy("run/rules.py"), range(10, 18))) == [12, 16, 17]


@pytest.mark.parametrize(
    ("words", "status", "cause"),
    [
        ("own_tasks:OldStep-v0", 1, "old Gym interface"),
        ("own_tasks:OldReset-v0", 1, "old Gym interface"),
        ("own_tasks:Stray-v0", 1, "17, which is outside"),
        ("own_tasks:Picture-v0", 2, "21168 numbers"),
        ("own_tasks:Keyboard-v0", 2, "takes fewer"),
        (f"{DIALS} --env-arg pai=1", 2, "'pai'; check the argument's name"),
        (f"{DIALS} --env-arg pay", 2, "NAME=VALUE"),
        (f"{DIALS} --wrapper doubled", 2, "module:function"),
        (f"{DIALS} --wrapper own_tasks:tripled", 2, "no function tripled"),
        ("CartPole-v1 --feature-names a,b", 2, "4 different names"),
    ],
)
def test_what_cannot_work_names_its_cause(words, status, cause):
    assert cause in refusal("train", *words.split(), "--workers", 1, status=status)


@long_under_asan
def test_an_id_without_its_version_brings_arguments_and_no_module():
    Path("CartPole-v9.py").write_text("open('imported', 'w')")
    rules = "def policy(a, b, c, d):\n    return 0\n"
    flags = ["--env", "CartPole", "--episodes", 2, "--workers", 1]
    Path("r.py").write_text("# env: CartPole-v1?max_episode_steps=3\n" + rules)
    assert result("eval", "r.py", *flags)["return_mean"] == 3
    Path("r.py").write_text("# env: CartPole-v9:CartPole-v1?max_episode_steps=3\n" + rules)
    assert result("eval", "r.py", *flags)["return_mean"] > 3
    assert not Path("imported").exists()
