import numpy as np

import fsbench
from fsbench import Floats, Ints, Ranking
from fsbench_plugins.shared.greedy import forward
from fsbench_plugins.shared.information import BIN_GRID, BINNING, BINS, Binned

BIBTEX = r"""@article{fleuret2004fast,
  author = {Fleuret, Fran{\c{c}}ois},
  title = {Fast Binary Feature Selection with Conditional Mutual Information},
  journal = {Journal of Machine Learning Research},
  volume = {5},
  year = {2004},
}"""


@fsbench.selector(
    name="cmim",
    shuffle_columns=True,
    nested=True,
    citation="Fleuret, Fast binary feature selection with conditional mutual information, JMLR 5, 2004",
    bibtex=BIBTEX,
    grid={"bins": BIN_GRID},
    rules={"bins": BINS},
    departures=(BINNING,),
)
def cmim(X: Floats, y: Ints, k: int, *, bins: int | None = None) -> Ranking:
    """Conditional mutual information maximisation adds the column that tells most of the class, given the
    chosen column that leaves it least to tell."""
    binned = Binned("cmim", X, y, k, bins)
    least = np.full(X.shape[1], np.inf)

    def merits_after(chosen: int, others: Ints) -> Floats:
        conditional = binned.joint_relevance(chosen, others) - binned.relevance[chosen]
        least[others] = np.minimum(least[others], conditional)
        return least[others]

    return forward(binned.relevance, binned.varying, k, merits_after)
