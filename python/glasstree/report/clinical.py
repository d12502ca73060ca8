"""The parts of a report on a model of recorded decisions."""

from collections import Counter
from typing import Any

import numpy as np

from glasstree.report.charts import Charts, Curve
from glasstree.report.source import Json, Rows, Run, numbers, read_table

BINS, MOST_VISITS, SHOWN_PATIENTS = 10, 40, 8
NAMES = {
    "previous_action": "Previous action",
    "logistic": "Logistic",
    "static_tree": "Static tree",
    "lstm": "LSTM",
}


def scores(result: Json) -> list[list[str]]:
    keys = ["rmse", "mae", "r2"] if result["rmse"] is not None else ["auroc", "auprc", "brier"]
    models = (
        {"Rules": result, "Soft model": result["soft"]}
        if "soft" in result
        else {"Soft model": result}
    )
    models |= {NAMES[name]: own for name, own in result["baselines"].items()}

    def cell(own: Json, key: str) -> str:
        return (
            "{:.3f} ({:.3f} to {:.3f})".format(own[key], *own["intervals"][key])
            if key in own["intervals"]
            else ""
        )

    rows = [[name, *(cell(own, key) for key in keys)] for name, own in models.items()]
    return [["", *(key.upper() for key in keys)], *rows] if result["folds"] else []


def cohorts(audit: Json) -> list[list[str]]:
    header = ["Cohort", "Patients", "Visits", "Confidence", "Anomalous", "Late", "Low-value"]
    rows = [
        [
            own["cohort"],
            f"{own['patients']:,}",
            f"{own['visits']:,}",
            "" if own["confidence"] is None else f"{own['confidence']:.1%}",
            *(f"{own[key] / own['visits']:.1%}" for key in ("anomalous", "late", "low_value")),
        ]
        for own in audit["cohorts"]
    ]
    return [header, *rows]


def _roc(taken: Any, chances: Any) -> Curve:
    order = np.argsort(-chances)
    ends = np.r_[np.flatnonzero(np.diff(chances[order])), len(order) - 1]
    ends = np.r_[ends[:: 1 + len(ends) // 500], ends[-1]]
    hits, misses = (np.r_[0, np.cumsum(side[order])[ends]] for side in (taken, ~taken))
    return misses / max(misses[-1], 1), hits / max(hits[-1], 1)


def _calibration(taken: Any, predicted: Any) -> Curve:
    bins = np.digitize(predicted, np.linspace(predicted.min(), predicted.max(), BINS + 1)[1:-1])
    kept = [own for own in np.unique(bins) if (bins == own).sum() >= 5]
    return [predicted[bins == own].mean() for own in kept], [
        taken[bins == own].mean() for own in kept
    ]


def held_out(run: Run) -> set[str]:
    return {row["id"] for row in read_table(run.folder / "folds.csv") if row["fold"] == "test"}


def draw_curves(run: Run, audits: dict[str, Rows], charts: Charts) -> None:
    held, actions = held_out(run), run.model["actions"]
    whom = (
        "On the held-out patients."
        if held
        else "On patients that it learnt from, which flatters it."
    )
    rocs, calibrations = {}, {}
    for model, visits in audits.items():
        rows = [row for row in visits if row["action"] and (row["id"] in held or not held)]
        if actions["kind"] == "continuous":
            calibrations[model] = _calibration(
                *(np.array(numbers(rows, key)) for key in ("action", "amount"))
            )
        for name in actions["names"][1:4] if rows and actions["kind"] != "continuous" else []:
            taken = np.array([row["action"].removeprefix("'") == name for row in rows])
            chances, label = np.array(numbers(rows, f"p_{name}")), f"{model}, action {name}"
            rocs[label], calibrations[label] = _roc(taken, chances), _calibration(taken, chances)
    if rocs:
        charts.against_chance("ROC", whom, ("false positive rate", "true positive rate"), rocs)
    if calibrations:
        charts.against_chance("Calibration", whom, ("predicted", "recorded"), calibrations)


def timelines(run: Run, explained: Json, paths: Rows, visits: Rows) -> list[Json]:
    """Held-out patients first, and among them those whose path changes most."""
    held, names = held_out(run), explained["inputs"]
    variety = Counter(id for id, _ in {(row["id"], row["path"]) for row in paths})
    chosen = sorted(variety, key=lambda id: (id not in held, -variety[id], id))[:SHOWN_PATIENTS]
    patients: dict[str, list[Json]] = {id: [] for id in chosen}
    for path, visit in zip(paths, visits, strict=False):  # the paths may end early
        if path["id"] in patients:
            sure = f" ({float(visit['confidence']):.0%})" if visit["confidence"] else ""
            patients[path["id"]].append(
                {
                    "label": path["time"],
                    "action": visit["predicted"] + sure,
                    "recorded": visit["action"],
                    "anomalous": visit["anomalous"] == "1",
                    "path": path["path"],
                    "values": [
                        f"{float(value):.4g}" for value in list(path.values())[4 : 4 + len(names)]
                    ],
                }
            )
    return [
        {"title": f"Patient {id}", "names": names, "frames": [], "steps": steps[:MOST_VISITS]}
        for id, steps in patients.items()
    ]
