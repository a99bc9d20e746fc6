"""Ranking columns by a linear or logistic model under the lasso or elastic-net penalty."""

from functools import partial

import numpy as np

from fsbench import Floats, Ranking
from fsbench.core.arrays import Matrix
from fsbench.core.scaling import standardized
from fsbench_plugins.shared.proximal_newton import DECIMALS, Loss, minimize
from fsbench_plugins.shared.sampling import limit_rows
from fsbench_plugins.shared.scores import by_score
from fsbench_plugins.shared.sparse import sparse_scaled
from fsbench_plugins.shared.target import TargetValues, row_weights, standardized_target

MAX_ROWS = 20_000
DEPARTURES = (
    "Columns are standardised. Each class gets a logistic model against the rest, and classes count equally. "
    "The L1 penalty is a share of the smallest one that leaves no weight.",
    "Columns with no weight follow, in the order of how near they are to getting one.",
    f"Above {MAX_ROWS:,} rows it runs on a seeded sample of that many.",
)


def rank_by_weights(
    X: Matrix, y: TargetValues, task: str, rng: np.random.Generator, penalty: float, l1_ratio: float
) -> Ranking:
    """Score a column by the norm of its weights or, if it has none, by its largest pull less 1."""
    X, y, notes = limit_rows(X, y, task, MAX_ROWS, rng)
    Z = standardized(X) if isinstance(X, np.ndarray) else sparse_scaled(X).tocsc()
    squares, largest_pulls = np.zeros(Z.shape[1]), np.zeros(Z.shape[1])
    for loss in _losses(y, task):
        weights, pulls = minimize(Z, loss, penalty, l1_ratio)
        squares += weights**2
        largest_pulls = np.maximum(largest_pulls, pulls)
    norms = np.sqrt(squares).round(DECIMALS)
    scores = np.where(norms > 0, norms, np.minimum(largest_pulls - 1, 0))
    return by_score(scores, notes)


def _losses(y: TargetValues, task: str) -> list[Loss]:
    """Return one loss for each model. Two classes need only one."""
    shares = row_weights(y, task) / len(y)
    if task == "regression":
        return [partial(_squared_loss, standardized_target(y), shares)]
    classes = int(y.max()) + 1
    labels = range(classes if classes > 2 else 1)
    return [partial(_logistic_loss, np.where(y == label, 1.0, -1.0), shares) for label in labels]


def _squared_loss(target: Floats, shares: Floats, predictions: Floats) -> tuple[float, Floats, Floats]:
    errors = target - predictions
    residuals = shares * errors
    return float(residuals @ errors) / 2, residuals, shares


def _logistic_loss(signs: Floats, shares: Floats, predictions: Floats) -> tuple[float, Floats, Floats]:
    odds_against = np.exp(np.clip(-signs * predictions, -500, 500))
    doubts = odds_against / (1 + odds_against)
    curvatures = shares * np.maximum(doubts * (1 - doubts), 1e-9)
    return float(shares @ np.log1p(odds_against)), shares * signs * doubts, curvatures
