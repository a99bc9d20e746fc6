"""A forest of extremely randomised trees, for both tasks: a learner, and importances for selectors.

The columns are dealt into blocks of 16. A node picks a block, draws a threshold for each of its columns, and
scores all 16 splits in one pass over its rows.
"""

import math

import numpy as np

from fsbench.core.arrays import Floats, Ints
from fsbench.core.compiling import compiled
from fsbench.learners.columns import read_only, spaced_rows, typical_row
from fsbench.learners.contract import Predictions, Problem
from fsbench.learners.forest.lanes import WIDTH
from fsbench.learners.forest.sample import NO_LIMIT, Sample
from fsbench.learners.forest.trees import DRAWS, Growth, grow

TREES = 100
LAYOUTS = 5
"""The columns are dealt into blocks this many times, so that each meets different rivals."""
IMPORTANCE_LAYOUTS = 20
DEALT_ROWS = 16
LARGEST_CELL = 1e37
"""The difference of two cells must fit in float32."""


def classify(problem: Problem) -> Predictions:
    """Score each class by its mean share of the test row's leaves, and predict the highest."""
    sample = Sample.of_classes(problem.y_train, problem.balanced)
    # The leaves of a rare class are too small for its weight. The whole weight would overshoot.
    scores = _leaf_means(problem, sample) * np.sqrt(sample.weights)
    return Predictions.of_scores(scores / scores.sum(axis=2, keepdims=True))


def regress(problem: Problem) -> Predictions:
    """Predict the mean target of the test row's leaves."""
    sample = Sample.of_numbers(problem.y_train)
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
    layouts: int = IMPORTANCE_LAYOUTS,
) -> Floats:
    """Return each column's share of the fall in impurity over all the splits of a forest.

    X is dense and finite, and needs no scaling. For the task "classification", y holds class codes from 0
    with none absent, and `balanced` weights the classes equally; for "regression" it holds numbers. Each tree
    draws about `max_rows` rows at most. The shares sum to 1, or are all 0 if nothing can be split. The order
    of the columns matters no more than the seed does.
    """
    sample = (
        Sample.of_numbers(y, max_rows) if task == "regression" else Sample.of_classes(y, balanced, max_rows)
    )
    cells = _cells(X, sample.order, X[:0])
    _, gains = _grow_forest(cells, X.shape[1], sample, seed, trees, layouts, max_depth)
    return gains / (gains.sum() or 1.0)


def _leaf_means(problem: Problem, sample: Sample) -> Floats:
    """Return the mean over the trees by (size, test row, class). Regression has one class."""
    cells = _cells(problem.X_train, sample.order, problem.X_test)
    sums = [_grow_forest(cells, size, sample, problem.seed, TREES, LAYOUTS)[0] for size in problem.sizes]
    return np.array(sums) / TREES


def _cells(X_train: Floats, order: Ints, X_test: Floats) -> Floats:
    """Stack the rows as float32, in units that keep the differences between a column's typical cells."""
    centre = typical_row(X_train)
    units = typical_row(np.abs(spaced_rows(X_train) - centre))
    spans = X_train.max(axis=0).astype(np.float64) - X_train.min(axis=0)
    units = np.where(units > 0, units, np.where(spans > 0, spans, 1.0))
    cells = np.empty((len(X_train) + len(X_test), X_train.shape[1]), dtype=np.float32)
    _convert(read_only(X_train), order, centre, units, cells[: len(X_train)])
    _convert(read_only(X_test), np.arange(len(X_test)), centre, units, cells[len(X_train) :])
    return cells


@compiled
def _convert(X: Floats, rows: Ints, centre: Floats, units: Floats, cells: Floats) -> None:
    for place in range(len(rows)):
        source = X[rows[place]]
        for j in range(len(source)):
            cells[place, j] = min(max((source[j] - centre[j]) / units[j], -LARGEST_CELL), LARGEST_CELL)


def _grow_forest(
    cells: Floats, size: int, sample: Sample, seed: int, trees: int, layouts: int, max_depth: int = NO_LIMIT
) -> tuple[Floats, Floats]:
    """Grow trees on the leading columns. Return the leaves' sums by (test row, class), and column gains."""
    rng = np.random.default_rng([seed, size])
    # Few columns fill a block several times over, so that each gets several thresholds at once.
    lane_columns = np.tile(np.arange(size), max(1, WIDTH // size))
    block_count = math.ceil(len(lane_columns) / WIDTH)
    candidates = 1.5 * math.sqrt(size) if len(sample.weights) else max(min(size, WIDTH), size / 2)
    growth = _growth(sample, candidates * block_count / len(lane_columns), max_depth, rng)
    blocks = _aligned_zeros((block_count, len(cells), WIDTH))
    sums = np.zeros((len(cells) - len(sample.target), len(sample.drawn)))
    column_gains = np.zeros(size)
    for seeds in np.array_split(rng.integers(2**62, size=trees), min(layouts, trees)):
        dealt = rng.permutation(lane_columns)
        _deal(cells, dealt, blocks)
        gains = np.zeros((block_count, WIDTH))
        grow(blocks, growth, seeds, sums, gains)
        column_gains += np.bincount(dealt, weights=gains.T.ravel()[: len(dealt)])
    return sums, column_gains


def _growth(sample: Sample, blocks_per_node: float, max_depth: int, rng: np.random.Generator) -> Growth:
    """Round a node's visits up to whole blocks, and leave the lanes that it does not need in reserve."""
    visits = math.ceil(blocks_per_node)
    fractions, chances = rng.random((2, DRAWS + WIDTH), dtype=np.float32)
    is_wanted = chances < blocks_per_node / visits
    # Reserves decide only where the wanted columns are constant, and then in a nearly random order.
    handicaps = np.where(is_wanted, 1 + 1e-3 * rng.random(len(chances)), 1e-9**chances).astype(np.float32)
    return Growth(
        sample.target, sample.starts, sample.drawn, sample.weights, visits, max_depth, fractions, handicaps
    )


def _aligned_zeros(shape: tuple[int, int, int]) -> Floats:
    """Allocate float32 so that the lanes of one row lie in one cache line."""
    memory = np.zeros(math.prod(shape) + WIDTH, dtype=np.float32)
    start = -memory.ctypes.data // memory.itemsize % WIDTH
    return memory[start : start + math.prod(shape)].reshape(shape)


@compiled
def _deal(cells: Floats, columns: Ints, blocks: Floats) -> None:
    """Deal the columns out to the blocks in turn, like cards. Lanes that get none stay constant."""
    places = np.empty(WIDTH, dtype=np.uint32)
    # A few rows at a time stay in the cache, and fill whole cache lines of each block.
    for first in range(0, len(cells), DEALT_ROWS):
        for block in range(len(blocks)):
            lanes = 0
            for place in range(block, len(columns), len(blocks)):
                places[lanes] = columns[place]
                lanes += 1
            for row in range(np.uint64(first), np.uint64(min(first + DEALT_ROWS, len(cells)))):
                for lane in range(np.uint64(lanes)):
                    blocks[np.uint64(block), row, lane] = cells[row, places[lane]]
