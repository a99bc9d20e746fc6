import numpy as np

import fsbench
from fsbench import Floats, Ints, Ranking
from fsbench_plugins.shared.greedy import forward
from fsbench_plugins.shared.information import BIN_GRID, BINNING, BINS, Binned

BIBTEX = """@inproceedings{yang1999visualization,
  author = {Yang, Howard Hua and Moody, John},
  title = {Data Visualization and Feature Selection: New Algorithms for Nongaussian Data},
  booktitle = {Advances in Neural Information Processing Systems},
  year = {1999},
}"""


@fsbench.selector(
    name="jmi",
    shuffle_columns=True,
    nested=True,
    citation="Yang & Moody, Data visualization and feature selection: new algorithms for nongaussian data, "
    "NIPS 1999",
    bibtex=BIBTEX,
    grid={"bins": BIN_GRID},
    rules={"bins": BINS},
    departures=(BINNING,),
)
def jmi(X: Floats, y: Ints, k: int, *, bins: int | None = None) -> Ranking:
    """Joint mutual information adds the column whose pairs with those chosen tell most of the class."""
    binned = Binned("jmi", X, y, k, bins)
    sums = np.zeros(X.shape[1])

    def merits_after(chosen: int, others: Ints) -> Floats:
        sums[others] += binned.joint_relevance(chosen, others)
        return sums[others]

    return forward(binned.relevance, binned.varying, k, merits_after)
