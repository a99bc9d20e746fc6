"""The figures of one selector on one data set, pooled over seeds."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean, median, median_low
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fsbench.analysis.numbers import denoised
from fsbench.analysis.statistics import Interval, bootstrap, corrected_t
from fsbench.core.arrays import Floats, Ints
from fsbench.records.metrics import METRICS
from fsbench.records.schema import Scores, Selection

FrameRows = NDArray[Any]
"""Rows of the tidy frame as a structured array, which is far quicker to cut up than a DataFrame."""

_SUMS_OVER_ROWS = ("accuracy", "balanced_accuracy", "r2")
"""The metrics that a tally can split into the parts of folds and of test rows."""


def mean_of_known(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None


def _places(learner: int | None) -> slice:
    return slice(None) if learner is None else slice(learner, learner + 1)


@dataclass(frozen=True)
class OwnSet:
    """How a selector fares with the number of features that it chooses itself."""

    size: int
    scores: Floats
    """It has one for each learner."""


class Result:
    """One selector on one data set, with a result for every seed and learner.

    A `learner` argument is a place among the learners. None stands for the mean of them all.
    """

    def __init__(self, rows: FrameRows) -> None:
        shape = (len(set(rows["seed"])), len(set(rows["learner"])), -1)
        self._own_rows = rows[rows["own_size"]]
        self._rows = rows[~rows["own_size"]].reshape(shape)  # By (seed, learner, size).
        self._scores: list[list[Scores]] = self._rows["scores"][:, :, 0].tolist()
        self.selections: list[Selection] = self._rows["selection"][:, 0, 0].tolist()
        self.selection: Selection = self.selections[0]
        self.card = self.selection.selector
        self.label = self.card.label
        self.metric: str = rows["metric"][0]
        self.sizes = tuple(int(size) for size in self._rows["k"][0, 0])
        self.curves: Floats = self._rows["score"].mean(axis=0)  # By (learner, size).
        self.score = denoised(self.curves.mean())
        self.is_search = bool(self._scores[0][0].choices)
        self.folds = len(self.selection.train_rows)

    def score_with(self, learner: int | None) -> float:
        return self.score if learner is None else denoised(self.curves[learner].mean())

    def mean(self, column: str) -> float | None:
        """Return the mean of a column of the frame over the sizes at which it is known."""
        values = self._rows[column]
        known = values[~np.isnan(values)]
        return float(known.mean()) if known.size else None

    def known_sizes(self, column: str) -> list[int]:
        return [int(size) for size in self._rows["k"][0, 0, ~np.isnan(self._rows[column][0, 0])]]

    @cached_property
    def seconds(self) -> float | None:
        times = [selection.seconds for selection in self.selections if selection.seconds is not None]
        return median(times) if times else None

    @cached_property
    def own_set(self) -> OwnSet | None:
        seeds, learners, _ = self._rows.shape
        if len(self._own_rows) != seeds * learners:
            return None
        scores = self._own_rows["score"].reshape(seeds, learners).mean(axis=0)
        return OwnSet(int(median_low(self._own_rows["k"])), scores)

    @property
    def most_chosen(self) -> list[tuple[str, float]]:
        """The features most often chosen, each with the share of all seeds' folds that list it."""
        shares: dict[str, float] = {}
        for selection in self.selections:
            for name, share in selection.most_chosen:
                shares[name] = shares.get(name, 0) + share / len(self.selections)
        ordered = sorted(shares.items(), key=lambda pair: -denoised(pair[1]))
        return ordered[: len(self.selection.most_chosen)]

    def scores_of(self, learner: int) -> list[Scores]:
        """Return the learner's record for each seed."""
        return [by_learner[learner] for by_learner in self._scores]

    def share(self, learner: int) -> float:
        """In a search, return the share of the features that was chosen, as the mean over folds."""
        sizes = (choice.size for scores in self.scores_of(learner) for choice in scores.choices)
        return fmean(sizes) / self.selection.data.features

    @cached_property
    def surface(self) -> Floats | None:
        """The test score by (learner, candidate, size), if the search was made on the test rows."""
        if self._scores[0][0].surface is None:
            return None
        surfaces = [[scores.surface for scores in by_learner] for by_learner in self._scores]
        return np.asarray(np.array(surfaces, dtype=float).mean(axis=0))

    @cached_property
    def replicates(self) -> Floats:
        """The score of each fold of each seed, by (replicate, learner, size). A measure has one a seed."""
        if self.metric not in METRICS:
            return np.asarray(self._rows["score"])
        return self._by_fold(METRICS[self.metric].by_fold)

    def spread(self, learner: int | None) -> float | None:
        """Return the standard deviation of the score over the replicates, if there are several."""
        values = self.replicates[:, _places(learner)].mean(axis=(1, 2))
        known = values[~np.isnan(values)]
        return float(known.std(ddof=1)) if len(known) > 1 else None

    @property
    def spread_by_size(self) -> Floats | None:
        """That standard deviation by (learner, size)."""
        known = self.replicates[~np.isnan(self.replicates).any(axis=(1, 2))]
        return np.asarray(known.std(axis=0, ddof=1)) if len(known) > 1 else None

    def lead_over(self, other: "Result", learner: int | None = None) -> Interval:
        """Return the paired difference in score."""
        chosen = _places(learner)
        difference = float(self.curves[chosen].mean() - other.curves[chosen].mean())
        if self.folds > 1 and self.metric in METRICS:
            by_fold = (self._fold_parts - other._fold_parts)[:, chosen].mean(axis=1)
            known = by_fold[~np.isnan(by_fold)]
            if len(known) > 1:
                return replace(corrected_t(known, self._test_to_train), mean=difference)
        if self.folds == 1 and self.metric in _SUMS_OVER_ROWS:
            by_seed = [
                bootstrap((own - theirs)[chosen].mean(axis=0), strata)
                for (own, strata), (theirs, _) in zip(self._row_parts, other._row_parts, strict=True)
            ]
            # Seeds may share their test rows, so more of them do not narrow the interval.
            return replace(by_seed[0], mean=difference, half=mean_of_known(one.half for one in by_seed))
        return Interval(difference)

    def _by_fold(self, of_tally: Any) -> Floats:
        """Turn each tally into values by (fold, size), and join them by (seed and fold, learner, size)."""
        by_seed = [
            np.stack([of_tally(scores.tally) for scores in by_learner], axis=1) for by_learner in self._scores
        ]
        return np.concatenate([values[:, :, : len(self.sizes)] for values in by_seed])

    @cached_property
    def _fold_parts(self) -> Floats:
        """What the test of a difference takes from each fold, by (seed and fold, learner)."""
        if self.metric not in _SUMS_OVER_ROWS:
            return np.asarray(self.replicates.mean(axis=2))
        return np.asarray(self._by_fold(lambda tally: tally.fold_parts(self.metric)).mean(axis=2))

    @cached_property
    def _row_parts(self) -> list[tuple[Floats, Ints]]:
        """For each seed: the values by (learner, test row), and the rows' strata."""
        by_seed = []
        for by_learner in self._scores:
            parts = [scores.tally.row_parts(self.metric) for scores in by_learner if scores.tally]
            by_seed.append((np.array([values for values, _ in parts]), parts[0][1]))
        return by_seed

    @cached_property
    def _test_to_train(self) -> float:
        tally = self._scores[0][0].tally
        assert tally is not None
        return float(tally.test_rows.sum() / sum(self.selection.train_rows))
