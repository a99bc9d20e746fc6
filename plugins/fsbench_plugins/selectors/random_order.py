import numpy as np

import fsbench
from fsbench import Ranking
from fsbench.core.arrays import Matrix


@fsbench.selector(name="random", supervised=False, sparse=True, reference="chance")
def random_order(X: Matrix, y: None, rng: np.random.Generator) -> Ranking:
    """A random order is the yardstick that a selector has to beat."""
    return Ranking(rng.permutation(X.shape[1]))
