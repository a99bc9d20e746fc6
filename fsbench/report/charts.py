"""The charts of the pages and of a paper, made from the standings."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from fsbench.analysis.contests import NOT_RUN, Contest
from fsbench.analysis.numbers import denoised, fixed, percent
from fsbench.analysis.quantities import MEASURES
from fsbench.analysis.rank_tests import cliques
from fsbench.analysis.results import Result
from fsbench.analysis.standings import Standings
from fsbench.core.arrays import Floats
from fsbench.report.document import shown_name
from fsbench.report.figures.curves import MOST_COLOURED, Curve, CurveChart
from fsbench.report.figures.heatmap import Band, HeatMap, Tile
from fsbench.report.figures.ranks import RankDiagram
from fsbench.report.figures.scatter import Point, RankTimeChart
from fsbench.report.figures.style import COLOURS
from fsbench.report.wording import value_text

TILE_WORDS = {"failed": "fail", "timeout": "time", "out-of-memory": "mem", "skipped": "skip", NOT_RUN: "·"}
GAIN_STEPS = (-20, -10, -5, -1, 1, 5, 10, 20)
GRID_STEPS = (-3, -2, -1, -0.5)
COLOURED_ON_PAGES = 6


def size_curves(
    contest: Contest, coloured: Sequence[str] = (), highlight: str = "", bands: bool = False
) -> CurveChart:
    """Chart the score against the number of features.

    `coloured` defaults to the best selectors, and those that the user gave a display name.
    """
    if not coloured:
        count = len(COLOURS) if len(contest.contestants) <= len(COLOURS) else COLOURED_ON_PAGES
        coloured = [
            result.label
            for place, result in enumerate(contest.contestants)
            if place < count or result.card.display_name
        ][:MOST_COLOURED]
    scale, panels = contest.quantity.scale, [learner.name for learner in contest.learners]
    curves = []
    for result in contest.best_first:
        spread = result.spread_by_size if bands and result.label in coloured else None
        curves.append(
            _curve(
                result, scale * result.curves, coloured, highlight, None if spread is None else scale * spread
            )
        )
    return CurveChart(
        curves=curves,
        panels=[""] if contest.quantity.name in MEASURES else panels,
        positions=contest.sizes,
        ticks={size: str(size) for size in contest.sizes},
        titles=("Features kept", contest.quantity.axis),
        logarithmic=True,
    )


def share_curves(contest: Contest, coloured: Sequence[str] = (), highlight: str = "") -> CurveChart:
    """Chart a search on the test rows: at each share of the features, the score of the best parameters."""
    if not coloured:
        best = sorted(contest.contestants, key=lambda result: result.label != highlight)[:MOST_COLOURED]
        # Alphabetical order gives a selector the same colour on every data set.
        coloured = sorted((result.label for result in best), key=lambda label: (label != highlight, label))
    curves = [
        _curve(result, 100 * result.surface.max(axis=1), coloured, highlight)
        for result in contest.best_first
        if result.surface is not None
    ]
    return CurveChart(
        curves=curves,
        panels=[learner.name for learner in contest.learners],
        positions=[100 * size / contest.data.features for size in contest.sizes],
        titles=("Share of the features (%)", f"Best test {contest.quantity.title}{contest.quantity.unit}"),
        zoomed=True,
    )


def _curve(
    result: Result, values: Floats, coloured: Sequence[str], highlight: str, spread: Floats | None = None
) -> Curve:
    return Curve(
        label=shown_name(result.card),
        values=np.asarray(values),
        spread=spread,
        colour=coloured.index(result.label) if result.label in coloured else None,
        reference=result.card.reference,
        strong=result.label == highlight,
    )


def critical_differences(standings: Standings, highlight: str = "") -> RankDiagram:
    """Without a highlighted selector, the first is bold."""
    ranks, difference = [entry.rank or 0 for entry in standings.ranked], standings.critical_difference
    labels = [entry.label for entry in standings.ranked]
    return RankDiagram(
        names=[shown_name(entry.card) for entry in standings.ranked],
        ranks=ranks,
        cliques=cliques(ranks, difference) if standings.differ else [(0, len(ranks) - 1)],
        difference=difference,
        strong=labels.index(highlight) if highlight in labels else 0,
        references=[place for place, entry in enumerate(standings.ranked) if entry.card.reference],
    )


def rank_against_time(standings: Standings, highlight: str = "") -> RankTimeChart | None:
    """Return None if there are too few selectors to compare."""
    points = [
        Point(
            shown_name(entry.card), entry.seconds, entry.rank, entry.card.supervised, entry.label == highlight
        )
        for entry in standings.contestants
        if entry.seconds is not None and entry.rank is not None
    ]
    chance = next((entry.rank for entry in standings.ranked if entry.card.reference), None)
    return RankTimeChart(points, chance) if len(points) > 1 else None


def score_map(standings: Standings) -> HeatMap:
    """Chart each selector's score on each data set of the board, coloured by its gain over random."""
    board, cards = standings.board, standings.all_cards
    views = [contest for contest in board.contests if contest not in board.counted]
    groups = {
        "": [contest for contest in board.counted if contest.data.task == "classification"],
        "Regression": [contest for contest in board.counted if contest.data.task == "regression"],
        "Other views of the same data, not counted": views,
    }
    bands = [
        Band(heading, [(one.title, [_tile(one, card.label) for card in cards]) for one in contests])
        for heading, contests in groups.items()
        if contests
    ]
    return HeatMap([shown_name(card) for card in cards], bands, "Points over random", GAIN_STEPS)


def _tile(contest: Contest, label: str) -> Tile:
    if label not in contest.results:
        return Tile(TILE_WORDS[contest.fault(label).status])
    result = contest.results[label]
    is_best = not result.card.reference and result.score == contest.contestants[0].score
    return Tile(percent(result.score, 0), 100 * (result.score - (contest.chance or result).score), is_best)


def parameter_map(
    axes: Sequence[str], settings: Sequence[Mapping[str, Any]], scores: Mapping[str, Floats]
) -> HeatMap:
    """Chart a score over two parameters. `scores` has, under each heading, the points of each setting."""
    down, across = axes
    places = [(value_text(setting[down]), value_text(setting[across])) for setting in settings]
    downs, acrosses = (parameter_values(name, settings) for name in axes)
    bands = []
    for heading, values in scores.items():
        top = denoised(values.max())
        tiles = {
            place: Tile(fixed(value, 2), value - top, value == top)
            for place, value in zip(places, map(denoised, values), strict=True)
        }
        lines = [(f"{down} {y}", [tiles.get((y, x), Tile("")) for x in acrosses]) for y in downs]
        bands.append(Band(heading, lines))
    return HeatMap([f"{across} {x}" for x in acrosses], bands, "Points from the best", GRID_STEPS)


def parameter_values(name: str, settings: Sequence[Mapping[str, Any]]) -> list[str]:
    """Return a parameter's values as text: numbers in ascending order, and then the others."""
    values = [setting[name] for setting in settings]
    numbers = sorted(value for value in values if isinstance(value, int | float))
    return list(dict.fromkeys(map(value_text, [*numbers, *values])))
