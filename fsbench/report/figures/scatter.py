"""Each selector's mean rank against its time."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from fsbench.report.figures import style
from fsbench.report.figures.chart import Chart

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

LEFT, BELOW, TOP, WIDTH, HEIGHT = 46, 38, 24, 500, 270
SHORTEST_TIME = 1e-4
LABEL_HEIGHT = 10
LOOKS: dict[bool, dict[str, Any]] = {
    True: {"label": "supervised", "marker": "o", "color": style.COLOURS[1]},
    False: {"label": "unsupervised", "marker": "s", "color": style.COLOURS[0], "markerfacecolor": "none"},
}
# Where a name may stand, best first: its side, and how far it is raised.
PLACES = [(side, rise) for rise in (0, 7, -7, 14, -14, 24, -24) for side in (1, -1)]


@dataclass(frozen=True)
class Point:
    label: str
    seconds: float
    rank: float
    supervised: bool
    strong: bool

    @property
    def position(self) -> tuple[float, float]:
        return max(self.seconds, SHORTEST_TIME), self.rank


@dataclass(frozen=True)
class RankTimeChart(Chart):
    points: Sequence[Point]
    """They are best first."""
    chance: float | None
    """The mean rank of random orders."""

    def _draw(self) -> "Figure":
        figure = style.new_figure(LEFT + WIDTH + 16, BELOW + HEIGHT + TOP)
        axes = style.add_axes(figure, LEFT, BELOW, WIDTH, HEIGHT)
        for supervised, look in LOOKS.items():
            if group := [point.position for point in self.points if point.supervised == supervised]:
                axes.plot(*zip(*group, strict=True), linestyle="none", markersize=6, **look)
        if self.chance is not None:
            axes.axhline(self.chance, color=style.MUTED, linewidth=0.9, linestyle="--", label="random")
        times = [point.position[0] for point in self.points]
        worst = max(self.chance or 1, *(point.rank for point in self.points))
        axes.set(
            xscale="log",
            xlim=(min(times) / 4, max(times) * 4),
            ylim=(1.04 * worst + 0.2, max(0.2, 0.9 - 0.04 * worst)),
        )
        axes.set(xlabel="CPU seconds for one ranking, on the median data set", ylabel="Mean rank (1 is best)")
        axes.minorticks_off()
        axes.xaxis.set_major_formatter("{x:g}")
        axes.locator_params(axis="y", integer=True)
        axes.grid()
        axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=3, borderaxespad=0)
        self._name_points(axes)
        return figure

    def _name_points(self, axes: "Axes") -> None:
        """Put each name in the first place beside its point where it covers nothing."""
        from matplotlib.transforms import Bbox

        to_axes = axes.transData + axes.transAxes.inverted()
        centres = to_axes.transform([point.position for point in self.points]) * (WIDTH, HEIGHT)
        taken = [Bbox.from_bounds(x - 3, y - 3, 6, 6) for x, y in centres]
        for point, (x, y) in zip(self.points, centres, strict=True):
            name = style.shortened(point.label, 32)
            width = style.text_width(name)
            boxes = {
                (side, rise): Bbox.from_bounds(
                    x + 6 if side > 0 else x - 6 - width, y + rise - LABEL_HEIGHT / 2, width, LABEL_HEIGHT
                )
                for side, rise in PLACES
            }
            clashes = {
                place: box.count_overlaps(taken) if box.x0 > 0 and box.x1 < WIDTH else math.inf
                for place, box in boxes.items()
            }
            side, rise = min(PLACES, key=clashes.__getitem__)
            taken.append(boxes[side, rise])
            leader = {"arrowstyle": "-", "color": style.FAINT, "shrinkA": 0, "relpos": (side < 0, 0.5)}
            axes.annotate(
                name,
                point.position,
                xytext=(6 * side, rise),
                textcoords="offset points",
                ha="left" if side > 0 else "right",
                va="center",
                fontweight="bold" if point.strong else "normal",
                arrowprops=leader if abs(rise) > LABEL_HEIGHT else None,
            )
