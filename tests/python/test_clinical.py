"""The Python API on tables of visits."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone, is_regressor
from sklearn.metrics import get_scorer
from sklearn.model_selection import GroupKFold, cross_val_predict, cross_val_score

import glasstree
from clinic import NO_BASELINES, predict
from helpers import release_only, run

pytestmark = [release_only, pytest.mark.filterwarnings("ignore:the actions are only in y")]
QUICK = {
    name[2:].replace("-", "_"): value
    for name, value in zip(NO_BASELINES[::2], NO_BASELINES[1::2], strict=True)
}
TINY = {"restarts": 1, "updates": 200, "growth": False, "baselines": False}
ROLES = {"id": "patient", "time": "date", "action": "decision"}


def test_a_dataframe_gives_the_commands_model_in_any_order_of_rows(fitted_ward):
    frame = pd.read_csv("run.csv", parse_dates=["date"], dayfirst=True)
    model = pickle.loads(pickle.dumps(glasstree.fit(frame.set_index("patient"), **ROLES, **QUICK)))
    assert model.classes_.tolist() == ["refer", "treat", "wait"]
    shuffled = frame.sample(frac=1, random_state=0)
    probabilities = model.predict_proba(shuffled)
    expected = predict("run", fitted_ward)[shuffled.index]
    np.testing.assert_allclose(np.sort(probabilities), np.sort(expected))
    np.testing.assert_allclose(
        glasstree.load("run").predict_proba("run.csv")[shuffled.index], probabilities
    )
    assert (model.predict(shuffled) == model.classes_[probabilities.argmax(1)]).all()
    assert model.score(frame) == pytest.approx((model.predict(frame) == frame["decision"]).mean())
    assert model.result_["auroc"] > 0.95 and "<svg" in model._repr_svg_()
    assert model.audit(frame)["anomalous"] < 50
    assert "smoker" in model.explain(frame).summary
    smaller = glasstree.harden(model, data=frame, max_conditions=1)
    assert smaller.result_["conditions"] == 1


def test_scikit_learn_clones_and_cross_validates_it_on_arrays():
    values = np.random.default_rng(0).normal(size=(120, 5, 2))
    treated = values[..., 1] > 0.3
    model = glasstree.ClinicalModel(max_conditions=2, **QUICK)
    with pytest.raises(ValueError, match="not fitted"):
        model.predict(values)
    with pytest.raises(ValueError, match="did you mean seed="):
        model.set_params(sed=1)
    assert model.fit(values, treated).predict_proba(values).shape == (120, 5, 2)
    assert model.classes_.dtype == bool and (model.predict(values) == treated).mean() > 0.95
    for copy in (clone(model), model.clone()):
        assert copy.get_params() == model.get_params() and not hasattr(copy, "classes_")

    patients, times = np.divmod(np.arange(600), 5)
    table = np.column_stack([patients, times, values.reshape(600, 2)])
    model.set_params(id=0, time=1)
    folds = {"groups": patients, "cv": GroupKFold(2), "scoring": "roc_auc", "error_score": "raise"}
    assert cross_val_score(model, table, treated.ravel(), **folds).min() > 0.95


def test_labels_keep_their_type_durations_are_numbers_and_a_leak_is_a_warning():
    lactate = np.random.default_rng(0).uniform(1, 3, 400).round(1).astype(np.float32)
    patients, days = np.divmod(np.arange(400), 4)
    frame = pd.DataFrame({"id": patients, "time": pd.to_timedelta(days, "D"), "lactate": lactate})
    frame["action"] = lactate >= np.float32(2.1)
    with pytest.warns(UserWarning, match="lactate.*gives the action away"):
        glasstree.fit(frame, out="run", **QUICK)
    assert (glasstree.load("run").predict(frame) == frame["action"]).all()
    frame.assign(time=days).to_csv("t.csv", index=False)
    visit = glasstree.load("run").export("python", data=frame, patient=3, visit=2)
    assert visit == run("show", "run", "--data", "t.csv", "--patient", 3, "--visit", 2).stdout


def test_a_fit_from_a_guideline_predicts_without_the_actions():
    run("synth", "--patients", 40, "-o", "cohort.csv")
    Path("guide.py").write_text(
        "def policy(test):\n    if test > 0.5:\n        return 1\n    else:\n        return 0\n"
    )
    frame = pd.read_csv("cohort.csv")
    actions = frame.pop("action")
    model = glasstree.ClinicalModel(init="guide.py", **QUICK).fit(frame, actions)
    assert model.predict_proba(frame).shape == (len(frame), 2)


def small_frame(actions=("wait", "treat")):
    x = np.random.default_rng(0).uniform(1, 3, 120).round(1)
    patients, days = np.divmod(np.arange(120), 3)
    times = pd.Timestamp("2024-01-01") + pd.to_timedelta(days, "D")
    frame = pd.DataFrame({"id": [f"{number:03}" for number in patients], "time": times, "x": x})
    return frame.assign(action=np.where(x > 2, actions[1], actions[0]))


@pytest.mark.parametrize("actions", [("wait", "treat"), (2, 1)])
def test_cross_val_predict_may_encode_the_labels(actions):
    frame = small_frame(actions)
    folds = {"groups": frame["id"], "cv": GroupKFold(2), "method": "predict_proba"}
    model = glasstree.ClinicalModel(actions=actions, **TINY)
    inside = cross_val_predict(model, frame, frame["action"], **folds)
    with (
        pytest.warns(UserWarning, match="only in y"),
        pytest.warns(UserWarning, match=f'0 is "{actions[1]}"'),
    ):
        apart = cross_val_predict(model, frame.drop(columns="action"), frame["action"], **folds)
    for probabilities in (inside, apart):
        assert ((probabilities[:, 0] > 0.5) == (frame["x"] > 2)).mean() > 0.9


def test_a_model_of_doses_is_a_regressor_with_scikit_learns_attributes():
    frame = small_frame().assign(action=lambda frame: 3 * frame["x"])
    assert is_regressor(glasstree.ClinicalModel(action_type="continuous"))
    model = glasstree.ClinicalModel(random_state=3, **TINY).fit(frame)
    assert is_regressor(model) and get_scorer("r2")(model, frame, frame["action"]) > 0.5
    assert model.n_features_in_ == 4 and model.feature_names_in_.tolist() == list(frame)
    assert model.result_["seed"] == 3


def test_its_tables_join_with_the_frame():
    frame = small_frame(("None", "=treat")).sample(frac=1, random_state=0)
    model = glasstree.fit(frame, folds=2, **TINY)
    for table in (model.predict_table(frame), model.out_of_fold_table(), model.audit_table(frame)):
        joined = frame.merge(table, on=["id", "time"], suffixes=("", "_recorded"))
        assert len(joined) == len(frame) and (joined["predicted"] == joined["action"]).mean() > 0.8


def test_a_categorical_is_a_category_and_a_masked_value_is_missing():
    frame = small_frame()
    data = {name: frame[name] for name in frame}
    data["ward, coded"] = pd.Categorical(np.arange(120) % 3)
    data["x"] = np.ma.masked_array(np.where(frame["x"] > 2, 1e6, frame["x"]), frame["x"] > 2)
    model = glasstree.fit(data, harden=False, **TINY)
    assert {"x_missing", "ward, coded=2"} <= set(model.model_.feature_names)
