"""The charts of what each input does: for the outcome, for the actions, and in the model."""

import numpy as np

from glasstree.report.charts import Charts, Measure
from glasstree.report.clinical import held_out
from glasstree.report.source import Json, Rows, Run

RESAMPLES = 1000
# A study's report runs each of these seeds for that many episodes, and again for each input.
MAX_SEEDS, SEED_EPISODES = 10, 5
WEIGHTS = {"path_mean": "weight on the path", "gradient": "gradient"}
PER_STD = " Weights and gradients are per standard deviation of the input."


def _error_added(run: Run, inputs: int, rows: Rows) -> tuple[Measure, str] | None:
    """The mean over held-out visits if there are any, with a bootstrap of their patients."""
    held = held_out(run) & {row["id"] for row in rows}
    patients: dict[str, list[list[str]]] = {}
    for row in rows:
        cells = list(row.values())[-inputs:]
        if cells[0] and (row["id"] in held or not held):
            patients.setdefault(row["id"], []).append(cells)
    if not patients:
        return None
    sums = np.array([np.array(visits, float).sum(0) for visits in patients.values()])
    counts = np.array([len(visits) for visits in patients.values()])
    random = np.random.default_rng(0)
    draws = (random.integers(len(sums), size=len(sums)) for _ in range(RESAMPLES))
    weights = (np.bincount(drawn, minlength=len(sums)) for drawn in draws)
    low, high = np.percentile([w @ sums / (w @ counts) for w in weights], [2.5, 97.5], axis=0)
    score = "squared error" if run.model["actions"]["kind"] == "continuous" else "Brier score"
    who = "held-out patients" if held else "training patients"
    measure = Measure(f"{score} added\non {who}", sums.sum(0) / counts.sum(), (low, high))
    return measure, who


def _outcome(run: Run, explained: Json, rows: Rows) -> tuple[Measure, str] | None:
    """What the outcome suffers without each input, and what that is a mean over."""
    if explained["error_added"]:
        return _error_added(run, len(explained["inputs"]), rows)
    if not explained["return_lost"]:
        return None
    interval = (explained["return_lost_low"], explained["return_lost_high"])
    measure = Measure("return lost\nper episode", explained["return_lost"], interval)
    return measure, f"{len(explained['returns'])} episodes"


def draw_run(run: Run, explained: Json, rows: Rows, charts: Charts) -> None:
    if not explained["inputs"]:
        return
    is_continuous = run.model["actions"]["kind"] == "continuous"
    changes = [100 * share for share in explained["importance"]["permutation"]["magnitude"]]
    if "table" in run.model and not is_continuous:
        measures = [Measure("probability moved\n(percentage points)", changes)]
    else:
        measures = [Measure("actions changed\n(% of decisions)", changes)]
    caption = "The first panel shows what happens when an input is drawn at random."
    if outcome := _outcome(run, explained, rows):
        measures.insert(0, outcome[0])
        caption = (
            "The first two panels show what happens when an input is drawn at random. "
            f"The lines are 95% confidence intervals over the {outcome[1]}."
        )
    for key, name in WEIGHTS.items():
        forms = explained["importance"][key]
        if forms and (total := sum(forms["magnitude"])):
            shares = [100 * value / total for value in forms["magnitude"]]
            measures.append(Measure(f"{name}\n(% of the total)", shares))
    charts.importance("Importance", caption + PER_STD, explained["inputs"], measures)


def _outcomes_of_seeds(runs: list[Run], names: list[str]) -> Measure | None:
    label, seeds = "", []
    for run in runs:
        if not run.env and not (run.table and "table" in run.model):
            return None
        explained, rows = run.explain(SEED_EPISODES)
        outcome = _outcome(run, explained, rows) if explained["inputs"] else None
        # A seed loses nothing without an input that it does not read.
        lost = dict(zip(explained["inputs"], outcome[0].values, strict=True)) if outcome else {}
        label = outcome[0].label if outcome else label
        seeds.append([lost.get(name, 0) for name in names])
    return Measure(label, np.mean(seeds, axis=0).tolist(), seeds=seeds) if label else None


def draw_seeds(runs: list[Run], stability: Json, charts: Charts) -> None:
    model, names = runs[0].model, stability["inputs"]
    is_smooth = model["actions"]["kind"] == "continuous" and not (
        "table" in model and model["policy"]["kind"] == "rules"
    )
    name = WEIGHTS["gradient" if is_smooth or not runs[0].has_tree else "path_mean"]
    shares = (100 * np.array(stability["importance"], float)).tolist()
    measures = [Measure(f"{name}\n(% of the total)", np.mean(shares, 0).tolist(), seeds=shares)]
    caption = "Each dot is one seed, and the bar is their mean."
    if outcome := _outcomes_of_seeds(runs[:MAX_SEEDS], names):
        measures.insert(0, outcome)
        caption += " The first panel shows what happens when an input is drawn at random"
        caption += f", over {SEED_EPISODES} episodes" if runs[0].env else ""
        caption += f", for the first {MAX_SEEDS} seeds." if len(runs) > MAX_SEEDS else "."
    charts.importance("Importance across seeds", caption + PER_STD, names, measures)
