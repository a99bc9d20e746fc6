"""A summary of advice as a figure: the score against the number of features, and the features chosen."""

from pathlib import Path
from typing import TYPE_CHECKING

from fsbench.advising.summary import Summary
from fsbench.advising.wording import UNITS
from fsbench.report.figures.style import COLOURS, MUTED, figure_style, save_figure, shortened

if TYPE_CHECKING:
    from matplotlib.axes import Axes

SUFFIXES = (".png", ".svg", ".pdf")
MOST_FEATURES = 25


def write_plot(summary: Summary, path: Path) -> None:
    """Draw one row of panels, and a second for the choice without the columns that give the target away."""
    from matplotlib.figure import Figure

    rows = {"": summary}
    if summary["without_leaks"]:
        rows[f", without {shortened(', '.join(summary['leaks']), 30)}"] = summary["without_leaks"]
    heights = [max(3.0, 1 + 0.2 * min(row["k"], MOST_FEATURES)) for row in rows.values()]
    with figure_style():
        figure = Figure(figsize=(9, sum(heights)), layout="constrained")
        panels = figure.subplots(len(rows), 2, squeeze=False, height_ratios=heights)
        for (left, right), (remark, row) in zip(panels, rows.items(), strict=True):
            _curve(left, row, remark)
            _features(right, row)
        save_figure(figure, path)


def _curve(axes: "Axes", summary: Summary, remark: str) -> None:
    curve = {size: 100 * score for size, score in summary["curve"].items() if score is not None}
    axes.plot(list(curve), list(curve.values()), marker="o", color=COLOURS[1], label="cross-validated")
    axes.axvline(summary["k"], color=COLOURS[0], linewidth=1, label=f"chosen: {summary['k']}")
    for name, label, dashes in ("all", "all features", "--"), ("random", "as many at random", ":"):
        if (score := summary["held_out"].get(name, {}).get("score")) is not None:
            axes.axhline(100 * score, color=MUTED, linestyle=dashes, linewidth=1, label=label)
    axes.set(xscale="log", xlabel="Features kept", ylabel=UNITS[summary["metric"]])
    axes.set_title(f"Score by number of features{remark}")
    axes.set_xticks(list(curve), [str(size) for size in curve])
    axes.minorticks_off()
    axes.grid(axis="y")
    axes.legend()


def _features(axes: "Axes", summary: Summary) -> None:
    names = summary["features"][:MOST_FEATURES]
    axes.barh(
        range(len(names)), [100 * share for share in summary["fold_shares"][: len(names)]], color=COLOURS[1]
    )
    axes.set_yticks(range(len(names)), [shortened(name, 32) for name in names])
    axes.set(xlim=(0, 100), ylim=(max(len(names), 5) - 0.5, -0.7), xlabel="Folds that chose it too (%)")
    is_cut = len(names) < summary["k"]
    axes.set_title(
        f"The first {len(names)} of {summary['k']} features" if is_cut else "The features, best first"
    )
