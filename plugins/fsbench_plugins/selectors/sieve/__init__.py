"""Sieve, as docs/sieve.md defines it."""

import numpy as np

import fsbench
from fsbench import Floats, Ints, Ranking
from fsbench.core.arrays import Matrix, is_sparse
from fsbench.core.scaling import reciprocal
from fsbench.data.target import TASKS
from fsbench_plugins.selectors.sieve.linear import Discriminant, LeastSquares, LinearWeights
from fsbench_plugins.selectors.sieve.neighbours import Neighbours
from fsbench_plugins.selectors.sieve.table import Table, sample_rows
from fsbench_plugins.shared.classes import fisher_scores
from fsbench_plugins.shared.development import DEVELOPMENT_SETS, DEVELOPMENT_TABLES
from fsbench_plugins.shared.target import TargetValues

MAX_ROWS = 10_000
MAX_SPARSE_COLUMNS = 1000
MOMENTUM = 0.6
LINEAR_SHARE = 0.7
POOL = 300
PARTNERS = 32
HEAD = 25
TRIALS = 24
LONGEST_START = 8
ORDER_ONLY = 1e-6
"""Scores differ by up to this much only to keep the order."""


@fsbench.selector(
    name="sieve",
    tasks=TASKS,
    sparse=True,
    shuffle_columns=True,
    citation="fsbench, docs/sieve.md",
    departures=(
        "It is this project's own method, and its constants were chosen for the fair protocol's score on the "
        "data sets that shaped it.",
        "On many rows its rounds draw seeded samples, so the order then depends on the seed.",
    ),
    shaped_by=(*DEVELOPMENT_SETS, *DEVELOPMENT_TABLES),
    memory=lambda n, d, classes: (
        40 * min(n, MAX_ROWS) * (d + classes) + 48 * d * classes + 5e4 * min(n, 3000)
    ),
)
def sieve(X: Matrix, y: TargetValues, task: str, rng: np.random.Generator) -> Ranking:
    """Our own: eliminates columns by a linear and a neighbour view of the target together, then picks the
    first few of the survivors one at a time."""
    rows = sample_rows(y, task, MAX_ROWS, rng)
    if is_sparse(X):
        fallback = _screening_order(X, y, task)
        entrants = np.sort(fallback[:MAX_SPARSE_COLUMNS])
        table = Table.of(X[rows][:, entrants].toarray(), y[rows], task)
    else:
        fallback = entrants = np.arange(X.shape[1])
        table = Table.of(X[rows], y[rows], task)
    varying = np.flatnonzero(table.columns.any(axis=1))
    best, gains = _sift(table.take(varying), rng)
    order = _without_repeats(entrants[varying[best]], fallback)
    return Ranking(order, _scores(order, gains))


def _screening_order(X: Matrix, y: TargetValues, task: str) -> Ints:
    """Order the columns of a sparse table by what each says alone, since only so many can be made dense."""
    # The signs say whether a word occurs at all, which no wild count can spoil.
    merits = np.maximum(fisher_scores(X, y, task), fisher_scores(X.sign(), y, task))
    return np.argsort(-merits, kind="stable")


def _sift(table: Table, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """Return all the columns, best first, and the gains of those that the forward search chose."""
    if not len(table.columns):
        return np.arange(0), np.zeros(0)
    neighbours = Neighbours(table, rng)
    joint = _eliminate(neighbours, LinearWeights(table, rng))
    # Columns that matter only together are noise to the linear view, which may have dropped them.
    local = _eliminate(neighbours, None)
    pool = _without_repeats(local[:PARTNERS], joint[:POOL])
    head, gains = _search_forward(table.take(pool), rng)
    return _without_repeats(pool[head], joint), gains


def _eliminate(neighbours: Neighbours, linear: LinearWeights | None) -> Ints:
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


def _search_forward(pool: Table, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """Return the answer's first columns and their gains. The pool starts with the neighbour view's best."""
    neighbours = Neighbours(pool, rng)
    linear = LeastSquares(pool) if pool.task == "regression" else Discriminant(pool)
    everything = np.arange(len(pool.columns))
    gains = np.zeros(min(HEAD, len(everything)))

    def extended(chosen: Ints, size: int, allowed: Ints = everything) -> Ints:
        while len(chosen) < min(size, len(allowed)):
            neighbours.draw()
            neighbours.fit(chosen)
            linear.fit(chosen)
            free = np.setdiff1d(allowed, chosen)
            slopes = neighbours.slopes(free) + linear.slopes()[free]
            trials = np.sort(free[np.argsort(-slopes, kind="stable")[:TRIALS]])
            trial_gains = (neighbours.gains(trials) + linear.gains(trials)) / 2
            gains[len(chosen)] = trial_gains.max()
            chosen = np.append(chosen, trials[trial_gains.argmax()])
        return chosen

    # One column at a time cannot enter an interaction, so a start that is better as a whole replaces it.
    start = extended(everything[:0], LONGEST_START)
    sizes = range(2, len(start) + 1)
    leads = [neighbours.fit(everything[:size]) - neighbours.fit(start[:size]) for size in sizes]
    if max(leads, default=0) > 0.8 / np.sqrt(len(neighbours.anchors)):
        size = sizes[np.argmax(leads)]
        start = extended(everything[:0], size, everything[:size])
    return extended(start, HEAD), gains


def _scores(order: Ints, gains: Floats) -> Floats:
    """Give each column the largest gain at its place or later, so that partners share what they add."""
    by_place = np.linspace(ORDER_ONLY, 0, len(order))
    by_place[: len(gains)] += np.maximum.accumulate(np.maximum(gains, 0)[::-1])[::-1]
    return by_place[np.argsort(order)]


def _z_scores(values: Floats) -> Floats:
    scores: Floats = (values - values.mean()) * reciprocal(values.std(keepdims=True, dtype=np.float64))
    return scores


def _without_repeats(first: Ints, second: Ints) -> Ints:
    return np.concatenate([first, second[~np.isin(second, first)]])
