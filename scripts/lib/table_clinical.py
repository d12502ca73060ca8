"""Models of recorded decisions: the defaults, and the comparisons of the POETREE paper."""

import csv
from collections.abc import Callable, Iterator
from functools import partial
from itertools import starmap
from operator import itemgetter
from pathlib import Path
from statistics import mean

from harness import ROOT, Result, glasstree, print_table
from runs import CACHE, output_flags, parallel_map, reported_seeds

SHARED = ROOT.parent / "shared" / "data"
# An imperfect guideline for the simulated cohort: it uses only two of the last three tests.
GUIDELINE = """def policy(state, test):
    if test > 0:
        return (0.1, 0.9), 1
    elif state == 1:
        return (0.1, 0.9), 0
    else:
        return (0.9, 0.1), 0
"""
BASELINES = {
    "previous_action": "Previous action",
    "action_history": "Actions and time",
    "logistic": "Logistic",
    "static_tree": "Static tree",
    "lstm": "LSTM",
}
RECURRENCES = ["softmax", "diagonal", "input", "diagonal+input", "matrix", "matrix+input"]
# All variants run without the previous action, as in the paper, since it could replace the history.
VARIANTS = [
    "",
    *(f"--history {history}" for history in ("none", "rnn+dt", "rdt+dt")),
    *(f"--recurrence {recurrence}" for recurrence in RECURRENCES),
    "--action-loss leaves",
    "--action-loss likeliest",
    "--leaf-loss 0",
    "--forecast value",
    "--evolution 0 --consistency 0",
    "--evolution 0.01 --consistency 0",
    "--evolution 0.01",
    "--evolution 0.01 --split-penalty 0.1",
    "--growth local",
    *(f"--growth off --policy rdt:{depth}" for depth in (2, 3, 5)),
    "--gates and",
    "--preset paper --restarts 1",
    # The paper uses this recurrence, its equation 16, for the simulated cohort.
    "--preset paper --recurrence matrix --restarts 1",
    "--preset paper --recurrence matrix",
]
EVAL_FLAGS = ["--mode likeliest", "--mode hard", "--thresholds history", "--thresholds expected"]


def cohort() -> Path:
    CACHE.mkdir(parents=True, exist_ok=True)
    glasstree("synth", "-o", CACHE / "cohort.csv", "--force")
    return CACHE / "cohort.csv"


def fit(table: Path, name: str, flags: list[object], seed: int) -> Result:
    folder = CACHE / f"fit-{table.stem}-{name.replace(' ', '')}" / str(seed)
    return glasstree("fit", table, *flags, "--seed", seed, "--threads", 1, *output_flags(folder))


def cross_validate(table: Path, seeds: int) -> list[Result]:
    folds = table.parent / "folds" / table.name
    flags: list[object] = ["--trends", "--folds", folds if folds.exists() else 5]
    return parallel_map(partial(fit, table, "folds-trends", flags), reported_seeds(seeds))


def model_cells(runs: list[Result], *scores: Callable[[Result], float]) -> list[str]:
    """For each model, the mean over the seeds of each score."""
    models = [[run, run["soft"], *(run["baselines"][key] for key in BASELINES)] for run in runs]
    return [
        " / ".join(f"{mean(map(score, column)):.3f}" for score in scores)
        for column in zip(*models, strict=True)
    ]


def overall_row(name: str, runs: list[Result]) -> list[object]:
    sizes = [fold["conditions"] for run in runs for fold in run["folds"]]
    cells = model_cells(runs, itemgetter("auroc"), itemgetter("brier"))
    return [name, f"{min(sizes)} to {max(sizes)}", *cells]


def transition_row(name: str, runs: list[Result]) -> list[object]:
    return [name, *model_cells(runs, lambda m: m["starts"]["auroc"], lambda m: m["stops"]["auroc"])]


def analysis_row(table: Path, seeds: int) -> list[object]:
    """The soft tree's own analyses, on one set of held-out patients for each seed."""
    flags: list[object] = ["--trends", "--harden", "none", "--baselines", "off"]
    runs = parallel_map(partial(fit, table, "soft-trends", flags), reported_seeds(seeds))
    trees = [
        glasstree("eval", run["run"], "--data", held_out(table, run), "--thresholds", "expected")
        for run in runs
    ]
    return [
        table.stem,
        *(
            f"{mean(run[key] for run in runs):.0%}"
            for key in ("evolution_error", "evolution_error_unchanged")
        ),
        *(f"{mean(run['auroc'] for run in results):.3f}" for results in (runs, trees)),
    ]


def clinical(seeds: int | None, table: Path | None) -> None:
    real = [table] if table else sorted(SHARED.glob("*.csv"))
    runs = {path.stem: cross_validate(path, seeds or 3) for path in (cohort(), *real)}
    models = ["Rules", "Soft model", *BASELINES.values()]
    print_table(
        "AUROC / Brier over five folds",
        ["Table", "Conditions", *models],
        starmap(overall_row, runs.items()),
    )
    print_table(
        "AUROC on starts / on stops", ["Table", *models], starmap(transition_row, runs.items())
    )
    print_table(
        "The soft tree's analyses",
        ["Table", "Evolution error", "Of no change", "Soft model: AUROC", "One visit's trees"],
        (analysis_row(path, seeds or 3) for path in real),
    )


def held_out(table: Path, run: Result) -> Path:
    """Writes the rows of the run's test patients to a new file. `table` must be comma-separated."""
    folds = Path(run["run"], "folds.csv").read_text().splitlines()
    ids = {line.split(",")[0] for line in folds if line.endswith(",test")}
    header, *lines = table.read_text(encoding="utf-8-sig").splitlines(keepends=True)
    rows = zip(lines, csv.DictReader([header, *lines]), strict=True)
    path = Path(run["run"], "test.csv")
    path.write_text(header + "".join(line for line, row in rows if row["id"] in ids))
    return path


def summary(runs: list[Result]) -> list[object]:
    errors = [run["evolution_error"] for run in runs if run["evolution_error"] is not None]
    return [
        f"{mean(run['auroc'] for run in runs):.3f}",
        f"{mean(run['parameters'] for run in runs):.0f}",
        f"{100 * mean(errors):.0f}%" if errors else "",
    ]


def variant_cells(table: Path, guideline: Path, seeds: int) -> Iterator[list[object]]:
    base = ["--previous-action", "off", "--harden", "none", "--baselines", "off"]

    def learn(name: str, flags: list[str]) -> list[Result]:
        return parallel_map(partial(fit, table, name, [*base, *flags]), reported_seeds(seeds))

    for variant in VARIANTS:
        yield summary(learn(variant, variant.split()))
    yield summary(learn("warm", ["--init", str(guideline)])) if guideline.exists() else [""] * 3
    for eval_flags in EVAL_FLAGS:
        yield summary(
            [
                run
                | glasstree("eval", run["run"], "--data", held_out(table, run), *eval_flags.split())
                for run in learn("", [])
            ]
        )


def poetree(seeds: int | None, table: Path | None) -> None:
    """The guideline for NAME.csv, which --init starts from, is NAME.py in the same folder."""
    tables = [cohort(), *([table] if table else SHARED.glob("eicu*.csv"))]
    tables[0].with_suffix(".py").write_text(GUIDELINE)
    columns = [variant_cells(path, path.with_suffix(".py"), seeds or 3) for path in tables]
    names = [*VARIANTS, "--init GUIDELINE", *(f"eval {eval_flags}" for eval_flags in EVAL_FLAGS)]
    rows = (
        [f"`{name}`" if name else "Defaults", *(cell for part in cells for cell in part)]
        for name, *cells in zip(names, *columns, strict=True)
    )
    header = [
        cell for path in tables for cell in (f"{path.stem}: AUROC", "Parameters", "Evolution error")
    ]
    print_table("Soft trees without the previous action", ["Variant", *header], rows)
