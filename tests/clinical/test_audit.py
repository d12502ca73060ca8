from pathlib import Path

import numpy as np
import pytest

from clinic import NO_BASELINES, fit, predict, read, ward, write
from helpers import long_under_asan, refusal, result, run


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


@pytest.mark.parametrize("gates", ["oblique", pytest.param("and", marks=long_under_asan)])
def test_one_visits_tree_is_the_one_that_decides_it(gates):
    rows = ward()
    fit(rows, *NO_BASELINES, "--gates", gates)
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
