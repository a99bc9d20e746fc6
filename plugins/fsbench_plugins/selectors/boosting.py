from typing import Any

import numpy as np

import fsbench
from fsbench import Floats, Ranking
from fsbench.core.scaling import standardized
from fsbench.data.target import TASKS
from fsbench_plugins.shared.classes import by_importance
from fsbench_plugins.shared.rules import OPTIONAL_COUNT, SHARE
from fsbench_plugins.shared.sampling import limit_rows, uniform_sample
from fsbench_plugins.shared.target import TargetValues, row_weights, standardized_target

MAX_ROWS = 20_000
MAX_EXPLAINED_ROWS = 1000
COLUMNS_PER_TREE = 2000

BIBTEX = """@inproceedings{ke2017lightgbm,
  author = {Ke, Guolin and Meng, Qi and Finley, Thomas and Wang, Taifeng and Chen, Wei and Ma, Weidong and
    Ye, Qiwei and Liu, Tie-Yan},
  title = {{LightGBM}: A Highly Efficient Gradient Boosting Decision Tree},
  booktitle = {Advances in Neural Information Processing Systems},
  year = {2017},
}"""


@fsbench.selector(
    name="boosting",
    tasks=TASKS,
    shuffle_columns=True,
    requires=("lightgbm",),
    extra="boosting",
    citation="Ke et al., LightGBM: a highly efficient gradient boosting decision tree, NIPS 2017",
    bibtex=BIBTEX,
    grid={"importance": ("gain", "shap")},
    rules={
        "importance": (lambda value: value in ("gain", "shap"), "gain or shap"),
        "rounds": OPTIONAL_COUNT,
        "leaves": (lambda value: value in range(2, 4097), "a whole number from 2 to 4096"),
        "column_share": (lambda value: value is None or SHARE[0](value), SHARE[1]),
    },
    departures=(
        "Classes count equally. Few rows get fewer bins and smaller leaves, and many classes get fewer "
        "rounds with a larger step.",
        f"Unless column_share is set, each tree draws at most {COLUMNS_PER_TREE:,} columns.",
        "Columns that are never split on follow by Fisher score.",
        f"Above {MAX_ROWS:,} rows it runs on a seeded sample of that many.",
    ),
)
def boosting(
    X: Floats,
    y: TargetValues,
    task: str,
    rng: np.random.Generator,
    *,
    importance: str = "gain",
    rounds: int | None = None,
    leaves: int = 16,
    column_share: float | None = None,
) -> Ranking:
    """Gradient boosting ranks columns by the gain of their splits in LightGBM's trees, or by their mean
    absolute TreeSHAP value."""
    import lightgbm

    X, y, notes = limit_rows(X, y, task, MAX_ROWS, rng)
    objective, outputs = _objective(y, task)
    rounds = rounds or min(max(300 // outputs, 20), 100)
    settings = {
        "objective": objective,
        "num_class": outputs,
        "learning_rate": min(max(10 / rounds, 0.1), 0.3),
        "num_leaves": leaves,
        "feature_fraction": column_share or min(1.0, COLUMNS_PER_TREE / X.shape[1]),
        "max_bin": min(max(len(y) // 10, 15), 63),
        # The defaults of 20 and 3 leave a table of a few dozen rows without a single split.
        "min_data_in_leaf": min(max(len(y) // (10 * max(outputs, 2)), 2), 20),
        "min_data_in_bin": 1,
        "min_gain_to_split": 1e-3,
        "seed": int(rng.integers(2**31)),
        "num_threads": 1,
        "deterministic": True,
        "force_col_wise": True,
        "verbosity": -1,
    }
    # LightGBM takes tiny values for 0, and keeps the target in float32.
    Z, target = standardized(X), standardized_target(y) if task == "regression" else y
    weights = row_weights(y, task)
    scores: Floats = np.zeros(Z.shape[1])
    if Z.any():
        model = lightgbm.train(settings, lightgbm.Dataset(Z, target, weight=weights), rounds)
        if importance == "gain":
            scores = model.feature_importance("gain")
        else:
            scores = _mean_absolute_shap(model, Z, weights, rng)
    return by_importance(scores, X, y, task, notes)


def _objective(y: TargetValues, task: str) -> tuple[str, int]:
    """Return LightGBM's name for the loss, and the number of trees in a round."""
    if task == "regression":
        return "regression", 1
    classes = int(y.max()) + 1
    return ("binary", 1) if classes == 2 else ("multiclass", classes)


def _mean_absolute_shap(model: Any, Z: Floats, weights: Floats, rng: np.random.Generator) -> Floats:
    rows, d = uniform_sample(len(Z), MAX_EXPLAINED_ROWS, rng), Z.shape[1]
    sums = np.zeros(d)
    for part in np.array_split(rows, -(-len(rows) // 50)):
        # The values come by (row, class, column), with one more column for the mean prediction.
        values = model.predict(Z[part], pred_contrib=True, num_threads=1).reshape(len(part), -1, d + 1)
        sums += weights[part] @ np.abs(values[:, :, :d]).sum(axis=1)
    return sums / float(weights[rows].sum())
