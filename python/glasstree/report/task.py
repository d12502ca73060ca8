"""The parts of a report on a policy for an environment."""

import io
import os
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from glasstree.report.charts import Charts, Curve, as_address
from glasstree.report.source import Json, Rows, Run, numbers, read_rows, read_table
from glasstree.spaces import unflatten
from glasstree.tasks import imports_of, make

MAX_FRAMES, FRAME_WIDTH, MAP_CELLS = 500, 480, 160
MAX_SHOWN_MEMORY = 8


def learning_curves(run: Run) -> tuple[list[Curve], str, str]:
    """Returns one learning curve per restart, and the labels of the x and y axes."""
    rows = read_table(run.folder / "progress.csv")
    command = run.config["command"]
    if command == "train":
        restart, x, y = "restart", "steps", "return_mean"
    elif command == "fit":
        restart, x, y = "start", "updates", "validation"
    elif rows and "validation_r2" in rows[0]:
        restart, x, y = "restart", "updates", "validation_r2"
    else:
        restart, x, y = "restart", "updates", "validation_accuracy"
    restarts: dict[tuple[str, str], Rows] = {}
    for row in rows:
        if row.get(y) and row[restart].isdigit():
            restarts.setdefault((row.get("fold", ""), row[restart]), []).append(row)
    curves: list[Curve] = [(numbers(log, x), numbers(log, y)) for log in restarts.values()]
    return curves, x, y.replace("_mean", "").replace("_", " ")


def draw_training(run: Run, charts: Charts) -> None:
    curves, x, y = learning_curves(run)
    if curves:
        charts.learning({"": curves}, x, y, "restarts")
    tried = read_table(run.folder / "tradeoff.csv")
    measured = (name for name in ("return_mean", "r2") if any(row.get(name) for row in tried))
    score = next(measured, "agreement")
    stages = {
        row["stage"]: [other for other in tried if other["stage"] == row["stage"]]
        for row in tried
        if row[score]
    }
    if stages:
        # Formulas often differ only in their numbers.
        size = max("conditions", "numbers", key=lambda name: len({row.get(name) for row in tried}))
        points: dict[str, Curve] = {
            name: (numbers(rows, size), numbers(rows, score)) for name, rows in stages.items()
        }
        charts.size(
            points,
            score.replace("_mean", ""),
            "The rules that hardening tried, on validation data.",
            size,
        )


def draw_importance(explained: Json, charts: Charts) -> None:
    measures = {
        name: forms["magnitude"]
        for name, forms in explained["importance"].items()
        if forms and (any(forms["magnitude"]) or name == "permutation")
    }
    if explained["return_lost"] and max(explained["return_lost"]) > 0:
        measures["return lost"] = explained["return_lost"]
    if explained["inputs"]:
        charts.importance(explained["inputs"], measures)


def _action(row: dict[str, str]) -> list[str]:
    return list(row.values())[2 : list(row).index("path")]


def _observation(row: dict[str, str], count: int) -> list[float]:
    return [float(value) for value in list(row.values())[list(row).index("path") + 1 :][:count]]


def _memory_columns(row: dict[str, str]) -> list[str]:
    """The columns with the numbers that a recurrent tree or network carries between steps."""
    return [name for name in row if name.startswith("memory:")][:MAX_SHOWN_MEMORY]


def _name_action(actions: Json, cells: list[str]) -> str:
    if actions["kind"] == "continuous":
        return ", ".join(f"{float(cell):.3g}" for cell in cells)
    is_number = actions["kind"] == "discrete" and not cells[0].startswith("(")
    return str(actions["names"][int(cells[0]) - actions["start"]]) if is_number else cells[0]


def _encode(frame: Any) -> str:
    image, content = Image.fromarray(np.asarray(frame, np.uint8)), io.BytesIO()
    image.thumbnail((FRAME_WIDTH, FRAME_WIDTH))
    image.save(content, "webp", quality=70, method=2)
    return as_address(content.getvalue(), "webp")


def _render_episode(run: Run, episode: Rows, stride: int) -> list[str]:
    """Renders the episode in Gymnasium, by replaying its actions from seed 0."""
    os.environ.setdefault("SDL_VIDEODRIVER", "dummy")
    os.environ.setdefault("SDL_AUDIODRIVER", "dummy")
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    frames = []
    with make(run.env, imports_of(run.env), render_mode="rgb_array") as env:
        env.reset(seed=0)
        for step, row in enumerate(episode):
            if step % stride == 0:
                frames.append(_encode(env.render()))
            numbers = ",".join(_action(row)).strip("(,)").split(",")
            env.step(unflatten(env.action_space, np.array(numbers, float)))
    return frames


def replay(run: Run, episode: Rows, explained: Json, notes: list[str]) -> Json:
    names, memory = explained["inputs"], _memory_columns(episode[0])
    stride = 1 + (len(episode) - 1) // MAX_FRAMES
    actions = run.model["actions"]
    try:
        frames = _render_episode(run, episode, stride) if run.env else []
    except Exception as error:  # any environment may fail to render
        frames = []
        # A task that takes no render_mode fails with a TypeError as it is made.
        cannot_draw = isinstance(error.__cause__ or error, TypeError | NotImplementedError)
        cause = 'the task has no render_mode "rgb_array".' if cannot_draw else error
        notes.append(f"The replay has no pictures: {cause}")
    steps = [
        {
            "label": f"Step {row['step']}",
            "action": _name_action(actions, _action(row)),
            "path": row["path"],
            "values": [
                f"{value:.3g}"
                for value in _observation(row, len(names)) + [float(row[name]) for name in memory]
            ],
        }
        for row in episode[::stride]
    ]
    remembered = explained.get("remembered", [])
    labels = [f"{name} (remembered)" if name in remembered else name for name in names]
    labels += [name.replace(":", " ") for name in memory]
    return {"names": labels, "frames": frames, "steps": steps}


def draw_episode(run: Run, explained: Json, rows: Rows, episode: Rows, charts: Charts) -> None:
    names = explained["inputs"]
    is_continuous = run.model["actions"]["kind"] == "continuous"
    # A path says little of a continuous action, which may pass no test at all.
    uses_path = explained["importance"]["path_mean"] and not is_continuous
    measure = "path_mean" if uses_path else "gradient"
    charts.importance_along(
        names, [numbers(episode, f"{measure}:{name}") for name in names], measure
    )
    if len(names) != 2 or "remembered" in explained or _memory_columns(episode[0]):
        return
    visited = np.array([_observation(row, 2) for row in rows], float).T
    path = np.array([_observation(row, 2) for row in episode], float).T
    margins = 0.1 * np.ptp(visited, axis=1) + 1e-9
    sides = np.linspace(visited.min(1) - margins, visited.max(1) + margins, MAP_CELLS).T
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder, "grid.csv")
        table.write_text("a,b\n" + "".join(f"{x},{y}\n" for y in sides[1] for x in sides[0]))
        predictions = read_rows(run.say("predict", str(table), "--features=a,b"))
    outputs = np.array(
        [list(row.values())[0 if is_continuous else 1 :] for row in predictions], float
    )
    grid = (outputs[:, 0] if is_continuous else outputs.argmax(1)).reshape(MAP_CELLS, MAP_CELLS)
    box = [sides[0][0], sides[0][-1], sides[1][0], sides[1][-1]]
    charts.action_map(
        names, box, grid, [] if is_continuous else run.model["actions"]["names"], (path[0], path[1])
    )
