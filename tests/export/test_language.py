"""The whole rules language, against Python itself: actions, faults, sizes and limits."""

import ast
import json
from pathlib import Path

import numpy as np
import pytest

import exported
import glasstree
from helpers import load_policy, long, read_json, refusal, release_only, result, run
from random_programs import IMPORT, Writer, write

pytestmark = release_only


def python_actions(path, rows, width):
    policy = load_policy(path)
    actions = np.full((len(rows), width), np.nan)
    for index, row in enumerate(rows.tolist()):
        try:
            actions[index] = policy(*row)
        except (ValueError, ArithmeticError):
            continue
    return actions


@pytest.mark.parametrize("seed", [0, 1, *(pytest.param(seed, marks=long) for seed in range(2, 6))])
def test_random_programs_act_alike_in_the_library_python_c_and_onnx(seed):
    continuous = seed % 2 == 0
    width = 2 if continuous else 1
    path = write(Writer(seed).program(continuous))
    generator = np.random.default_rng(seed)
    rows = generator.uniform(-2.2, 3, (400, 3))
    # Whole numbers meet the equalities, and make some divisors 0.
    rows[np.arange(200), generator.integers(0, 3, 200)] = generator.choice([-2, -1, 1, 2], 200)
    expected = python_actions(path, rows, width)
    assert len(np.unique(expected[~np.isnan(expected)])) > 2
    paths = [
        exported.python_api(path, width),
        exported.python_export(path, width),
        exported.c_export(path, width if continuous else 0),
    ]
    if seed != 1:  # An export to ONNX takes a second.
        paths.append(exported.onnx_actions(exported.onnx_session(path, "--dtype", "float64")))
    for act in paths:
        np.testing.assert_allclose(act(rows), expected, rtol=1e-6, atol=1e-9)


GUARDED = """def policy(a, b):
    if b == 7:
        return (0, 0)
    if a != 0 and 1 / a > 2 or 0 <= b < sqrt(b):
        return (atan2(a, b), 1)
    return (atan2(a, b), cos(a) + b ** -1 + sqrt(a + 1) + (1 + b ** 64) ** -1)
"""


def test_every_path_has_no_action_just_where_python_raises():
    path = write(IMPORT + GUARDED)
    values = [-2, -1, -0.0, 0, 0.25, 1, 7, 1e9]
    rows = np.array([[a, b] for a in values for b in values])
    expected = python_actions(path, rows, 2)
    assert 10 < np.isnan(expected[:, 0]).sum() < 50
    session = exported.onnx_session(path, "--dtype", "float64")
    for act in exported.python_api(path, 2), exported.c_export(path, 2):
        exported.assert_same(act(rows), expected)
    exported.assert_same(exported.onnx_actions(session)(rows), expected)


def test_an_undefined_action_is_an_error_that_names_the_line():
    text = "def policy(x, v, a, w):\n    if sqrt(a) > w: return 1\n    return 0\n"
    path = write("# env: CartPole-v1\n" + IMPORT + text)
    write("x,v,a,w\n0,0,-1,0\n", "rows.csv")
    cause = "line 4 of the rules takes the root of a negative number, in sqrt(a);"
    assert cause in refusal("eval", path)
    assert cause in run("predict", path, "rows.csv", status=2).stderr
    assert cause in refusal("record", "CartPole-v1", "--teacher", path, "-o", "demos.csv")
    with pytest.raises(glasstree.InputError, match=r"observation 0: line \d+ .* in sqrt\(a\)"):
        glasstree.load(path).predict(np.array([0, 0, -1.0, 0]))


def test_a_float_at_either_threshold_of_an_abs_stands_for_it():
    path = write("def policy(a):\n    if abs(a) <= 0.1: return 1\n    return 0\n")
    rows = np.float32([[0.1], [-0.1], [-0.1000001]])
    for act in exported.python_api(path, 1), exported.c_export(path, 0):
        assert act(rows).ravel().tolist() == [1, 1, 0]


def count_numbers(node):
    """Counts the literals that are not 0, apart from exponents and returned discrete actions."""
    match node:
        case ast.Constant(value):
            return int(value != 0)
        case ast.BinOp(base, ast.Pow(), _):
            return count_numbers(base)
        case ast.Return(ast.Constant()):
            return 0
    return sum(map(count_numbers, ast.iter_child_nodes(node)))


SWING = """def policy(x, y, speed):
    energy = speed ** 2 / 2 + 15 * (x - 1)
    if -0.5 < atan2(y, x) < 0.5:
        return (min(max(-10 * y - 2 * speed, -2), 2),)
    return (min(max(-0.3 * (energy * speed), -2), 2),)
"""


def test_the_size_in_a_result_is_that_of_the_printed_text():
    path = write("# env: Pendulum-v1\n" + IMPORT + SWING)
    brief = ["--method", "naive", "--episodes", 2, "--search-steps", 2000]
    found = result("harden", path, *brief, "-o", "run")
    tree = ast.parse(Path("run/rules.py").read_text())
    assert any(isinstance(node, ast.Pow) for node in ast.walk(tree))
    comparisons = [node.ops for node in ast.walk(tree) if isinstance(node, ast.Compare)]
    assert found["conditions"] == sum(map(len, comparisons))
    assert found["numbers"] == count_numbers(tree)


def deep_program(test):
    """Puts the test as deep among blocks and `elif`s as rules may have it."""
    lines = ["def policy(a, b):"] + [" " * depth + "if a > 0:" for depth in range(1, 89)]
    indent = " " * 89
    lines += [f"{indent}if a < 0: return 0"] + [f"{indent}elif a < 0: return 0"] * 410
    return "\n".join([*lines, f"{indent}elif {test}: return 1", " return 0\n"])


def nested(form, count, core="a"):
    for _ in range(count):
        core = form.replace("$", core)
    return core


# For each size: the most that rules take, and an expression of that size.
LIMITS = {
    "brackets": (99, lambda count: nested("----($)", count)),
    "calls": (48, lambda count: nested("----abs(----($))", count)),
    "scores": (201, lambda count: f"max({', '.join(['a'] * count)})"),
    "factors": (96, lambda count: " * ".join((["a", "b"] + ["b", "2"] * count)[:count])),
    "ones": (1500, lambda count: "a" + " * 1" * count),
    "terms": (1500, lambda count: nested("----($)", 99, "a" + " + b" * count)),
    "nested terms": (500, lambda count: nested("($)" + " + b" * count, 3)),
}


@pytest.mark.parametrize("name", LIMITS)
def test_python_runs_the_largest_text_that_is_accepted(name):
    most, expression = LIMITS[name]

    def program(count):
        test = f"{expression(count)} > 0" + " or a < b" * 3000
        return write(deep_program(nested("(a < 0 or a > 0 and $)", 30, test)))

    assert "give a part" in refusal("show", program(most + 1))
    printed = write(run("show", program(most)).stdout, "printed.py")
    assert load_policy("rules.py")(1.0, 1.0) == load_policy(printed)(1.0, 1.0) == 1
    assert run("show", printed).stdout == Path(printed).read_text()


@pytest.mark.parametrize(
    ("test", "version"),
    [("a > 0 and not b > 2 * (a)", 1), ("abs(a) > 1", 2), ("a != 1", 2), ("0 < a < 1", 2)],
)
def test_a_model_is_stored_in_the_lowest_version_that_holds_its_rules(test, version):
    glasstree.load(write(f"def policy(a, b):\n if {test}: return 1\n return 0\n")).save("m.json")
    assert read_json("m.json")["version"] == version


def test_stored_shares_are_printed_but_not_read_from_the_text():
    glasstree.load(write("def policy(a):\n if a > 0: return 1\n return 0\n")).save("m.json")
    model = read_json("m.json")
    model["policy"]["shares"] = [1, 0.254, 0.746]
    path = write(json.dumps(model), "m.json")
    text = run("show", path).stdout
    assert "if a > 0:  # 25% of steps" in text
    assert "%" not in run("show", write(text)).stdout
    glasstree.load(path).save("again.json")
    assert read_json("again.json")["policy"] == model["policy"]
    for shares in [1, 0.5], [1, 0.5, 2], [1, 0.5, "0.5"]:
        model["policy"]["shares"] = shares
        assert '"shares"' in refusal("show", write(json.dumps(model), "m.json"))
