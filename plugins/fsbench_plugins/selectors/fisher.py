import fsbench
from fsbench import Floats, Ints
from fsbench_plugins.shared.classes import scatter, scatter_ratio


@fsbench.selector(name="fisher", citation="Duda, Hart & Stork, Pattern Classification, 2nd edition, 2001")
def fisher(X: Floats, y: Ints) -> Floats:
    """Fisher score: each column's scatter between classes over its scatter within them."""
    return scatter_ratio(*scatter(X, y))
