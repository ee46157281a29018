"""A study's table as a picture: a plot for each panel and measure, with a bar for each arm."""

from __future__ import annotations

import math
from pathlib import Path
from textwrap import fill
from typing import TYPE_CHECKING

from gda.errors import extra
from gda.experiments.measures import Measure
from gda.experiments.report import Panel, figure, naming, panels
from gda.experiments.study import Curve, Study, Table, columns

if TYPE_CHECKING:
    from matplotlib.axes import Axes

FORMATS = (".png", ".svg", ".pdf")
_DWARFS = 8
"""A bar this many times as long as any other runs off its plot, and has its figure on it."""


def require() -> None:
    with extra("plot", "--plot"):
        import matplotlib  # noqa: F401


def draw(study: Study, table: Table, path: Path) -> None:
    require()
    from matplotlib import rc_context
    from matplotlib.figure import Figure, FigureBase

    shown = list(panels(study, table))
    heights = [0.9 + 0.22 * len(panel.rows) for panel in shown]
    below = 3.2 if study.curve else 0
    across = max(1, *(len(panel.measures) for panel in shown))
    with rc_context({"font.size": 9, "text.parse_math": False}):
        picture = Figure((2.5 + 2.4 * across, 0.7 + sum(heights) + below), layout="constrained")
        note = f"{table[0]['runs']} runs an arm; lines are 95% intervals."
        picture.suptitle(fill(f"{study.summary} {note}", 30 + 30 * across))
        top: FigureBase = picture
        if study.curve:
            halves = picture.add_gridspec(2, height_ratios=[sum(heights), below])
            top, bottom = picture.add_subfigure(halves[0]), picture.add_subfigure(halves[1])
            for i, panel in enumerate(shown, 1):
                _lines(bottom.add_subplot(1, len(shown), i), panel, study.curve)
        grid = top.subplots(len(shown), across, sharey="row", squeeze=False, height_ratios=heights)
        for panel, line in zip(shown, grid, strict=True):
            for axes, measure in zip(line, panel.measures, strict=False):
                _bars(axes, panel, measure)
            for axes in line[len(panel.measures) :]:
                axes.set_visible(False)
            names = _names(panel)
            line[0].set_yticks(range(len(names)), names)
            line[0].set_ylim(len(names) - 0.5, -0.5)
            line[0].set_title(panel.title, loc="left", fontweight="bold")
        picture.savefig(path, dpi=130)


def _names(panel: Panel) -> list[str]:
    return [", ".join(naming(k, row[k]) for k in panel.labels).strip(", ") for row in panel.rows]


def _lines(axes: Axes, panel: Panel, curve: Curve) -> None:
    for i, (name, row) in enumerate(zip(_names(panel), panel.rows, strict=True)):
        keys, colour = [key for key in curve.points if not math.isnan(row[key])], f"C{i}"
        places = [curve.points[key] for key in keys]
        values, lows, highs = ([row[key + end] for key in keys] for end in ("", "_low", "_high"))
        if keys:
            axes.plot(places, values, color=colour, marker="o", label=name)
            axes.fill_between(places, lows, highs, color=colour, alpha=0.15, linewidth=0)
        else:
            axes.axhline(row[curve.name], color=colour, linestyle="--", linewidth=1, label=name)
    axes.set(xlabel=curve.along, ylabel=curve.name)
    axes.set_title(panel.title, loc="left", fontweight="bold")
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
    axes.spines[["top", "right"]].set_visible(False)


def _bars(axes: Axes, panel: Panel, measure: Measure) -> None:
    scale, places = 100 if measure.percent else 1, range(len(panel.rows))
    values, lows, highs = ([row[key] * scale for row in panel.rows] for key in columns(measure))
    axes.barh(places, values, height=0.7, color="#8fb4d9")
    axes.hlines(places, lows, highs, color="#1b2a3a", linewidth=1.2)
    *_, second, longest = [0, 0, *sorted(value for value in values if value > 0)]
    if longest > _DWARFS * second > 0 and not any(low < 0 for low in lows):
        axes.set_xlim(0, 2 * second)
        place = values.index(longest)
        text = f"{figure(measure, panel.rows[place])} \N{RIGHTWARDS ARROW}"
        axes.text(2 * second, place, text, ha="right", va="center", fontsize=8)
    axes.set_xlabel(measure.name.replace("_", " ") + (" (%)" if measure.percent else ""))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis="x", color="#e4e4e4")
    axes.set_axisbelow(True)
