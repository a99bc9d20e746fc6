"""The three protocols, by name."""

from collections.abc import Callable
from dataclasses import dataclass

from fsbench.evaluation import fair, search
from fsbench.evaluation.experiment import Experiment
from fsbench.records.schema import Result

VERSION = 1
"""Part of every key. Raise it when a change to splits, classifiers or measures can alter a result."""


@dataclass(frozen=True)
class Protocol:
    sizes: Callable[[int], tuple[int, ...]]
    """The subset sizes for a number of columns."""
    evaluate: Callable[[Experiment], Result]


PROTOCOLS = {
    "fair": Protocol(fair.sizes, fair.evaluate),
    "tuned": Protocol(search.sizes, search.tuned),
    "paper": Protocol(search.sizes, search.paper),
}
