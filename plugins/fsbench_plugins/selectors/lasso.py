import numpy as np

import fsbench
from fsbench import Ranking
from fsbench.core.arrays import Matrix
from fsbench.data.target import TASKS
from fsbench_plugins.shared.penalized import DEPARTURES, rank_by_weights
from fsbench_plugins.shared.rules import FRACTION
from fsbench_plugins.shared.target import TargetValues

BIBTEX = """@article{tibshirani1996regression,
  author = {Tibshirani, Robert},
  title = {Regression Shrinkage and Selection via the Lasso},
  journal = {Journal of the Royal Statistical Society, Series B},
  volume = {58},
  year = {1996},
}"""


@fsbench.selector(
    name="lasso",
    tasks=TASKS,
    sparse=True,
    shuffle_columns=True,
    citation="Tibshirani, Regression shrinkage and selection via the lasso, Journal of the Royal Statistical "
    "Society B 58, 1996",
    bibtex=BIBTEX,
    grid={"penalty": (0.01, 0.05, 0.2)},
    rules={"penalty": FRACTION},
    departures=DEPARTURES,
)
def lasso(
    X: Matrix, y: TargetValues, task: str, rng: np.random.Generator, *, penalty: float = 0.05
) -> Ranking:
    """The lasso ranks columns by their weights in a linear or logistic model, under an L1 penalty that
    leaves most with none."""
    return rank_by_weights(X, y, task, rng, penalty, l1_ratio=1.0)
