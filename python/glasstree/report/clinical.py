"""The parts of a report on a model of recorded decisions."""

import json
from collections import Counter
from typing import Any

import numpy as np

from glasstree.report.charts import Charts, Curve
from glasstree.report.source import Json, Rows, Run, numbers, read_table
from glasstree.report.tree import Tree

BINS, MAX_VISITS, SHOWN_PATIENTS, TRIED_COLUMNS = 10, 40, 8, 10
SHOWN_ACTIONS = 3
METRICS = {"brier": "Brier score", "r2": "R²"}
NAMES = {
    "previous_action": "Previous action",
    "action_history": "Actions and time",
    "logistic": "Logistic",
    "static_tree": "Static tree",
    "lstm": "LSTM",
}


def _estimate(metrics: Json, key: str) -> str:
    if key not in metrics["intervals"]:
        return ""
    low, high = metrics["intervals"][key]
    return f"{metrics[key]:.3f} ({low:.3f} to {high:.3f})"


def _transitions(result: Json) -> list[str]:
    """A released run has none, and a continuous action has no AUROC."""
    return ["starts", "stops"] if "starts" in result and result["rmse"] is None else []


def scores(result: Json) -> list[list[str]]:
    keys = ["rmse", "mae", "r2"] if result["rmse"] is not None else ["auroc", "auprc", "brier"]
    models = (
        {"Rules": result, "Soft model": result["soft"]}
        if "soft" in result
        else {"Soft model": result}
    )
    models |= {NAMES[name]: metrics for name, metrics in result["baselines"].items()}

    transitions = _transitions(result)
    header = [
        "",
        *(METRICS.get(key, key.upper()) for key in keys),
        *(f"AUROC on {key}" for key in transitions),
    ]
    rows = [
        [
            name,
            *(_estimate(metrics, key) for key in keys),
            *(_estimate(metrics[key], "auroc") for key in transitions),
        ]
        for name, metrics in models.items()
    ]
    return [header, *rows] if result["folds"] else []


def transition_counts(result: Json) -> str:
    if not _transitions(result):
        return ""
    starts, stops = result["starts"], result["stops"]
    return (
        f"Starts are the {starts['visits']:,} visits after no treatment, and the action changed at "
        f"{starts['changes']:,}. Stops are the {stops['visits']:,} visits after a treatment, and "
        f"it changed at {stops['changes']:,}."
    )


def cohort_column(run: Run, explained: Json, table: list[str]) -> list[str]:
    """The most important column that divides the patients, if any does.

    A cohort goes by a patient's first value, which a column such as the hours since admission has
    the same for all. Rules may read only such columns, so the soft model's others follow theirs.
    """
    source = run.read("soft.json") if "soft" in run.result else run.model
    columns = [column["name"] for column in source["table"]["columns"]]
    weights = explained["importance"]["permutation"]["magnitude"]
    importance = dict(zip(explained["inputs"], weights, strict=True))
    for name in sorted(columns, key=lambda name: -importance.get(name, -1))[:TRIED_COLUMNS]:
        _, *groups = json.loads(run.say("audit", *table, f"--by={name}", "--json"))["cohorts"]
        if len(groups) > 1:
            return [name]
    return []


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
    if out_of_fold := read_table(run.folder / "predictions.csv"):
        rows = [row | {"id": "", "amount": row["predicted"]} for row in out_of_fold]
        audits = {next(iter(audits)): [row for row in rows if row["predicted"]]}
        held, caption = set(), "On all patients, each by the model of the fold that held them out."
    if actions["kind"] != "continuous" and len(actions["names"]) > 1 + SHOWN_ACTIONS:
        caption += f" It has {SHOWN_ACTIONS} of the {len(actions['names'])} actions."
    rocs, calibrations = {}, {}
    for model, visits in audits.items():
        rows = [row for row in visits if row["action"] and (row["id"] in held or not held)]
        if rows and actions["kind"] == "continuous":
            calibrations[model] = _calibration(
                *(np.array(numbers(rows, key)) for key in ("action", "amount"))
            )
        if not rows or actions["kind"] == "continuous":
            continue
        for name in actions["names"][1 : 1 + SHOWN_ACTIONS]:  # the first action means "do nothing"
            taken = np.array([row["action"].removeprefix("'") == name for row in rows])
            probabilities, label = np.array(numbers(rows, f"p_{name}")), f"{model}, action {name}"
            rocs[label], calibrations[label] = (
                _roc(taken, probabilities),
                _calibration(taken, probabilities),
            )
    if rocs:
        labels = ("false positive rate", "true positive rate")
        charts.against_diagonal("ROC", caption, labels, "chance", rocs)
    if calibrations:
        labels = ("mean predicted probability", "share of visits with the action")
        if actions["kind"] == "continuous":
            labels = (
                f"mean predicted {actions['names'][0]}",
                f"mean recorded {actions['names'][0]}",
            )
        caption += f" Each point is one of {BINS} bins of equal width, if it has 5 visits or more."
        charts.against_diagonal("Calibration", caption, labels, "calibrated", calibrations)


def _format_input(value: str, categories: list[str]) -> str:
    """A category is listed as its code, which is -1 for any that the model does not know."""
    if not categories:
        return f"{float(value):.4g}"
    return categories[int(value)] if int(value) >= 0 else "other"


def _add_states(steps: list[Json], tree: Tree | None) -> None:
    """Gives each visit the state that a state machine is in when the patient arrives."""
    handed_on = [tree.next_state(step["path"]) for step in steps] if tree else []
    if handed_on and None not in handed_on:
        for step, state in zip(steps, ["0", *handed_on], strict=False):
            step["state"] = state


def timelines(
    run: Run, explained: Json, paths: Rows, visits: Rows, tree: Tree | None
) -> list[Json]:
    """Builds the timelines of a few patients, preferring held-out ones with varied paths."""
    held, names = held_out(run), explained["inputs"]
    categories = {column["name"]: column["levels"] for column in run.model["table"]["columns"]}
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
                        _format_input(value, categories.get(name, []))
                        for name, value in zip(names, list(path.values())[4:], strict=False)
                    ],
                }
            )
    for steps in patients.values():
        _add_states(steps, tree)
    return [
        {"title": f"Patient {id}", "names": names, "frames": [], "steps": steps[:MAX_VISITS]}
        for id, steps in patients.items()
    ]
