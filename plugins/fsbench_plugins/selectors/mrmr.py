import numpy as np

import fsbench
from fsbench import Floats, Ints, Ranking
from fsbench_plugins.shared.classes import scatter, scatter_ratio
from fsbench_plugins.shared.greedy import check_size, forward
from fsbench_plugins.shared.information import BINS, Binned
from fsbench_plugins.shared.scaling import centred, reciprocal, squared_norms

LEAST_CORRELATION = 1e-3
BATCH = 16
STORED_VALUES = 2**24
MAX_PRODUCTS = 3e12


@fsbench.selector(
    name="mrmr",
    nested=True,
    citation="Ding & Peng, Minimum redundancy feature selection from microarray gene expression data, "
    "Journal of Bioinformatics and Computational Biology 3, 2005",
    rules={"criterion": (lambda value: value in ("f", "mi"), "f or mi"), "bins": BINS},
    departures=(
        "The default is the paper's F statistic over the mean absolute correlation, with each correlation "
        "at least 0.001. criterion=mi is its difference of mutual information, on binned columns.",
    ),
)
def mrmr(X: Floats, y: Ints, k: int, *, criterion: str = "f", bins: int | None = None) -> Ranking:
    """Minimum redundancy, maximum relevance: adds the column that tells most of the class for what it shares
    with those chosen."""
    if criterion == "mi":
        return _by_information(Binned("mrmr", X, y, k, bins), k)
    if bins is not None:
        raise fsbench.InputError("mrmr uses bins only with criterion=mi.")
    return _by_correlation(X, y, k)


def _by_information(binned: Binned, k: int) -> Ranking:
    sums, count = np.zeros(len(binned.relevance)), 0

    def merits_after(chosen: int, others: Ints) -> Floats:
        nonlocal count
        count += 1
        sums[others] += binned.redundancy(chosen, others)
        return binned.relevance[others] - sums[others] / count

    return forward(binned.relevance, binned.varying, k, merits_after)


def _by_correlation(X: Floats, y: Ints, k: int) -> Ranking:
    n, d = X.shape
    check_size("mrmr", (n + 100) * d * k, MAX_PRODUCTS)
    between, within = scatter(X, y)
    relevance = scatter_ratio(between, within)
    Z = centred(X)
    inverse_norms = reciprocal(np.sqrt(squared_norms(Z)))
    sums = np.zeros(d)
    correlations: dict[int, Floats] = {}

    def merits_after(chosen: int, others: Ints) -> Floats:
        if chosen not in correlations:
            # A pass over the table costs little more for a batch, so the likely next choices come along.
            if len(correlations) * d > STORED_VALUES:
                correlations.clear()
            known = np.zeros(d, dtype=bool)
            known[list(correlations)] = True
            unknown = others[~known[others]]
            promise = relevance[unknown] / np.maximum(sums[unknown], LEAST_CORRELATION)
            batch = [chosen, *unknown[np.argpartition(-promise, min(BATCH, len(unknown)) - 1)[: BATCH - 1]]]
            rows = np.abs((Z[:, batch] * inverse_norms[batch]).T @ Z) * inverse_norms
            for column, row in zip(batch, rows, strict=True):
                correlations[column] = np.maximum(row, LEAST_CORRELATION)
        np.add(sums, correlations.pop(chosen), out=sums)
        return relevance[others] / sums[others]

    return forward(relevance, np.flatnonzero(within > 0), k, merits_after)
