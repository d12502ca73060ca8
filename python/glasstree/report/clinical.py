"""The parts of a report on a model of recorded decisions."""

from collections import Counter
from typing import Any

import numpy as np

from glasstree.report.charts import Charts, Curve
from glasstree.report.source import Json, Rows, Run, numbers, read_table

BINS, MAX_VISITS, SHOWN_PATIENTS = 10, 40, 8
NAMES = {
    "previous_action": "Previous action",
    "action_history": "Actions and time",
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
    models |= {NAMES[name]: metrics for name, metrics in result["baselines"].items()}

    def cell(metrics: Json, key: str) -> str:
        if key not in metrics["intervals"]:
            return ""
        low, high = metrics["intervals"][key]
        return f"{metrics[key]:.3f} ({low:.3f} to {high:.3f})"

    rows = [[name, *(cell(metrics, key) for key in keys)] for name, metrics in models.items()]
    return [["", *(key.upper() for key in keys)], *rows] if result["folds"] else []


def cohorts(audit: Json) -> list[list[str]]:
    header = ["Cohort", "Patients", "Visits", "Confidence", "Anomalous", "Late", "Low-value"]
    rows = [
        [
            cohort["cohort"],
            f"{cohort['patients']:,}",
            f"{cohort['visits']:,}",
            "" if cohort["confidence"] is None else f"{cohort['confidence']:.1%}",
            *(
                f"{cohort[key] / cohort['visits']:.1%}"
                for key in ("anomalous", "late", "low_value")
            ),
        ]
        for cohort in audit["cohorts"]
    ]
    return [header, *rows]


def _roc(taken: Any, probabilities: Any) -> Curve:
    """The false and true positive rates at up to about 500 thresholds."""
    order = np.argsort(-probabilities)
    ends = np.r_[np.flatnonzero(np.diff(probabilities[order])), len(order) - 1]
    ends = np.r_[ends[:: 1 + len(ends) // 500], ends[-1]]
    true_positives, false_positives = (
        np.r_[0, np.cumsum(side[order])[ends]] for side in (taken, ~taken)
    )
    return false_positives / max(false_positives[-1], 1), true_positives / max(
        true_positives[-1], 1
    )


def _calibration(taken: Any, predicted: Any) -> Curve:
    """The mean predicted and recorded value in each bin that has at least 5 visits."""
    bins = np.digitize(predicted, np.linspace(predicted.min(), predicted.max(), BINS + 1)[1:-1])
    masks = [bins == index for index in np.unique(bins) if (bins == index).sum() >= 5]
    return [predicted[mask].mean() for mask in masks], [taken[mask].mean() for mask in masks]


def held_out(run: Run) -> set[str]:
    return {row["id"] for row in read_table(run.folder / "folds.csv") if row["fold"] == "test"}


def draw_curves(run: Run, audits: dict[str, Rows], charts: Charts) -> None:
    held, actions = held_out(run), run.model["actions"]
    caption = (
        "On the held-out patients."
        if held
        else "On the training patients, so the curves are optimistic."
    )
    rocs, calibrations = {}, {}
    for model, visits in audits.items():
        rows = [row for row in visits if row["action"] and (row["id"] in held or not held)]
        if actions["kind"] == "continuous":
            calibrations[model] = _calibration(
                *(np.array(numbers(rows, key)) for key in ("action", "amount"))
            )
        if not rows or actions["kind"] == "continuous":
            continue
        for name in actions["names"][1:4]:  # the first action means "do nothing"
            taken = np.array([row["action"].removeprefix("'") == name for row in rows])
            probabilities, label = np.array(numbers(rows, f"p_{name}")), f"{model}, action {name}"
            rocs[label], calibrations[label] = (
                _roc(taken, probabilities),
                _calibration(taken, probabilities),
            )
    if rocs:
        charts.against_chance("ROC", caption, ("false positive rate", "true positive rate"), rocs)
    if calibrations:
        charts.against_chance("Calibration", caption, ("predicted", "recorded"), calibrations)


def timelines(run: Run, explained: Json, paths: Rows, visits: Rows) -> list[Json]:
    """Builds the timelines of a few patients, preferring held-out ones with varied paths."""
    held, names = held_out(run), explained["inputs"]
    path_counts = Counter(id for id, _ in {(row["id"], row["path"]) for row in paths})
    chosen = sorted(path_counts, key=lambda id: (id not in held, -path_counts[id], id))[
        :SHOWN_PATIENTS
    ]
    patients: dict[str, list[Json]] = {id: [] for id in chosen}
    for path, visit in zip(paths, visits, strict=False):  # the paths may end early
        if path["id"] in patients:
            confidence = f" ({float(visit['confidence']):.0%})" if visit["confidence"] else ""
            patients[path["id"]].append(
                {
                    "label": path["time"],
                    "action": visit["predicted"] + confidence,
                    "recorded": visit["action"],
                    "anomalous": visit["anomalous"] == "1",
                    "path": path["path"],
                    "values": [
                        f"{float(value):.4g}" for value in list(path.values())[4 : 4 + len(names)]
                    ],
                }
            )
    return [
        {"title": f"Patient {id}", "names": names, "frames": [], "steps": steps[:MAX_VISITS]}
        for id, steps in patients.items()
    ]
