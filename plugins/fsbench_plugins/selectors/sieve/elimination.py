"""Sieve's first stage: dropping the least useful columns a share at a time."""

import numpy as np

from fsbench import Floats, Ints
from fsbench.core.scaling import reciprocal
from fsbench_plugins.selectors.sieve.linear import LinearWeights
from fsbench_plugins.selectors.sieve.neighbours import Neighbours

MOMENTUM = 0.6
LINEAR_SHARE = 0.7


def eliminate(neighbours: Neighbours, linear: LinearWeights | None) -> Ints:
    """Return all the columns, the last survivor first."""
    left = len(neighbours.table.columns)
    order, credit = np.arange(left), np.zeros(left)
    while left > 1:
        kept = np.sort(order[:left])
        neighbours.draw()
        neighbours.fit(kept)
        credit[kept] = MOMENTUM * credit[kept] + _z_scores(neighbours.slopes(kept))
        if linear:
            credit[kept] += LINEAR_SHARE * _z_scores(linear.importance(kept))
        order[:left] = kept[np.argsort(-credit[kept], kind="stable")]
        left -= max(int(left * (0.3 if left > 400 else 0.15)), 1)
    return order


def _z_scores(values: Floats) -> Floats:
    scores: Floats = (values - values.mean()) * reciprocal(values.std(keepdims=True, dtype=np.float64))
    return scores
