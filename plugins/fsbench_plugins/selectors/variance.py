import numpy as np

import fsbench
from fsbench import Floats
from fsbench.core.arrays import Matrix
from fsbench.core.scaling import centred, squared_norms
from fsbench_plugins.shared.scores import rounded
from fsbench_plugins.shared.sparse import sparse_variances


@fsbench.selector(
    name="variance",
    supervised=False,
    sparse=True,
    departures=("It reads raw columns, so it says nothing where they have different units.",),
)
def variance(X: Matrix, y: None) -> Floats:
    """Variance prefers the columns that vary most, whatever the target."""
    return rounded(squared_norms(centred(X)) / len(X) if isinstance(X, np.ndarray) else sparse_variances(X))
