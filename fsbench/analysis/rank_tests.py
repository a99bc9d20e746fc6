"""Ranks, and the tests of Demšar (2006) for comparing methods over several data sets."""

import functools
import itertools
import math
from collections.abc import Sequence

import numpy as np
from scipy import stats

from fsbench.analysis.numbers import denoised
from fsbench.analysis.statistics import LEVEL
from fsbench.core.arrays import Floats

FEWEST_DATA_SETS = 5
"""Below this, Friedman's chi-squared approximation says nothing worth printing."""
FEWEST_FOR_WILCOXON = 6
"""Winning on all of five data sets still has a two-sided p of 1/16."""


def ranks(scores: Floats) -> Floats:
    """Rank scores by (data set, selector), from 1 for the highest. Equal scores share their mean rank."""
    return np.asarray(stats.rankdata(-scores, axis=1))


def friedman(ranked: Floats) -> float:
    """Return the p-value of Friedman's test, corrected for ties, on ranks by (data set, selector)."""
    if (ranked == ranked[:, :1]).all():
        return 1.0
    if ranked.shape[1] == 2:
        # scipy wants three. For two, the statistic is that of the wins against an even split.
        return float(stats.chisquare((ranked == 1).sum(axis=0)).pvalue)
    return float(stats.friedmanchisquare(*ranked.T).pvalue)


@functools.cache
def critical_difference(selectors: int, data_sets: int) -> float:
    """Nemenyi's test tells two selectors apart when their mean ranks differ by more than this."""
    quantile = stats.studentized_range.ppf(1 - LEVEL, selectors, np.inf)
    return round(float(quantile) * math.sqrt(selectors * (selectors + 1) / (12 * data_sets)), 6)


def cliques(mean_ranks: Sequence[float], difference: float) -> list[tuple[int, int]]:
    """Return the first and last index of each longest run of ascending ranks that the test cannot split."""
    runs: list[tuple[int, int]] = []
    for first, rank in enumerate(mean_ranks):
        last = sum(other - rank <= difference for other in mean_ranks) - 1
        if last > first and (not runs or last > runs[-1][1]):
            runs.append((first, last))
    return runs


def pairwise_wilcoxon(scores: Floats) -> Floats:
    """Return the signed-rank test's p-values by (selector, selector), with Holm's correction over all pairs.

    `scores` is by (data set, selector).
    """
    count = scores.shape[1]
    pairs = list(itertools.combinations(range(count), 2))
    raw = []
    for one, other in pairs:
        differences = [denoised(difference) for difference in scores[:, one] - scores[:, other]]
        raw.append(stats.wilcoxon(differences).pvalue if any(differences) else 1.0)
    corrected = np.ones((count, count))
    for (one, other), p in zip(pairs, holm(np.array(raw)), strict=True):
        corrected[one, other] = corrected[other, one] = p
    return corrected


def holm(p_values: Floats) -> Floats:
    order = np.argsort(p_values)
    stepped = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.asarray(np.minimum(stepped, 1)[np.argsort(order)])
