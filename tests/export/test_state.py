"""Rules with memory for a task, against Python itself, over whole episodes."""

import ast
import ctypes
import runpy
import subprocess
from pathlib import Path

import numpy as np
import pytest

import exported
import glasstree
from helpers import ROOT, STRICT, long, read_json, read_table, refusal, release_only, run
from random_programs import ARGUMENTS, IMPORT, Writer, write

pytestmark = release_only

# C's export has the second name too.
CELLS = ["total", "policy_state", "mode"]


def random_program(seed, continuous, size):
    writer = Writer(seed)
    cells, chance = CELLS[:size], writer.chance
    writer.names += cells

    def leaf():
        action = f"({writer.expression()}, {cells[0]})" if continuous else chance.randrange(5)
        # Bounded values keep a difference in the last digit from growing.
        forms = ["0.5 * sin({})", "min(max({}, -1), 2) / 4", "2", chance.choice(cells)]
        values = ", ".join(chance.choice(forms).format(writer.expression(1)) for _ in cells)
        state = chance.choice([f"({values})"] * 3 + ["state"])
        return chance.choice(["return {}, {}", "return ({}, {})"]).format(action, state)

    lines = [f"def policy(state, {', '.join(ARGUMENTS)}):", f"{', '.join(cells)} = state"]
    lines.append(f"if {writer.test(1)}: state = {', '.join(reversed(writer.names[-size:]))}")
    lines.append(f"if {writer.test(1)}: {cells[0]}, {cells[-1]} = {cells[-1]}, 0.3 * y1")
    lines += [f"if ({writer.test(1)}) and y1 > {2 - k / 2}: {leaf()}" for k in range(6)]
    lines.insert(2, f"{cells[0]} = 0.5 * sin({cells[0]} + y1)")
    lines.append(f"if NAN > 0: return {'(y1, NAN)' if continuous else 5}, ({', '.join(cells)})")
    start = ", ".join(["0.25", "-1", "0"][:size])
    return f"{IMPORT}START = {start}\n" + "\n    ".join([*lines, leaf()])


def follow(step, start, rows, masks):
    """Returns each step's action and next state in a row. A step with no action keeps the state."""
    state, found = np.array(start, float).ravel(), []
    for row, mask in zip(rows, masks, strict=True):
        try:
            action, state = step(state, row, mask)
        except (ValueError, ArithmeticError, glasstree.InputError):
            action = np.nan
        action, state = np.ravel(action).astype(float), np.array(state, float).ravel()
        found.append([np.nan if np.isnan(action).any() else action @ 7.0 ** np.arange(len(action))])
        found[-1] += state.tolist()
    return np.array(found)


def in_python(path):
    module = runpy.run_path(path)

    def step(state, row, mask):
        numbers = tuple(state.tolist()) if len(state) > 1 else state.item()
        keywords = {} if mask is None else {"allowed": mask}
        return module["policy"](numbers, *row.tolist(), **keywords)

    return step, module.get("START", 0)


def in_library(path):
    policy = glasstree.load(path)

    def step(state, row, mask):
        return policy.predict(row, state, action_masks=mask)

    return step, policy.start_state


def in_c(path, size, width):
    run("export", path, "--to", "c", "-o", "exported.c")
    built = Path(f"exported{next(exported.LIBRARY_NUMBERS)}.so").absolute()
    subprocess.run([*STRICT, "-Wmissing-prototypes", "exported.c", "-o", built, "-lm"], check=True)
    library, start = ctypes.CDLL(str(built)), np.empty(size)
    library.policy_start(start.ctypes)

    def step(state, row, mask):
        name = "policy" + "_masked" * (mask is not None) + "_double" * (row.dtype == np.float64)
        arguments = [state.ctypes, row.ctypes] + ([] if mask is None else [mask.ctypes])
        if width == 0:
            action = library[name](*arguments)
            return np.nan if action == -1 else action, state
        written = np.zeros(width, row.dtype)
        library[name](*arguments, written.ctypes)
        return written, state

    return step, start


def in_onnx(path, dtype):
    session = exported.onnx_session(path, "--dtype", dtype)
    start = ast.literal_eval(session.get_modelmeta().custom_metadata_map["start"])

    def step(state, row, mask):
        inputs = {"observation": row[None]} | ({} if mask is None else {"allowed": mask[None]})
        if state.tolist() != start:  # which is the input's default
            inputs["state"] = state[None]
        action, state = session.run(["action", "next_state"], inputs)
        return np.where(action == -1, np.nan, action) if action.dtype == np.int64 else action, state

    return step, start


def assert_all_act_alike(path, rows, size, width, masks=None, with_onnx=True):
    masks = [None] * len(rows) if masks is None else masks
    expected = follow(*in_python(path), rows, masks)
    printed = write(run("export", path, "--to", "python").stdout, "printed.py")
    assert run("show", printed).stdout == Path(printed).read_text()
    paths = [in_python(printed), in_library(path), in_c(path, size, width)]
    if with_onnx:  # An export to ONNX takes a second.
        paths.append(in_onnx(path, rows.dtype.name))
    for step, start in paths:
        np.testing.assert_allclose(follow(step, start, rows, masks), expected, 1e-5, 1e-6)
    return expected


@pytest.mark.parametrize("seed", [0, 1, *(pytest.param(seed, marks=long) for seed in range(2, 8))])
def test_random_programs_with_state_act_alike_in_the_library_python_c_and_onnx(seed):
    continuous, size = seed % 2 == 0, 3 - seed // 2 % 2
    path = write(random_program(seed, continuous, size))
    rows = np.random.default_rng(seed).uniform(-2.2, 3, (200, 3))
    found = assert_all_act_alike(path, rows, size, 2 * continuous, with_onnx=seed != 1)
    assert len(np.unique(found[:, 1:], axis=0)) > 10


@pytest.mark.parametrize(
    ("name", "inputs", "size", "width"), [("relay", 4, 1, 0), ("filter", 3, 3, 1)]
)
def test_rules_as_engineers_write_them_mean_what_they_do_in_python(name, inputs, size, width):
    path = write((ROOT / "tests" / "fuzz" / "rules" / f"{name}.py").read_text())
    rows = np.random.default_rng(0).normal(0, 0.6 if width else 0.02, (100, inputs))
    assert_all_act_alike(path, np.float32(rows), size, width, with_onnx=False)


@pytest.mark.parametrize(
    "actions", ["range(3)", pytest.param(str(tuple(np.ndindex(2, 3))), marks=long)]
)
def test_a_state_goes_with_masks_and_stays_where_nothing_is_allowed(actions):
    names = ["0", "1", "2"] if "range" in actions else list(map(str, ast.literal_eval(actions)))
    fixture = (ROOT / "tests" / "fixtures" / "v2" / "models" / "masked_rules.py").read_text()
    function = fixture[fixture.index("def first_allowed") :].splitlines()
    function[2] = f"    actions = {actions}"
    lines = [
        "def policy(state, x, allowed=None):",
        f"    if x > state: return first_allowed(allowed, {names[2]}, {names[1]}), x",
        f"    return (first_allowed(allowed, {names[1]}), state - 0.25)",
    ]
    generator = np.random.default_rng(0)
    rows, masks = generator.normal(size=(60, 1)), generator.random((60, len(names))) < 0.3
    path = write("\n".join(lines + function))
    found = assert_all_act_alike(path, rows, 1, 0 if "range" in actions else 2, masks)
    assert np.isnan(found[:, 0]).any()


@pytest.mark.parametrize(
    ("start", "body", "remedy"),
    [
        ("START = None", "return 0, x", "write START = 0"),
        ("", "a = 1\n    return a, x", "return each in a branch"),
        ("", "return 0, (x, x)", "START = (0, 0)"),
        ("", "a, b = state\n    return 0, a", "START = (0, 0)"),
        ("", "return 0, state[0]", "START = (0, 0)"),
        ("START = 0", "return 0", "a comma and the next state"),
        ("START = 0", "return 0, x > 1", "give 1 or 0 in the branches"),
        ("START = 0", "return 0, x, x", "go in brackets"),
        ("START = (0, 0)", "return 0, x", "of 2 numbers as START has"),
        ("START = (0, 0)", "return 0, (state, x)", "state[0]"),
        ("START = (0, 0)", "return 0, (state[2], x)", "add it to START"),
        ("START = (0, 0)", "state[0] = x\n    return 0, state", "assign a new one"),
        ("START = (0, 0)", "a, b, c = state\n    return 0, state", "give each number one"),
        ("START = (0, 0)", "if x > 0: kept = (x, x)\n    return 0, kept", "in each branch"),
    ],
)
def test_a_state_that_rules_cannot_keep_is_refused_with_a_remedy(start, body, remedy):
    assert remedy in refusal("show", write(f"{start}\ndef policy(state, x):\n    {body}\n"))


def test_comments_say_how_each_state_is_reached():
    relay = (ROOT / "tests" / "fuzz" / "rules" / "relay.py").read_text()
    assert "# state 1: after 3 * angle + spin > 0.05\n" in run("show", write(relay)).stdout
    text = """# env: CartPole-v1
START = (0, 0, 0)
def policy(state, x, v, a, w):
    side, cue, total = state
    if x != 0: cue = x
    if a + side + cue > total: return 1, (1, cue, total + a)
    return 0, (0, cue, 0)
"""
    assert run("show", write(text)).stdout.splitlines()[1:5] == [
        '# side 0: at the start, or after "push left"',
        '# side 1: after "push right"',
        "# cue is x at the last step with x != 0",
        "START = (0, 0, 0)",
    ]
    drawing = run("export", "rules.py", "--to", "dot", "--episodes", 2).stdout
    assert "then total = total + a" in drawing
    assert "then cue" not in drawing


COUNTER = "START = 1.5\ndef policy(state, x):\n    return (state,), state + x\n"


def test_predict_keeps_a_state_for_each_environment():
    policy = glasstree.load(write(COUNTER))
    rows = np.array([[1.0], [10.0]])
    actions, first = policy.predict(rows, None, np.array([True, True]))
    assert actions.tolist() == [[1.5], [1.5]]
    actions, second = policy.predict(rows, first, np.array([False, True]))
    assert actions.tolist() == [[2.5], [1.5]]
    assert (first.tolist(), second.tolist()) == ([[2.5], [11.5]], [[3.5], [11.5]])
    with pytest.raises(glasstree.InputError, match="what the last call returned"):
        policy.predict(rows, first[0])


def test_predict_on_a_table_follows_interleaved_episodes():
    write("episode,x\na,1\nb,10\na,1\nb,10\na,0\n", "rows.csv")
    found = read_table(run("predict", write(COUNTER), "rows.csv").stdout)
    assert found.ravel().tolist() == [1.5, 1.5, 2.5, 11.5, 3.5]
    done = run("predict", "rules.py", write("x\n1\n1\n", "rows.csv"))
    assert read_table(done.stdout).ravel().tolist() == [1.5, 2.5]
    assert "one episode" in done.stderr


def test_a_model_file_keeps_the_start_and_unknown_shares():
    text = "START = 2\ndef policy(state, x):\n if x > state: return 1, x\n return 0, 3\n"
    glasstree.load(write(text)).save("m.json")
    model = read_json("m.json")
    assert (model["version"], model["policy"]["lines"][0]) == (2, "START = 2")
    write(
        Path("m.json").read_text().replace('"lines"', '"shares": [1, null, 1], "lines"'), "m.json"
    )
    assert "    if x > state:\n" in run("show", "m.json").stdout
