"""The charts. Each is saved as SVG, and returned for the page."""

import base64
import io
import math
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from cycler import cycler
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import EngFormatter, MaxNLocator

INK, GREY, PALE = "#1f2933", "#9aa5b1", "#bcd9ee"
# Okabe and Ito's colours, for colour-blind readers. Dashes, markers and hatches serve in grey.
LINES = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#000000"]
DASHES = ["-", "--", "-.", ":"]
MARKERS = ["o", "s", "^", "D", "v", "P", "X", "<"]
HATCHES = ["", "//", "..", "\\\\", "xx", "--", "oo", "||", "++"]
# The colours of the actions in a drawn tree.
ACTIONS = ["#cfe5f7", "#fde0b8", "#cdebd4", "#efd3e8", "#f7f1b5", "#f6cfc4", "#d9d4f5", "#c8ecec"]
MAX_INPUTS, MAX_SINGLE_CURVES, CURVE_POINTS = 16, 6, 160
NAME_LETTERS, LABEL_LETTERS = 32, 48
WIDTH, HEIGHT, PANEL_WIDTH, ROW_HEIGHT, LETTER_WIDTH = 5.6, 3.5, 2.1, 0.24, 0.08  # inches
STYLE: dict[Any, Any] = {
    "axes.edgecolor": GREY,
    "axes.formatter.useoffset": False,
    "axes.labelcolor": INK,
    "axes.prop_cycle": cycler(color=LINES),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "font.size": 10,
    "hatch.color": GREY,
    "hatch.linewidth": 0.5,
    "legend.fontsize": 9,
    "legend.frameon": False,
    "svg.hashsalt": "glasstree",
    "text.parse_math": False,  # a dollar sign in a name is a dollar sign
    "xtick.color": "#52606d",
    "ytick.color": "#52606d",
}

Curve = tuple[Sequence[float], Sequence[float]]


def as_address(content: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def _label(name: str, letters: int = LABEL_LETTERS) -> str:
    """Shortens a name in the middle, since names often differ only at their ends."""
    if len(name) > letters:
        name = name[: letters // 2] + "…" + name[1 - letters // 2 :]
    name = re.sub(r"[\x00-\x1f]", " ", name)
    # A legend hides a label that starts with an underscore. This space has no width.
    return "\u200b" + name if name.startswith("_") else name


def _line_style(index: int) -> dict[str, Any]:
    return {"color": LINES[index % len(LINES)], "linestyle": DASHES[index % len(DASHES)]}


def _legend(axes: Any, handles: list[Any] | None = None) -> None:
    """Puts the legend above the axes, in as many columns as fit, and adds its height."""
    figure = axes.figure
    handles = handles or axes.get_legend_handles_labels()[0]
    for columns in range(min(len(handles), 5), 0, -1):
        legend = figure.legend(handles=handles, loc="outside upper center", ncols=columns)
        box = legend.get_window_extent()
        if columns == 1 or box.width < figure.bbox.width:
            break
        legend.remove()
    figure.set_figheight(figure.get_figheight() + box.height / figure.dpi)


def _tick_whole_numbers(axis: Any) -> None:
    axis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1, steps=[1, 2, 5, 10]))


def _end_at_one(axes: Any) -> None:
    """Keeps the axis of a share, an AUROC or an R² from showing values that it cannot have."""
    bottom, top = axes.get_ylim()
    if axes.dataLim.y1 <= 1 < top:
        axes.set_ylim(top=1 + 0.04 * (1 - bottom))


def _name_rows(axes: Any, names: list[str], order: Any) -> None:
    axes.set_yticks(range(len(order)), [_label(names[i], NAME_LETTERS) for i in order])
    axes.set_ylim(len(order) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)


def _say_rows(names: list[str]) -> str:
    return f" It has the top {MAX_INPUTS} of {len(names)} inputs." * (len(names) > MAX_INPUTS)


def _draw_band(axes: Any, curves: list[Curve], name: str, index: int) -> None:
    start, end = min(curve[0][0] for curve in curves), max(curve[0][-1] for curve in curves)
    grid = np.linspace(start, end, CURVE_POINTS)
    low, middle, high = np.percentile(
        [np.interp(grid, *curve) for curve in curves], [10, 50, 90], axis=0
    )
    style = _line_style(index)
    axes.plot(grid, middle, label=_label(name), marker="o" if start == end else "", **style)
    axes.fill_between(grid, low, high, color=style["color"], alpha=0.18, linewidth=0)


@dataclass
class Measure:
    """One panel of an importance chart. Each list has a value for each input."""

    label: str
    values: Sequence[float]
    interval: Curve | None = None  # the lows and the highs
    seeds: Sequence[Sequence[float]] = ()

    def draw(self, axes: Any, order: Any) -> None:
        rows = np.arange(len(order))
        axes.barh(rows, np.array(self.values, float)[order], 0.7, color=PALE, edgecolor=LINES[0])
        if self.interval:
            low, high = np.array(self.interval, float)[:, order]
            axes.errorbar((low + high) / 2, rows, xerr=(high - low) / 2, fmt="none", color=INK)
        offsets = np.linspace(-0.3, 0.3, len(self.seeds) + 2)[1:-1]
        for offset, values in zip(offsets, self.seeds, strict=True):
            axes.plot(np.array(values, float)[order], rows + offset, ".", color=INK, clip_on=False)
        axes.axvline(0, color=GREY, linewidth=0.8)
        if not any(self.values):
            axes.set_xlim(0, 1)
        axes.set_xlabel(self.label)
        axes.locator_params(axis="x", nbins=4)


@dataclass
class Chart:
    title: str
    caption: str
    address: str
    is_wide: bool = False


@dataclass
class Charts:
    folder: Path
    drawn: list[Chart] = field(default_factory=list)
    prefix: str = ""

    def take(self) -> list[Chart]:
        taken, self.drawn = self.drawn, []
        return taken

    @contextmanager
    def _figure(self, title: str, caption: str, width: float, height: float) -> Iterator[Any]:
        with matplotlib.rc_context(STYLE), warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about empty slices, and glyphs that the font lacks
            figure = Figure(figsize=(width, height), layout="constrained")
            yield figure
            content = io.BytesIO()
            figure.savefig(content, format="svg", metadata={"Date": None})
        self.folder.mkdir(exist_ok=True)
        name = re.sub(r"\W+", "-", title.lower())
        (self.folder / f"{self.prefix}{name}.svg").write_bytes(content.getvalue())
        address = as_address(content.getvalue(), "svg+xml")
        self.drawn.append(Chart(title, caption, address, is_wide=width > 1.25 * WIDTH))

    @contextmanager
    def _axes(self, title: str, caption: str, x: str = "", y: str = "") -> Iterator[Any]:
        with self._figure(title, caption, WIDTH, HEIGHT) as figure:
            yield figure.add_subplot(xlabel=_label(x), ylabel=_label(y, 40))

    @contextmanager
    def _learning_axes(self, caption: str, x: str, y: str) -> Iterator[Any]:
        with self._axes("Learning", caption, x, y) as axes:
            yield axes
            _end_at_one(axes)
            axes.set_xlim(left=0)
            _tick_whole_numbers(axes.xaxis)
            axes.xaxis.set_major_formatter(EngFormatter(sep=""))

    def learning(self, groups: dict[str, list[Curve]], x: str, y: str, over: str) -> None:
        caption = (
            f"The median over {over}, in a band from the 10th to the 90th percentile. "
            "One that has ended keeps its last value."
        )
        with self._learning_axes(caption, x, y) as axes:
            for index, (name, curves) in enumerate(groups.items()):
                _draw_band(axes, curves, name if len(groups) > 1 else "median", index)
            band = Patch(color=GREY if len(groups) > 1 else LINES[0], alpha=0.25, linewidth=0)
            band.set_label("10th to 90th percentile")
            _legend(axes, [*axes.get_lines(), band])

    def restarts(
        self,
        curves: dict[str, Curve],
        checks: dict[str, Curve],
        labels: tuple[str, str],
        caption: str,
    ) -> None:
        """Draws each restart's curve, and as markers any validations that it has in `checks`."""
        with self._learning_axes(caption, *labels) as axes:
            handles = []
            for index, name in enumerate(curves | checks):
                style = _line_style(index)
                curve = curves.get(name, ([], []))
                marker = "." if len(curve[0]) < 20 else ""
                handles += axes.plot(*curve, label=name, linewidth=1.3, marker=marker, **style)
                if name in checks:
                    axes.plot(*checks[name], "o", color=style["color"], fillstyle="none")
            if checks:
                ring = {"marker": "o", "fillstyle": "none", "linestyle": "", "color": INK}
                handles.append(Line2D([], [], label="validation", **ring))  # type: ignore[arg-type]
            if len(handles) > 1:
                _legend(axes, handles)

    def size(self, groups: dict[str, Curve], y: str, caption: str, x: str = "conditions") -> None:
        with self._axes("Score against size", caption, x, y) as axes:
            for index, (name, (sizes, scores)) in enumerate(groups.items()):
                marks = {
                    "marker": MARKERS[index % len(MARKERS)],
                    "color": LINES[index % len(LINES)],
                    "fillstyle": "none",
                }
                if name == "result":
                    marks = {"marker": "*", "color": INK}
                size = 13 if name == "result" else 6
                axes.plot(sizes, scores, label=_label(name), linestyle="", markersize=size, **marks)
            largest = np.nanmax([1, *(size for sizes, _ in groups.values() for size in sizes)])
            axes.set_xlim(-0.03 * largest, 1.06 * largest)
            _tick_whole_numbers(axes.xaxis)
            _end_at_one(axes)
            if list(groups) != ["all"]:
                _legend(axes)

    def importance(
        self, title: str, caption: str, names: list[str], measures: list[Measure]
    ) -> None:
        """Draws a panel for each measure, with the inputs in the order of the first."""
        order = np.lexsort([-np.array(m.values, float) for m in reversed(measures)])[:MAX_INPUTS]
        letters = max(len(_label(names[i], NAME_LETTERS)) for i in order)
        width = max(WIDTH, 0.5 + LETTER_WIDTH * letters + PANEL_WIDTH * len(measures))
        height = 1.1 + ROW_HEIGHT * max(len(order), 3)
        with self._figure(title, caption + _say_rows(names), width, height) as figure:
            figure.get_layout_engine().set(wspace=0.06)
            panels = figure.subplots(1, len(measures), sharey=True, squeeze=False)[0]
            for axes, measure in zip(panels, measures, strict=True):
                measure.draw(axes, order)
                _name_rows(axes, names, order)
            panels[0].set_ylabel("input")

    def importance_along(
        self, names: list[str], columns: list[list[float]], measure: str, caption: str
    ) -> None:
        values = np.array(columns)
        order = np.argsort(-values.mean(1), kind="stable")[:MAX_INPUTS]
        title = "Importance along the episode"
        with self._axes(title, caption + _say_rows(names), "step", "input") as axes:
            image = axes.imshow(
                values[order],
                aspect="auto",
                cmap="Blues",
                vmin=0,
                vmax=values.max() or 1,
                interpolation="none",
            )
            axes.figure.colorbar(image, label=measure)
            _name_rows(axes, names, order)
            _tick_whole_numbers(axes.xaxis)

    def distances(self, seeds: list[int], matrix: list[list[float]], random: float) -> None:
        caption = (
            "The mean L1 distance between the gates of two seeds, which is at most 2. "
            f"The line on the scale marks that to random trees, {random:.2f}."
        )
        values = np.array(matrix, float)
        with self._axes("Distances", caption, "seed", "seed") as axes:
            colours = matplotlib.colormaps["Blues"].with_extremes(bad=GREY)
            top = 1.1 * max(np.nanmax(values), random) or 1
            image = axes.imshow(values, cmap=colours, vmin=0, vmax=top, interpolation="none")
            scale = axes.figure.colorbar(image, label="distance between gates")
            scale.ax.axhline(random, color=LINES[1], linewidth=2)
            shown = seeds[: len(matrix)]
            letters = sum(len(str(seed)) + 1 for seed in shown)
            ticks = range(0, len(shown), math.ceil(letters / 28))
            axes.set_xticks(ticks, [shown[i] for i in ticks])
            axes.set_yticks(ticks, [shown[i] for i in ticks])

    def action_map(
        self,
        names: list[str],
        sides: Any,
        grid: Any,
        actions: list[str] | str,
        paths: dict[str, Curve],
        caption: str,
    ) -> None:
        """`actions` names each discrete action, or the continuous one. grid: [y][x]"""
        with self._axes("Action map", caption, *names) as axes:
            handles = []
            if isinstance(actions, str):
                shades = axes.contourf(*sides, grid, levels=12, cmap="cividis", alpha=0.6)
                axes.figure.colorbar(shades, label=_label(actions, 40))
            else:
                for action in np.unique(grid):
                    colour, hatch = ACTIONS[action % len(ACTIONS)], HATCHES[action % len(HATCHES)]
                    axes.contourf(
                        *sides, 1.0 * (grid == action), [0.5, 1.5], colors=colour, hatches=[hatch]
                    )
                    patch = Patch(facecolor=colour, edgecolor=GREY, linewidth=0, hatch=hatch)
                    patch.set_label(_label(actions[action], NAME_LETTERS))
                    handles.append(patch)
            for (name, path), colour, dashes in zip(
                paths.items(), (INK, LINES[4]), DASHES, strict=False
            ):
                handles += axes.plot(
                    *path, label=name, color=colour, linestyle=dashes, marker="o", markevery=[0]
                )
            for axis, values in zip(
                (axes.xaxis, axes.yaxis), np.hstack(list(paths.values())), strict=True
            ):
                if np.all(values % 1 == 0):
                    _tick_whole_numbers(axis)
            _legend(axes, handles)

    def against_diagonal(
        self,
        title: str,
        caption: str,
        labels: tuple[str, str],
        diagonal: str,
        curves: dict[str, Curve],
    ) -> None:
        """Plots curves on equal scales, as for ROC and calibration. `diagonal` names that line."""
        values = [value for curve in curves.values() for side in curve for value in side]
        ends = [min(values, default=0), max(values, default=1)]
        with self._axes(title, caption, *labels) as axes:
            for index, (name, curve) in enumerate(curves.items()):
                marker = "" if title == "ROC" else MARKERS[index % len(MARKERS)]
                style = _line_style(index) | {"marker": marker, "fillstyle": "none"}
                axes.plot(*curve, label=_label(name), **style)
            axes.plot(ends, ends, label=diagonal, color=GREY, linewidth=0.8, zorder=1)
            axes.set_box_aspect(1)
            _legend(axes)
