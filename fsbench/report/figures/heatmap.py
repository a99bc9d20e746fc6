"""Tables of coloured tiles."""

import bisect
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from fsbench.analysis.numbers import denoised
from fsbench.report.figures import style
from fsbench.report.figures.chart import Chart

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

TILE_HEIGHT, PADDING, KEY_TILE_WIDTH, ROOM = 15, 8, 28, 480
NEUTRAL = "#f3f4f6"
LOSSES = ("#fbe3d3", "#f7c9aa", "#f1aa7c", "#e98a4f")
GAINS = ("#dcebf6", "#b7d6ec", "#8cbde0", "#5fa2d2")

Box = tuple[float, float, float]
"""The left edge, the top edge and the width of a tile."""


@dataclass(frozen=True)
class Tile:
    text: str
    shade: float | None = None
    """The value that decides its colour, or None where there is no result."""
    is_best: bool = False


@dataclass(frozen=True)
class Band:
    """Lines of tiles under one heading."""

    heading: str
    lines: Sequence[tuple[str, Sequence[Tile]]]


@dataclass(frozen=True)
class HeatMap(Chart):
    columns: Sequence[str]
    bands: Sequence[Band]
    key: str
    """What the colour means."""
    steps: Sequence[float]
    """The ascending values at which the colour changes, at most four on each side of zero."""

    @property
    def _palette(self) -> list[str]:
        losses = sum(step < 0 for step in self.steps)
        return [*reversed(LOSSES[:losses]), NEUTRAL, *GAINS[: len(self.steps) - losses]]

    def _draw(self) -> "Figure":
        lines = [line for band in self.bands for line in band.lines]
        names = [style.shortened(name, 28) for name in self.columns]
        left = 2 * PADDING + max(style.text_width(style.shortened(label)) for label, _ in lines)
        widest_name = max(map(style.text_width, names))
        widest_text = max(style.text_width(tile.text) for _, tiles in lines for tile in tiles)
        is_slanted = len(names) * (widest_name + 8) > ROOM
        if is_slanted:
            width, top, overhang = (
                max(22, widest_text + 3),
                2 * PADDING + 0.8 * widest_name,
                0.65 * widest_name,
            )
        else:
            width, top, overhang = max(widest_name + 8, widest_text + 14), PADDING + TILE_HEIGHT, 0
        bottom = top + TILE_HEIGHT * (len(lines) + sum(bool(band.heading) for band in self.bands))
        key_left = 2 * PADDING + style.text_width(self.key)
        right = max(left + width * len(names) + overhang, key_left + KEY_TILE_WIDTH * len(self._palette))
        figure, axes = style.bare_axes(right + PADDING, bottom + 3 * TILE_HEIGHT)
        for column, name in enumerate(names):
            x = left + width * (column + 0.5)
            if is_slanted:
                axes.text(x, top - 4, name, rotation=50, rotation_mode="anchor")
            else:
                axes.text(x, top - 5, name, ha="center")
        self._draw_tiles(axes, (left, top, width))
        self._draw_key(axes, key_left, bottom + PADDING)
        return figure

    def _draw_tiles(self, axes: "Axes", first: Box) -> None:
        left, y, width = first
        by_colour: defaultdict[str, list[Box]] = defaultdict(list)
        best, palette = [], self._palette
        for band in self.bands:
            if band.heading:
                axes.text(
                    PADDING, y + 12, style.shortened(band.heading, 60), color=style.MUTED, fontweight="bold"
                )
                y += TILE_HEIGHT
            for label, tiles in band.lines:
                axes.text(left - 5, y + 11, style.shortened(label), ha="right")
                for column, tile in enumerate(tiles):
                    box = (left + width * column, y, width)
                    colour = style.MUTED if tile.shade is None else style.INK
                    axes.text(box[0] + width / 2, y + 10.5, tile.text, ha="center", color=colour, fontsize=8)
                    if tile.shade is not None:
                        by_colour[palette[bisect.bisect(self.steps, denoised(tile.shade))]].append(box)
                    if tile.is_best:
                        best.append(box)
                y += TILE_HEIGHT
        for colour, boxes in by_colour.items():
            _add_boxes(axes, boxes, colour)
        if best:
            _add_boxes(axes, best, "none", edge=style.INK)

    def _draw_key(self, axes: "Axes", left: float, top: float) -> None:
        axes.text(PADDING, top + 11, self.key, color=style.MUTED)
        for place, colour in enumerate(self._palette):
            _add_boxes(axes, [(left + KEY_TILE_WIDTH * place, top, KEY_TILE_WIDTH)], colour)
        for place, step in enumerate(self.steps, 1):
            x = left + KEY_TILE_WIDTH * place
            axes.text(x, top + TILE_HEIGHT + 10, f"{step:+g}", ha="center", color=style.MUTED, fontsize=8)


def _add_boxes(axes: "Axes", boxes: Sequence[Box], colour: str, edge: str = "none") -> None:
    """Draw the boxes as one path, which keeps the file small."""
    import numpy as np
    from matplotlib.patches import PathPatch
    from matplotlib.path import Path

    corners = []
    for x, y, width in boxes:
        left, right, top, bottom = x + 0.5, x + width - 0.5, y + 0.5, y + TILE_HEIGHT - 0.5
        corners.append([(left, top), (right, top), (right, bottom), (left, bottom)])
    path = Path.make_compound_path_from_polys(np.array(corners))
    axes.add_artist(PathPatch(path, facecolor=colour, edgecolor=edge, linewidth=0.9))
