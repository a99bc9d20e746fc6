"""Tables of coloured tiles."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from fsbench.report.figures.svg import BAD, GOOD, GRID, INK, MUTED, Canvas, shortened, text_width
from fsbench.report.numbers import fixed, points

TILE_HEIGHT, PADDING = 22, 12


@dataclass(frozen=True)
class Tile:
    text: str
    shade: float | None = None
    """A difference of two shares; None where there is no result."""
    best: bool = False


@dataclass(frozen=True)
class Band:
    """Lines of tiles under one heading."""

    heading: str
    lines: Sequence[tuple[str, Sequence[Tile]]]


def heat_map(columns: Sequence[str], bands: Sequence[Band], key: str, steps: Sequence[float]) -> str:
    """`key` says what the colour means and `steps` are its legend. The largest step has full colour."""
    lines = [line for band in bands for line in band.lines]
    names = [shortened(name, 28) for name in columns]
    left = PADDING + 8 + max(text_width(shortened(label)) for label, _ in lines)
    widest_name = max(map(text_width, names))
    widest_text = max(text_width(tile.text) for _, tiles in lines for tile in tiles)
    slanted = len(names) * (widest_name + 10) > 660
    width = (
        max(30, widest_text + 4, min(48, 660 // len(names)))
        if slanted
        else max(widest_name + 10, widest_text + 18)
    )
    top = PADDING + (10 + 0.77 * widest_name if slanted else 20)
    reach = (width * (index + 0.5) + 0.65 * text_width(name) * slanted for index, name in enumerate(names))
    right = left + max(width * len(names), *reach)
    headings = sum(bool(band.heading) for band in bands)
    bottom = top + TILE_HEIGHT * len(lines) + (TILE_HEIGHT + 4) * headings
    legend_left = PADDING + text_width(key) + 4
    canvas = Canvas(max(right, legend_left + 40 * len(steps)) + PADDING, bottom + 46, key)
    full = max(map(abs, steps))

    def draw(tile: Tile, x: float, y: float, tile_width: float) -> None:
        box = {"x": x + 1, "y": y + 1, "width": tile_width - 2, "height": TILE_HEIGHT - 2}
        middle = x + tile_width / 2, y + TILE_HEIGHT / 2
        if tile.shade is None:
            canvas.add("rect", **box, fill="none", stroke=GRID)
            canvas.text(*middle, tile.text, "middle", MUTED, font_size=11)
            return
        strength = fixed(min(abs(tile.shade) / full, 1), 2)
        outline: dict[str, str | float] = {"stroke": INK, "stroke_width": 1.2} if tile.best else {}
        canvas.add("rect", **box, fill=GOOD if tile.shade > 0 else BAD, fill_opacity=strength, **outline)
        weight: dict[str, Any] = {"font_weight": "bold"} if tile.best else {}
        canvas.text(*middle, tile.text, "middle", INK, **weight)

    for index, name in enumerate(names):
        x, y = left + width * (index + 0.5), top - 10
        if slanted:
            canvas.text(x, y, name, transform=f"rotate(-50 {fixed(x)} {fixed(y)})")
        else:
            canvas.text(x, y, name, "middle")
    y = top
    for band in bands:
        if band.heading:
            canvas.text(PADDING, y + 15, band.heading, fill=MUTED, font_weight="bold")
            y += TILE_HEIGHT + 4
        for label, tiles in band.lines:
            canvas.text(left - 8, y + TILE_HEIGHT / 2, shortened(label), "end")
            for index, tile in enumerate(tiles):
                draw(tile, left + width * index, y, width)
            y += TILE_HEIGHT
    canvas.text(legend_left - 8, bottom + 14 + TILE_HEIGHT / 2, key, "end", MUTED)
    for index, step in enumerate(steps):
        draw(Tile(points(step).removesuffix(".0"), step), legend_left + 40 * index, bottom + 14, 40)
    return canvas.svg()
