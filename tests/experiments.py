"""Running one cell within the test's own process."""

import numpy as np

from fsbench.evaluation.experiment import Experiment
from fsbench.evaluation.protocols import PROTOCOLS, VERSION
from fsbench.evaluation.ranker import Ranker
from fsbench.learners.contract import Classifier, Regressor
from fsbench.records.metrics import METRICS
from fsbench.records.schema import LearnerCard, Selection, SelectorCard, Setting
from fsbench.registry.catalog import installed
from fsbench.running.cards import data_card
from fsbench.selection.contract import Selector


def evaluate(protocol, selector, data, sizes, learners=None, seed=0, **parameters):
    protocol, selector = PROTOCOLS[protocol], installed().find(Selector, selector)
    kind = Classifier if data.classes else Regressor
    usual = [learner for learner in installed().all(kind) if learner.family in protocol.families]
    learners = [installed().find(kind, learner) for learner in learners or usual]
    names = {"name": selector.name, "label": selector.name, "reference": selector.reference}
    selection = Selection(
        key="",
        data=data_card(data),
        selector=SelectorCard(**names, code="", parameters={}, grid={}, supervised=selector.supervised),
        setting=Setting(
            protocol=protocol.name,
            seed=seed,
            sizes=sizes,
            custom_sizes=True,
            evaluation=VERSION,
            metric=protocol.metrics[data.task],
        ),
        sizes=(data.n_features,) if selector.reference == "whole" else sizes,
        status="skipped",
    )
    experiment = Experiment(
        data=data,
        selection=selection,
        ranker=Ranker(selector),
        parameters=parameters,
        learners={LearnerCard(name=learner.name): learner for learner in learners},
    )
    return protocol.evaluate(experiment)


def by_size(record, metric):
    """By (learner, size)."""
    return np.array([METRICS[metric].by_size(scores.tally) for scores in record.scores])


def headline(record):
    return by_size(record, record.setting.metric).mean()
