"""Validity: whether a selector prefers the real features to copies of them whose rows are shuffled."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from fsbench.core.arrays import Flags, is_sparse, take_columns
from fsbench.evaluation.profiling import focus_size
from fsbench.evaluation.trial import Trial
from fsbench.selection import host
from fsbench.selection.contract import Selector

MAX_ROWS = 1000
DEPTH = 200


def real_places(
    trial: Trial, selector: Selector, parameters: Mapping[str, Any], sizes: Sequence[int]
) -> Flags | None:
    """Rank the features and their copies once, and mark the places of that order which hold real ones.

    A selector whose sets are not nested is asked for one size only.
    """
    if trial.y_train.min() == trial.y_train.max():
        return None
    rng = np.random.default_rng([trial.seed, trial.number, MAX_ROWS])
    rows, is_real = _with_copies(trial, rng)
    depth = sizes[-1] if "k" in selector.asks else max(DEPTH, sizes[-1])
    k = focus_size(sizes, trial.data.n_features) if selector.depends_on_k else min(depth, len(is_real))
    try:
        ranking = host.call(selector, rows, parameters, k, [trial.seed, trial.number], seeded_ties=True)
    except Exception:
        # A selector may be made for this table's own columns. Its scores on the real table still stand.
        return None
    return is_real[ranking.order[:k]]


def _with_copies(trial: Trial, rng: np.random.Generator) -> tuple[host.TrainingRows, Flags]:
    """Return the doubled table with its features in random order, and mark the real ones."""
    training, width = trial.training, trial.data.n_features
    kept = np.sort(rng.permutation(len(training.y))[:MAX_ROWS])
    parts = [training.X[kept], training.X[rng.permutation(kept)]]
    if is_sparse(training.X):
        from scipy.sparse import hstack

        X = hstack(parts, format="csr")
    else:
        X = np.hstack(parts)
    owners = np.arange(width) if training.owners is None else training.owners
    places = rng.permutation(2 * width)
    owners = places[np.concatenate([owners, width + owners])]
    columns = np.argsort(owners, kind="stable")
    X = take_columns(X, columns)
    y = training.y[kept]
    if training.task == "classification":
        y = np.unique(y, return_inverse=True)[1]
    rows = host.TrainingRows(X, y, training.task, None if training.owners is None else owners[columns])
    return rows, np.argsort(places) < width
