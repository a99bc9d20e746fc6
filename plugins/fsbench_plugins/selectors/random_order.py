import numpy as np

import fsbench
from fsbench import Floats, Ranking


@fsbench.selector(name="random", supervised=False, reference="chance")
def random_order(X: Floats, y: None, rng: np.random.Generator) -> Ranking:
    """A random order: the yardstick that a selector has to beat."""
    return Ranking(rng.permutation(X.shape[1]))
