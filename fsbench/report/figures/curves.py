"""Curves of a score, with a panel for each learner."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from fsbench.core.arrays import Floats
from fsbench.report.figures import style
from fsbench.report.figures.chart import Chart

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

LEFT, TOP, BELOW, BETWEEN, PANEL_HEIGHT, PER_LINE = 48, 24, 38, 34, 180, 3
PANEL_WIDTHS = {1: 300, 2: 230, 3: 170}
DASHES = {"chance": (0, (4, 2.5)), "whole": (0, (1, 2))}
MOST_MARKERS, LEGEND_LINE = 10, 13
MOST_COLOURED = 2 * len(style.COLOURS)


@dataclass(frozen=True, kw_only=True)
class Curve:
    label: str
    values: Floats
    """They are by (panel, position). All features have one position, and are drawn as a level line."""
    spread: Floats | None = None
    """Half the height of a band around the values."""
    colour: int | None = None
    """A place in the palette. Curves without one are the background, and share an entry in the legend."""
    reference: str = ""
    strong: bool = False

    @property
    def is_faint(self) -> bool:
        return self.colour is None and not self.reference

    @property
    def look(self) -> dict[str, Any]:
        if self.reference:
            return {"color": style.INK, "linewidth": 1.2, "linestyle": DASHES[self.reference], "zorder": 3}
        if self.colour is None:
            return {"color": style.FAINT, "linewidth": 0.7, "zorder": 1.6}
        is_hollow, place = divmod(self.colour, len(style.COLOURS))
        look = {"color": style.COLOURS[place], "marker": style.MARKERS[place]}
        if is_hollow:
            look["markerfacecolor"] = "white"
        if self.strong:
            return look | {"linewidth": 2.4, "markersize": 6, "zorder": 4}
        return look | {"linewidth": 1.2, "zorder": 2}


@dataclass(frozen=True, kw_only=True)
class CurveChart(Chart):
    curves: Sequence[Curve]
    panels: Sequence[str]
    positions: Sequence[float]
    titles: tuple[str, str]
    """The titles of the horizontal and the vertical axis."""
    ticks: Mapping[float, str] | None = None
    logarithmic: bool = False
    zoomed: bool = False
    """Each panel has its own range, which ends at the median of the weakest curve."""

    def _draw(self) -> "Figure":
        from matplotlib.lines import Line2D

        columns = min(len(self.panels), PER_LINE)
        lines, width = math.ceil(len(self.panels) / columns), PANEL_WIDTHS[columns]
        legend = self._legend()
        legend_left = LEFT + columns * (width + BETWEEN) - BETWEEN + 8
        line_height = TOP + PANEL_HEIGHT + BELOW
        figure_width = legend_left + 46 + max(style.text_width(label) for label, _ in legend)
        height = max(lines * line_height, TOP + LEGEND_LINE * len(legend))
        figure = style.new_figure(figure_width, height)
        for panel in range(len(self.panels)):
            line, column = divmod(panel, columns)
            left, bottom = LEFT + column * (width + BETWEEN), height - (line + 1) * line_height + BELOW
            axes = style.add_axes(figure, left, bottom, width, PANEL_HEIGHT)
            self._draw_curves(axes, panel)
            self._label(axes, panel, width)
            if column == 0:
                axes.set_ylabel(self.titles[1])
                axes.yaxis.set_label_coords(-36 / width, 0.5)
        figure.legend(
            [Line2D([], [], **curve.look) for _, curve in legend],
            [label for label, _ in legend],
            loc="upper left",
            labelspacing=0.3,
            bbox_to_anchor=(legend_left / figure_width, 1 - (TOP - 8) / height),
        )
        return figure

    def _legend(self) -> list[tuple[str, Curve]]:
        legend = [(curve.label, curve) for curve in self.curves if not curve.is_faint]
        if faint := [curve for curve in self.curves if curve.is_faint]:
            legend.append((faint[0].label if len(faint) == 1 else f"{len(faint)} others", faint[0]))
        return [(style.shortened(label, 32), curve) for label, curve in legend]

    def _draw_curves(self, axes: "Axes", panel: int) -> None:
        positions = np.array(self.positions, dtype=float)
        if faint := [curve for curve in self.curves if curve.is_faint]:
            # One broken line is much quicker to draw, and smaller, than a line for each.
            heights = np.concatenate([np.append(curve.values[panel], np.nan) for curve in faint])
            marker = "." if len(positions) == 1 else None
            axes.plot(
                np.tile(np.append(positions, np.nan), len(faint)), heights, marker=marker, **faint[0].look
            )
        for curve in reversed([curve for curve in self.curves if not curve.is_faint]):
            values, look = curve.values[panel], curve.look
            if curve.reference and len(values) == 1:
                axes.axhline(values[0], **look)
                continue
            axes.plot(positions, values, markevery=math.ceil(len(positions) / MOST_MARKERS), **look)
            if curve.spread is not None:
                low, high = values - curve.spread[panel], values + curve.spread[panel]
                alpha = 0.2 if curve.strong else 0.08
                axes.fill_between(positions, low, high, color=look["color"], alpha=alpha, linewidth=0)

    def _label(self, axes: "Axes", panel: int, width: float) -> None:
        axes.set_title(style.shortened(self.panels[panel], 24))
        axes.set_xlabel(self.titles[0])
        axes.xaxis.set_label_coords(0.5, -21 / PANEL_HEIGHT)
        if self.logarithmic:
            axes.set_xscale("log")
            axes.minorticks_off()
        if self.ticks:
            ticks = self._ticks_that_fit(self.ticks, width)
            axes.set_xticks(list(ticks), list(ticks.values()))
        shown = [curve.values[panel] if self.zoomed else curve.values for curve in self.curves]
        # The contest is at the top; the first sizes of the weakest would squeeze it into a sliver.
        low = min(np.nanmedian(values) if self.zoomed else np.nanmin(values) for values in shown)
        high = max(np.nanmax(values) for values in shown)
        room = 0.06 * (high - low) or 0.5
        axes.set_ylim(float(low - room), float(high + room))
        axes.locator_params(axis="y", nbins=6, steps=[1, 2, 5, 10])
        axes.tick_params(axis="y", left=False)
        axes.grid(axis="y")

    def _ticks_that_fit(self, ticks: Mapping[float, str], width: float) -> dict[float, str]:
        places = np.log(list(ticks)) if self.logarithmic else np.array(list(ticks), dtype=float)
        places = 0.9 * width * (places - places[0]) / (np.ptp(places) or 1)
        kept, taken = {}, -math.inf
        for place, (position, text) in zip(places, ticks.items(), strict=True):
            if place - style.text_width(text) / 2 > taken:
                kept[position], taken = style.shortened(text), place + style.text_width(text) / 2 + 2
        return kept
