from pathlib import Path

import numpy as np
import pytest

from clinic import NO_BASELINES, fit, predict, read, ward, write
from helpers import long_under_asan, read_json, refusal, result, run


def audit(model, table, *flags):
    summary = result("audit", model, table, "-o", "findings.csv", "--force", *flags)
    return summary, read(Path("findings.csv").read_text())


def column(rows, name):
    return np.array([float(row[name] or "nan") for row in rows])


def test_anomalous_and_late_visits_are_flagged_and_counted_by_cohort():
    Path("r.py").write_text(
        "def policy(s, x):\n    if x > 1: return (0.05, 0.95), 0\n    return (0.6, 0.4), 0\n"
    )
    Path("t.csv").write_text(
        "id,time,x,sex,action\na,1,2,F,0\na,2,2,F,1\na,3,2,F,0\nb,1,0,,1\nb,2,2,M,0\nb,3,0,M,0\nc,1,2,f,1\n"
    )
    summary, rows = audit("r.py", "t.csv", "--by", "sex")
    assert list(column(rows, "anomalous")) == [1, 0, 1, 0, 1, 0, 0]
    assert list(column(rows, "late")) == [1, 0, 0, 0, 0, 0, 0]
    assert float(rows[3]["leaf_entropy"]) == pytest.approx(
        -0.6 * np.log(0.6) - 0.4 * np.log(0.4), 1e-5
    )
    keys = ("cohort", "patients", "anomalous", "anomalous_patients", "late")
    counts = [tuple(cohort[key] for key in keys) for cohort in summary["cohorts"]]
    assert counts == [("all", 3, 3, 2, 1), ("F", 2, 2, 1, 1), ("M", 1, 1, 1, 0)]
    assert audit("r.py", "t.csv", "--confidence", 0.6)[0]["anomalous"] == 4
    assert "another input" in refusal("audit", "r.py", "t.csv", "-o", "t.csv", "--force")


def test_a_soft_models_figures_follow_from_its_predictions():
    rows = sorted(ward(), key=lambda row: row["patient"])
    fit(rows, *NO_BASELINES, "--evolution", 0.1)
    summary, found = audit("run", "run.csv", "--by", "pulse")
    p = predict("run/soft.json", rows)
    assert column(found, "confidence") == pytest.approx(p.max(1), abs=1e-5)
    entropy, within = -(p * np.log(p)).sum(1), column(found, "leaf_entropy")
    assert (within <= entropy + 1e-5).all()
    assert (entropy <= within + column(found, "path_entropy") + 1e-5).all()
    low = np.array([row["action"] != "wait" for row in found])
    for changes in (column(found, "change"), column(found, "expected_change")):
        low &= changes < np.nanmean(changes) - np.nanstd(changes)
    assert low.any() and (column(found, "low_value") == low).all()
    assert [cohort["cohort"][:4] for cohort in summary["cohorts"]] == ["all", "up t", *["over"] * 3]
    smokers = np.array([row["smoker"] == "yes" for row in rows])
    assert (
        column(found, "next_smoker")[smokers].mean()
        > 0.3 + column(found, "next_smoker")[~smokers].mean()
    )


def test_what_if_changes_one_visit_and_keeps_its_history(fitted_ward):
    visits = [row for row in fitted_ward if row["patient"] == "P-7"]
    summary, found = audit("run", write("visits.csv", visits), "--what-if", "unit=icu,smoker=yes")
    changed = predict("run/soft.json", [*visits[:5], visits[5] | {"unit": "icu", "smoker": "yes"}])
    assert float(found[5]["what_if_p_refer"]) == pytest.approx(changed[5, 2], abs=1e-5)
    assert summary["what_if"]["p_refer"][1] > summary["what_if"]["p_refer"][0]
    assert "categories" in refusal("audit", "run", "visits.csv", "--what-if", "unit=moon")


def drifting_pressures():
    """Pressure keeps 0.7 of its distance from 80, and the lower it is, the likelier a treatment."""
    random, rows = np.random.default_rng(0), []
    for patient in range(250):
        age, pressure = random.integers(30, 90), random.normal(80, 10)
        for visit in range(8):
            treated = random.random() < 1 / (1 + np.exp((pressure - 72) / 3))
            rows.append(
                {
                    "patient": patient,
                    "date": visit,
                    "age": age,
                    "pressure": round(pressure, 1),
                    "decision": int(treated),
                }
            )
            pressure = 80 + 0.7 * (pressure - 80) + random.normal(0, 7)
    return rows


@long_under_asan
def test_the_soft_trees_analyses_follow_a_drifting_measurement():
    found = fit(drifting_pressures(), *NO_BASELINES, "--harden", "none")
    assert found["evolution_error"] < 0.93 * found["evolution_error_unchanged"]
    summary, rows = audit("run", "run.csv", "--what-if", "pressure=60")
    assert summary["what_if"]["next_pressure"][1] == pytest.approx(66, abs=1)
    assert column(rows, "what_if_next_age") == pytest.approx(column(rows, "next_age"), abs=1e-3)
    fit(drifting_pressures(), *NO_BASELINES, "--harden", "none", "--leaf-loss", 0, out="saturated")
    assert summary["leaf_entropy"] > 2 * result("audit", "saturated", "run.csv")["leaf_entropy"]

    soft = result("eval", "run", "--data", "run.csv")
    trees = result("eval", "run", "--data", "run.csv", "--thresholds", "expected")
    assert soft["auroc"] - 0.02 < trees["auroc"] != soft["auroc"]
    shown = run("show", "run", "--data", "run.csv", "--patient", 7, "--visit", 3).stdout
    assert "if pressure" in shown and "age" not in shown


def test_the_papers_preset_keeps_its_constant_forecasts():
    fit(drifting_pressures(), *NO_BASELINES, "--preset", "paper")
    stored = read_json("run/model.json")
    assert stored["version"] == 1 and "forecast" not in stored["policy"]
    _, rows = audit("run", "run.csv")
    assert len(set(column(rows, "next_age"))) <= len(stored["policy"]["trees"][0]["expected"])


@long_under_asan
@pytest.mark.parametrize(
    "flags",
    ["", "--forecast value", pytest.param("--gates and --forecast value", marks=long_under_asan)],
)
def test_one_visits_tree_is_the_one_that_decides_it(flags):
    rows = ward()
    fit(rows, *NO_BASELINES, *flags.split())
    visits = [row for row in rows if row["patient"] == "P-7"]
    folded, texts = predict("run", visits, "--thresholds", "expected"), set()
    for visit in range(len(visits)):
        shown = run("show", "run", "--data", "run.csv", "--patient", "P-7", "--visit", 1 + visit)
        Path("visit.py").write_text(shown.stdout)
        texts.add(shown.stdout)
        assert predict("visit.py", visits)[visit] == pytest.approx(folded[visit], abs=0.011)
    assert len(texts) > 1
    assert "has 8 visits" in refusal(
        "show", "run", "--data", "run.csv", "--patient", "P-7", "--visit", 9
    )
