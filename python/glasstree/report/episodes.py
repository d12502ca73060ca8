"""Chooses a usual and the worst episode of a run's evaluation, and plays them again."""

import io
import json
import math
import os
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from PIL import Image

from glasstree.errors import InputError
from glasstree.report.charts import as_address
from glasstree.report.source import Json, Rows, Run
from glasstree.spaces import unflatten
from glasstree.tasks import imports_of, make

MAX_STEPS, FRAME_WIDTH = 250, 480  # of each replay
MAX_SHOWN_MEMORY = 8


@dataclass
class Episode:
    name: str
    rows: Rows  # those that `explain` lists
    seed: int | None = None  # An episode from a table has none, and no return.
    total: float = math.nan
    backend: str = ""

    @property
    def length(self) -> int:
        return int(self.rows[-1]["step"]) + 1


def action_cells(row: dict[str, str]) -> list[str]:
    return list(row.values())[2 : list(row).index("path")]


def observation(row: dict[str, str], count: int) -> list[float]:
    return [float(value) for value in list(row.values())[list(row).index("path") + 1 :][:count]]


def memory_columns(row: dict[str, str]) -> list[str]:
    """The columns with the numbers that a recurrent tree or network carries between steps."""
    return [name for name in row if name.startswith("memory:")][:MAX_SHOWN_MEMORY]


def evaluation(run: Run) -> Json:
    """The run's own evaluation, or a new one if that is of another task or names no episodes."""
    if run.is_scored_here and run.result.get("worst_episodes"):
        return run.result
    count = [f"--episodes={run.result['episodes']}"] if run.is_scored_here else []
    scored: Json = json.loads(run.say("eval", *run.episode_flags(), *count, "--json"))
    return scored


def _is_same_return(first: float, second: float) -> bool:
    """A native task and Gymnasium's may round differently."""
    return math.isclose(first, second, rel_tol=1e-5, abs_tol=1e-9)


def _play(run: Run, name: str, seed: int, backend: str) -> Episode:
    flags = [f"--env={run.env}", f"--backend={backend}", f"--seed={seed}", "--episodes=1"]
    explained, rows = run.listing("explain", *flags)
    return Episode(name, rows, seed, explained["return_mean"], backend)


def _repeat(run: Run, name: str, scored: Json, backend: str, notes: list[str]) -> Episode:
    """Plays a scored episode again. Only Gymnasium draws, so it plays there if that is the same."""
    if backend == "native":
        with suppress(InputError):  # as when Box2D is missing
            episode = _play(run, name, scored["seed"], "gym")
            if _is_same_return(episode.total, scored["return"]):
                return episode
    episode = _play(run, name, scored["seed"], backend)
    if not _is_same_return(episode.total, scored["return"]):
        notes.append(
            f"Seed {episode.seed} gave a return of {scored['return']:.5g} when it was scored, but "
            f"{episode.total:.5g} in the replay. The task or the model has changed, or an "
            "episode depends on more than its seed."
        )
    return episode


def choose(run: Run, scored: Json, returns: list[float], notes: list[str]) -> list[Episode]:
    """`returns` are those of the evaluation's first episodes. The usual one is among them."""
    worst = scored["worst_episodes"][0]
    first = [
        {"seed": run.first_seed + index, "return": total}
        for index, total in enumerate(returns[: scored["episodes"]])
    ]
    if scored["return_min"] == scored["return_max"]:
        return [_repeat(run, "The first episode", first[0], scored["backend"], notes)]
    mean = scored["return_mean"]
    usual = min(first, key=lambda e: (e["seed"] == worst["seed"], abs(e["return"] - mean)))
    return [
        _repeat(run, "A usual episode", usual, scored["backend"], notes),
        _repeat(run, "The worst episode", worst, scored["backend"], notes),
    ]


def describe_choice(scored: Json, explained_episodes: int) -> str:
    count = scored["episodes"]
    if count == 1:
        return "The evaluation had one episode, so none is the worst."
    if scored["return_min"] == scored["return_max"]:
        return (
            f"All {count:,} evaluation episodes have the same return, "
            f"{scored['return_min']:.5g}, so none is the worst."
        )
    return (
        f"The worst is that of {count:,} evaluation episodes. The usual one is the nearest to "
        f"their mean return among the first {min(count, explained_episodes)}."
    )


def _name_action(actions: Json, cells: list[str]) -> str:
    if actions["kind"] == "continuous":
        return ", ".join(f"{float(cell):.3g}" for cell in cells)
    is_number = actions["kind"] == "discrete" and not cells[0].startswith("(")
    return str(actions["names"][int(cells[0]) - actions["start"]]) if is_number else cells[0]


def _encode(frame: object) -> str:
    image, content = Image.fromarray(np.asarray(frame, np.uint8)), io.BytesIO()
    image.thumbnail((FRAME_WIDTH, FRAME_WIDTH))
    image.save(content, "webp", quality=70, method=2)
    return as_address(content.getvalue(), "webp")


def _render(run: Run, episode: Episode, shown: list[int]) -> list[str]:
    """Takes the episode's actions in Gymnasium, and draws the steps in `shown`."""
    if episode.backend == "native":
        raise InputError("it ran in the native task, and Gymnasium does not repeat it.")
    if len(episode.rows) < episode.length:
        raise InputError("the episode is too long.")
    os.environ.setdefault("SDL_VIDEODRIVER", "dummy")
    os.environ.setdefault("SDL_AUDIODRIVER", "dummy")
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    frames, total = [], 0.0
    with make(run.env, imports_of(run.env), render_mode="rgb_array") as env:
        env.reset(seed=episode.seed)
        for step, row in enumerate(episode.rows):
            if step in shown:
                frames.append(_encode(env.render()))
            numbers = ",".join(action_cells(row)).strip("(,)").split(",")
            reward = env.step(unflatten(env.action_space, np.array(numbers, float)))[1]
            total += np.asarray(reward).item()
    if not _is_same_return(total, episode.total):
        raise InputError("the task plays another episode when it draws.")
    return frames


def _try_to_render(run: Run, episode: Episode, shown: list[int], notes: list[str]) -> list[str]:
    try:
        return _render(run, episode, shown)
    except Exception as error:  # any environment may fail to render
        # A task that takes no render_mode fails with a TypeError as it is made.
        cannot_draw = isinstance(error.__cause__ or error, TypeError | NotImplementedError)
        cause = 'the task has no render_mode "rgb_array".' if cannot_draw else error
        if (note := f"The replay has no pictures: {cause}") not in notes:
            notes.append(note)
        return []


def replay(run: Run, episode: Episode, explained: Json, notes: list[str]) -> Json:
    """What the page needs to show evenly spaced steps of an episode, and its last."""
    names, memory = explained["inputs"], memory_columns(episode.rows[0])
    last = len(episode.rows) - 1
    shown = [*range(0, last, 1 + last // MAX_STEPS), last]
    steps = [
        {
            "label": f"Step {row['step']}",
            "action": _name_action(run.model["actions"], action_cells(row)),
            "path": row["path"],
            "values": [
                f"{value:.3g}"
                for value in observation(row, len(names)) + [float(row[name]) for name in memory]
            ],
        }
        for row in (episode.rows[step] for step in shown)
    ]
    remembered = explained.get("remembered", [])
    labels = [f"{name} (remembered)" if name in remembered else name for name in names]
    labels += [name.replace(":", " ") for name in memory]
    title, frames = episode.name, []
    if episode.seed is not None:
        length = "1 step" if episode.length == 1 else f"{episode.length:,} steps"
        title += f": seed {episode.seed}, return {episode.total:.5g}, {length}"
        frames = _try_to_render(run, episode, shown, notes)
    return {"title": title, "names": labels, "frames": frames, "steps": steps}
