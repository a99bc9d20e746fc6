import math

import numpy as np

import fsbench
from fsbench import Floats, Ints, Ranking
from fsbench_plugins.shared.relief import BLOCK_CELLS, RangeScaled, add_differences, summed
from fsbench_plugins.shared.sampling import ANCHORS, sample_anchors
from fsbench_plugins.shared.scores import by_score

PANEL = 256
"""This many neighbours are taken at a time, so that their rows stay in the cache."""

BIBTEX = """@article{urbanowicz2018benchmarking,
  author = {Urbanowicz, Ryan J. and Olson, Randal S. and Schmitt, Peter and Meeker, Melissa and Moore, Jason
    H.},
  title = {Benchmarking {Relief}-Based Feature Selection Methods for Bioinformatics Data Mining},
  journal = {Journal of Biomedical Informatics},
  volume = {85},
  year = {2018},
}"""


@fsbench.selector(
    name="multisurf",
    citation="Urbanowicz, Olson, Schmitt, Meeker & Moore, Benchmarking relief-based feature selection "
    "methods for bioinformatics data mining, Journal of Biomedical Informatics 85, 2018",
    bibtex=BIBTEX,
    departures=(
        "Every column is numeric, and all other classes together supply the misses.",
        "Distances are in float32, so a row within rounding of the radius may fall on either side.",
        ANCHORS,
    ),
    memory=lambda n, d, classes: 4 * n * d + 16 * min(n * n, BLOCK_CELLS),
)
def multisurf(X: Floats, y: Ints, rng: np.random.Generator) -> Ranking:
    """MultiSURF is ReliefF with no count of neighbours. A row's neighbours are those nearer than its mean
    distance less half a standard deviation."""
    n, d = X.shape
    is_anchor, notes = sample_anchors("multisurf", n, 2 * d + 64, rng)
    # The anchors come first. In class order, the rows of a panel tend to be neighbours of the same anchors.
    rows = np.lexsort((y, ~is_anchor))
    scaled, labels = RangeScaled(X, rows), y[rows]

    def from_strip(anchors: range) -> Floats:
        weights = scaled.distances(anchors, range(n))
        _weigh(weights, anchors.start, labels)
        places = np.arange(anchors.start, anchors.stop)
        # A pair of anchors needs its differences only once.
        own = weights[:, anchors.start : anchors.stop]
        own[:] = np.tril(own + own.T)
        ends, others = (
            np.empty(len(anchors), dtype=np.int64),
            np.empty(len(anchors) * PANEL + 1, dtype=np.int64),
        )
        listed = np.empty(len(others), dtype=np.float32)
        sums = np.zeros(scaled.values.shape[1])
        for left in range(0, n, PANEL):
            _list_pairs(weights, left, ends, others, listed)
            part = np.zeros(len(sums), dtype=np.float32)
            add_differences(scaled.values, places, ends, others, listed, part)
            sums += part
        return sums[:d]

    height = n if n * n <= BLOCK_CELLS else max(BLOCK_CELLS // 8 // n, 64)
    places = range(is_anchor.sum())
    scores = summed(from_strip, [places[top : top + height] for top in places[::height]]) / len(places)
    return by_score(scores, notes)


@fsbench.compiled
def _weigh(distances: Floats, top: int, labels: Ints) -> None:
    """Replace each distance by the pair's weight: an anchor's near hits share -1, and its near misses 1."""
    n = len(labels)
    for i in range(len(distances)):
        row, own = distances[i], labels[top + i]
        row[top + i] = 0
        mean = 0.0
        for m in range(n):
            mean += row[m]
        mean /= n - 1
        row[top + i] = mean
        squares = 0.0
        for m in range(n):
            squares += (row[m] - mean) * (row[m] - mean)
        radius = mean - math.sqrt(squares / (n - 1)) / 2
        row[top + i] = np.inf
        near = hits = 0
        for m in range(n):
            near += row[m] < radius
            hits += (row[m] < radius) & (labels[m] == own)
        hit, miss = -1 / max(hits, 1), 1 / max(near - hits, 1)
        for m in range(n):
            row[m] = (hit if labels[m] == own else miss) * (row[m] < radius)


@fsbench.compiled
def _list_pairs(weights: Floats, left: int, ends: Ints, others: Ints, listed: Floats) -> None:
    filled = 0
    for i in range(len(weights)):
        panel = weights[i, left : left + PANEL]
        for m in range(len(panel)):
            others[filled], listed[filled] = left + m, panel[m]
            filled += panel[m] != 0
        ends[i] = filled
