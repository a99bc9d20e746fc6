import warnings
from typing import Any

import numpy as np

import fsbench
from fsbench import Floats, Ints, Ranking
from fsbench_plugins.shared.rules import POSITIVE
from fsbench_plugins.shared.sampling import even_sample
from fsbench_plugins.shared.scaling import standardized

MAX_ROWS = 5000
SAMPLED = f"It ran on a seeded sample of {MAX_ROWS:,} training rows, spread evenly over the classes."


@fsbench.selector(
    name="svm-rfe",
    citation="Guyon, Weston, Barnhill & Vapnik, Gene selection for cancer classification using support "
    "vector machines, Machine Learning 46, 2002",
    rules={"cost": POSITIVE, "step": (lambda value: 0 <= value < 1, "from 0 to below 1")},
    departures=(
        "It is scikit-learn's one-against-one SVC on standardised columns with balanced classes. "
        "A column's squared weights are summed over the pairs of classes.",
        "Each round drops 15% of the columns that are left, and the SVM's C is `cost` over their number.",
        f"Above {MAX_ROWS:,} rows it runs on a seeded sample of that many.",
    ),
    memory=lambda n, d, classes: 8 * min(n, MAX_ROWS) * (3 * d + 2 * min(n, MAX_ROWS)) + 2e8,
)
def svm_rfe(
    X: Floats, y: Ints, rng: np.random.Generator, *, cost: float = 10.0, step: float = 0.15
) -> Ranking:
    """Recursive feature elimination: fits a linear SVM, drops the columns of least weight, and repeats."""
    from sklearn import config_context
    from sklearn.svm import SVC

    notes = (SAMPLED,) if len(X) > MAX_ROWS else ()
    # In class order, each pair of classes reads two runs of the kernel matrix.
    rows = even_sample(y, MAX_ROWS, rng)
    rows = rows[np.argsort(y[rows], kind="stable")]
    Z, y = standardized(X[rows]), y[rows]
    order = np.argsort(~Z.any(axis=0), kind="stable")
    left = np.count_nonzero(Z.any(axis=0))
    while left > 1:
        columns = Z.take(order[:left], axis=1)
        model = SVC(C=cost / left, kernel="precomputed", class_weight="balanced")
        # scikit-learn takes many small classes for a regression target, and warns.
        with (
            config_context(assume_finite=True),
            warnings.catch_warnings(action="ignore", category=UserWarning),
        ):
            model.fit(columns @ columns.T, y)
        order[:left] = order[np.lexsort((order[:left], -_squared_weights(model, columns)))]
        left -= max(int(step * left), 1)
    return Ranking(order, notes=notes)


def _squared_weights(model: Any, columns: Floats) -> Floats:
    """Summed over the pairs of classes. A class's dual coefficients have a row for each other class."""
    classes = len(model.classes_)
    ends = np.cumsum(model.n_support_)[:-1]
    duals, supports = np.split(model.dual_coef_, ends, axis=1), np.split(model.support_, ends)
    first, second = np.triu_indices(classes, 1)
    width = max(2**22 // classes**2, 1)
    sums = []
    for start in range(0, columns.shape[1], width):
        block = columns[:, start : start + width]
        parts = np.array([dual @ block[support] for dual, support in zip(duals, supports, strict=True)])
        sums.append(np.square(parts[first, second - 1] + parts[second, first]).sum(axis=0))
    return np.concatenate(sums)
