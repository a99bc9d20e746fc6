"""A forest of extremely randomised trees, for both tasks: a learner, and importances for selectors."""

import math
from dataclasses import dataclass

import numpy as np

from fsbench.core.arrays import Floats, Ints
from fsbench.core.compiling import compiled
from fsbench.learners.columns import typical_row
from fsbench.learners.contract import Predictions, Problem
from fsbench.learners.forest.lanes import WIDTH
from fsbench.learners.forest.trees import DRAWS, Recipe, grow

TREES = 100
LAYOUTS = 5
"""The columns are dealt into blocks this many times, so that each meets different rivals."""
IMPORTANCE_LAYOUTS = 20
MIN_CLASS_DRAW = 10
NO_LIMIT = 2**31


def classify(problem: Problem) -> Predictions:
    """Predict the class with the largest mean share of the test row's leaves. Those shares are the scores."""
    return Predictions.of_scores(_leaf_means(problem, _Sample.of_classes(problem.y_train, problem.balanced)))


def regress(problem: Problem) -> Predictions:
    """Predict the mean target of the test row's leaves."""
    sample = _Sample.of_numbers(problem.y_train)
    return Predictions(sample.centre + sample.spread * _leaf_means(problem, sample).transpose(0, 2, 1))


def importances(
    X: Floats,
    y: Ints | Floats,
    *,
    task: str,
    seed: int,
    trees: int = TREES,
    balanced: bool = True,
    max_rows: int = NO_LIMIT,
    max_depth: int = NO_LIMIT,
) -> Floats:
    """Return each column's share of the fall in impurity over all the splits of a forest.

    X is dense and finite, and needs no scaling. For the task "classification", y holds class codes from 0
    with none absent, and `balanced` weights the classes equally; for "regression" it holds numbers. Each tree
    draws about `max_rows` rows at most. The shares sum to 1, or are all 0 if nothing can be split. The order
    of the columns matters no more than the seed does.
    """
    sample = (
        _Sample.of_numbers(y, max_rows) if task == "regression" else _Sample.of_classes(y, balanced, max_rows)
    )
    cells = _cells(X[sample.order], X[:0])
    _, gains = _grow_forest(cells, X.shape[1], sample, seed, trees, IMPORTANCE_LAYOUTS, max_depth)
    return gains / (gains.sum() or 1.0)


@dataclass(frozen=True)
class _Sample:
    """The training rows in the order of their targets, and how a tree draws from them. See `Recipe`."""

    order: Ints
    target: Floats
    starts: Ints
    drawn: Ints
    weights: Floats
    centre: float = 0.0
    spread: float = 1.0

    @classmethod
    def of_classes(cls, y: Ints | Floats, balanced: bool, max_rows: int = NO_LIMIT) -> "_Sample":
        order, counts = np.argsort(y, kind="stable"), np.bincount(y.astype(np.int64))
        drawn = counts
        if balanced:
            # Weights alone do little for a rare class, since the leaves of a full tree are pure.
            median = np.sort(counts)[(len(counts) - 1) // 2]
            drawn = np.minimum(counts, max(median, MIN_CLASS_DRAW))
        drawn = np.ceil(drawn * min(1, max_rows / drawn.sum())).astype(np.int64)
        weights = (drawn.mean() if balanced else counts * drawn.sum() / len(y)) / drawn
        starts = np.concatenate([[0], np.cumsum(counts)])
        return cls(order, y[order].astype(np.float64), starts, drawn, weights.astype(np.float32))

    @classmethod
    def of_numbers(cls, y: Ints | Floats, max_rows: int = NO_LIMIT) -> "_Sample":
        order = np.argsort(y, kind="stable")
        centre = float(y[order[len(y) // 2]])
        deviations = y[order].astype(np.float64) - centre
        spread = float(np.abs(deviations).mean()) or 1.0
        starts, drawn = np.array([0, len(y)]), np.array([min(len(y), max_rows)])
        return cls(order, deviations / spread, starts, drawn, np.zeros(0, dtype=np.float32), centre, spread)


def _leaf_means(problem: Problem, sample: _Sample) -> Floats:
    """Return the mean over the trees by (size, test row, class). Regression has one class."""
    cells = _cells(problem.X_train[sample.order], problem.X_test)
    sums = [_grow_forest(cells, size, sample, problem.seed, TREES, LAYOUTS)[0] for size in problem.sizes]
    return np.array(sums) / TREES


def _cells(X_train: Floats, X_test: Floats) -> Floats:
    """Stack the rows as float32, in units that keep the differences between a column's typical cells."""
    cells = np.concatenate([X_train, X_test], dtype=np.float64)
    cells -= typical_row(X_train)
    units = typical_row(np.abs(cells[: len(X_train)]))
    flat = units == 0
    units[flat] = np.abs(cells[: len(X_train), flat]).max(axis=0, initial=np.finfo(float).tiny)
    with np.errstate(over="ignore"):
        cells /= units
    return np.clip(cells, -1e37, 1e37, out=cells).astype(np.float32, order="C")


def _grow_forest(
    cells: Floats, size: int, sample: _Sample, seed: int, trees: int, layouts: int, max_depth: int = NO_LIMIT
) -> tuple[Floats, Floats]:
    """Use the leading columns. Return the leaves' sums by (test row, class), and each column's gain."""
    rng = np.random.default_rng([seed, size])
    # Few columns fill a block several times over, so that each gets several thresholds at once.
    lane_columns = np.tile(np.arange(size), max(1, WIDTH // size))
    block_count = math.ceil(len(lane_columns) / WIDTH)
    candidates = math.sqrt(size) if len(sample.weights) else size
    blocks_needed = candidates * block_count / len(lane_columns)
    visits = math.ceil(blocks_needed - 1e-9)
    fractions, jitter, chances = rng.random((3, DRAWS + WIDTH), dtype=np.float32)
    handicaps = (1 + 1e-3 * jitter) * np.where(chances < blocks_needed / visits, 1, 1e-9**chances).astype(
        np.float32
    )
    recipe = Recipe(
        sample.target, sample.starts, sample.drawn, sample.weights, visits, max_depth, fractions, handicaps
    )
    blocks = _aligned_zeros((block_count, len(cells), WIDTH))
    sums = np.zeros((len(cells) - len(sample.target), len(sample.drawn)))
    column_gains = np.zeros(size)
    for seeds in np.array_split(rng.integers(2**62, size=trees), min(layouts, trees)):
        dealt = rng.permutation(lane_columns)
        _deal(cells, dealt, blocks)
        gains = np.zeros((block_count, WIDTH))
        grow(blocks, recipe, seeds, sums, gains)
        column_gains += np.bincount(dealt, weights=gains.T.ravel()[: len(dealt)])
    return sums, column_gains


def _aligned_zeros(shape: tuple[int, int, int]) -> Floats:
    """Allocate float32 so that the lanes of one row lie in one cache line."""
    memory = np.zeros(math.prod(shape) + WIDTH, dtype=np.float32)
    start = -memory.ctypes.data // memory.itemsize % WIDTH
    return memory[start : start + math.prod(shape)].reshape(shape)


@compiled
def _deal(cells: Floats, columns: Ints, blocks: Floats) -> None:
    """Deal the columns out to the blocks in turn, like cards. Lanes that get none stay constant."""
    for row in range(len(cells)):
        for block in range(len(blocks)):
            for lane, place in enumerate(range(block, len(columns), len(blocks))):
                blocks[block, row, lane] = cells[row, np.uint64(columns[place])]
