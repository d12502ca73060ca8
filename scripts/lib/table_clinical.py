"""Models of recorded decisions: the defaults, and the comparisons of the POETREE paper."""

import csv
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import mean

from harness import ROOT, Result, glasstree, print_table
from runs import KEPT, side_by_side

SHARED = ROOT.parent / "shared" / "data"
# The tree that a clinician might write for the simulated cohort, with two of its three tests.
GUIDELINE = """def policy(state, test):
    if test > 0:
        return (0.1, 0.9), 1
    elif state == 1:
        return (0.1, 0.9), 0
    else:
        return (0.9, 0.1), 0
"""
RECURRENCES = ["softmax", "diagonal", "input", "diagonal+input", "matrix", "matrix+input"]
# Each changes one thing. The paper's tree has no previous action, which would stand in for history.
VARIANTS = [
    "",
    *(f"--history {history}" for history in ("none", "rnn+dt", "rdt+dt")),
    *(f"--recurrence {recurrence}" for recurrence in RECURRENCES),
    "--action-loss leaves",
    "--action-loss likeliest",
    "--evolution 0 --consistency 0",
    "--evolution 0.01 --consistency 0",
    "--evolution 0.01",
    "--evolution 0.01 --split-penalty 0.1",
    "--growth local",
    *(f"--growth off --policy rdt:{depth}" for depth in (2, 3, 5)),
    "--gates and",
    "--preset paper --restarts 1",
]
READINGS = ["--mode likeliest", "--mode hard", "--thresholds history", "--thresholds expected"]


def cohort() -> Path:
    KEPT.mkdir(parents=True, exist_ok=True)
    glasstree("synth", "-o", KEPT / "cohort.csv", "--force")
    return KEPT / "cohort.csv"


def fit(table: Path, name: str, flags: list[object], seed: int) -> Result:
    folder = KEPT / f"fit-{table.stem}-{name.replace(' ', '')}" / str(seed)
    return glasstree("fit", table, *flags, "--seed", seed, "--threads", 1, "-o", folder, "--resume")


def default_rows(tables: list[Path], seeds: int) -> Iterator[list[object]]:
    for table in tables:
        folds = table.parent / "folds" / table.name
        flags: list[object] = ["--folds", folds if folds.exists() else 5]
        runs = side_by_side(partial(fit, table, "folds", flags), range(seeds))
        models = [[run, run["soft"], *run["baselines"].values()] for run in runs]
        cells = [
            f"{mean(m['auroc'] for m in own):.3f} / {mean(m['brier'] for m in own):.3f}"
            for own in zip(*models, strict=True)
        ]
        sizes = [fold["conditions"] for run in runs for fold in run["folds"]]
        yield [table.stem, f"{min(sizes)} to {max(sizes)}", *cells]


def clinical(seeds: int | None, table: Path | None) -> None:
    real = [table] if table else sorted(SHARED.glob("*.csv"))
    header = ["Table", "Conditions", "Rules", "Soft", "Previous action", "Logistic"]
    rows = default_rows([cohort(), *real], seeds or 3)
    print_table("AUROC / Brier over five folds", [*header, "Static tree", "LSTM"], rows)


def held_out(table: Path, run: Result) -> Path:
    """The run's test patients, from a table with commas."""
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
        return side_by_side(partial(fit, table, name, [*base, *flags]), range(seeds))

    for variant in VARIANTS:
        yield summary(learn(variant, variant.split()))
    yield summary(learn("warm", ["--init", str(guideline)])) if guideline.exists() else [""] * 3
    for reading in READINGS:
        yield summary(
            [
                run
                | glasstree("eval", run["run"], "--data", held_out(table, run), *reading.split())
                for run in learn("", [])
            ]
        )


def poetree(seeds: int | None, table: Path | None) -> None:
    """A table's warm start is the file beside it that ends in .py in place of .csv."""
    tables = [cohort(), *([table] if table else SHARED.glob("eicu*.csv"))]
    tables[0].with_suffix(".py").write_text(GUIDELINE)
    columns = [variant_cells(own, own.with_suffix(".py"), seeds or 3) for own in tables]
    names = [*VARIANTS, "--init GUIDELINE", *(f"eval {reading}" for reading in READINGS)]
    rows = (
        [f"`{name}`" if name else "Defaults", *(cell for own in cells for cell in own)]
        for name, *cells in zip(names, *columns, strict=True)
    )
    header = [cell for own in tables for cell in (f"{own.stem}: AUROC", "Parameters", "Evolution")]
    print_table("Soft trees without the previous action", ["Variant", *header], rows)
