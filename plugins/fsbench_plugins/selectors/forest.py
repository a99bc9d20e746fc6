import math

import numpy as np

import fsbench
from fsbench import Floats, Ints, Ranking
from fsbench.core.scaling import standardized
from fsbench_plugins.shared.classes import scatter, scatter_ratio
from fsbench_plugins.shared.rules import COUNT

MAX_ROWS_PER_TREE = 10_000

BIBTEX = """@article{breiman2001random,
  author = {Breiman, Leo},
  title = {Random Forests},
  journal = {Machine Learning},
  volume = {45},
  year = {2001},
}"""


@fsbench.selector(
    name="forest",
    shuffle_columns=True,
    citation="Breiman, Random forests, Machine Learning 45, 2001",
    bibtex=BIBTEX,
    rules={"trees": (lambda value: value is None or COUNT[0](value), COUNT[1])},
    departures=(
        "It is scikit-learn's impurity importance with balanced classes, from 100 to 500 trees: "
        f"more on wide tables of few rows. A tree draws at most {MAX_ROWS_PER_TREE:,} rows.",
        "Columns of equal importance, such as those never split on, are ordered by Fisher score.",
    ),
)
def forest(X: Floats, y: Ints, rng: np.random.Generator, *, trees: int | None = None) -> Ranking:
    """Random forest importance is how much the splits on a column purify the classes."""
    from sklearn.ensemble import RandomForestClassifier

    n, d = X.shape
    # A wide table needs more trees before each column has been tried, and few rows make them cheap.
    affordable = int(2e7 / (n * math.sqrt(d)))
    model = RandomForestClassifier(
        trees or max(min(d // 4, affordable, 500), 100),
        class_weight="balanced",
        max_samples=MAX_ROWS_PER_TREE if n > MAX_ROWS_PER_TREE else None,
        random_state=int(rng.integers(2**32)),
    )
    # Trees work in float32 and ignore steps below 1e-7, which would hide columns of extreme scale or offset.
    scores = model.fit(standardized(X), y).feature_importances_
    return Ranking(np.lexsort((-scatter_ratio(*scatter(X, y)), -scores)), scores)
