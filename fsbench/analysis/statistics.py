"""Intervals of paired differences."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from fsbench.analysis.numbers import denoised, percent, points
from fsbench.core.arrays import Floats, Ints

LEVEL = 0.05


@dataclass(frozen=True)
class Interval:
    """A difference, and half the width of its 95% interval where one can be given."""

    mean: float
    half: float | None = None
    freedom: int = 1

    @property
    def sign(self) -> int:
        """It is zero when the interval holds zero."""
        if self.half is None or denoised(abs(self.mean) - self.half) <= 0:
            return 0
        return 1 if self.mean > 0 else -1

    def as_best_of(self, count: int) -> "Interval":
        """Widen it by Bonferroni's rule, for a difference that was picked out among `count`."""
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
    """Return Nadeau and Bengio's interval over folds, widened because the folds share training rows."""
    count = len(differences)
    return _t_interval(differences.mean(), differences.var(ddof=1) * (1 / count + test_to_train), count)


def bootstrap(differences: Floats, strata: Ints) -> Interval:
    """Return the interval of the mean of the strata's means, with rows resampled within their stratum.

    The bootstrap variance of a mean has a closed form, so nothing is drawn and no random stream matters.
    """
    _, stratum, counts = np.unique(strata, return_inverse=True, return_counts=True)
    means = np.bincount(stratum, differences) / counts
    if counts.max() < 2:
        return Interval(float(means.mean()))
    variances = np.bincount(stratum, (differences - means[stratum]) ** 2) / counts**2
    return _t_interval(means.mean(), variances.sum() / len(counts) ** 2, len(differences))


def across(intervals: Sequence[Interval]) -> Interval:
    """Return the t interval over data sets. A few may agree by luck, so their noise is its lower limit."""
    count = len(intervals)
    if count == 1:
        return intervals[0]
    means = np.array([interval.mean for interval in intervals])
    between = _t_interval(means.mean(), means.var(ddof=1) / count, count)
    within = math.hypot(*(interval.half or 0 for interval in intervals)) / count
    return replace(between, half=max(between.half or 0, within))
