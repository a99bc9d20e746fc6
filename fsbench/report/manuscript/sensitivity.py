"""Figures of how a selector's score depends on its parameters."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fsbench.analysis.boards import by_task
from fsbench.analysis.contests import Contest
from fsbench.core.arrays import Floats
from fsbench.core.names import slug
from fsbench.report import charts
from fsbench.report.figures.curves import Curve, CurveChart
from fsbench.report.figures.style import COLOURS
from fsbench.report.manuscript.exhibits import Exhibit
from fsbench.report.manuscript.scope import Scope
from fsbench.report.wording import in_words, value_text


@dataclass(frozen=True)
class Sweep:
    """One selector's scores with several sets of parameters, on data sets of one task."""

    contests: Sequence[Contest]
    settings: Sequence[Mapping[str, Any]]
    """The default parameters come first, if they were run."""
    points: Floats
    """The scores times 100, by (data set, setting)."""

    @property
    def varied(self) -> list[str]:
        return sorted(
            {name for setting in self.settings for name in self.differences(setting, self.settings[0])}
        )

    @staticmethod
    def differences(one: Mapping[str, Any], other: Mapping[str, Any]) -> set[str]:
        return {name for name in one.keys() & other.keys() if one[name] != other[name]}

    @property
    def centre(self) -> int:
        """The setting from which most others differ in a single parameter."""
        neighbours = [
            sum(len(self.differences(setting, other)) == 1 for other in self.settings)
            for setting in self.settings
        ]
        return int(np.argmax(neighbours))


def sensitivity_figures(scope: Scope) -> Iterator[Exhibit]:
    """Chart each selector that was run as several variants, and the grid of the highlighted one."""
    tasks = by_task(scope.with_variants)
    for selector in dict.fromkeys(entry.card.name for entry in scope.standings.contestants):
        for task, contests in tasks.items():
            sweep = _of_variants(selector, contests) or _of_grid(selector, scope.highlight, contests)
            if sweep:
                name = f"sensitivity-{slug(selector)}" + (f"-{task}" if len(tasks) > 1 else "")
                yield from _figures(name, selector, sweep)


def _of_variants(selector: str, contests: Sequence[Contest]) -> Sweep | None:
    """A sweep may have been run on only some of the data sets."""
    variants = {
        contest: {label for label, result in contest.results.items() if result.card.name == selector}
        for contest in contests
    }
    swept = [contest for contest in contests if len(variants[contest]) > 1]
    labels = sorted(set.intersection(*(variants[contest] for contest in swept))) if swept else []
    if len(labels) < 2:
        return None
    scores = np.array([[contest.results[label].score for label in labels] for contest in swept])
    return Sweep(swept, [swept[0].cards[label].parameters for label in labels], 100 * scores)


def _of_grid(selector: str, label: str, contests: Sequence[Contest]) -> Sweep | None:
    """A search on the test rows keeps every point of its grid. Each is taken at its best size."""
    results = {contest: contest.results[label] for contest in contests if label in contest.results}
    surfaces = {
        contest: result.surface
        for contest, result in results.items()
        if result.surface is not None and result.card.name == selector
    }
    if not surfaces:
        return None
    scores = np.array([surface.max(axis=2).mean(axis=0) for surface in surfaces.values()])
    return Sweep(list(surfaces), results[next(iter(surfaces))].selection.candidates, 100 * scores)


def _figures(name: str, selector: str, sweep: Sweep) -> Iterator[Exhibit]:
    quantity, centre = sweep.contests[0].quantity, sweep.settings[sweep.centre]
    for parameter in sweep.varied:
        if chart := _along(parameter, sweep):
            held = [f"{other} = {value_text(centre[other])}" for other in sweep.varied if other != parameter]
            caption = (
                f"The sensitivity of {selector} to {parameter}: the change in {quantity.title} from "
                f"{parameter} = {value_text(centre[parameter])}{f', with {in_words(held)}' if held else ''}."
            )
            yield Exhibit(f"{name}-{slug(parameter)}", chart, caption)
    if len(sweep.varied) == 2:
        grid = charts.parameter_map(sweep.varied, sweep.settings, {"": sweep.points.mean(axis=0)})
        caption = (
            f"{quantity.axis} of {selector} by {in_words(sweep.varied)}, as the mean over "
            f"{in_words([contest.title for contest in sweep.contests])}."
        )
        yield Exhibit(name, grid, caption)


def _along(parameter: str, sweep: Sweep) -> CurveChart | None:
    """Chart one parameter with the others held at the centre, if that gives a line."""
    centre = sweep.settings[sweep.centre]
    places = {
        value_text(setting[parameter]): place
        for place, setting in enumerate(sweep.settings)
        if sweep.differences(setting, centre) <= {parameter}
    }
    values = [value for value in charts.parameter_values(parameter, sweep.settings) if value in places]
    if len(values) < 2:
        return None
    changes = sweep.points[:, [places[value] for value in values]] - sweep.points[:, [sweep.centre]]
    has_room = len(sweep.contests) < len(COLOURS)
    curves = [
        Curve(label=contest.title, values=changes[[row]], colour=row + 1 if has_room else None)
        for row, contest in enumerate(sweep.contests)
    ]
    if len(curves) > 1:
        curves.insert(
            0, Curve(label="mean", values=changes.mean(axis=0, keepdims=True), colour=0, strong=True)
        )
    return CurveChart(
        curves=curves,
        panels=[""],
        positions=list(range(len(values))),
        ticks=dict(enumerate(values)),
        titles=(parameter, "Change in points"),
    )
