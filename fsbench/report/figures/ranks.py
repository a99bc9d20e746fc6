"""The critical-difference diagram."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from fsbench.analysis.numbers import fixed
from fsbench.report.figures import style
from fsbench.report.figures.chart import Chart

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

AXIS_LENGTH, AXIS_Y, BAR_STEP, LINE_HEIGHT, RANK_WIDTH = 360, 52, 6, 15, 36


@dataclass(frozen=True, kw_only=True)
class RankDiagram(Chart):
    names: Sequence[str]
    ranks: Sequence[float]
    """They ascend. `cliques`, `strong` and `references` hold places among them."""
    cliques: Sequence[tuple[int, int]]
    difference: float
    strong: int
    references: Sequence[int]

    @property
    def _margin(self) -> float:
        return 1.15 * max(style.text_width(style.shortened(name)) for name in self.names) + RANK_WIDTH + 8

    def _x(self, rank: float) -> float:
        return self._margin + AXIS_LENGTH * (rank - 1) / (len(self.ranks) - 1)

    def _draw(self) -> "Figure":
        count = len(self.ranks)
        on_left, first_line = (count + 1) // 2, AXIS_Y + 22 + BAR_STEP * len(self.cliques)
        figure, axes = style.bare_axes(2 * self._margin + AXIS_LENGTH, first_line + LINE_HEIGHT * on_left)
        self._draw_axis(axes)
        for place in range(count):
            line = place if place < on_left else count - 1 - place
            self._draw_name(axes, place, first_line + LINE_HEIGHT * line, is_left=place < on_left)
        for index, (first, last) in enumerate(self.cliques):
            y, ends = AXIS_Y + 11 + BAR_STEP * index, [self._x(self.ranks[first]), self._x(self.ranks[last])]
            axes.plot(ends, [y, y], color=style.COLOURS[1], linewidth=3, solid_capstyle="round")
        return figure

    def _draw_axis(self, axes: "Axes") -> None:
        count = len(self.ranks)
        caption = f"critical difference {fixed(self.difference)}"
        axes.text(self._x(1), 13, caption)
        if 1 + self.difference <= count:
            ends = [self._x(1), self._x(1 + self.difference)]
            axes.plot(ends, [21, 21], color=style.INK, linewidth=1, marker="|", markersize=6)
        ticks = range(1, count + 1, 1 + count // 23)
        axes.plot([self._x(1), self._x(count)], [AXIS_Y, AXIS_Y], color=style.MUTED, linewidth=0.8)
        axes.vlines([self._x(tick) for tick in ticks], AXIS_Y - 4, AXIS_Y, color=style.MUTED, linewidth=0.8)
        for tick in ticks:
            axes.text(self._x(tick), AXIS_Y - 8, str(tick), ha="center", color=style.MUTED)
        axes.text(self._x(1) - 12, AXIS_Y - 8, "better", ha="right", color=style.MUTED)
        axes.text(self._x(count) + 12, AXIS_Y - 8, "worse", color=style.MUTED)

    def _draw_name(self, axes: "Axes", place: int, y: float, is_left: bool) -> None:
        outward, align = (-1, "right") if is_left else (1, "left")
        x, edge = self._x(self.ranks[place]), self._x(1 if is_left else len(self.ranks)) + 6 * outward
        is_marked = place == self.strong or place in self.references
        axes.plot([x, x, edge], [AXIS_Y, y, y], color=style.INK if is_marked else style.FAINT, linewidth=0.8)
        axes.text(edge + 3 * outward, y, fixed(self.ranks[place]), ha=align, va="center", color=style.MUTED)
        axes.text(
            edge + (RANK_WIDTH - 6) * outward,
            y,
            style.shortened(self.names[place]),
            ha=align,
            va="center",
            fontweight="bold" if place == self.strong else "normal",
            fontstyle="italic" if place in self.references else "normal",
        )
