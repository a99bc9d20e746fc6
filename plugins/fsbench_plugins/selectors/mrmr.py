import numpy as np

import fsbench
from fsbench import Floats, Ints, Ranking
from fsbench.core.scaling import centred, reciprocal, squared_norms
from fsbench.data.target import TASKS, quantile_classes
from fsbench_plugins.shared.classes import fisher_scores
from fsbench_plugins.shared.gram import GramRows
from fsbench_plugins.shared.greedy import check_size, forward
from fsbench_plugins.shared.information import BINS, Binned
from fsbench_plugins.shared.target import TargetValues

LEAST_CORRELATION = 1e-3
MAX_PRODUCTS = 3e12

BIBTEX = """@article{ding2005minimum,
  author = {Ding, Chris and Peng, Hanchuan},
  title = {Minimum Redundancy Feature Selection from Microarray Gene Expression Data},
  journal = {Journal of Bioinformatics and Computational Biology},
  volume = {3},
  year = {2005},
}"""


@fsbench.selector(
    name="mrmr",
    shuffle_columns=True,
    tasks=TASKS,
    nested=True,
    citation="Ding & Peng, Minimum redundancy feature selection from microarray gene expression data, "
    "Journal of Bioinformatics and Computational Biology 3, 2005",
    bibtex=BIBTEX,
    grid={"criterion": ("f", "mi")},
    rules={"criterion": (lambda value: value in ("f", "mi"), "f or mi"), "bins": BINS},
    departures=(
        "The default is the paper's F statistic over the mean absolute correlation, with each correlation "
        "at least 0.001. criterion=mi is its difference of mutual information, on binned columns and, for a "
        "numeric target, five quantile classes.",
        "Redundancy is a mean over the chosen columns, so a copy of a strong column can still come early.",
    ),
)
def mrmr(
    X: Floats, y: TargetValues, task: str, k: int, *, criterion: str = "f", bins: int | None = None
) -> Ranking:
    """Minimum redundancy, maximum relevance adds the column that tells most of the target for what it shares
    with those chosen."""
    if criterion == "mi":
        classes = quantile_classes(y) if task == "regression" else y
        return _by_information(Binned("mrmr", X, classes, k, bins), k)
    if bins is not None:
        raise fsbench.InputError("mrmr uses bins only with criterion=mi.")
    return _by_correlation(X, fisher_scores(X, y, task), k)


def _by_information(binned: Binned, k: int) -> Ranking:
    sums, count = np.zeros(len(binned.relevance)), 0

    def merits_after(chosen: int, others: Ints) -> Floats:
        nonlocal count
        count += 1
        sums[others] += binned.redundancy(chosen, others)
        return binned.relevance[others] - sums[others] / count

    return forward(binned.relevance, binned.varying, k, merits_after)


def _by_correlation(X: Floats, relevance: Floats, k: int) -> Ranking:
    n, d = X.shape
    check_size("mrmr", (n + 100) * d * k, MAX_PRODUCTS)
    Z = centred(X)
    inverse_norms = reciprocal(np.sqrt(squared_norms(Z)))
    gram = GramRows(Z)
    sums = np.zeros(d)

    def merits_after(chosen: int, others: Ints) -> Floats:
        products = gram.row(chosen, promise=relevance / np.maximum(sums, LEAST_CORRELATION))
        correlations = np.abs(products) * inverse_norms[chosen] * inverse_norms
        np.add(sums, np.maximum(correlations, LEAST_CORRELATION), out=sums)
        return relevance[others] / sums[others]

    return forward(relevance, np.flatnonzero(inverse_norms), k, merits_after)
