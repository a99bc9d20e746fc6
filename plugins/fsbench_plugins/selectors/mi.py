import numpy as np

import fsbench
from fsbench import Floats, Ints
from fsbench.core.arrays import Matrix
from fsbench_plugins.shared.sparse import Sparse, class_cells

BIBTEX = """@inproceedings{zhang2014compact,
  author = {Zhang, Yu and Wu, Jianxin and Cai, Jianfei},
  title = {Compact Representation for Image Classification: To Choose or to Compress?},
  booktitle = {IEEE Conference on Computer Vision and Pattern Recognition},
  year = {2014},
}"""


@fsbench.selector(
    name="mi",
    sparse=True,
    citation="Zhang, Wu & Cai, Compact representation for image classification: to choose or to compress?, "
    "CVPR 2014",
    bibtex=BIBTEX,
    rules={"threshold": (lambda value: value in ("mean", "zero", 0), "mean or zero")},
    departures=(
        "Each column is cut at its mean. The paper cuts at zero (threshold=zero), "
        "which scores every non-negative column 0.",
        "No code by the authors was found.",
    ),
)
def mi(X: Matrix, y: Ints, *, threshold: str = "mean") -> Floats:
    """Quantised mutual information is how much a column, reduced to one bit, tells of the class."""
    n, d = X.shape
    sizes = np.bincount(y)
    cuts = X.sum(axis=0) / n if threshold == "mean" else np.zeros(d)
    if isinstance(X, np.ndarray):
        ones = np.zeros((len(sizes), d), dtype=np.int64)
        _count_ones(X, y, cuts, ones)
    else:
        ones = _sparse_ones(X, y, cuts)

    counts = np.arange(n + 1)
    z_log_z = counts * np.log2(np.maximum(counts, 1))
    all_ones = ones.sum(axis=0)
    joint = (z_log_z[ones] + z_log_z[sizes[:, None] - ones]).sum(axis=0)
    margins = z_log_z[all_ones] + z_log_z[n - all_ones] + z_log_z[sizes].sum()
    # The bits are rounded, so that tables which tie in exact arithmetic tie here.
    bits: Floats = np.maximum((joint - margins + z_log_z[n]) / n, 0).round(12)
    return bits


def _sparse_ones(X: Sparse, y: Ints, cuts: Floats) -> Ints:
    """Count the ones by (class, column), from the stored values that fall on the other side than 0 does."""
    sizes, zero_is_one = np.bincount(y)[:, None], cuts <= 0
    is_opposite = (X.data >= cuts[X.indices]) != zero_is_one[X.indices]
    opposite = np.bincount(class_cells(X, y)[is_opposite], minlength=len(sizes) * len(cuts))
    opposite = opposite.reshape(len(sizes), len(cuts))
    return np.where(zero_is_one, sizes - opposite, opposite)


@fsbench.compiled
def _count_ones(X: Floats, y: Ints, cuts: Floats, ones: Ints) -> None:
    for i in range(len(X)):
        row, counts = X[i], ones[y[i]]
        for j in range(len(row)):
            counts[j] += row[j] >= cuts[j]
