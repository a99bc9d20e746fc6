"""LightGBM, fitted once for each subset size."""

import numpy as np

from fsbench.core.arrays import Floats
from fsbench.learners.contract import Predictions, Problem

ROUNDS = 100
LEAVES = 16


def classify(problem: Problem) -> Predictions:
    class_weights = problem.class_weights()
    if len(class_weights) == 1:
        return Predictions.of_one_class(problem)
    row_weights = np.take(class_weights, np.asarray(problem.y_train, dtype=np.int64))
    if len(class_weights) == 2:
        second = _boost(problem, problem.y_train, row_weights, objective="binary")
        return Predictions.of_scores(np.stack([1 - second, second], axis=2))
    return Predictions.of_scores(
        _boost(problem, problem.y_train, row_weights, objective="multiclass", num_class=len(class_weights))
    )


def regress(problem: Problem) -> Predictions:
    # LightGBM keeps the target in float32, which would round away the variation around a large offset.
    mean, spread = problem.y_train.mean(), problem.y_train.std() or 1.0
    standard = _boost(problem, (problem.y_train - mean) / spread, None, objective="regression")
    return Predictions(mean + spread * standard[:, None])


def _boost(problem: Problem, target: object, row_weights: Floats | None, **objective: object) -> Floats:
    """Return LightGBM's output by (size, test row), or by (size, test row, class) for many classes."""
    import lightgbm

    settings = {
        "num_leaves": LEAVES,
        # The default of 20 leaves a table of a few dozen rows without a single split.
        "min_data_in_leaf": int(np.clip(len(problem.X_train) // 20, 2, 20)),
        "seed": problem.seed % 2**31,
        "num_threads": 1,
        "deterministic": True,
        "force_col_wise": True,
        "verbosity": -1,
        **objective,
    }
    outputs = []
    for size in problem.sizes:
        rows = lightgbm.Dataset(problem.X_train[:, :size], np.asarray(target), weight=row_weights)
        outputs.append(
            lightgbm.train(settings, rows, ROUNDS).predict(problem.X_test[:, :size], num_threads=1)
        )
    return np.array(outputs)
