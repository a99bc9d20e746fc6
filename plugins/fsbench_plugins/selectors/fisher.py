import fsbench
from fsbench import Floats
from fsbench.core.arrays import Matrix
from fsbench.data.target import TASKS
from fsbench_plugins.shared.classes import fisher_scores
from fsbench_plugins.shared.target import TargetValues

BIBTEX = """@book{duda2001pattern,
  author = {Duda, Richard O. and Hart, Peter E. and Stork, David G.},
  title = {Pattern Classification},
  edition = {Second},
  publisher = {Wiley},
  year = {2001},
}"""


@fsbench.selector(
    name="fisher",
    tasks=TASKS,
    sparse=True,
    citation="Duda, Hart & Stork, Pattern Classification, 2nd edition, 2001",
    bibtex=BIBTEX,
)
def fisher(X: Matrix, y: TargetValues, task: str) -> Floats:
    """The Fisher score is a column's scatter between classes over its scatter within them. For a numeric
    target it is the F-test of a straight line."""
    return fisher_scores(X, y, task)
