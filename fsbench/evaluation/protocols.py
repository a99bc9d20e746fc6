"""The three protocols, by name."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from fsbench.data.target import Task
from fsbench.evaluation import fair, search
from fsbench.evaluation.experiment import Experiment
from fsbench.records.schema import Record

VERSION = 2
"""This is part of every key. Raise it when a change to splits, learners or measures can alter a result."""


@dataclass(frozen=True)
class Protocol:
    name: str
    sizes: Callable[[int], tuple[int, ...]]
    """It gives the subset sizes for a number of features."""
    evaluate: Callable[[Experiment], Record]
    families: tuple[str, ...]
    """These are the kinds of learner that it uses unless others are named."""
    metrics: Mapping[Task, str]
    """The headline metric of each task."""
    searches_grid: bool


def _search(evaluate: Callable[[Experiment], Record]) -> Protocol:
    metrics: dict[Task, str] = {"classification": "accuracy", "regression": "r2"}
    return Protocol(evaluate.__name__, search.sizes, evaluate, ("linear", "neighbours"), metrics, True)


FAIR = Protocol(
    name="fair",
    sizes=fair.sizes,
    evaluate=fair.evaluate,
    families=("linear", "neighbours", "trees"),
    metrics={"classification": "balanced_accuracy", "regression": "r2"},
    searches_grid=False,
)
PROTOCOLS = {protocol.name: protocol for protocol in (FAIR, _search(search.tuned), _search(search.paper))}
