"""Sieve, as docs/sieve.md defines it."""

import numpy as np

import fsbench
from fsbench import Floats, Ints, Ranking
from fsbench.core.scaling import reciprocal, standardized
from fsbench_plugins.selectors.sieve.linear import Discriminant, PairWeights
from fsbench_plugins.selectors.sieve.neighbours import Neighbours
from fsbench_plugins.shared.development import DEVELOPMENT_SETS

CLIP = 3
MOMENTUM = 0.6
LINEAR_SHARE = 0.7
POOL = 300
PARTNERS = 32
HEAD = 25
TRIALS = 24
LONGEST_START = 8


@fsbench.selector(
    name="sieve",
    citation="fsbench, docs/sieve.md",
    departures=(
        "It is this project's own method, and its constants were chosen for the fair protocol's score on the "
        "data sets that shaped it.",
        "On many rows its rounds draw seeded samples, so the order then depends on the seed.",
    ),
    shaped_by=DEVELOPMENT_SETS,
    memory=lambda n, d, classes: 32 * n * d + 48 * (d + min(n, 10_000)) * classes + 5e4 * min(n, 3000),
)
def sieve(X: Floats, y: Ints, rng: np.random.Generator) -> Ranking:
    """Our own: eliminates columns by a linear and a neighbour view of the classes together, then picks the
    first few of the survivors one at a time."""
    Z, y = _prepared(X, y)
    varying = Z.any(axis=0)
    columns = np.ascontiguousarray(Z.T[varying])
    order = np.flatnonzero(varying)
    if len(order) > 1:
        neighbours = Neighbours(columns, y, rng)
        joint = _eliminate(neighbours, PairWeights(columns, y, rng))
        # Columns that matter only together are noise to the linear view, which may have dropped them.
        local = _eliminate(neighbours, None)
        pool = _without_repeats(local[:PARTNERS], joint[:POOL])
        head = pool[_head(columns[pool], y, rng)]
        order = order[_without_repeats(head, joint)]
    return Ranking(np.concatenate([order, np.flatnonzero(~varying)]))


def _prepared(X: Floats, y: Ints) -> tuple[Floats, Ints]:
    """Standardised and clipped, in class order, without the rows that would flatten all others."""
    Z = standardized(X)
    # The wildest rows can mask others, which show once they are gone.
    for _ in range(3):
        varying = np.count_nonzero(Z.any(axis=0))
        wild = 2 * np.count_nonzero(np.abs(Z) > CLIP, axis=1) > varying
        # In a few columns, or in most of a class, extreme values may be the signal.
        wild &= (varying >= 10) & (2 * np.bincount(y, wild) < np.bincount(y))[y]
        if not wild.any():
            break
        X, y = X[~wild], y[~wild]
        Z = standardized(X)
    by_class = np.argsort(y, kind="stable")
    # Not standardised again, so a column whose variance lies in a few rows stays faint.
    return np.clip(Z, -CLIP, CLIP, out=Z).astype(np.float32)[by_class], y[by_class]


def _eliminate(neighbours: Neighbours, linear: PairWeights | None) -> Ints:
    """All columns, the last survivor first."""
    left = len(neighbours.table)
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


def _head(columns: Floats, y: Ints, rng: np.random.Generator) -> Ints:
    """The first columns of the answer. The pool starts with the neighbour view's own best."""
    neighbours, linear = Neighbours(columns, y, rng), Discriminant(columns, y, rng)
    everything = np.arange(len(columns))

    def extended(chosen: Ints, size: int) -> Ints:
        while len(chosen) < min(size, len(columns)):
            neighbours.draw()
            neighbours.fit(chosen)
            linear.fit(chosen)
            free = np.setdiff1d(everything, chosen)
            slopes = neighbours.slopes(free) + linear.slopes()[free]
            trials = np.sort(free[np.argsort(-slopes, kind="stable")[:TRIALS]])
            chosen = np.append(chosen, trials[np.argmax(neighbours.gains(trials) + linear.gains(trials))])
        return chosen

    # One column at a time cannot enter an interaction, so a start that is better as a whole replaces it.
    start = extended(everything[:0], LONGEST_START)
    sizes = range(2, len(start) + 1)
    leads = [neighbours.fit(everything[:size]) - neighbours.fit(start[:size]) for size in sizes]
    if max(leads) > 0.8 / np.sqrt(len(neighbours.anchors)):
        start = everything[: sizes[np.argmax(leads)]]
    return extended(start, HEAD)


def _z_scores(values: Floats) -> Floats:
    scores: Floats = (values - values.mean()) * reciprocal(values.std(keepdims=True, dtype=np.float64))
    return scores


def _without_repeats(first: Ints, second: Ints) -> Ints:
    return np.concatenate([first, second[~np.isin(second, first)]])
