"""Models of recorded decisions: the defaults, and the comparisons of the POETREE paper."""

import csv
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import mean

from harness import ROOT, Result, glasstree, print_table
from runs import CACHE, parallel_map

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
RECURRENCES = ["softmax", "diagonal", "input", "diagonal+input", "matrix", "matrix+input"]
# All variants run without the previous action, as in the paper, since it could replace the history.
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
    return glasstree("fit", table, *flags, "--seed", seed, "--threads", 1, "-o", folder, "--resume")


def default_rows(tables: list[Path], seeds: int) -> Iterator[list[object]]:
    for table in tables:
        folds = table.parent / "folds" / table.name
        flags: list[object] = ["--folds", folds if folds.exists() else 5]
        runs = parallel_map(partial(fit, table, "folds", flags), range(seeds))
        models = [[run, run["soft"], *run["baselines"].values()] for run in runs]
        cells = [
            f"{mean(m['auroc'] for m in column):.3f} / {mean(m['brier'] for m in column):.3f}"
            for column in zip(*models, strict=True)
        ]
        sizes = [fold["conditions"] for run in runs for fold in run["folds"]]
        yield [table.stem, f"{min(sizes)} to {max(sizes)}", *cells]


def clinical(seeds: int | None, table: Path | None) -> None:
    real = [table] if table else sorted(SHARED.glob("*.csv"))
    header = ["Table", "Conditions", "Rules", "Soft model", "Previous action", "Logistic"]
    rows = default_rows([cohort(), *real], seeds or 3)
    print_table("AUROC / Brier over five folds", [*header, "Static tree", "LSTM"], rows)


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
        return parallel_map(partial(fit, table, name, [*base, *flags]), range(seeds))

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
