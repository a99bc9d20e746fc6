import numpy as np

import fsbench
from fsbench import Floats, Ints


@fsbench.selector(
    name="mi",
    citation="Zhang, Wu & Cai, Compact representation for image classification: to choose or to compress?, "
    "CVPR 2014",
    rules={"threshold": (lambda value: value in ("mean", "zero", 0), "mean or zero")},
    departures=(
        "Each column is cut at its mean. The paper cuts at zero (threshold=zero), "
        "which scores every non-negative column 0.",
        "No code by the authors was found.",
    ),
)
def mi(X: Floats, y: Ints, *, threshold: str = "mean") -> Floats:
    """Quantised mutual information: how many bits a column, reduced to one bit, tells of the class."""
    n, d = X.shape
    sizes = np.bincount(y)
    cuts = X.mean(axis=0) if threshold == "mean" else np.zeros(d)
    ones = np.zeros((len(sizes), d), dtype=np.int64)
    _count_ones(X, y, cuts, ones)

    counts = np.arange(n + 1)
    z_log_z = counts * np.log2(np.maximum(counts, 1))
    all_ones = ones.sum(axis=0)
    joint = (z_log_z[ones] + z_log_z[sizes[:, None] - ones]).sum(axis=0)
    margins = z_log_z[all_ones] + z_log_z[n - all_ones] + z_log_z[sizes].sum()
    # Rounded, so that tables which tie in exact arithmetic tie here.
    bits: Floats = np.maximum((joint - margins + z_log_z[n]) / n, 0).round(12)
    return bits


@fsbench.compiled
def _count_ones(X: Floats, y: Ints, cuts: Floats, ones: Ints) -> None:
    for i in range(len(X)):
        row, counts = X[i], ones[y[i]]
        for j in range(len(row)):
            counts[j] += row[j] >= cuts[j]
