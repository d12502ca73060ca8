"""The charts. Each is saved as SVG, and returned for the page."""

import base64
import io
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
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import EngFormatter

INK, GREY = "#1f2933", "#9aa5b1"
LINES = ["#2b6cb0", "#dd6b20", "#2f855a", "#b83280", "#6b46c1", "#b7791f", "#319795", "#718096"]
# The colours of the actions in a drawn tree.
ACTIONS = ["#cfe5f7", "#fde0b8", "#cdebd4", "#efd3e8", "#f7f1b5", "#f6cfc4", "#d9d4f5", "#c8ecec"]
MAX_INPUTS, CURVE_POINTS = 16, 80
STYLE: dict[Any, Any] = {
    "axes.edgecolor": GREY,
    "axes.labelcolor": INK,
    "axes.prop_cycle": cycler(color=LINES),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "font.size": 10,
    "legend.frameon": False,
    "svg.hashsalt": "glasstree",
    "text.parse_math": False,  # a dollar sign in a name is a dollar sign
    "xtick.color": "#52606d",
    "ytick.color": "#52606d",
}

Curve = tuple[Sequence[float], Sequence[float]]


def as_address(content: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def _label(name: str) -> str:
    """Shortens a label, and removes a leading underscore, which would hide it in a legend."""
    return re.sub(r"[\x00-\x1f]", " ", name if len(name) < 36 else name[:34] + "…").lstrip("_")


@dataclass
class Chart:
    title: str
    caption: str
    address: str


@dataclass
class Charts:
    folder: Path
    drawn: list[Chart] = field(default_factory=list)
    prefix: str = ""

    def take(self) -> list[Chart]:
        taken, self.drawn = self.drawn, []
        return taken

    @contextmanager
    def _axes(self, title: str, caption: str, x: str = "", y: str = "") -> Iterator[Any]:
        with matplotlib.rc_context(STYLE), warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about empty slices, and glyphs that the font lacks
            figure = Figure(figsize=(5.6, 3.7), layout="constrained")
            yield figure.add_subplot(xlabel=_label(x), ylabel=_label(y))
            content = io.BytesIO()
            figure.savefig(content, format="svg", metadata={"Date": None})
        self.folder.mkdir(exist_ok=True)
        name = re.sub(r"\W+", "-", title.lower())
        (self.folder / f"{self.prefix}{name}.svg").write_bytes(content.getvalue())
        self.drawn.append(Chart(title, caption, as_address(content.getvalue(), "svg+xml")))

    def learning(self, groups: dict[str, list[Curve]], x: str, y: str, over: str) -> None:
        caption = f"The median over {over}. The band spans from the 10th to the 90th percentile."
        with self._axes("Learning", caption, x, y) as axes:
            for name, curves in groups.items():
                grid = np.linspace(
                    min(c[0][0] for c in curves), max(c[0][-1] for c in curves), CURVE_POINTS
                )
                low, middle, high = np.percentile(
                    [np.interp(grid, *c) for c in curves], [10, 50, 90], axis=0
                )
                (line,) = axes.plot(grid, middle, label=_label(name), linewidth=2)
                axes.fill_between(grid, low, high, color=line.get_color(), alpha=0.18, linewidth=0)
            axes.xaxis.set_major_formatter(EngFormatter(sep=""))
            if len(groups) > 1:
                axes.legend()

    def size(self, groups: dict[str, Curve], y: str, caption: str, x: str = "conditions") -> None:
        with self._axes("Score against size", caption, x, y) as axes:
            for name, (sizes, scores) in groups.items():
                marks = (
                    {"s": 170, "marker": "*", "color": INK} if name == "result" else {"alpha": 0.65}
                )
                axes.scatter(sizes, scores, label=_label(name), linewidths=0, **marks)
            axes.xaxis.get_major_locator().set_params(integer=True, min_n_ticks=1)
            axes.legend()

    def importance(self, names: list[str], measures: dict[str, list[float]]) -> None:
        shares = {}
        for key, values in measures.items():
            magnitudes = np.clip(values, 0, None)
            shares[key] = magnitudes / max(magnitudes.sum(), 1e-30)
        order = np.argsort(-np.mean(list(shares.values()), axis=0))[:MAX_INPUTS]
        caption = "Importance per standard deviation of each input. Each measure adds up to 1."
        with self._axes("Importance", caption, "relative importance") as axes:
            for index, (key, fractions) in enumerate(shares.items()):
                positions = np.arange(len(order)) + 0.8 * ((index + 0.5) / len(shares) - 0.5)
                axes.barh(
                    positions, fractions[order], 0.8 / len(shares), label=key.replace("_", " ")
                )
            axes.set_yticks(range(len(order)), [_label(names[i]) for i in order])
            axes.invert_yaxis()
            axes.figure.legend(loc="outside upper center", ncols=3)

    def importance_across(self, names: list[str], seeds: list[list[float]]) -> None:
        values = np.array(seeds, float)
        order = np.argsort(-values.mean(0))[:MAX_INPUTS]
        with self._axes(
            "Importance across seeds",
            "Each dot is one seed, and the bar is their mean.",
            "relative importance",
        ) as axes:
            axes.barh(range(len(order)), values.mean(0)[order], 0.7, color=ACTIONS[0])
            for offset, seed_values in zip(
                np.linspace(-0.22, 0.22, len(values)), values, strict=True
            ):
                axes.scatter(
                    seed_values[order],
                    np.arange(len(order)) + offset,
                    12,
                    LINES[0],
                    alpha=0.7,
                    linewidths=0,
                )
            axes.set_yticks(range(len(order)), [_label(names[i]) for i in order])
            axes.invert_yaxis()

    def importance_along(self, names: list[str], columns: list[list[float]], measure: str) -> None:
        values = np.array(columns)
        order = np.argsort(-values.mean(1))[:MAX_INPUTS]
        caption = f"The {measure.replace('_', ' ')} at each step, per standard deviation."
        with self._axes("Importance along the episode", caption, "step") as axes:
            axes.figure.colorbar(
                axes.imshow(
                    values[order], aspect="auto", cmap="Blues", vmin=0, interpolation="none"
                )
            )
            axes.set_yticks(range(len(order)), [_label(names[i]) for i in order])

    def distances(self, seeds: list[int], matrix: list[list[float]], random: float) -> None:
        caption = f"Distances between the seeds' trees. Random trees are {random:.2f} away."
        with self._axes("Distances", caption, "seed", "seed") as axes:
            image = axes.imshow(
                np.array(matrix, float), cmap="Blues", vmin=0, vmax=random, interpolation="none"
            )
            axes.figure.colorbar(image)
            ticks = range(0, len(matrix), 1 + len(matrix) // 12)
            axes.set_xticks(ticks, [seeds[i] for i in ticks])
            axes.set_yticks(ticks, [seeds[i] for i in ticks])

    def action_map(
        self, names: list[str], box: list[float], grid: Any, actions: list[str], path: Curve
    ) -> None:
        with self._axes(
            "Action map", "The action in each state, and the replayed episode.", *names
        ) as axes:
            colours = [ACTIONS[index % len(ACTIONS)] for index in range(len(actions))]
            bounds = (
                {"cmap": ListedColormap(colours), "vmin": -0.5, "vmax": len(actions) - 0.5}
                if actions
                else {"cmap": "RdBu_r"}
            )
            image = axes.imshow(
                grid, origin="lower", extent=box, aspect="auto", interpolation="none", **bounds
            )
            axes.plot(*path, color=INK, linewidth=1.2)
            patches = [
                Patch(color=c, label=_label(name)) for c, name in zip(colours, actions, strict=True)
            ]
            if patches:
                axes.figure.legend(handles=patches, loc="outside upper center", ncols=4)
            else:
                axes.figure.colorbar(image)

    def against_chance(
        self, title: str, caption: str, labels: tuple[str, str], curves: dict[str, Curve]
    ) -> None:
        """Plots curves with the diagonal for reference, as for ROC and calibration."""
        with self._axes(title, caption, *labels) as axes:
            axes.axline((0, 0), slope=1, color=GREY, linewidth=1, linestyle=":")
            for name, curve in curves.items():
                axes.plot(
                    *curve, label=_label(name), linewidth=2, marker="" if title == "ROC" else "o"
                )
            axes.legend(loc="lower right")
