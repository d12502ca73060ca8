"""One input gives one action on every path: on a threshold, beside it, and with NaN."""

import ctypes
import inspect
import json
import random
import subprocess
from pathlib import Path

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest

import exported
import glasstree
from exported import assert_same
from helpers import (
    ROOT,
    STRICT,
    load_policy,
    long,
    play,
    read_json,
    refusal,
    release_only,
    result,
    run,
)

MODELS = ROOT / "tests" / "fixtures" / "v1" / "models"
CONDITIONS = 12
BAD_VALUES = [np.nan, np.inf, -np.inf]
LIMIT = "def policy(level):\n    if level > 0.3:\n        return 1\n    return 0\n"

pytestmark = release_only


def random_rules(seed, continuous):
    """Returns the text of rules on a, b and c, and the values at which their conditions turn.

    The action counts the conditions that hold, so that none hides behind another.
    """
    chance = random.Random(seed)
    values = [float(f"{chance.uniform(-3, 3):.{digits}g}") for digits in (1, 2, 3, 6)]
    turning = []

    def condition():
        x, y = chance.sample("abc", 2)
        value, sign = chance.choice(values), chance.choice(["<", "<=", ">", ">=", "=="])
        turning.append(value)
        return chance.choice(
            [
                f"{x} {sign} {value}",
                f"{value} {sign} {x}",
                f"{x} - {value} {sign} 0",
                f"-3 * {x} {sign} {-3 * value:.7g}",
                f"twice {sign} {2 * value}",
                f"{x} + 0.7 * {y} {sign} {value}",
                f"{x} {sign} {value} and {x} {sign} {y}",
            ]
        )

    lines = ["def policy(a, b, c):", "twice = 2 * c", "held = 0"]
    lines += [f"if {condition()}: held = held + 1" for _ in range(CONDITIONS)]
    if continuous:
        lines.append(f"return (min(max(held + {chance.random():.2f} * a, 1), 9),)")
    else:
        lines += [f"if held == {count}: return {count}" for count in range(CONDITIONS)]
        lines.append(f"return {CONDITIONS}")
    return "\n    ".join(lines), sorted(set(turning))


def beside(values, dtype):
    nearest = np.array(values, dtype)
    return [float(np.nextafter(value, dtype(side))) for value in nearest for side in (-9, 9)]


def rows_near(values, seed):
    """Returns rows that a float32 stands for, and rows that only doubles tell from those."""
    generator = np.random.default_rng(seed)
    plain = [*values, *values, *beside(values, np.float32), 0]
    fine = [*plain, *beside(values, np.float64), *np.float32(values).tolist()]
    return generator.choice(plain, (300, 3)), generator.choice(fine, (300, 3))


@pytest.mark.parametrize("continuous", [False, True], ids=["discrete", "continuous"])
@pytest.mark.parametrize("seed", [0, 1, *(pytest.param(seed, marks=long) for seed in range(2, 12))])
def test_random_rules_act_as_their_text_on_and_beside_thresholds(seed, continuous):
    text, values = random_rules(seed, continuous)
    Path("rules.py").write_text(text)
    plain, fine = rows_near(values, seed)
    policy = load_policy("rules.py")

    def read(rows):
        return np.array([policy(*row) for row in rows.tolist()]).reshape(len(rows), 1)

    width = 1 if continuous else 0
    api, compiled = exported.python_api("rules.py", 1), exported.c_export("rules.py", width)
    for_floats, for_doubles = [api, compiled], [api, compiled, exported.command("rules.py", 1)]
    if seed > 1 or (seed, continuous) == (0, False):  # An export to ONNX takes a second.
        for paths, flags in (for_floats, []), (for_doubles, ["--dtype", "float64"]):
            paths.append(exported.onnx_actions(exported.onnx_session("rules.py", *flags)))
    for act in for_floats:
        assert_same(act(np.float32(plain)), read(plain))
    for act in for_doubles:
        assert_same(act(fine), read(fine))
    # The rows tell a float32 that stands for a threshold from one that is taken as it is.
    assert np.abs(read(np.float32(plain)) - read(plain)).max() > 0.5


@pytest.mark.parametrize(
    ("test", "value"),
    [("x <= 0.123456789", 0.123456789), ("x < 0.50000001", 0.5), ("x > 9000001.5", 9000002)],
)
def test_a_threshold_with_more_digits_than_a_float32_holds(test, value):
    Path("rules.py").write_text(f"def policy(x):\n    if {test}: return 1\n    return 0\n")
    assert glasstree.load("rules.py").predict(np.float32([value]))[0] == 1


def test_each_part_of_an_observation_keeps_its_own_precision():
    Path("rules.py").write_text(
        "def policy(a, b):\n    if a <= 0.1 and b > 0.1: return 1\n    return 0\n"
    )
    policy = glasstree.load("rules.py")
    parts = {"a": np.float32([0.1]), "b": np.nextafter([0.1], 1)}
    assert policy.predict(parts)[0] == 1
    assert policy.predict(pd.DataFrame(parts))[0].tolist() == [1]


class Levels(gym.Env):
    """Shows tenths, and pays the action."""

    action_space = gym.spaces.Discrete(2)

    def __init__(self, dtype):
        self.observation_space = gym.spaces.Box(0, 1, (1,), dtype)

    def observe(self):
        return np.array([self.np_random.integers(6) / 10], self.observation_space.dtype)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return self.observe(), {}

    def step(self, action):
        return self.observe(), float(action), self.np_random.random() < 0.05, False, {}


@pytest.mark.skipif(np.lib.NumpyVersion(np.__version__) < "2.0.0", reason="needs NumPy 2")
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_scores_are_those_of_a_plain_loop_whose_observations_lie_on_the_threshold(dtype):
    Path("rules.py").write_text(LIMIT)
    Path("levels.py").write_text(
        "import gymnasium as gym\nimport numpy as np\n"
        + inspect.getsource(Levels)
        + f"gym.register('Levels-v0', lambda: Levels('{dtype}'), max_episode_steps=1000)\n"
    )
    returns = [play(Levels(dtype), load_policy("rules.py"), seed) for seed in range(8)]
    score = result("eval", "rules.py", "--env", "levels:Levels-v0", "--episodes", 8, "--seed", 0)
    assert score["return_mean"] == pytest.approx(np.mean(returns))


@long
def test_a_soft_model_reads_a_double_as_its_float32_on_every_path():
    model = read_json(MODELS / "sdt.json")
    model["mode"] = "hard"
    model["observations"] |= {"mean": [0.1, 0, 0, 0], "scale": [1] * 4}
    tree = {"children": [[1, 2]], "gates": [[0, -1, 0, 0, 0]], "logits": [[0, 1], [1, 0]]}
    model["policy"]["trees"] = [tree]
    Path("soft.json").write_text(json.dumps(model))
    rows = np.array([[0.1, 0, 0, 0], [0.0999, 0, 0, 0]])
    session = exported.onnx_session("soft.json", "--dtype", "float64")
    paths = [exported.python_api, exported.python_export, exported.command]
    for act in [path("soft.json", 1) for path in paths]:
        assert_same(act(rows), [[0], [1]])
    for act in exported.c_export("soft.json", 0), exported.onnx_actions(session):
        assert_same(act(rows), [[0], [1]])


@pytest.mark.parametrize(
    ("name", "width"),
    [
        ("swing.py", 1),
        ("mlp.json", 0),
        pytest.param("pole.py", 0, marks=long),
        pytest.param("laws.json", 1, marks=long),
    ],
)
def test_nan_and_infinity_have_no_action(name, width):
    model = MODELS / name
    names = glasstree.load(model).feature_names
    good = np.full((1, len(names)), 0.25)
    bad = [np.where(np.eye(len(names)), value, good) for value in [*BAD_VALUES, 1e39]]
    doubles, floats = np.concatenate([good, *bad]), np.float32(np.concatenate([good, *bad[:-1]]))
    api, compiled = exported.python_api(model, 1), exported.c_export(model, width)
    cases = [(api, floats), (api, doubles), (compiled, floats), (compiled, doubles)]
    cases.append((exported.onnx_actions(exported.onnx_session(model)), floats))
    if name.endswith(".json"):
        cases.append((exported.python_export(model, 1), doubles))
    for act, rows in cases:
        assert np.isnan(act(rows)[:, 0]).tolist() == [False] + [True] * (len(rows) - 1)
    for value in BAD_VALUES:
        Path("bad.csv").write_text(f"{','.join(names)}\n{value}{',0' * (len(names) - 1)}\n")
        assert names[0] in refusal("predict", model, "bad.csv")


def test_a_sum_that_overflows_to_nan_is_not_clipped_to_a_bound():
    Path("rules.py").write_text(
        "def policy(a):\n    return (min(max(1e300 * a - 1e300 * a, -2), 2),)\n"
    )
    for act in exported.c_export("rules.py", 1), exported.python_export("rules.py", 1):
        assert np.isnan(act(np.array([[1e30]]))).all()


def test_exports_of_visits_keep_their_state_on_nan_and_predict_nothing():
    Path("rules.py").write_text(
        "# actions: wait, treat\ndef policy(state, x):\n"
        "    if x <= 2: return (0.9, 0.1), 0\n    return (0.2, 0.8), 1\n"
    )
    run("export", "rules.py", "--to", "c", "-o", "policy.c")
    subprocess.run([*STRICT, "policy.c", "-o", "visits.so"], check=True)
    policy, prediction = ctypes.CDLL(str(Path("visits.so").absolute())).policy, np.zeros(2)
    assert policy(0, np.array([np.nan]).ctypes, prediction.ctypes) == 0
    assert np.isnan(prediction).all()

    inputs = {"state": np.array([0, 0]), "observation": np.array([[3], [np.nan]])}
    action, probabilities, state = exported.onnx_session("rules.py").run(None, inputs)
    assert (action.tolist(), state.tolist()) == ([1, -1], [1, 0])
    assert_same(probabilities, [[0.2, 0.8], [np.nan, np.nan]])

    run("export", MODELS / "recurrent.json", "--to", "python", "-o", "soft.py")
    soft = load_policy("soft.py")
    with pytest.raises(ValueError, match="must be finite"):
        soft(0, *[np.nan] * (soft.__code__.co_argcount - 1))
