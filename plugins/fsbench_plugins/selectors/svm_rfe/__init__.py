import numpy as np

import fsbench
from fsbench import Floats, Ranking
from fsbench.core.scaling import standardized
from fsbench.data.target import TASKS
from fsbench_plugins.selectors.svm_rfe.classifier import PairwiseSVM
from fsbench_plugins.selectors.svm_rfe.regressor import SVR
from fsbench_plugins.shared.rules import POSITIVE
from fsbench_plugins.shared.sampling import limit_rows
from fsbench_plugins.shared.target import TargetValues

MAX_ROWS = 5000

BIBTEX = """@article{guyon2002gene,
  author = {Guyon, Isabelle and Weston, Jason and Barnhill, Stephen and Vapnik, Vladimir},
  title = {Gene Selection for Cancer Classification Using Support Vector Machines},
  journal = {Machine Learning},
  volume = {46},
  year = {2002},
}"""


@fsbench.selector(
    name="svm-rfe",
    tasks=TASKS,
    shuffle_columns=True,
    citation="Guyon, Weston, Barnhill & Vapnik, Gene selection for cancer classification using support "
    "vector machines, Machine Learning 46, 2002",
    bibtex=BIBTEX,
    grid={"cost": (1.0, 10.0, 100.0)},
    rules={"cost": POSITIVE, "step": (lambda value: 0 <= value < 1, "from 0 to below 1")},
    departures=(
        "It is a one-against-one SVM on standardised columns with balanced classes. "
        "A column's squared weights are summed over the pairs of classes.",
        "A numeric target is standardised, and gets support vector regression with the squared loss.",
        "Each round drops 15% of the columns that are left, and the SVM's C is `cost` over their number.",
        f"Above {MAX_ROWS:,} rows it runs on a seeded sample of that many.",
    ),
    memory=lambda n, d, classes: 8 * min(n, MAX_ROWS) * (5 * d + min(n, MAX_ROWS, d) + 2 * classes) + 5e7,
)
def svm_rfe(
    X: Floats, y: TargetValues, task: str, rng: np.random.Generator, *, cost: float = 10.0, step: float = 0.15
) -> Ranking:
    """Recursive feature elimination fits a linear SVM, drops the columns of least weight, and repeats."""
    X, y, notes = limit_rows(X, y, task, MAX_ROWS, rng)
    Z = standardized(X)
    machine = SVR(Z, y) if task == "regression" else PairwiseSVM(Z, y)
    varying = Z.any(axis=0)
    order = np.argsort(~varying, kind="stable")
    left = np.count_nonzero(varying)
    while left > 1:
        kept = order[:left]
        order[:left] = kept[np.lexsort((kept, -machine.squared_weights(kept, cost / left)))]
        left -= max(int(step * left), 1)
    return Ranking(order, notes=notes)
