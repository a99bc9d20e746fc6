"""Intervals and rank tests. scipy.stats has most of them, but importing it would slow every run."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from fsbench.core.arrays import Floats, Ints
from fsbench.report.numbers import percent, points, settled

LEVEL = 0.05
FEWEST_DATA_SETS = 5
"""Below this, Friedman's chi-squared approximation says nothing worth printing."""


@dataclass(frozen=True)
class Interval:
    """A difference, and half the width of its 95% interval where one can be given."""

    mean: float
    half: float | None = None
    freedom: int = 1

    @property
    def sign(self) -> int:
        """Zero when the interval holds zero."""
        if self.half is None or settled(abs(self.mean) - self.half) <= 0:
            return 0
        return 1 if self.mean > 0 else -1

    def as_best_of(self, count: int) -> "Interval":
        """Widened by Bonferroni's rule, for a difference that was picked out among `count`."""
        factor = _t_quantile(self.freedom, LEVEL / count) / _t_quantile(self.freedom, LEVEL)
        return replace(self, half=self.half and self.half * factor)

    def __str__(self) -> str:
        return points(self.mean) + ("" if self.half is None else f" ± {percent(self.half)}")


@functools.cache
def _t_quantile(freedom: int, level: float) -> float:
    return float(special.stdtrit(freedom, 1 - level / 2))


def _t_interval(mean: float, variance: float, count: int) -> Interval:
    return Interval(float(mean), _t_quantile(count - 1, LEVEL) * math.sqrt(variance), count - 1)


def corrected_t(differences: Floats, test_to_train: float) -> Interval:
    """Nadeau and Bengio's interval over folds, widened because the folds share training rows."""
    count = len(differences)
    return _t_interval(differences.mean(), differences.var(ddof=1) * (1 / count + test_to_train), count)


def bootstrap(differences: Floats, strata: Ints) -> Interval:
    """For the mean of the strata's means, with rows resampled within their stratum.

    The bootstrap variance of a mean has a closed form, so nothing is drawn and no random stream matters.
    """
    _, stratum, counts = np.unique(strata, return_inverse=True, return_counts=True)
    means = np.bincount(stratum, differences) / counts
    if counts.max() < 2:
        return Interval(float(means.mean()))
    variances = np.bincount(stratum, (differences - means[stratum]) ** 2) / counts**2
    return _t_interval(means.mean(), variances.sum() / len(counts) ** 2, len(differences))


def across(intervals: Sequence[Interval]) -> Interval:
    """The t interval over data sets. A few may agree by luck, so their own noise is its lower limit."""
    count = len(intervals)
    if count == 1:
        return intervals[0]
    means = np.array([interval.mean for interval in intervals])
    between = _t_interval(means.mean(), means.var(ddof=1) / count, count)
    within = math.hypot(*(interval.half or 0 for interval in intervals)) / count
    return replace(between, half=max(between.half or 0, within))


def ranks(scores: Floats) -> Floats:
    """Within each row, from 1 for the highest score. Equal scores share the mean of their ranks."""
    own, other = scores[:, :, None], scores[:, None, :]
    ranked: Floats = (other > own).sum(axis=2) + ((other == own).sum(axis=2) + 1) / 2
    return ranked


def friedman(ranked: Floats) -> float:
    """The p-value of Friedman's test, corrected for ties, on ranks by (data set, selector)."""
    selectors = ranked.shape[1]
    centred = ranked - (selectors + 1) / 2
    if not centred.any():
        return 1.0
    statistic = (selectors - 1) * (centred.sum(axis=0) ** 2).sum() / (centred**2).sum()
    return float(special.chdtrc(selectors - 1, statistic))


def critical_difference(selectors: int, data_sets: int) -> float:
    """Nemenyi's test tells two selectors apart when their mean ranks differ by more than this."""
    return settled(_range_quantile(selectors) * math.sqrt(selectors * (selectors + 1) / (12 * data_sets)))


@functools.cache
def _range_quantile(count: int) -> float:
    """The width that the range of `count` standard normal values exceeds with probability LEVEL."""
    lowest, step = np.linspace(-9, 9, 361, retstep=True)
    density = count * np.exp(-(lowest**2) / 2) / math.sqrt(2 * math.pi)
    low, high = 0.0, 12.0
    for _ in range(50):
        width = (low + high) / 2
        inside = (density * (special.ndtr(lowest + width) - special.ndtr(lowest)) ** (count - 1)).sum() * step
        low, high = (width, high) if inside < 1 - LEVEL else (low, width)
    return high


def cliques(mean_ranks: Sequence[float], difference: float) -> list[tuple[int, int]]:
    """The first and last index of each longest run of ascending ranks that the test cannot tell apart."""
    runs: list[tuple[int, int]] = []
    for first, rank in enumerate(mean_ranks):
        last = sum(other - rank <= difference for other in mean_ranks) - 1
        if last > first and (not runs or last > runs[-1][1]):
            runs.append((first, last))
    return runs
