"""The parts of a report on a study."""

from dataclasses import replace

from glasstree.report import importance
from glasstree.report.charts import Charts, Curve
from glasstree.report.source import Json, Rows, Run, numbers
from glasstree.report.task import SCORES, learning_curves

SIDE_BY_SIDE = 4
TREE_ROOM = 570  # pixels, in a card of half the page


def _format(value: float | None, form: str) -> str:
    return "" if value is None else format(value, form)


def _estimate(group: Json, key: str) -> str:
    """Formats a statistic, with its confidence interval if it has one."""
    text = _format(group[key], ".4g")
    low, high = group[f"{key}_low"], group[f"{key}_high"]
    return text if low is None else f"{text} ({low:.4g} to {high:.4g})"


def overview(groups: list[Json]) -> list[list[str]]:
    """Builds a table with one column per group, leaving out rows that would be empty."""
    stability = [group["stability"] or {} for group in groups]
    scores = [SCORES.get(group["score"], group["score"] or "") for group in groups]
    scores = [score.removeprefix("mean ") for score in scores]
    mixed = len(set(scores) - {""}) > 1
    rows = [
        ["", *(group["name"] for group in groups)],
        ["Finished runs", *(str(group["runs"]) for group in groups)],
        ["Score", *(score if mixed else "" for score in scores)],
        [
            "Mean" if mixed else f"Mean {max(scores)}",
            *(_estimate(group, "mean") for group in groups),
        ],
        ["Interquartile mean", *(_estimate(group, "iqm") for group in groups)],
        *(
            [
                f"AUROC on {key}",
                *(_format(group.get(key, {}).get("auroc"), ".3f") for group in groups),
            ]
            for key in ("starts", "stops")
        ),
        ["Seeds that solve the task", *(_format(group["solved_share"], ".0%") for group in groups)],
        ["Conditions", *(_format(group["conditions"], ".3g") for group in groups)],
    ]
    for title, key, form in (
        ("Distance between seeds", "imitator_distance", ".2f"),
        ("Distance to random trees", "random_distance", ".2f"),
        ("Distance to the teacher", "teacher_distance", ".2f"),
        ("Action agreement", "action_agreement", ".1%"),
        ("Agreement where the recorded action changes", "change_agreement", ".1%"),
        ("Agreement where a seed predicts a change", "predicted_change_agreement", ".1%"),
        ("Conditions that recur in four of five seeds", "recurring_share", ".0%"),
        ("Importance agreement", "importance_agreement", ".2f"),
    ):
        rows.append([title, *(_format(measures.get(key), form) for measures in stability)])
    return [row for row in rows if any(row[1:])]


def member(study: Run, row: dict[str, str]) -> Run:
    return replace(study, folder=study.folder / row["folder"])


def draw_groups(study: Run, members: dict[str, Rows], charts: Charts) -> None:
    curves: dict[str, list[Curve]] = {}
    labels = ("", "")
    for name, rows in members.items():
        for row in rows:
            restarts, labels = learning_curves(member(study, row))
            if restarts:
                curves.setdefault(name, []).extend(restarts.values())
    if curves:
        charts.learning(curves, *labels, "seeds and restarts")
    score = next((group["score"] for group in study.result["groups"] if group["score"]), "")
    if score:
        points: dict[str, Curve] = {
            name: (numbers(rows, "conditions"), numbers(rows, score))
            for name, rows in members.items()
        }
        caption = "Each marker is one run, evaluated on held-out data."
        if not all(member(study, rows[0]).has_tree for rows in members.values()):
            caption += " A neural network is not small for having no conditions."
        charts.size(points, SCORES.get(score, score), caption)


def describe_group(study: Run, group: Json, rows: Rows, charts: Charts) -> Json:
    stability = group["stability"]
    if stability["inputs"]:
        importance.draw_seeds([member(study, row) for row in rows], stability, charts)
    if stability["imitator_distance"] is not None:
        charts.distances(stability["seeds"], stability["distances"], stability["random_distance"])
    conditions = [
        [
            condition["sum"],
            condition.get("category")
            or f"{condition['threshold']:.3g} ± {condition['threshold_std']:.2g}",
            f"{condition['share']:.0%}",
        ]
        for condition in stability["conditions"]
    ]
    remembered = [
        [feature["name"], f"{feature['share']:.0%}"] for feature in stability.get("remembered", [])
    ]
    typical = str(stability["typical_seed"])
    shown = sorted(rows, key=lambda row: row["seed"] != typical)[:SIDE_BY_SIDE]
    trees = [
        {
            "title": f"Seed {row['seed']}"
            + (", the most typical" if row["seed"] == typical else ""),
            "tree": member(study, row).tree(TREE_ROOM, episodes=3),
        }
        for row in shown
    ]
    return {
        "name": group["name"],
        "charts": charts.take(),
        "conditions": [["Expression", "Threshold", "Seeds"], *conditions] if conditions else [],
        "remembered": [["Remembered feature", "Seeds"], *remembered] if remembered else [],
        "trees": [tree for tree in trees if tree["tree"]],
        "typical": member(study, shown[0]),
        "score": group["score"],
        "mean": group["mean"] or 0,
    }
