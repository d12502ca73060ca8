"""The charts of a run's training, and of a policy's episodes."""

import numpy as np

from glasstree.files import unnamed_file
from glasstree.report.charts import MAX_SINGLE_CURVES, Charts, Curve
from glasstree.report.episodes import Episode, memory_columns, observation
from glasstree.report.importance import WEIGHTS
from glasstree.report.source import Json, Rows, Run, numbers, read_rows, read_table

MAP_CELLS = 160
SCORES = {
    "return_mean": "mean return",
    "agreement": "agreement (share of decisions)",
    "accuracy": "agreement (share of decisions)",
    "r2": "R²",
    "auroc": "AUROC",
}


def _curves(run: Run, x: str, y: str) -> dict[str, Curve]:
    """One curve of progress.csv for each restart that has values, by its name."""
    restarts: dict[str, Rows] = {}
    for row in read_table(run.folder / "progress.csv"):
        restart = row.get("restart") or row["start"]
        if row.get(y) and restart.isdigit():
            restarts.setdefault(f"{row.get('fold', '')}/{restart}", []).append(row)
    folds = {key.rpartition("/")[0] for key in restarts}
    curves: dict[str, Curve] = {}
    for key, log in restarts.items():
        fold, _, restart = key.rpartition("/")
        name = f"fold {fold}, restart {restart}" if len(folds) > 1 else f"restart {restart}"
        curves[name] = (numbers(log, x), numbers(log, y))
    return curves


def learning_curves(run: Run) -> tuple[dict[str, Curve], tuple[str, str]]:
    """Returns one learning curve per restart, and the labels of the x and y axes."""
    command = run.config["command"]
    if command == "train":
        return _curves(run, "steps", "return_mean"), ("environment steps", "mean return")
    x = "gradient updates"
    if command == "fit":
        by_auroc = run.config["settings"].get("choose_by") == "auroc"
        y = "1 − AUROC" if by_auroc else "loss"  # noqa: RUF001
        return _curves(run, "updates", "validation"), (x, f"validation {y}")
    if curves := _curves(run, "updates", "validation_r2"):
        return curves, (x, "validation R²")
    return _curves(run, "updates", "validation_accuracy"), (x, "validation agreement (share)")


def draw_learning(run: Run, charts: Charts) -> None:
    curves, labels = learning_curves(run)
    checks, caption = {}, "The soft model, before any hardening."
    if run.result.get("policy") == "table":
        caption = "The training episodes that did not explore, in each round."
    elif run.config["command"] == "train":
        checks = _curves(run, "steps", "validation_return")
        caption += " The lines are training episodes, which explore."
        if "worst_episodes" in run.result:
            caption += (
                " Each is placed where it began. The level stretch that ends a round is the mean"
                " of each environment's last finished episode."
            )
        else:
            caption += " An earlier release logged them, with false spikes where a round begins."
    elif run.config["command"] == "fit":
        caption += " Lower is better. Each point ends a stage of training that was kept."
    if len(curves) > MAX_SINGLE_CURVES:
        over = "folds and restarts" if len(run.result.get("folds", [])) > 1 else "restarts"
        charts.learning({"": list(curves.values())}, *labels, over)
    elif curves or checks:
        charts.restarts(curves, checks, labels, caption)


def draw_tradeoff(run: Run, charts: Charts) -> None:
    tried = read_table(run.folder / "tradeoff.csv")
    measured = (name for name in ("return_mean", "r2") if any(row.get(name) for row in tried))
    score = next(measured, "agreement")
    scored = [row for row in tried if row[score]]
    if len(scored) < 2:
        return
    # Formulas often differ only in their numbers.
    size = max("conditions", "numbers", key=lambda name: len({row.get(name) for row in scored}))
    stages: dict[str, Rows] = {}
    for row in scored:
        stages.setdefault(row["stage"], []).append(row)
    points: dict[str, Curve] = {
        name: (numbers(rows, size), numbers(rows, score)) for name, rows in stages.items()
    }
    caption = (
        "The rules that hardening tried, by its stages. They are scored on validation data, "
        "so the result's score differs from the reported one. The result is counted in its final "
        "form, which may be shorter."
    )
    if run.result.get("policy") == "table" and score == "return_mean":
        caption += " The returns of smaller rules may be forecasts."
    charts.size(points, SCORES[score], caption, f"{size} in the rules")


def draw_importance_along(run: Run, explained: Json, episode: Episode, charts: Charts) -> None:
    names = explained["inputs"]
    is_continuous = run.model["actions"]["kind"] == "continuous"
    # A path says little of a continuous action, which may pass no test at all.
    uses_path = explained["importance"]["path_mean"] and not is_continuous
    key = "path_mean" if uses_path else "gradient"
    if len(names) < 2:
        return
    columns = [numbers(episode.rows, f"{key}:{name}") for name in names]
    caption = (
        f"The {WEIGHTS[key]} at each step of {episode.name.lower()}, in absolute value and per "
        "standard deviation (SD) of the input."
    )
    charts.importance_along(names, columns, f"{WEIGHTS[key]}, per SD", caption)


def draw_action_map(
    run: Run, explained: Json, rows: Rows, episodes: list[Episode], charts: Charts
) -> None:
    """It covers the states in `rows` and in the episodes."""
    names, actions = explained["inputs"], run.model["actions"]
    if len(names) != 2 or "remembered" in explained or memory_columns(rows[0]):
        return
    paths = {
        episode.name.lower(): np.array([observation(row, 2) for row in episode.rows]).T
        for episode in episodes
    }
    visited = np.hstack([np.array([observation(row, 2) for row in rows]).T, *paths.values()])
    is_whole = np.all(visited % 1 == 0, axis=1)
    margins = np.where(is_whole, 0.49, 0.1 * np.ptp(visited, axis=1) + 1e-9)
    sides = np.linspace(visited.min(1) - margins, visited.max(1) + margins, MAP_CELLS).T
    xs, ys = np.where(is_whole[:, None], sides.round(), sides)
    with unnamed_file() as table:
        table.write_text("a,b\n" + "".join(f"{x},{y}\n" for y in ys for x in xs))
        predictions = read_rows(run.say("predict", str(table), "--features=a,b"))
    is_continuous = actions["kind"] == "continuous"
    outputs = np.array(
        [list(row.values())[0 if is_continuous else 1 :] for row in predictions], float
    )
    grid = (outputs[:, 0] if is_continuous else outputs.argmax(1)).reshape(MAP_CELLS, MAP_CELLS)
    allowed = ", if all are allowed" if actions.get("masks") else ""
    charts.action_map(
        names,
        sides,
        grid,
        actions["names"][0] if is_continuous else actions["names"],
        {name: (path[0], path[1]) for name, path in paths.items()},
        f"The action in each state{allowed}. An episode starts at its dot.",
    )
