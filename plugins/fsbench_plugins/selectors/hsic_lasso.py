import numpy as np

import fsbench
from fsbench import Floats, Ints, Ranking
from fsbench.core.scaling import standardized
from fsbench.data.target import TASKS
from fsbench_plugins.shared.gram import GramRows
from fsbench_plugins.shared.lars import least_angle
from fsbench_plugins.shared.rules import COUNT
from fsbench_plugins.shared.target import TargetValues

MAX_BLOCKS = 1000
MAX_VALUES = 2**27
"""The kernels of all columns may hold this many values, unless that leaves fewer than LEAST_BLOCKS."""
LEAST_BLOCKS = 10
MAX_PICKS = 1000
PIECE_VALUES = 2**16
FEWER_BLOCKS = "On a table this large it used only some of the blocks of rows, drawn by the seed."

BIBTEX = """@article{yamada2014high,
  author = {Yamada, Makoto and Jitkrittum, Wittawat and Sigal, Leonid and Xing, Eric P. and Sugiyama,
    Masashi},
  title = {High-Dimensional Feature Selection by Feature-Wise Kernelized Lasso},
  journal = {Neural Computation},
  volume = {26},
  year = {2014},
}"""


def _memory(n: int, d: int, classes: int) -> float:
    kernels = min(30 * n * d, max(MAX_VALUES, 190 * LEAST_BLOCKS * d))
    return 16 * n * d + 4 * kernels + 12 * min(d, MAX_PICKS) * d


@fsbench.selector(
    name="hsic-lasso",
    tasks=TASKS,
    nested=True,
    shuffle_columns=True,
    citation="Yamada, Jitkrittum, Sigal, Xing & Sugiyama, High-dimensional feature selection by feature-wise "
    "kernelized lasso, Neural Computation 26, 2014",
    bibtex=BIBTEX,
    grid={"block": (10, 20, 30)},
    rules={
        "block": (lambda value: value in range(4, 51), "a whole number from 4 to 50"),
        "permutations": COUNT,
    },
    departures=(
        "It is the block form of Climente-González et al. (2019), with pyHSICLasso's kernels and defaults. "
        f"It uses at most {MAX_BLOCKS:,} blocks, and fewer on very wide tables.",
        f"Columns are ranked by when they enter the path, for up to {MAX_PICKS:,} of them. The others "
        "follow by their own HSIC.",
    ),
    memory=_memory,
)
def hsic_lasso(
    X: Floats,
    y: TargetValues,
    task: str,
    k: int,
    rng: np.random.Generator,
    *,
    block: int = 20,
    permutations: int = 3,
) -> Ranking:
    """HSIC Lasso explains the target's kernel by a sparse, non-negative sum of one kernel for each column."""
    n, d = X.shape
    blocks = _blocks(n, min(block, n), permutations, rng)
    basis = _CentredKernels(blocks.shape[1])
    affordable = min(MAX_BLOCKS, max(MAX_VALUES // (basis.size * d), LEAST_BLOCKS))
    notes = (FEWER_BLOCKS,) if len(blocks) > affordable else ()
    blocks = blocks[:affordable]

    kernels = basis.gaussian(X, blocks)
    target = basis.gaussian(y[:, None], blocks) if task == "regression" else basis.delta(y, blocks)
    relevance = target.ravel() @ kernels
    path = least_angle(GramRows(kernels), relevance, min(k, MAX_PICKS), positive=True)
    by_relevance = np.argsort(-relevance, kind="stable")
    entered = np.array(path.entered, dtype=np.int64)
    order = np.concatenate([entered, by_relevance[~np.isin(by_relevance, entered)]])
    return Ranking(order, notes=notes, details={"weights": path.weights, "hsic": relevance / len(blocks)})


def _blocks(n: int, size: int, permutations: int, rng: np.random.Generator) -> Ints:
    """Return rows by (block, place). Each permutation of the rows is cut into as many blocks as it fills."""
    used = n - n % size
    count = permutations if n > size else 1
    return np.concatenate([rng.permutation(n)[:used] for _ in range(count)]).reshape(-1, size)


class _CentredKernels:
    """This writes a block's centred kernel as a vector of length 1, so that HSIC is a dot product.

    A centred kernel follows linearly from the squared distances that the kernel puts between pairs of rows,
    so the vector needs only one entry for each pair.
    """

    def __init__(self, rows: int) -> None:
        self.first, self.second = first, second = np.triu_indices(rows, 1)
        self.size = len(first)
        H = np.eye(rows) - 1 / rows
        metric = H[first][:, first] * H[second][:, second] + H[first][:, second] * H[second][:, first]
        self.transform = np.linalg.cholesky(metric).T.astype(np.float32, order="C")

    def gaussian(self, X: TargetValues, blocks: Ints) -> Floats:
        """Return the vectors of all blocks end to end, in a column for each of X. The width is its spread."""
        Z = (standardized(X) * 0.5**0.5).astype(np.float32)
        vectors = np.empty((len(blocks), self.size, Z.shape[1]), dtype=np.float32)
        # The work goes in pieces that stay in the cache.
        width = min(max(PIECE_VALUES // self.size, 1), Z.shape[1])
        height = max(PIECE_VALUES // (self.size * width), 1)
        for left in range(0, Z.shape[1], width):
            columns = np.ascontiguousarray(Z[:, left : left + width])
            for top in range(0, len(blocks), height):
                rows = blocks[top : top + height]
                values = columns[rows[:, self.first]] - columns[rows[:, self.second]]
                np.exp(np.negative(np.square(values, out=values), out=values), out=values)
                vectors[top : top + height, :, left : left + width] = self._from_distances(1 - values)
        return vectors.reshape(-1, Z.shape[1])

    def delta(self, y: Ints, blocks: Ints) -> Floats:
        """Return the vectors of the kernel that links two rows of a class by 1 over its size in the block."""
        is_same = y[blocks][:, :, None] == y[blocks][:, None, :]
        own = 1 / is_same.sum(axis=2)
        distances = (own[:, self.first] + own[:, self.second]) * ~is_same[:, self.first, self.second]
        return self._from_distances(distances[:, :, None].astype(np.float32))

    def _from_distances(self, distances: Floats) -> Floats:
        """Both the distances and the vectors run by (block, pair, column)."""
        vectors: Floats = self.transform @ distances
        vectors *= 1 / (np.sqrt(np.einsum("bpc,bpc->bc", vectors, vectors))[:, None] + np.float32(1e-9))
        return vectors
