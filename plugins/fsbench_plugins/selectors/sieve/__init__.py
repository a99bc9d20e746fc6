"""Sieve, as docs/sieve.md defines it."""

import numpy as np

import fsbench
from fsbench import Floats, Ints
from fsbench.core.arrays import Matrix
from fsbench.data.target import TASKS
from fsbench_plugins.selectors.sieve.elimination import eliminate
from fsbench_plugins.selectors.sieve.forward import search_forward
from fsbench_plugins.selectors.sieve.linear import LinearWeights
from fsbench_plugins.selectors.sieve.neighbours import Neighbours
from fsbench_plugins.selectors.sieve.table import Prepared, sample_rows
from fsbench_plugins.selectors.sieve.trees import Stumps
from fsbench_plugins.shared.classes import fisher_scores
from fsbench_plugins.shared.development import DEVELOPMENT_SETS, DEVELOPMENT_TABLES
from fsbench_plugins.shared.target import TargetValues

MAX_ROWS = 10_000
MAX_SPARSE_COLUMNS = 1000
SPARSE_SHARE = 0.05
"""An array with a smaller share of cells that are not 0 is treated as a sparse matrix is."""
SURVIVORS = 300
NOMINEES = 32
ORDER_ONLY = 1e-6
"""Scores differ by up to this much only to keep the order."""


def _memory(rows: int, columns: int, classes: int) -> float:
    rows = min(rows, MAX_ROWS)
    # A table of more cells is most likely sparse, and then takes less.
    cells = min(rows * columns, 25_000_000)
    return 40 * (cells + rows * classes) + 48 * columns * classes + 5e4 * min(rows, 3000)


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
        f"Of a sparse table it weighs together only the {MAX_SPARSE_COLUMNS:,} columns that say most alone.",
    ),
    shaped_by=(*DEVELOPMENT_SETS, *DEVELOPMENT_TABLES),
    memory=_memory,
)
def sieve(X: Matrix, y: TargetValues, task: str, rng: np.random.Generator) -> Floats:
    """Our own: eliminates columns a share at a time, then picks the first few one by one for what they add
    to a linear model, to nearest neighbours and to trees."""
    from scipy.sparse import csr_array

    rows = sample_rows(y, task, MAX_ROWS, rng)
    entrants: Ints = np.arange(X.shape[1])
    screened_out = entrants[:0]
    if isinstance(X, np.ndarray) and np.count_nonzero(X) >= SPARSE_SHARE * X.size:
        table = Prepared.of(X[rows], y[rows], task)
    else:
        X = csr_array(X)
        entrants, screened_out = _screen(X, y, task)
        table = Prepared.of(X[rows][:, entrants].toarray(), y[rows], task)
    varying = np.flatnonzero(table.columns.any(axis=1))
    best, gains = _sift(table.take(varying), rng)
    order = np.concatenate([entrants[varying[best]], screened_out])

    scores = np.zeros(X.shape[1])
    scores[order] = np.linspace(ORDER_ONLY, 0, len(order), endpoint=False)
    # A column gets the largest gain at its place or later, so that partners share what they add together.
    scores[order[: len(gains)]] += np.maximum.accumulate(np.maximum(gains, 0)[::-1])[::-1]
    return scores


def _screen(X: Matrix, y: TargetValues, task: str) -> tuple[Ints, Ints]:
    """Return the columns of a sparse table to make dense, and in order the others that say anything."""
    # The signs say whether a word occurs at all, which no wild count can spoil.
    merits = np.maximum(fisher_scores(X, y, task), fisher_scores(X.sign(), y, task))
    entrants, others = np.split(np.argsort(-merits, kind="stable"), [MAX_SPARSE_COLUMNS])
    return np.sort(entrants), others[merits[others] > 0]


def _sift(table: Prepared, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """Return all the columns, best first, and the gains of those that the forward search chose."""
    if not len(table.columns):
        return np.arange(0), np.zeros(0)
    neighbours, stumps = Neighbours(table, rng), Stumps(table)
    joint = eliminate(neighbours, LinearWeights(table, rng))
    # The linear view may have dropped columns that matter only together, or only below a long tail.
    local = eliminate(neighbours, None)
    stumps.fit(np.arange(0))
    by_split = np.argsort(-stumps.all_gains, kind="stable")
    pool = _without_repeats(local[:NOMINEES], joint[:SURVIVORS], by_split[:NOMINEES])
    head, gains = search_forward(table.take(pool), rng)
    return _without_repeats(pool[head], joint), gains


def _without_repeats(*orders: Ints) -> Ints:
    columns = np.concatenate(orders)
    return columns[np.sort(np.unique(columns, return_index=True)[1])]
