import ctypes
import json
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from helpers import (
    STRICT,
    load_policy,
    long,
    long_under_asan,
    read_json,
    read_table,
    record,
    refusal,
    release_only,
    result,
    run,
    run_onnx,
)

BRIEF = ["--refit-starts", 2, "--refit-updates", 500, "--search-steps", 0]
RULES = """\
def policy(double, linux, observation, policy):
    unread = 4000000000 + 4000000000
    if linux >= 0 and double < 1:
        f = observation * 3 + policy
    else:
        f = 0.1 + policy - 0.1 + 3.1 * observation
    if f == 0:
        return 1
    elif -f > 0.001:
        return 0
    return 1
"""


def train(policy, *flags):
    words = ["--policy", policy, "--steps", 40000, "--harden", "none", *flags]
    result("train", "CartPole-v1", *words, "-o", "run")


def predict_on_states(model, mode, count):
    """`count` states, and the library's actions for them.

    They are states that a good controller visits, so they lie close to its decisions.
    """
    states, _ = record("CartPole-v1", "heuristic", count // 500)
    assert len(states) == count
    actions = read_table(run("predict", model, "demos.csv", "--mode", mode).stdout)[:, 0]
    return states, actions.tolist()


def assert_code_agrees(model, mode, states, expected):
    for language, path in {"python": "policy.py", "c": "policy.c"}.items():
        run("export", model, "--to", language, "--mode", mode, "-o", path)
    policy = load_policy("policy.py")
    assert [policy(*state) for state in states.tolist()] == expected

    subprocess.run([*STRICT, "policy.c", "-o", f"{mode}.so", "-lm"], check=True)
    compiled = ctypes.CDLL(str(Path(f"{mode}.so").absolute())).policy
    addresses = range(states.ctypes.data, states.ctypes.data + states.nbytes, states.strides[0])
    assert [compiled(ctypes.c_void_p(address)) for address in addresses] == expected


def assert_onnx_agrees(model, mode, states, expected):
    assert run_onnx(model, {"observation": states}, "--mode", mode)["action"].tolist() == expected


def assert_exports_agree(model, mode, count):
    states, expected = predict_on_states(model, mode, count)
    assert_code_agrees(model, mode, states, expected)
    assert_onnx_agrees(model, mode, states, expected)


@pytest.mark.parametrize("count", [2000, pytest.param(100_000, marks=long)])
@pytest.mark.parametrize("flags", [[], ["--harden", "axis", *BRIEF]], ids=["soft", "rules"])
@release_only
def test_exports_choose_as_the_library_does(flags, count):
    train("cdt:2+2", *flags)
    assert_exports_agree("run", "soft", count)


MODES = ("soft", "likeliest", "hard")

# Each kind of policy, and the one inference mode in which the quick tests export it to ONNX.
POLICIES = {
    "sdt:3": "likeliest",
    "cdt:1/0+1+2:k3": "hard",
    "linear": "soft",
    "mlp:8x8 --activation relu": "soft",
    "mlp:8": "hard",
}


@pytest.fixture
def trained(shared_files, policy):
    """Puts a model of the kind that the test's `policy` parameter names in run."""
    name = f"export-{list(POLICIES).index(policy)}"
    shared_files(name, lambda: train(*policy.split(), "--temperature", 0.7))


@pytest.mark.usefixtures("trained")
@pytest.mark.parametrize("policy", POLICIES)
def test_every_kind_of_policy_exports_to_code_in_every_mode():
    for mode in MODES:
        assert_code_agrees("run", mode, *predict_on_states("run", mode, 2000))


@pytest.mark.usefixtures("trained")
@pytest.mark.parametrize(
    ("policy", "mode"),
    [
        pytest.param(policy, mode, marks=[] if mode == quick_mode else long)
        for policy, quick_mode in POLICIES.items()
        for mode in MODES
    ],
)
@release_only
def test_every_kind_of_policy_exports_to_onnx_in_every_mode(mode):
    assert_onnx_agrees("run", mode, *predict_on_states("run", mode, 2000))


@long
def test_rules_by_hand_export_and_so_does_their_softening():
    Path("mine.py").write_text(RULES)
    assert_exports_agree("mine.py", "hard", 2000)
    Path("mine.py").write_text(RULES.replace("f == 0", "f > 1"))
    flags = ["--init", "mine.py", "--steps", 2000, "--harden", "none"]
    result("train", "CartPole-v1", *flags, "-o", "run")
    assert_exports_agree("run", "soft", 2000)


def texts(svg):
    return [node.text or "" for node in ElementTree.fromstring(svg).findall(".//{*}text")]


@long_under_asan
def test_pictures_name_features_and_count_branches():
    Path("mine.py").write_text(
        "# env: CartPole-v1\ndef policy(x, v, angle, spin):\n"
        "    if x > 9: return 0\n    elif 3 * angle + spin > 0: return 1\n    else: return 0\n"
    )
    expected = {"x > 9", "3 * angle + spin > 0", "push right", "yes 0%", "no 100%", "yes 50%"}
    assert expected <= set(texts(run("export", "mine.py", "--to", "svg").stdout))
    dot = run("export", "mine.py", "--to", "dot").stdout
    drawn = subprocess.check_output(["dot", "-Tsvg"], input=dot, text=True)
    assert expected <= {text.strip() for text in texts(drawn)}

    Path("states.csv").write_text("x,v,angle,spin\n10,0,0,0\n0,0,1,0\n0,0,1,0\n0,0,1,0\n")
    assert "yes 25%" in texts(
        run("export", "mine.py", "--to", "svg", "--data", "states.csv").stdout
    )
    assert "yes" in texts(run("export", "mine.py", "--to", "svg", "--episodes", 0).stdout)

    train("cdt:1+1")
    svg = run("export", "run", "--to", "svg").stdout
    assert {"Feature tree", "pole_angle", "f2"} <= set(texts(svg))
    assert len(set(re.findall(r'fill="(#\w+)"', svg))) > 15


@long_under_asan
def test_names_stay_text_and_nothing_need_be_installed():
    train("sdt:1")
    model = read_json("run/model.json")
    model["env"] = "coding:nonsense\nraise SystemExit(1) */"
    model["observations"]["names"] = ["class", "2 é): x */ ??/", "<script>&", "_class"]
    model["actions"]["names"] = ["a\rraise SystemExit(2)", '"""</td>\\']
    Path("odd.json").write_text(json.dumps(model))
    for words in (["export", "odd.json", "--to", "python"], ["show", "odd.json"]):
        calls = "print(policy(0, 0, 0.1, 1), policy(0, 0, -0.1, -1))"
        Path("odd.py").write_text(run(*words).stdout + calls)
        assert subprocess.check_output([sys.executable, "-I", "-S", "odd.py"]) == b"1 0\n"
    run("export", "odd.json", "--to", "c", "-o", "odd.c")
    subprocess.run([*STRICT, "odd.c", "-lm"], check=True)
    assert "<script>&" in texts(run("export", "odd.json", "--to", "svg").stdout)
    dot = run("export", "odd.json", "--to", "dot").stdout
    assert "<script>&" in texts(subprocess.check_output(["dot", "-Tsvg"], input=dot, text=True))


@long_under_asan
def test_export_needs_a_format_and_a_place():
    train("linear")
    assert "--to python" in refusal("export", "run")
    assert "no tree to draw" in refusal("export", "run", "--to", "svg")
    assert "cannot write" in refusal("export", "run", "--to", "python", "-o", "absent/policy.py")
    assert "the model itself" in refusal("export", "run", "--to", "c", "-o", "run/model.json")


def test_a_drawing_shows_clips_and_wraps_a_long_test():
    test = " or ".join(f"abs(angle_of_the_arm - {k}) < 0.1" for k in range(1, 5))
    Path("r.py").write_text(
        f"def policy(angle_of_the_arm):\n if {test}: return (max(angle_of_the_arm, 0),)\n"
        " return (min(max(2 * angle_of_the_arm, -1), 1.5),)\n"
    )
    for kind in "svg", "dot":
        drawing = run("export", "r.py", "--to", kind).stdout
        assert "clipped to [-1, 1.5]<" in drawing and "clipped to at least 0<" in drawing
        assert drawing.count("\xa0 or abs(") == 3 and "go on" not in drawing


def test_a_drawing_keeps_and_together_and_names_an_action_once():
    Path("r.py").write_text(
        "# env: Pendulum-v1\ndef policy(c, s, w):\n    torque = -3 * s\n"
        "    if w * abs(w) > 0.25 * s or c < -0.9 and w >= -0.01:\n        return (0,)\n"
        "    return (min(max(torque, -2), 2),)\n"
    )
    drawing = run("export", "r.py", "--to", "svg", "--episodes", 0).stdout
    assert "\xa0 or c &#60; -0.9 and w" in drawing
    assert ">torque<" in drawing and "torque = torque" not in drawing
