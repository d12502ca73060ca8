"""Draws every kind of chart with many, long and odd names, and checks the layout."""

import itertools
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure

from glasstree.report.charts import Charts, Measure
from helpers import release_only

NAMES = [f"_$a_{{ long name of a laboratory measurement, in $ per litre {i}" for i in range(100)]
VALUES = np.linspace(-1, 30, 100).tolist()
CURVE = ([0, 1, 2], [0.2, 0.9, 1])
GROUPS = dict.fromkeys(NAMES[:9], CURVE)
SIDES = np.array([np.linspace(0, 2, 8)] * 2)
GRID = np.arange(64).reshape(8, 8) // 11
MEASURES = [
    Measure("return lost\nper episode", VALUES, (np.subtract(VALUES, 1), np.add(VALUES, 1))),
    Measure("weight on the path\n(% of the total)", VALUES, seeds=[VALUES] * 3),
]
# The arguments of each method, and the axes that count something.
CALLS = {
    "learning": ([{name: [CURVE, CURVE] for name in GROUPS}, "steps", "return", "seeds"], "x"),
    "restarts": ([{"restart 0": CURVE}, {"restart 0": CURVE}, ("steps", "return"), ""], "x"),
    "size": ([GROUPS | {"result": CURVE}, "return", ""], "x"),
    "importance": (["Importance", "", NAMES, MEASURES], ""),
    "importance_along": ([NAMES, [[value, 1] for value in VALUES], "gradient", ""], "x"),
    "distances": ([list(range(10**6, 10**6 + 40)), np.eye(40), 0.9], ""),
    "action_map": ([NAMES[:2], SIDES, GRID, NAMES[:6], {"an episode": CURVE}, ""], "x"),
    "against_diagonal": (["ROC", "", ("false", "true"), "chance", GROUPS], ""),
}


def shown_ticks(axis):
    low, high = sorted(axis.get_view_interval())
    ticks = [tick for tick in axis.get_major_ticks() if low <= tick.get_loc() <= high]
    return ticks[: len(axis.get_majorticklocs())]


def check_layout(figure, counting):
    assert not any(axes.get_legend() for axes in figure.axes)
    boxes = [legend.get_window_extent() for legend in figure.legends]
    for axes in figure.axes:
        if axes.get_label() != "<colorbar>":
            assert axes.get_xlabel()
            assert axes.bbox.width > 1.2 * figure.dpi and axes.bbox.height > 1.2 * figure.dpi
        assert axes.get_ylabel() or axes.get_shared_y_axes().joined(axes, figure.axes[0])
        assert not any(box.overlaps(axes.bbox) for box in boxes)
    texts = []
    for axis in (axis for axes in figure.axes for axis in (axes.xaxis, axes.yaxis)):
        ticks = [label for tick in shown_ticks(axis) for label in (tick.label1, tick.label2)]
        ticks = [label for label in ticks if label.get_visible() and label.get_text()]
        assert len({label.get_text() for label in ticks}) == len(ticks)
        texts += ticks + [axis.label] * bool(axis.label.get_text())
    boxes += [text.get_window_extent() for text in texts]
    page = figure.bbox.padded(1)
    assert all(page.contains(*box.min) and page.contains(*box.max) for box in boxes)
    assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))
    for name in counting:
        assert all(
            t.get_loc() % 1 == 0 for t in shown_ticks(getattr(figure.axes[0], f"{name}axis"))
        )


def test_every_kind_of_chart_is_checked():
    methods = {name for name, value in vars(Charts).items() if callable(value)}
    assert {name for name in methods if not name.startswith("_")} == {"take", *CALLS}


@release_only
@pytest.mark.parametrize("kind", CALLS)
def test_axes_are_named_and_nothing_overlaps_or_is_clipped(kind, monkeypatch):
    arguments, counting = CALLS[kind]
    legends = []

    def check(figure, *_, **__):
        figure.draw_without_rendering()
        check_layout(figure, counting)
        legends.append([text.get_text() for legend in figure.legends for text in legend.texts])

    monkeypatch.setattr(Figure, "savefig", check)
    getattr(Charts(Path("charts")), kind)(*arguments)
    (labels,) = legends
    if kind in ("learning", "size", "against_diagonal"):
        assert len({label for label in labels if "_$a_{" in label}) == len(GROUPS)
