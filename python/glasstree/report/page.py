"""Gathering the parts of a report, and writing the page."""

import math
import sys
from pathlib import Path

import jinja2

from glasstree.errors import InputError
from glasstree.files import write_whole
from glasstree.report import clinical, episodes, importance, study, task
from glasstree.report.charts import Charts
from glasstree.report.source import Json, Rows, Run, read_table
from glasstree.report.tree import Tree

EXPLAINED_EPISODES = 10
TREE_ROOM, EPISODE_TREE_ROOM = 1190, 600  # pixels, across the page on a laptop and half of that
HEADLINES = [
    ("return_mean", ".5g", "mean return"),
    ("teacher_return_mean", ".5g", "the teacher's return"),
    ("auroc", ".3f", "AUROC on held-out patients"),
    ("conditions", "d", "conditions"),
    ("numbers", ",d", "numbers"),
    ("steps", ",d", "steps"),
    ("patients", ",d", "patients"),
    ("seconds", ".3g", "seconds"),
]


def _fidelity_headlines(result: Json) -> list[tuple[str, str]]:
    if not result.get("teacher"):
        if result.get("r2") is not None and "patients" in result:
            return [(f"{result['r2']:.3f}", "R² on held-out patients")]
        return []
    if result.get("r2") is not None:
        return [(f"{result['r2']:.3f}", "R² against the teacher")]
    label = "agreement with the teacher"
    if (share := result.get("commonest_action_share")) is not None:
        label += f", whose commonest action has {share:.1%}"
    return [(f"{result['accuracy']:.1%}", label)]


def _interval(result: Json) -> str:
    """Its ends have the decimals that give its width two digits."""
    low, high = result["return_low"], result["return_high"]
    decimals = max(0, 1 - math.floor(math.log10(high - low)))
    return f"{low:.{decimals}f} to {high:.{decimals}f}"


def _headlines(result: Json) -> list[tuple[str, str]]:
    result = {"numbers": result.get("parameters"), **result}  # A released run has only that key.
    found = [
        (format(result[key], form), label)
        for key, form, label in HEADLINES
        if result.get(key) is not None and (key, result[key]) != ("steps", 0)
    ]
    if result.get("auroc") is not None:
        found[1:1] = [
            (f"{auroc:.3f}", f"AUROC on {key}")
            for key in ("starts", "stops")
            if (auroc := result.get(key, {}).get("auroc")) is not None
        ]
    if result.get("return_low") is not None and result["return_low"] < result["return_high"]:
        found[0] = (found[0][0], f"mean return (95% interval {_interval(result)})")
    position = 1 if result.get("return_mean") is not None else 0
    found[position:position] = _fidelity_headlines(result)
    return [(value, label.removesuffix("s") if value == "1" else label) for value, label in found]


def _describe_visits(
    run: Run, explained: Json, paths: Rows, tree: Tree | None, charts: Charts
) -> Json:
    flags = [str(Path(run.table).absolute()), *run.states[1:]]
    by = clinical.cohort_column(run, explained, flags)
    audit, visits = run.listing("audit", *flags, *(f"--by={name}" for name in by))
    audits = {"Soft model": visits}
    if "soft" in run.result:
        audit, soft = run.listing(
            "audit", *flags, *(f"--by={name}" for name in by), model="soft.json"
        )
        audits = {"Rules": visits, "Soft model": soft}
    clinical.draw_curves(run, audits, charts)
    return {
        "replays": clinical.timelines(run, explained, paths, visits, tree),
        "cohorts": clinical.cohorts(audit),
        "by": by,
    }


def _describe_episodes(
    run: Run, explained: Json, rows: Rows, notes: list[str], charts: Charts
) -> Json:
    parts: Json = {}
    if run.env:
        scored = episodes.evaluation(run)
        chosen = episodes.choose(run, scored, explained["returns"], notes)
        parts["choice"] = episodes.describe_choice(scored, EXPLAINED_EPISODES)
        if run.is_scored_here:
            parts["headlines"] = _headlines(scored | run.result)
    else:
        first = [row for row in rows if row["episode"] == "0"][: episodes.MAX_STEPS]
        chosen = [episodes.Episode("The table's first episode", first)]
        parts["choice"] = "The states are the table's, and the actions are the model's."
    task.draw_importance_along(run, explained, chosen[0], charts)
    task.draw_action_map(run, explained, rows, chosen, charts)
    parts["replays"] = [episodes.replay(run, episode, explained, notes) for episode in chosen]
    return parts


def _describe_run(run: Run, charts: Charts) -> Json:
    is_clinical = "table" in run.model
    notes = list(run.result.get("notes", []))
    parts: Json = {
        "clinical": is_clinical,
        "notes": notes,
        "rules": run.rules(),
        "tree": run.tree(TREE_ROOM if is_clinical else EPISODE_TREE_ROOM),
        "words": run.words(),
    }
    parts |= {
        "headlines": _headlines(run.result),
        "scores": clinical.scores(run.result) if is_clinical else [],
        "transitions": clinical.transition_counts(run.result) if is_clinical else "",
    }
    task.draw_learning(run, charts)
    task.draw_tradeoff(run, charts)
    if not run.states:
        notes.append(
            "There are no states to replay. Name the task with --env and any --wrapper, "
            "or the table with --data."
        )
        print(f"glasstree: {notes[-1]}", file=sys.stderr)
        return parts | {"charts": charts.take()}
    explained, rows = run.explain(EXPLAINED_EPISODES)
    importance.draw_run(run, explained, rows, charts)
    if is_clinical:
        parts |= _describe_visits(run, explained, rows, parts["tree"], charts)
    else:
        parts |= _describe_episodes(run, explained, rows, notes, charts)
    return parts | {"charts": charts.take()}


def _describe_study(study_run: Run, charts: Charts) -> Json:
    members: dict[str, Rows] = {}
    for row in read_table(study_run.folder / "runs.csv"):
        if row["status"] == "done":
            members.setdefault(row["group"], []).append(row)
    if not members:
        raise InputError(f"{study_run.folder} lists no finished run; run the study with --resume")
    study.draw_groups(study_run, members, charts)
    parts: Json = {
        "overview": study.overview(study_run.result["groups"]),
        "charts": charts.take(),
        "groups": [],
    }
    finished = [group for group in study_run.result["groups"] if group["runs"]]
    for number, (group, rows) in enumerate(zip(finished, members.values(), strict=True), 1):
        charts.prefix = f"group-{number}-"
        parts["groups"].append(study.describe_group(study_run, group, rows, charts))
    charts.prefix = "typical-"
    return parts | {"failures": study_run.result["failures"]}


def write_report(folder: str, program: str, env: str, table: str, wrappers: str) -> None:
    if table and not Path(table).is_file():
        raise InputError(f"--data names {table}, which is no file; check the path")
    run, charts = Run(Path(folder), program, env, table, wrappers), Charts(Path(folder, "charts"))
    about = run.result if "groups" in run.result else run.config
    title = f"{about['command']} {Path(about['subject'] or '').name}"
    study_parts = _describe_study(run, charts) if "groups" in run.result else None
    groups = study_parts["groups"] if study_parts else []
    comparable = [group for group in groups if group["score"] == groups[0]["score"]]
    best = max(comparable, key=lambda group: group["mean"], default=None)
    pages = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True
    )
    text = pages.get_template("page.html").render(
        title=f"study {title}" if study_parts else title,
        study=study_parts,
        best=best,
        run=_describe_run(best["typical"] if best else run, charts),
    )
    write_whole(Path(folder, "report.html"), text.encode(errors="replace"))
