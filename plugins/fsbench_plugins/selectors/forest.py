import math

import numpy as np

import fsbench
from fsbench import Floats, Ranking
from fsbench.data.target import TASKS
from fsbench.learners.forest import importances
from fsbench_plugins.shared.classes import by_importance
from fsbench_plugins.shared.rules import OPTIONAL_COUNT
from fsbench_plugins.shared.target import TargetValues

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
    tasks=TASKS,
    shuffle_columns=True,
    citation="Breiman, Random forests, Machine Learning 45, 2001",
    bibtex=BIBTEX,
    grid={"depth": (4, 8, None)},
    rules={"trees": OPTIONAL_COUNT, "depth": OPTIONAL_COUNT},
    departures=(
        "It is the impurity importance of the forest learner's extremely randomised trees (Geurts, Ernst & "
        "Wehenkel, 2006), in which classes count equally.",
        "There are 100 to 1,000 trees, more on wide tables of few rows. "
        f"A tree draws at most {MAX_ROWS_PER_TREE:,} rows.",
        "Columns of equal importance, such as those never split on, are ordered by Fisher score.",
    ),
)
def forest(
    X: Floats,
    y: TargetValues,
    task: str,
    rng: np.random.Generator,
    *,
    trees: int | None = None,
    depth: int | None = None,
) -> Ranking:
    """Forest importance is how much the splits on a column reduce the target's impurity."""
    n, d = X.shape
    # A wide table needs more trees before each column has been tried, and few rows make them cheap.
    affordable = int(4e7 / (n * (d / 2 if task == "regression" else math.sqrt(d))))
    scores = importances(
        X,
        y,
        task=task,
        seed=int(rng.integers(2**32)),
        trees=trees or max(min(d // 2, affordable, 1000), 100),
        max_rows=MAX_ROWS_PER_TREE,
        max_depth=depth or n,
    )
    return by_importance(scores, X, y, task)
