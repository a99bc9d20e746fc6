import numpy as np

import fsbench
from fsbench import Floats, Ranking


@fsbench.selector(name="all-features", supervised=False, reference="whole")
def all_features(X: Floats, y: None) -> Ranking:
    """Every column: what the classifier reaches with no selection."""
    return Ranking(np.arange(X.shape[1]))
