import re
import subprocess
import xml.etree.ElementTree as ET
from pathlib import Path

import numpy as np
import pytest
from sklearn import metrics

from clinic import NO_BASELINES, QUICK, ROLES, fit, follow_rules, predict, read, ward
from helpers import (
    ROOT,
    SHARED,
    long,
    long_under_asan,
    read_json,
    refusal,
    release_only,
    result,
    run,
    run_onnx,
)


@release_only
@long
def test_the_walk_through_runs_and_finds_the_doctors_rule():
    page = (ROOT / "docs/clinical.md").read_text()
    printed = [
        run(*line.split()[1:], *(NO_BASELINES if "--folds" in line else [])).stdout
        for line in page.splitlines()
        if line.startswith("glasstree ")
    ]
    shown = re.search(r"```python\n(.*?)```", page, re.S)[1]
    assert re.sub(r"0\.\d+", "p", shown) in re.sub(r"0\.\d+", "p", printed[1])
    found = read_json("runs/cohort/result.json")
    assert found["soft"]["auroc"] >= 0.995 and found["soft"]["brier"] <= 0.01
    assert found["auroc"] >= 0.99 > found["baselines"]["static_tree"]["auroc"]
    assert set(found["baselines"]) == {
        "previous_action",
        "action_history",
        "logistic",
        "static_tree",
        "lstm",
    }


def test_the_simulated_cohort_is_as_described():
    run("synth", "-o", "cohort.csv", "--patients", 4000)
    table = np.loadtxt("cohort.csv", delimiter=",", skiprows=1).reshape(4000, 9, 14)
    test, action = table[:, :, 2], table[:, :, -1]
    assert all((action[:, t] == test[:, max(0, t - 2) : t + 1].max(1)).all() for t in range(9))
    diseased = 0.8 * (1 - 0.4 * 0.99)
    expected = [0.8 * 0.99 + 0.2 * 0.05, diseased * 0.99 + (1 - diseased) * 0.05]
    assert test[:, :2].mean(0) == pytest.approx(expected, abs=0.025)
    assert "--force" in refusal("synth", "-o", "cohort.csv")


@long_under_asan
def test_the_rules_are_the_wards_and_run_in_plain_python():
    found = fit(ward(600), "--baselines", "off", "--restarts", 2)
    assert found["accuracy"] > 0.99 and found["actions"] == ["wait", "treat", "refer"]
    text, unseen = Path("run/rules.py").read_text(), ward(seed=1)
    assert "pulse" not in text and " 2.15:" in text and "unit == 2" in text
    expected = follow_rules("run/rules.py", unseen)
    for model in ("run", "run/rules.py", "run/model.json"):
        assert (predict(model, unseen) == expected).all()
    assert run("show", "run").stdout == text
    assert "then state 1" in "".join(ET.parse("run/rules.svg").getroot().itertext())


@pytest.mark.parametrize("model", ["run", "run/soft.json"])
@pytest.mark.parametrize("merged", [{}, {"refer": "wait"}])
@long_under_asan
def test_the_scores_are_scikit_learns_on_the_held_out_patients(model, merged):
    random, rows = np.random.default_rng(0), ward()
    for row in rows:
        decision = random.choice(["wait", "treat"]) if random.random() < 0.2 else row["decision"]
        row["decision"] = merged.get(decision, decision)
    found = fit(rows, *NO_BASELINES)
    held = {row["id"] for row in read(Path("run/folds.csv").read_text()) if row["fold"] == "test"}
    rows = [row for row in rows if row["patient"] in held]
    p, y = predict(model, rows), np.array([found["actions"].index(r["decision"]) for r in rows])
    taken, ranked = np.eye(p.shape[1])[y], slice(1 if merged else 0, None)
    expected = {
        "auroc": metrics.roc_auc_score(taken[:, ranked], p[:, ranked]),
        "auprc": metrics.average_precision_score(taken[:, ranked], p[:, ranked]),
        "brier": metrics.brier_score_loss(y, p[:, 1] if merged else p),
        "accuracy": metrics.accuracy_score(y, p.argmax(1)),
        "log_loss": metrics.log_loss(y, p),
    }
    is_first = np.array(
        [i == 0 or rows[i - 1]["patient"] != row["patient"] for i, row in enumerate(rows)]
    )
    previous = np.where(is_first, 0, np.roll(y, 1))
    for scores in (
        found if model == "run" else found["soft"],
        result("eval", model, "--data", "asked.csv"),
    ):
        assert {key: scores[key] for key in expected} == pytest.approx(expected, abs=1e-6)
        for key, part in (("starts", previous == 0), ("stops", previous != 0)):
            auroc = metrics.roc_auc_score(taken[part, ranked], p[part, ranked])
            assert scores[key]["auroc"] == pytest.approx(auroc, abs=1e-6)
            assert scores[key]["visits"] == part.sum()
            assert scores[key]["changes"] == (y != previous)[part].sum()
    patients = [np.flatnonzero([row["patient"] == name for row in rows]) for name in sorted(held)]
    draws = [
        np.concatenate([patients[i] for i in random.integers(60, size=60)]) for _ in range(999)
    ]
    accuracies = [(p.argmax(1) == y)[draw].mean() for draw in draws]
    assert scores["intervals"]["accuracy"] == pytest.approx(
        np.quantile(accuracies, [0.025, 0.975]), abs=0.01
    )


@pytest.mark.parametrize("dose", [1, pytest.param(None, marks=long)])
@long_under_asan
def test_a_note_says_when_past_actions_and_time_explain_the_decisions(dose):
    """A course of three visits starts after a gap of over 5 days, whatever the pulse."""
    random, rows = np.random.default_rng(0), []
    for patient in range(100):
        day = left = 0
        for visit in range(10):
            gap = random.choice([1, 2, 3, 9]) if visit else 0
            day += gap
            left = 3 if left == 0 and gap > 5 else max(0, left - 1)
            given = (dose or random.uniform(49, 51)) if left else 0
            rows.append(
                {"patient": patient, "date": day, "pulse": random.normal(), "decision": given}
            )
    found, key = fit(rows, *QUICK), "auroc" if dose else "r2"
    rival, chain = found["baselines"]["action_history"], found["baselines"]["previous_action"]
    assert rival[key] > 0.97 and chain[key] < 0.85
    assert not dose or rival["stops"]["auroc"] > 0.99
    assert "the measurements add nothing" in "".join(found["notes"])


def small_ward():
    """20 patients with three visits each, who are treated whenever their pulse is high."""
    pulses = np.random.default_rng(0).normal(size=60).round(2)
    return [
        {"patient": visit // 3, "date": visit % 3, "pulse": pulse, "decision": int(pulse > 0)}
        for visit, pulse in enumerate(pulses)
    ]


@long_under_asan
def test_a_few_validation_visits_do_not_choose_an_untrained_model():
    flags = ["--baselines", "off", "--growth", "off", "--updates", 200]
    # With seed 45, an untrained restart fits the validation patients best.
    for seed in range(42, 48):
        assert fit(small_ward(), *flags, "--seed", seed)["conditions"] == 1


def test_a_result_far_below_the_regression_says_so():
    warning = "logistic regression reaches AUROC 1.000, against 0.500"
    assert warning in "".join(fit(small_ward(), *QUICK, "--max-conditions", 0)["notes"])
    assert "regression" not in "".join(fit(small_ward(), *QUICK)["notes"])


@long_under_asan
def test_row_order_and_threads_change_no_byte():
    rows = ward(120)
    fit(rows, *NO_BASELINES, "--restarts", 3, "--threads", 1, out="a")
    order = np.random.default_rng(0).permutation(len(rows))
    shuffled = [rows[i] for i in order]
    fit(shuffled, *NO_BASELINES, "--restarts", 3, "--threads", 3, out="b")
    for name in ("model.json", "soft.json", "rules.py", "progress.csv"):
        assert Path("a", name).read_bytes() == Path("b", name).read_bytes()
    assert (predict("a/soft.json", shuffled) == predict("a/soft.json", rows)[order]).all()


@long_under_asan
def test_held_out_patients_do_not_shape_the_model():
    rows = ward(120)
    fit(rows, *NO_BASELINES, out="a")
    held = {row["id"] for row in read(Path("a/folds.csv").read_text()) if row["fold"] == "test"}
    changes = {"pulse": 999, "Lactate (mmol/l)": "", "decision": "wait"}
    fit([row | changes if row["patient"] in held else row for row in rows], *NO_BASELINES, out="b")
    for name in ("model.json", "soft.json"):
        assert Path("a", name).read_bytes() == Path("b", name).read_bytes()


@pytest.mark.parametrize("policy", ["rdt:2", "lstm:8"])
def test_a_prediction_reads_neither_its_own_action_nor_the_future(policy):
    rows = ward(100)
    fit(rows, *NO_BASELINES, "--sums", "--harden", "none", "--policy", policy)
    visits = [row for row in rows if row["patient"] == "P-7"]
    changed = [
        *visits[:3],
        visits[3] | {"decision": ""},
        *(row | {"pulse": 200} for row in visits[4:]),
    ]
    before, after = predict("run", visits), predict("run", changed)
    assert (before[:4] == after[:4]).all() and (before[4:] != after[4:]).any()


@long_under_asan
@pytest.mark.parametrize("baselines", ["off", pytest.param("on", marks=long)])
def test_folds_come_from_a_number_or_a_file(baselines):
    rows = ward(90)
    found = fit(rows, *QUICK, "--folds", 3, "--updates", 30, "--baselines", baselines)
    assert [fold["patients"] for fold in found["folds"]] == [30, 30, 30]
    assert found["auroc"] == pytest.approx(np.mean([fold["auroc"] for fold in found["folds"]]))
    flags = ["--folds", "run/folds.csv", "--updates", 30, "--baselines", baselines]
    again = fit(rows, *QUICK, *flags, out="again")
    assert (again["folds"], again["baselines"]) == (found["folds"], found["baselines"])
    Path("short.csv").write_text("id,fold\nP-0,1\n")
    assert 'patient "P-1"' in refusal("fit", "run.csv", *ROLES, "--folds", "short.csv")


@long_under_asan
def test_a_dose_is_learnt_as_a_continuous_action():
    random, rows = np.random.default_rng(0), ward()
    for row in rows:
        row["decision"] = round(
            (500 if row["decision"] == "treat" else 100) + random.normal(0, 9), 1
        )
    found = fit(rows, "--restarts", 2)
    assert found["auroc"] is None and found["r2"] > 0.95 > found["baselines"]["logistic"]["r2"]
    assert found["soft"]["r2"] > 0.8
    assert found["baselines"]["action_history"]["r2"] < 0.3 and "add nothing" not in str(
        found["notes"]
    )
    doses, predicted = [row["decision"] for row in rows], predict("run/rules.py", rows)[:, 0]
    scores = result("eval", "run", "--data", "run.csv")
    assert scores["rmse"] == pytest.approx(metrics.root_mean_squared_error(doses, predicted))
    assert scores["r2"] == pytest.approx(metrics.r2_score(doses, predicted))


HALF = ["--baselines", "off", "--restarts", 2, "--refit-starts", 2, "--generations", 2]
VARIANTS = [
    "--history rnn+dt",
    "--history rdt+dt --growth local",
    pytest.param("--recurrence diagonal+input", marks=long_under_asan),
    "--recurrence softmax --action-loss leaves",
    pytest.param("--gates and", marks=long_under_asan),
    "--preset paper --learning-rate 0.05 --minibatch 64 --harden axis",
    "--policy sdt:3",
    "--policy mlp:8 --harden axis",
]


@pytest.mark.parametrize("flags", VARIANTS)
@long_under_asan
def test_every_variant_learns_is_stored_and_hardens(flags):
    found = fit(ward(), *NO_BASELINES, *flags.split(), "--max-conditions", 4)
    assert found["soft"]["auroc"] > 0.7 and found["auroc"] > 0.8 and found["conditions"] <= 4
    assert result("eval", "run", "--data", "run.csv", "--mode", "soft")["auroc"] > 0.7
    for mode in () if "mlp" in flags else ("soft", "likeliest", "hard"):
        run("export", "run/soft.json", "--to", "python", "--mode", mode, "-o", "soft.py")
        expected = predict("run/soft.json", ward(30, seed=1), "--mode", mode)
        assert follow_rules("soft.py", ward(30, seed=1)) == pytest.approx(expected, abs=1e-7)


@long
def test_one_long_trajectory_is_learnt_beside_single_visits():
    tests = np.random.default_rng(0).integers(2, size=1500)
    rows = [
        {"patient": 0, "date": t, "test": x, "decision": tests[t - 1] * (t > 0)}
        for t, x in enumerate(tests)
    ]
    rows += [{"patient": 1 + i, "date": 0, "test": i % 2, "decision": 0} for i in range(9)]
    fit(rows, *NO_BASELINES, "--test-share", 0, "--validation-share", 0)
    assert result("eval", "run", "--data", "run.csv")["accuracy"] == 1


@pytest.mark.usefixtures("fitted_ward")
def test_hardening_again_keeps_to_a_new_cap():
    assert (
        result("harden", "run", "--data", "run.csv", "--max-conditions", 2, "-o", "small")[
            "conditions"
        ]
        == 2
    )
    assert read_json("small/soft.json") == read_json("run/soft.json")
    assert "--data" in refusal("eval", "run", "--env", "CartPole-v1")


@long_under_asan
def test_learning_on_from_a_soft_model_claims_no_unseen_patients():
    rows = ward(60)
    fit(rows, *NO_BASELINES)
    assert fit(rows, *NO_BASELINES, "--init", "run/soft.json", out="more")["auroc"] is None
    asked = fit(rows, *NO_BASELINES, "--init", "run/soft.json", "--test-share", 0.3, out="more")
    assert "honest only if" in "".join(asked["notes"])


def test_a_finished_fit_resumes_and_an_unfinished_one_gives_the_same():
    first = fit(ward(60), *NO_BASELINES)
    assert result("fit", "run.csv", "-o", "run", "--resume") == first
    Path("run/result.json").unlink()
    assert result("fit", "run.csv", "-o", "run", "--resume") | {"seconds": 0} == first | {
        "seconds": 0
    }


def test_a_run_is_not_resumed_on_a_table_that_has_changed():
    fit(ward(60), *NO_BASELINES)
    Path("run.csv").write_text("".join(Path("run.csv").read_text().splitlines(True)[:-1]))
    assert "has changed" in refusal("fit", "run.csv", "-o", "run", "--resume")


def test_exported_c_gives_the_rules_results():
    Path("rules.py").write_text(
        "def policy(state, x):\n    if x > 2.1 and state == 0:\n        return (0.25, 0.75), 3\n"
        "    return (1, 0), 0\n"
    )
    Path("main.c").write_text(
        run("export", "rules.py", "--to", "c").stdout
        + "int main(void) { double p[2], q[2], x = 2.2, y = 2.1;\n"
        "return policy(0, &x, p) != 3 || p[1] != 0.75 || policy(0, &y, q) != 0 || q[0] != 1; }"
    )
    subprocess.run(["cc", "-std=c99", "-Wall", "-Wextra", "-Werror", "main.c"], check=True)
    subprocess.run(["./a.out"], check=True)


@pytest.mark.skipif(not SHARED.exists(), reason="needs the real tables in ../shared")
@pytest.mark.parametrize(
    ("name", "soft", "hard"),
    [("eicu_demo_vasopressor.csv", 0.956, 0.935), ("diabetes130_insulin.csv", 0.812, 0.79)],
)
@release_only
@long
def test_real_tables_reach_their_figures_with_half_the_effort(name, soft, hard):
    folds = SHARED / "data" / "folds" / name
    found = result("fit", SHARED / "data" / name, "--folds", folds, *HALF)
    assert found["soft"]["auroc"] >= soft and found["auroc"] >= hard
    assert max(fold["conditions"] for fold in found["folds"]) <= 20


@long_under_asan
def test_recurrent_rules_act_alike_in_onnx_runtime():
    Path("mine.py").write_text(
        "# actions: wait, treat\ndef policy(state, lactate):\n"
        "    if lactate <= 2.1:\n        return (0.9, 0.1), 0\n"
        "    elif state == 0:\n        return (0.7, 0.3), 1\n    return (0.2, 0.8), 1\n"
    )
    found = run_onnx("mine.py", {"state": [1, 0, 1], "observation": [[2.1], [2.2], [2.2]]})
    assert found["action"].tolist() == [0, 0, 1] and found["next_state"].tolist() == [0, 1, 1]
    np.testing.assert_allclose(found["probabilities"][:, 1], [0.1, 0.3, 0.8], rtol=1e-6)
