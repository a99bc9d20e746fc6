"""A canvas that is legible on light and dark pages."""

import unicodedata
from xml.etree import ElementTree

from fsbench.report.markup import printable
from fsbench.report.numbers import fixed

PAPER, INK, MUTED, FAINT, GRID = "#ffffff", "#1f2328", "#59636e", "#c3cad2", "#e8ebef"
GOOD, BAD = "#3b94e8", "#f0782d"
_SERIES = {
    "#0969da": "#58a6ff",
    "#d1500f": "#ff9a52",
    "#12873f": "#4ac26b",
    "#8e44d6": "#c297ff",
    "#c99700": "#f2d649",
    "#0fa3b1": "#4fdbe0",
    "#e254a6": "#ff8ccb",
    "#7d4e24": "#b98b62",
    "#8aab16": "#b8e060",
    "#a40e26": "#f85149",
}
SERIES = tuple(_SERIES)
_ON_DARK = _SERIES | {
    PAPER: "#0d1117",
    INK: "#f0f6fc",
    MUTED: "#a4adb8",
    FAINT: "#444c56",
    GRID: "#21262d",
    GOOD: "#1f6feb",
    BAD: "#bd561d",
}
FONT_SIZE = 13
LONGEST_NAME = 44


def shortened(name: str, length: int = LONGEST_NAME) -> str:
    """Both ends are kept, since names that are alike tend to differ at the end."""
    return name if len(name) <= length else f"{name[: length // 2]}…{name[-(length // 2 - 1) :]}"


def text_width(text: str) -> float:
    """An upper estimate, as the reader's font is unknown."""
    ems = (
        1.0 if c in "mwMW@%…" or unicodedata.east_asian_width(c) in "WF"
        else 0.36 if c in "fijlrt.,:;()-| "
        else 0.72 if c.isupper()
        else 0.6
        for c in text
    )  # fmt: skip
    return FONT_SIZE * sum(ems)


class Canvas:
    """It paints its own background, so it stays legible where a viewer's theme and the page's disagree."""

    def __init__(self, width: float, height: float, title: str) -> None:
        size = {"width": fixed(width, 0), "height": fixed(height, 0)}
        self._root = ElementTree.Element(
            "svg",
            {
                "xmlns": "http://www.w3.org/2000/svg",
                **size,
                "viewBox": f"0 0 {size['width']} {size['height']}",
                "role": "img",
                "font-family": "Helvetica, Arial, sans-serif",
                "font-size": str(FONT_SIZE),
            },
        )
        self._colours: set[tuple[str, str]] = set()
        ElementTree.SubElement(self._root, "title").text = printable(title)
        self._style = ElementTree.SubElement(self._root, "style")
        self.add("rect", width="100%", height="100%", rx=6, fill=PAPER)

    def add(self, tag: str, **attributes: str | float) -> ElementTree.Element:
        written = {name.replace("_", "-"): _number(value) for name, value in attributes.items()}
        self._colours.update((name, value) for name, value in written.items() if value in _ON_DARK)
        return ElementTree.SubElement(self._root, tag, written)

    def text(
        self, x: float, y: float, text: str, anchor: str = "start", fill: str = INK, **style: str | float
    ) -> None:
        """`y` is the middle of the line."""
        if anchor != "start":
            style["text_anchor"] = anchor
        self.add("text", x=x, y=y + 4.5, fill=fill, **style).text = printable(text)

    def line(self, *points: tuple[float, float], stroke: str = MUTED, **style: str | float) -> None:
        path = " ".join(f"{_number(x)},{_number(y)}" for x, y in points)
        self.add("polyline", points=path, fill="none", stroke=stroke, **style)

    def clip(self, x: float, y: float, width: float, height: float) -> str:
        """A value for `clip_path` that hides what lies outside the box."""
        name = f"box{len(self._root)}"
        box = {"x": _number(x), "y": _number(y), "width": _number(width), "height": _number(height)}
        ElementTree.SubElement(self.add("clipPath", id=name), "rect", box)
        return f"url(#{name})"

    def svg(self) -> str:
        rules = (f"[{name}='{light}']{{{name}:{_ON_DARK[light]}}}" for name, light in sorted(self._colours))
        self._style.text = f"@media (prefers-color-scheme:dark){{{''.join(rules)}}}"
        ElementTree.indent(self._root, space="")
        return ElementTree.tostring(self._root, encoding="unicode")


def _number(value: str | float) -> str:
    return value if isinstance(value, str) else fixed(value).removesuffix(".0")
