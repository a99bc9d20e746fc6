import fsbench
from fsbench import Floats
from fsbench_plugins.shared.scaling import centred, squared_norms


@fsbench.selector(
    name="variance",
    supervised=False,
    departures=("It reads raw columns, so it says nothing where they have different units.",),
)
def variance(X: Floats, y: None) -> Floats:
    """Variance: the columns that vary most, whatever the class."""
    return squared_norms(centred(X)) / len(X)
