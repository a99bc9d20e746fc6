"""The critical-difference diagram."""

from collections.abc import Mapping, Sequence

from fsbench.report.figures.svg import FAINT, INK, MUTED, SERIES, Canvas, shortened, text_width
from fsbench.report.numbers import fixed

AXIS_LENGTH, AXIS_Y, BAR_STEP, LINE_HEIGHT = 540, 62, 9, 21


def critical_difference_diagram(
    ranks: Mapping[str, float], cliques: Sequence[tuple[int, int]], difference: float, reference: str
) -> str:
    """`ranks` is in ascending order, and `cliques` index into it."""
    count, values = len(ranks), list(ranks.values())
    on_left = (count + 1) // 2
    margin = max(text_width(shortened(label)) for label in ranks) + 66
    first_line = AXIS_Y + 30 + BAR_STEP * len(cliques)
    canvas = Canvas(2 * margin + AXIS_LENGTH, first_line + LINE_HEIGHT * on_left, "Mean ranks")

    def x_of(rank: float) -> float:
        return margin + AXIS_LENGTH * (rank - 1) / (count - 1)

    end = x_of(min(1 + difference, count))
    if 1 + difference <= count:
        canvas.line((margin, 14), (margin, 22), (margin, 18), (end, 18), (end, 14), (end, 22), stroke=INK)
    caption = f"critical difference {fixed(difference)}"
    if end < x_of(count) - text_width(caption):
        canvas.text(end + 8, 18, caption)
    else:
        canvas.text((margin + end) / 2, 27 if 1 + difference <= count else 18, caption, "middle")
    canvas.line((margin, AXIS_Y), (x_of(count), AXIS_Y))
    for tick in range(1, count + 1, 1 + count // 28):
        canvas.line((x_of(tick), AXIS_Y - 5), (x_of(tick), AXIS_Y))
        canvas.text(x_of(tick), AXIS_Y - 15, str(tick), "middle", MUTED)
    canvas.text(margin - 18, AXIS_Y - 15, "better", "end", MUTED)
    canvas.text(x_of(count) + 18, AXIS_Y - 15, "worse", "start", MUTED)

    for index, (label, rank) in enumerate(ranks.items()):
        left = index < on_left
        y = first_line + LINE_HEIGHT * (index if left else count - 1 - index)
        edge, outward, anchor = (margin - 10, -1, "end") if left else (x_of(count) + 10, 1, "start")
        is_reference = label == reference
        canvas.line((x_of(rank), AXIS_Y), (x_of(rank), y), (edge, y), stroke=INK if is_reference else FAINT)
        canvas.add("circle", cx=x_of(rank), cy=AXIS_Y, r=3, fill=INK)
        canvas.text(edge + 5 * outward, y, fixed(rank), anchor, MUTED)
        style = {"font_style": "italic"} if is_reference else {"font_weight": "bold"} if index == 0 else {}
        canvas.text(edge + 40 * outward, y, shortened(label), anchor, INK, **style)
    for index, (first, last) in enumerate(cliques):
        y = AXIS_Y + 16 + BAR_STEP * index
        ends = (x_of(values[first]) - 2, y), (x_of(values[last]) + 2, y)
        canvas.line(*ends, stroke=SERIES[0], stroke_width=4, stroke_linecap="round")
    return canvas.svg()
