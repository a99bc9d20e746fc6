import numpy as np

import fsbench
from fsbench import Ranking
from fsbench.core.arrays import Matrix
from fsbench.data.target import TASKS
from fsbench_plugins.shared.penalized import DEPARTURES, rank_by_weights
from fsbench_plugins.shared.rules import FRACTION, SHARE
from fsbench_plugins.shared.target import TargetValues

BIBTEX = """@article{zou2005regularization,
  author = {Zou, Hui and Hastie, Trevor},
  title = {Regularization and Variable Selection via the Elastic Net},
  journal = {Journal of the Royal Statistical Society, Series B},
  volume = {67},
  year = {2005},
}"""


@fsbench.selector(
    name="elastic-net",
    tasks=TASKS,
    sparse=True,
    shuffle_columns=True,
    citation="Zou & Hastie, Regularization and variable selection via the elastic net, Journal of the Royal "
    "Statistical Society B 67, 2005",
    bibtex=BIBTEX,
    grid={"penalty": (0.01, 0.05, 0.2), "l1_ratio": (0.1, 0.5)},
    rules={"penalty": FRACTION, "l1_ratio": SHARE},
    departures=DEPARTURES,
)
def elastic_net(
    X: Matrix,
    y: TargetValues,
    task: str,
    rng: np.random.Generator,
    *,
    penalty: float = 0.05,
    l1_ratio: float = 0.5,
) -> Ranking:
    """The elastic net adds a ridge penalty to the lasso's, so that correlated columns share their weight."""
    return rank_by_weights(X, y, task, rng, penalty, l1_ratio)
