"""Accuracy against the size of the subset, a panel per classifier."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fsbench.core.arrays import Floats
from fsbench.report.figures.svg import FAINT, GRID, INK, MUTED, Canvas, shortened, text_width
from fsbench.report.numbers import settled

PANEL_WIDTH, PANEL_HEIGHT, LEFT, TOP, GAP, BELOW, PER_LINE = 312, 280, 58, 34, 44, 56, 2
DASHES = {"chance": "6 4", "whole": "1.5 3.5"}


@dataclass(frozen=True)
class Curve:
    label: str
    values: Floats
    """Shares by (panel, size). A single value is drawn as a level line."""
    colour: str = FAINT
    """Faint curves are the background, and share one entry in the legend."""
    reference: str = ""
    strong: bool = False

    @property
    def style(self) -> dict[str, Any]:
        if self.reference:
            return {"stroke": INK, "stroke_width": 1.6, "stroke_dasharray": DASHES[self.reference]}
        width = 1 if self.faint else 3 if self.strong else 1.7
        return {"stroke": self.colour, "stroke_width": width, "stroke_linejoin": "round"}

    @property
    def faint(self) -> bool:
        return self.colour == FAINT and not self.reference


def _ticks(low: float, high: float) -> list[float]:
    """Round percentages that enclose the range."""
    step = next(step for step in (0.5, 1, 2, 5, 10, 20) if settled(high - low) <= 8 * step)
    first, last = math.floor(settled(low / step)), math.ceil(settled(high / step))
    if first == last:
        first, last = (first - 1, last) if first else (0, 1)
    return [step * index for index in range(first, last + 1)]


def curve_chart(
    curves: Sequence[Curve],
    panels: Sequence[str],
    positions: Sequence[float],
    marks: Mapping[float, str],
    titles: tuple[str, str],
    zoom: bool = False,
) -> str:
    """`positions` place the sizes, `marks` label some of them, and `zoom` gives each panel its own range."""
    legend = [(shortened(curve.label, 28), curve) for curve in curves if not curve.faint]
    if faint := [curve for curve in curves if curve.faint]:
        legend.append(
            (shortened(faint[0].label, 28) if len(faint) == 1 else f"{len(faint)} others", faint[0])
        )
    legend_left = LEFT + min(len(panels), PER_LINE) * (PANEL_WIDTH + GAP) - GAP + 18
    line_height = TOP + PANEL_HEIGHT + BELOW
    width = legend_left + 44 + max(text_width(label) for label, _ in legend)
    canvas = Canvas(width, line_height * math.ceil(len(panels) / PER_LINE), " against ".join(titles[::-1]))
    span = positions[-1] - positions[0]
    back_to_front = sorted(curves, key=lambda curve: (curve.faint, not curve.strong))[::-1]

    def draw_panel(panel: int, left: float, top: float) -> None:
        bottom, right = top + PANEL_HEIGHT, left + PANEL_WIDTH
        shown = [100 * (curve.values[panel] if zoom else curve.values) for curve in curves]
        # The contest is at the top; the first sizes of the weakest would squeeze it into a sliver.
        lowest = min(np.median(values) if zoom else values.min() for values in shown)
        ticks = _ticks(float(lowest), max(values.max() for values in shown))

        def x_of(position: float) -> float:
            return left + 10 + (PANEL_WIDTH - 20) * ((position - positions[0]) / span if span else 0.5)

        def y_of(percentage: float) -> float:
            return bottom - PANEL_HEIGHT * (percentage - ticks[0]) / (ticks[-1] - ticks[0])

        canvas.text((left + right) / 2, top - 16, shortened(panels[panel]), "middle", font_weight="bold")
        for tick in ticks:
            canvas.line((left, y_of(tick)), (right, y_of(tick)), stroke=GRID)
            canvas.text(left - 6, y_of(tick), f"{tick:g}", "end", MUTED)
        taken = -math.inf
        for position, text in marks.items():
            if x_of(position) - text_width(text) / 2 > taken:
                canvas.line((x_of(position), bottom), (x_of(position), bottom + 4))
                canvas.text(x_of(position), bottom + 14, text, "middle", MUTED)
                taken = x_of(position) + text_width(text) / 2 + 4
        canvas.text((left + right) / 2, bottom + 36, titles[0], "middle", MUTED)
        if left == LEFT:
            middle = top + PANEL_HEIGHT // 2
            canvas.text(14, middle, titles[1], "middle", MUTED, transform=f"rotate(-90 14 {middle})")
        clip = canvas.clip(left, top - 4, PANEL_WIDTH, PANEL_HEIGHT + 6)
        for curve in back_to_front:
            heights = [y_of(100 * value) for value in curve.values[panel]]
            if curve.reference and len(heights) == 1:
                canvas.line((left, heights[0]), (right, heights[0]), **curve.style, clip_path=clip)
                continue
            points = list(zip(map(x_of, positions), heights, strict=True))
            canvas.line(*points, **curve.style, clip_path=clip)
            if len(points) == 1 or (len(points) <= 10 and not curve.faint and not curve.reference):
                for x, y in points:
                    canvas.add("circle", cx=x, cy=y, r=2.8, fill=curve.colour, clip_path=clip)

    for panel in range(len(panels)):
        line, column = divmod(panel, PER_LINE)
        draw_panel(panel, LEFT + column * (PANEL_WIDTH + GAP), TOP + line * line_height)
    for index, (label, curve) in enumerate(legend):
        y = TOP + 6 + 21 * index
        canvas.line((legend_left, y), (legend_left + 24, y), **curve.style)
        canvas.text(legend_left + 31, y, label, fill=MUTED if curve.faint else INK)
    return canvas.svg()
