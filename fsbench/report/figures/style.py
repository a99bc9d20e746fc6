"""The look of every figure, and saving one. Importing this module does not import matplotlib."""

import io
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fsbench.core.errors import InputError
from fsbench.core.storage import atomic_file
from fsbench.report.figures.compact import compacted
from fsbench.report.markup import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

INK, MUTED, FAINT, GRID = "#1f2328", "#59636e", "#c4cad1", "#e8ebee"
COLOURS = ("#d55e00", "#0072b2", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#7b4fc0", "#8c6d31")
"""The first six are Okabe and Ito's, which colour-blind readers can tell apart."""
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*")
"""Each colour has its own marker, so that a figure survives greyscale."""
FONT_SIZE = 9

_STYLE: dict[str, Any] = {
    "font.family": ["DejaVu Sans", "sans-serif"],
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    "font.size": FONT_SIZE,
    "text.color": INK,
    "text.parse_math": False,
    "axes.titlesize": FONT_SIZE + 1,
    "axes.titleweight": "bold",
    "axes.titley": 1.0,
    "axes.edgecolor": MUTED,
    "axes.labelcolor": MUTED,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": GRID,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "legend.frameon": False,
    "lines.markersize": 4.5,
    "savefig.dpi": 200,
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "fsbench",
}
_UNDATED: dict[str, dict[str, Any]] = {"pdf": {"CreationDate": None}, "png": {}, "svg": {"Date": None}}


@contextmanager
def figure_style(overrides: Mapping[str, Any] | None = None) -> Iterator[None]:
    """Make figures inside this block in the project's style, with any rcParams of the caller's on top."""
    import matplotlib.style
    from cycler import cycler

    settings = {**_STYLE, "axes.prop_cycle": cycler(color=COLOURS), **(overrides or {})}
    with matplotlib.style.context(["default", settings]):
        yield


def save_figure(figure: "Figure", path: Path, overrides: Mapping[str, Any] | None = None) -> None:
    """Write a figure as SVG, PDF or PNG, as the path's suffix says."""
    kind = path.suffix.lower().removeprefix(".")
    if kind not in _UNDATED:
        raise InputError(f"A figure's file name must end in .svg, .pdf or .png, but it is {path.name!r}.")
    content = figure_bytes(figure, kind, overrides)
    with atomic_file(path) as file:
        file.write(content)


def figure_bytes(figure: "Figure", kind: str, overrides: Mapping[str, Any] | None = None) -> bytes:
    buffer = io.BytesIO()
    with figure_style(overrides), warnings.catch_warnings():
        if kind == "svg":
            # Its text stays text, and the viewer finds a font for it.
            warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(
            buffer, format=kind, metadata=_UNDATED[kind], bbox_inches=None if kind == "svg" else "tight"
        )
    return compacted(buffer.getvalue()) if kind == "svg" else buffer.getvalue()


def new_figure(width: float, height: float) -> "Figure":
    """Sizes are in points. Layouts are worked out by hand, as matplotlib's would double the time."""
    from matplotlib.figure import Figure

    return Figure(figsize=(width / 72, height / 72))


def add_axes(figure: "Figure", left: float, bottom: float, width: float, height: float) -> "Axes":
    across, up = figure.get_size_inches() * 72
    return figure.add_axes((left / across, bottom / up, width / across, height / up))


def bare_axes(width: float, height: float) -> tuple["Figure", "Axes"]:
    """Return a figure with invisible axes that count points from its top left corner."""
    figure = new_figure(width, height)
    axes = add_axes(figure, 0, 0, width, height)
    axes.set(xlim=(0, width), ylim=(height, 0))
    axes.set_axis_off()
    return figure, axes


def shortened(text: str, limit: int = 48) -> str:
    """Cut out the middle of a long name, since variants differ at its end."""
    text = printable(text)
    return text if len(text) <= limit else f"{text[: limit // 2]}…{text[-(limit // 2 - 1) :]}"


def text_width(text: str) -> float:
    """Estimate a text's width in points, generously, as the viewer of an SVG may use another font."""
    return FONT_SIZE * sum(_em_width(character) for character in text)


def _em_width(character: str) -> float:
    if character in "fijlrtI.,:;-()' ":
        return 0.42
    if character in "mwMW%=&" or ord(character) >= 0x2E80:
        return 1.0
    return 0.72 if character.isupper() else 0.64
