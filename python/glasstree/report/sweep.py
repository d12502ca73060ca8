"""The chart of `glasstree compare`: each policy's return against the swept value."""

import json
import math
import re
import warnings
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from glasstree.errors import InputError
from glasstree.report.charts import LINES, STYLE

Row = dict[str, Any]

NOISE = "observation_noise"
MARKERS = "osD^vP*"  # They tell the policies apart in grey, and where the colours repeat.
DASHES: list[Any] = ["-", "--", "-.", ":"]
MAX_PANELS, MAX_TICKS, MAX_LABEL = 36, 8, 44
LOG_RATIO = 50  # Values that span this factor, in growing steps, get a logarithmic axis.
PNG_DPI = 200


def _text(value: object, limit: int = MAX_LABEL) -> str:
    """Shortens in the middle, since paths tend to differ at their ends."""
    text = f"{value:.12g}" if isinstance(value, float) else re.sub(r"[\x00-\x1f]", " ", str(value))
    return text if len(text) <= limit else f"{text[: limit // 3]}…{text[-limit * 2 // 3 + 1 :]}"


def _look(policy: int) -> dict[str, Any]:
    return {
        "color": LINES[policy % len(LINES)],
        "marker": MARKERS[policy % len(MARKERS)],
        "markersize": 5,
    }


def _returns(rows: list[Row]) -> Any:
    """The means, the lows and the highs. The interval of one episode is NaN, and is not drawn."""
    keys = "return_mean", "return_low", "return_high"
    return np.array([[row[key] for row in rows] for key in keys], float)


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _draw_lines(axes: Any, by_policy: list[list[Row]], values: list[Any]) -> None:
    order = np.argsort(values)
    x = np.array(values, float)[order]
    for policy, rows in enumerate(by_policy):
        mean, low, high = _returns(rows)[:, order]
        look = _look(policy)
        axes.plot(x, mean, linewidth=1.8, linestyle=DASHES[policy % len(DASHES)], **look)
        axes.fill_between(x, low, high, color=look["color"], alpha=0.18, linewidth=0)
    gaps = np.diff(x)
    positions = x
    if x[0] > 0 and x[-1] >= LOG_RATIO * x[0] and gaps[-1] > 2 * gaps[0]:
        axes.set_xscale("log")
        positions = np.log(x)
    has_room = np.diff(positions).min() * (MAX_TICKS + 2) >= positions[-1] - positions[0]
    if len(x) <= MAX_TICKS and has_room:
        axes.set_xticks(x, [_text(float(value)) for value in x])
        axes.minorticks_off()


def _draw_points(axes: Any, by_policy: list[list[Row]], values: list[Any]) -> None:
    """Nothing lies between words, so they get error bars and no lines."""
    for policy, rows in enumerate(by_policy):
        mean, low, high = _returns(rows)
        x = np.arange(len(values)) + 0.5 * ((policy + 0.5) / len(by_policy) - 0.5)
        axes.errorbar(x, mean, [mean - low, high - mean], linestyle="", capsize=3, **_look(policy))
    labels = [_text(value, 20) for value in values]
    is_crowded = len(labels) * max(map(len, labels)) > 36
    slant = {"rotation": 30, "horizontalalignment": "right"} if is_crowded else {}
    axes.set_xticks(range(len(values)), labels, **slant)
    axes.set_xlim(-0.5, len(values) - 0.5)


def _title(setting: dict[str, Any], separator: str) -> str:
    return separator.join(
        f"{'noise' if name == NOISE else _text(name, 20)} = {_text(value, 16)}"
        for name, value in setting.items()
    )


def _return_label(result: dict[str, Any], separator: str) -> str:
    if result["episodes"] == 1:
        return "return of one episode"
    return f"mean return of {result['episodes']:,} episodes,{separator}with its 95% interval"


def _one_setting(result: dict[str, Any]) -> Figure:
    rows = result["rows"]
    figure = Figure(figsize=(6.4, 1.1 + 0.4 * len(rows)), layout="constrained")
    axes = figure.add_subplot(xlabel=_return_label(result, " "))
    for policy, (mean, low, high) in enumerate(_returns(rows).T):
        axes.errorbar(mean, policy, xerr=[[mean - low], [high - mean]], capsize=3, **_look(policy))
    axes.set_yticks(range(len(rows)), [_text(name, 30) for name in result["policies"]])
    axes.set_ylim(len(rows) - 0.5, -0.5)
    axes.set_title(_title(rows[0]["setting"], ", "), fontsize="medium")
    return figure


def _add_legend(figure: Figure, names: list[str], *, has_lines: bool) -> None:
    handles = [
        Line2D([], [], linestyle=DASHES[i % len(DASHES)] if has_lines else "", **_look(i))
        for i in range(len(names))
    ]
    labels = [_text(name) for name in names]
    characters = 12 * figure.get_figwidth()
    columns = max(1, min(len(names), int(characters / (8 + max(map(len, labels))))))
    figure.set_figheight(figure.get_figheight() + 0.22 * math.ceil(len(names) / columns))
    legend = figure.legend(
        handles, ["name"] * len(names), loc="outside upper center", ncols=columns, handlelength=3
    )
    # The names are set afterwards, because a legend leaves out one that starts with an underscore.
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set_text(label)


def _sweep(result: dict[str, Any], name: str) -> Figure:
    """Puts `name` on the x axis, with a panel for each combination of the other settings."""
    panels: dict[str, list[Row]] = {}
    for row in result["rows"]:
        others = {key: value for key, value in row["setting"].items() if key != name}
        panels.setdefault(json.dumps(others), []).append(row)
    if len(panels) > MAX_PANELS:
        raise InputError(
            f"it would have {len(panels)} panels; sweep fewer values, or plot rows.csv"
        )
    columns = len(panels) if len(panels) <= 3 else math.ceil(math.sqrt(len(panels)))
    lines = math.ceil(len(panels) / columns)
    size = (5.6, 3.5) if len(panels) == 1 else (0.8 + 2.7 * columns, 0.7 + 2.4 * lines)
    figure = Figure(figsize=size, layout="constrained")

    policies = len(result["policies"])
    has_lines = all(_is_number(row["setting"][name]) for row in result["rows"])
    first = None
    for index, (others_text, rows) in enumerate(panels.items()):
        axes = figure.add_subplot(lines, columns, index + 1, sharey=first)
        first = first or axes
        by_policy = [rows[policy::policies] for policy in range(policies)]
        values = [row["setting"][name] for row in by_policy[0]]
        (_draw_lines if has_lines else _draw_points)(axes, by_policy, values)
        axes.set_title(_title(json.loads(others_text), "\n"), fontsize="medium")
        axes.tick_params(labelleft=index % columns == 0)

    unit = "in standard deviations of each input"
    x_label = f"observation noise, {unit}" if name == NOISE else _text(name)
    if name != NOISE and NOISE in result["rows"][0]["setting"]:
        x_label += f"\n(noise is {unit})"
    if len(panels) == 1:
        figure.axes[0].set(xlabel=x_label, ylabel=_return_label(result, "\n"))
    else:
        figure.supxlabel(x_label, fontsize="medium", multialignment="center")
        figure.supylabel(_return_label(result, "\n"), fontsize="medium", multialignment="center")
    _add_legend(figure, result["policies"], has_lines=has_lines)
    return figure


def draw(result: dict[str, Any]) -> Figure:
    """The x axis has the setting with the most numbers, or else the one with the most words."""
    settings = [row["setting"] for row in result["rows"]]
    values = {name: {setting[name] for setting in settings} for name in settings[0]}
    varied = [name for name in values if len(values[name]) > 1]
    if not varied:
        return _one_setting(result)
    x = max(varied, key=lambda name: (all(map(_is_number, values[name])), len(values[name])))
    return _sweep(result, x)


def write_chart(folder: Path) -> None:
    result = json.loads((folder / "comparison.json").read_bytes())
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about glyphs that the font lacks
        figure = draw(result)
        figure.savefig(folder / "return.svg", metadata={"Date": None})
        figure.savefig(folder / "return.png", dpi=PNG_DPI)
