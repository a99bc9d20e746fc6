from collections.abc import Callable

import numpy as np

import fsbench
from fsbench import Floats
from fsbench.core.scaling import centred, reciprocal, squared_norms
from fsbench_plugins.shared.rules import FRACTION, WEIGHT
from fsbench_plugins.shared.scores import unit

TILE = 256
STORED_BYTES = 2**30
"""Tiles of correlations beyond this are computed again for each product."""
EXACT_IN_FLOAT32_ROWS = 369
MAX_OPERATIONS = 2.5e13
MAX_STEPS = 100

BIBTEX = """@inproceedings{roffo2015infinite,
  author = {Roffo, Giorgio and Melzi, Simone and Cristani, Marco},
  title = {Infinite Feature Selection},
  booktitle = {IEEE International Conference on Computer Vision},
  year = {2015},
}"""


def _itemsize(n: int) -> int:
    return 4 if n <= EXACT_IN_FLOAT32_ROWS else 8


@fsbench.selector(
    name="inf-fs",
    supervised=False,
    citation="Roffo, Melzi & Cristani, Infinite feature selection, ICCV 2015",
    bibtex=BIBTEX,
    grid={"alpha": (0.2, 0.5, 0.8)},
    rules={
        "alpha": WEIGHT,
        "damping": FRACTION,
        "version": (lambda value: value in (2015, 2020), "2015 or 2020"),
    },
    departures=(
        "It follows the unsupervised mode of the authors' FSLib 6.2, which damps by 0.99 and stretches the "
        "standard deviations to run from 0 to 1.",
        "alpha weights the deviations, as in the paper; FSLib's alpha is 1 minus ours.",
    ),
    memory=lambda n, d, classes: 16 * n * d + min(_itemsize(n) * d * d / 2, STORED_BYTES),
)
def inf_fs(X: Floats, y: None, *, alpha: float = 0.5, damping: float = 0.99, version: int = 2015) -> Floats:
    """Infinite feature selection weighs all walks from a column, in a graph that rewards spread and low
    rank correlation."""
    n, d = X.shape
    # About eight products are needed, and an operation in float64 takes twice as long.
    passes = 1 if _itemsize(n) * d * d / 2 <= STORED_BYTES else 8
    if passes * (max(n, 100) * d * d) * _itemsize(n) / 4 > MAX_OPERATIONS:
        raise fsbench.Skip(
            f"inf-fs correlates every pair of columns, which is too slow for {d:,} columns of this length."
        )
    spread = unit(np.sqrt(squared_norms(centred(X))))
    correlations = _RankCorrelations(X)
    by_spread = np.argsort(spread)
    ascending = spread[by_spread]

    def times_graph(vector: Floats) -> Floats:
        # In order of spread, the product with max(u_j, u_l) is two running sums.
        weighted = np.cumsum(ascending * vector[by_spread])
        larger = np.empty(d)
        larger[by_spread] = ascending * np.cumsum(vector[by_spread]) + (weighted[-1] - weighted)
        product: Floats = alpha * larger + (1 - alpha) * (vector.sum() - correlations.times(vector))
        return product

    if version == 2015:
        return _walks(times_graph, d, lambda radius: damping / radius)
    # The 2020 code divides by the largest row sum twice. The floor of 1 keeps the sum of walks finite.
    largest, margin = times_graph(np.ones(d)).max(), 5e-6 * d
    return 1 + _walks(times_graph, d, lambda radius: (1 - margin) / (largest * max(largest + margin, 1)))


def _walks(times_graph: Callable[[Floats], Floats], d: int, rate: Callable[[float], float]) -> Floats:
    """Return (I - r A)^-1 1 - 1 by Lanczos iteration, where r depends on the largest eigenvalue of A."""
    basis = np.full((1, d), d**-0.5)
    projected = np.zeros((MAX_STEPS + 1, MAX_STEPS + 1))
    scores: Floats = np.zeros(d)
    for size in range(1, min(d, MAX_STEPS) + 1):
        product = times_graph(basis[-1])
        projected[size - 1, size - 1] = basis[-1] @ product
        values, vectors = np.linalg.eigh(projected[:size, :size])
        if values[-1] < 1e-12 * d:
            break
        damped = rate(values[-1]) * values
        previous, scores = scores, d**0.5 * (vectors @ (vectors[0] * damped / (1 - damped))) @ basis
        for _ in range(2):
            product -= (basis @ product) @ basis
        length = np.linalg.norm(product)
        if np.abs(scores - previous).max() < 1e-11 * scores.max() or length < 1e-13 * values[-1]:
            break
        projected[size, size - 1] = length
        basis = np.vstack([basis, product / length])
    return scores


class _RankCorrelations:
    """This holds the absolute Spearman correlations of all columns, as tiles of one triangle."""

    def __init__(self, X: Floats) -> None:
        from scipy.stats import rankdata

        n, d = X.shape
        # Twice the centred ranks are integers, so their products are exact in float32 on few rows.
        self.ranks = np.empty((d, n), dtype=f"f{_itemsize(n)}")
        self.inverse_norms = np.empty(d)
        width = max(2**18 // n, 8)
        for start in range(0, d, width):
            block = slice(start, start + width)
            ranks = 2.0 * rankdata(np.ascontiguousarray(X[:, block].T), axis=1) - (n + 1)
            self.ranks[block] = ranks
            self.inverse_norms[block] = reciprocal(np.sqrt(np.vecdot(ranks, ranks)))
        self.tiles: dict[tuple[int, int], Floats] = {}

    def times(self, vector: Floats) -> Floats:
        scaled = vector * self.inverse_norms
        product: Floats = np.zeros(len(vector))
        for top in range(0, len(vector), TILE):
            for left in range(top, len(vector), TILE):
                rows, columns = slice(top, top + TILE), slice(left, left + TILE)
                tile = self.tiles.get((top, left))
                if tile is None:
                    tile = self.ranks[rows] @ self.ranks[columns].T
                    np.abs(tile, out=tile)
                    if len(self.tiles) * TILE * TILE * tile.itemsize < STORED_BYTES:
                        self.tiles[top, left] = tile
                tile = tile.astype(np.float64, copy=False)
                product[rows] += tile @ scaled[columns]
                if left > top:
                    product[columns] += scaled[rows] @ tile
        return product * self.inverse_norms
