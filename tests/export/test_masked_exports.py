"""Models with action masks choose alike in the Python API and in every export."""

import itertools
import json
from pathlib import Path

import numpy as np
import pytest

import exported
import glasstree
from exported import assert_same
from helpers import ROOT, load_policy, long, read_json, read_table, refusal, release_only, run

FIXTURES = ROOT / "tests" / "fixtures"
NUMBERS = [-1, 0, 1, 2, 3, 4]
TUPLES = list(itertools.product([0, 1], [-1, 0, 1]))
NO_ACTION = -2

pytestmark = release_only


def write_model(kind, actions):
    """Writes a random soft model. Some logits lie so far apart that probabilities round to 0."""
    generator = np.random.default_rng(5)

    def rows(count, width):
        return generator.normal(size=(count, width)) * generator.choice([1, 1, 900], (count, 1))

    tree = {"children": [[1, 2], [3, 4], [5, 6]], "gates": rows(3, 3).tolist()}
    policies = {
        "tree": {"temperature": 1, "trees": [tree | {"logits": rows(4, 6).tolist()}]},
        "mlp": {"activation": "tanh", "layers": [{"units": rows(6, 3).tolist()}]},
    }
    model = read_json(FIXTURES / "v2" / "models" / "masked_tree.json")
    model["observations"] = {"names": ["allowed", "b"], "mean": [0, 0], "scale": [1, 1]}
    start = 0 if actions is TUPLES else actions[0]
    model["actions"] |= {"start": start, "names": list(map(str, actions))}
    model["policy"] = {"kind": kind, **policies[kind]}
    Path("model.json").write_text(json.dumps(model))


def rows_and_masks():
    """Every mask four times. The first allows nothing."""
    masks = np.array(list(itertools.product([False, True], repeat=6)) * 4)
    return np.random.default_rng(0).normal(size=(len(masks), 2)).astype(np.float32), masks


def assert_exports_agree(model, actions):
    """Returns the actions under the masks, and the ONNX session."""
    rows, masks = rows_and_masks()
    written = 2 if actions is TUPLES else 0
    api, session = exported.python_api(model, max(1, written)), exported.onnx_session(model)
    expected = api(rows, masks)
    for action, mask in zip(expected, masks, strict=True):
        if mask.any():
            assert mask[actions.index(tuple(action) if written else action[0])]
        else:
            assert np.isnan(action).all()
    compiled = exported.c_export(model, written, no_action=NO_ACTION)
    text = exported.python_export(model, max(1, written))
    for act in compiled, text, exported.onnx_actions(session, NO_ACTION):
        assert_same(act(rows, masks), expected)
        assert_same(act(rows), api(rows))
    assert_same(compiled(np.float64(rows), masks), expected)
    assert_same(compiled(np.float64(rows)), api(rows))
    return expected, session


@pytest.mark.parametrize(
    ("kind", "actions"), [("mlp", NUMBERS), pytest.param("tree", TUPLES, marks=long)]
)
def test_a_soft_model_shares_its_probability_among_the_allowed_actions(kind, actions):
    write_model(kind, actions)
    _, session = assert_exports_agree("model.json", actions)
    rows, masks = (array[1:64] for array in rows_and_masks())
    policy = glasstree.load("model.json")
    shares = policy.predict_proba(rows, action_masks=masks)
    kept = policy.predict_proba(rows) * masks
    totals = kept.sum(axis=1, keepdims=True)
    assert shares * totals == pytest.approx(kept)
    assert shares.sum(axis=1) == pytest.approx(1)
    found = session.run(["probabilities"], {"observation": rows, "allowed": masks})[0]
    assert found == pytest.approx(shares, abs=1e-6)
    sampled = policy.predict(rows, deterministic=False, action_masks=masks)[0].tolist()
    for action, mask in zip(sampled, masks, strict=True):
        assert mask[actions.index(tuple(action) if actions is TUPLES else action)]


@pytest.mark.parametrize(
    "actions", [TUPLES, pytest.param(NUMBERS, marks=long)], ids=["tuples", "numbers"]
)
def test_the_rules_of_a_tree_choose_as_its_hard_mode_does(actions):
    write_model("tree", actions)
    Path("rules.py").write_text(run("show", "model.json").stdout)
    expected, _ = assert_exports_agree("rules.py", actions)
    hard = exported.python_export("model.json", expected.shape[1], "--mode", "hard")
    assert_same(hard(*rows_and_masks()), expected)
    with pytest.raises(ValueError, match="a truth value for each action"):
        load_policy("rules.py")(0, 0, allowed=[1, 2])
    assert "else " in run("export", "rules.py", "--to", "dot").stdout


def test_predict_takes_masks_as_environments_give_them():
    write_model("tree", TUPLES)
    policy, rows = glasstree.load("model.json"), rows_and_masks()[0][:3]
    for mask in [0, 1, 1, 0, 0], ([0, 1], [1, 0, 0]), [[0, 0, 0, 1, 0, 0]] * 3:
        assert policy.predict(rows, action_masks=mask)[0].tolist() == [[1, -1]] * 3
    for mask, cause in ([1, 1], "2 values"), ([[1] * 6] * 2, "2 masks for 3"), ([0] * 6, "no act"):
        with pytest.raises(glasstree.InputError, match=cause):
            policy.predict(rows, action_masks=mask)


def test_a_model_without_masks_ignores_them_and_says_so():
    policy = glasstree.load(FIXTURES / "v1" / "models" / "pole.py")
    with pytest.warns(UserWarning, match="ignores them"):
        assert policy.predict([0, 0, 0.2, 1], action_masks=[1, 0])[0] == 1
    policy.save("model.json")
    assert read_json("model.json")["version"] == 1


def test_predict_says_when_a_table_has_no_masks():
    model = FIXTURES / "v2" / "models" / "masked_rules.py"
    done = run("predict", model, FIXTURES / "steps.csv", "--features", "a,b,c,d")
    assert "every action counts as allowed" in done.stderr


def test_masks_must_fit_the_policy_and_the_task():
    model = read_json(FIXTURES / "v2" / "models" / "masked_rules.json")
    del model["actions"]["masks"]
    Path("model.json").write_text(json.dumps(model))
    assert '"masks" does not fit' in refusal("show", "model.json")
    rules = FIXTURES / "v2" / "models" / "masked_rules.py"
    Path("rules.py").write_text("# env: CartPole-v1\n" + rules.read_text())
    assert "mend its line `actions =`" in refusal("show", "rules.py")


def test_rules_with_masks_are_no_guideline_for_visits():
    Path("t.csv").write_text("id,time,a,b,c,d,action\n1,0,0,0,0,0,0\n")
    rules = ROOT / "tests" / "fixtures" / "v2" / "models" / "masked_rules.py"
    assert "drop allowed=None" in refusal("fit", "t.csv", "--init", rules)


def test_predict_obeys_the_masks_of_a_table():
    header = "a,b,c,d,allowed_0,allowed_1,allowed_2"
    Path("rows.csv").write_text(f"{header}\n0,0,1,0,1,1,1\n0,0,1,0,1,1,0\n0,0,1,0,1,0,0\n")
    for name in "masked_rules.py", "masked_tree.json":
        done = run("predict", FIXTURES / "v2" / "models" / name, "rows.csv")
        assert read_table(done.stdout)[:, 0].tolist() == [2, 1, 0]
        assert "mask" not in done.stderr
