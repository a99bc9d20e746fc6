import numpy as np

import fsbench
from fsbench import Ranking
from fsbench.core.arrays import Matrix


@fsbench.selector(name="all-features", supervised=False, sparse=True, reference="whole")
def all_features(X: Matrix, y: None) -> Ranking:
    """Keeping every column shows what a learner reaches with no selection."""
    return Ranking(np.arange(X.shape[1]))
