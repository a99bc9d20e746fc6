"""Small steps on scores that keep rounding errors from deciding an order."""

from typing import Any

import numpy as np

from fsbench import Floats, Ranking

KEPT_BITS = 36


def by_score(scores: Floats, notes: tuple[str, ...] = (), **details: Any) -> Ranking:
    """Return the ranking of these scores. The host reorders equal ones, as it does for bare scores."""
    return Ranking(np.argsort(-scores, kind="stable"), scores, notes, details)


def rounded(scores: Floats) -> Floats:
    """Keep about 11 significant digits, so that scores which tie in exact arithmetic tie here too."""
    mantissas, exponents = np.frexp(scores)
    shortened: Floats = np.ldexp(np.rint(mantissas * 2.0**KEPT_BITS), exponents - KEPT_BITS)
    return shortened


def unit(values: Floats) -> Floats:
    """Stretch the values to run from 0 to 1. Values that differ by rounding alone all become 0."""
    low, high = values.min(), values.max()
    if high - low <= 1e-12 * max(high, -low):
        return np.zeros(values.shape)
    stretched: Floats = (values - low) / (high - low)
    return stretched
