import warnings

import numpy as np

import fsbench
from fsbench import Floats, Ints, Ranking
from fsbench_plugins.shared.sampling import even_sample
from fsbench_plugins.shared.scaling import standardized

MAX_ROWS = 10_000
SAMPLED = f"It ran on a seeded sample of {MAX_ROWS:,} training rows, spread evenly over the classes."
FIRST_COLUMNS = 64
TOLERANCE = 1e-3


@fsbench.selector(
    name="lasso",
    citation="Tibshirani, Regression shrinkage and selection via the lasso, Journal of the Royal Statistical "
    "Society B 58, 1996",
    rules={"penalty": (lambda value: 0 < value < 1, "between 0 and 1")},
    departures=(
        "It is scikit-learn's L1 logistic regression of each class against the rest, on standardised columns "
        "with balanced classes. The penalty is a share of the smallest one that leaves no weight.",
        "Columns with no weight follow, in the order of how near they are to getting one.",
        f"Above {MAX_ROWS:,} rows it runs on a seeded sample of that many.",
    ),
    memory=lambda n, d, classes: 56 * min(n, MAX_ROWS) * d,
)
def lasso(X: Floats, y: Ints, rng: np.random.Generator, *, penalty: float = 0.05) -> Ranking:
    """L1 logistic regression: the size of a column's weights, under a penalty that leaves most with none."""
    notes = (SAMPLED,) if len(X) > MAX_ROWS else ()
    if notes:
        rows = even_sample(y, MAX_ROWS, rng)
        X, y = X[rows], y[rows]
    Z = standardized(X)
    sizes = np.bincount(y)
    balance = len(y) / len(sizes) / sizes[y]

    squares, pulls = np.zeros(Z.shape[1]), np.zeros(Z.shape[1])
    for label in range(len(sizes) if len(sizes) > 2 else 1):
        weights, pull = _one_against_rest(Z, y == label, balance, penalty)
        squares += weights**2
        pulls = np.maximum(pulls, pull)
    scores = np.where(squares > 0, np.sqrt(squares), np.minimum(pulls - 1, 0))
    return Ranking(np.argsort(-scores, kind="stable"), scores, notes)


def _one_against_rest(Z: Floats, member: Ints, balance: Floats, penalty: float) -> tuple[Floats, Floats]:
    """The weights, and each column's gradient as a share of what it takes to get a weight."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression

    weights = np.zeros(Z.shape[1])
    gradient = np.abs((balance * (member - np.average(member, weights=balance))) @ Z)
    if gradient.max() < 1e-9 * len(Z):
        return weights, weights
    strength = penalty * gradient.max()
    # liblinear penalises the intercept too, and the scaling makes that negligible.
    model = LogisticRegression(
        C=1 / strength, l1_ratio=1, solver="liblinear", intercept_scaling=100, tol=TOLERANCE, random_state=0
    )
    # Fitting a few columns, and then adding those that want a weight, reaches the same optimum sooner.
    working = np.zeros(len(weights), dtype=bool)
    while len(wanting := np.flatnonzero(~working & (gradient > strength))):
        working[
            wanting[np.argsort(-gradient[wanting], kind="stable")[: max(working.sum(), FIRST_COLUMNS)]]
        ] = True
        columns = Z.compress(working, axis=1)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            model.fit(columns, member, sample_weight=balance)
        weights[working] = model.coef_[0]
        gradient = np.abs((balance * (member - model.predict_proba(columns)[:, 1])) @ Z)
    return weights, gradient / strength
