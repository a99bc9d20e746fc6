"""A cell: one selector on one data set under one protocol."""

import functools
import json
import platform
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from importlib import metadata
from pathlib import Path
from typing import Any

import cloudpickle

from fsbench.core.arrays import digest
from fsbench.core.errors import InputError
from fsbench.data import splits
from fsbench.data.dataset import Dataset
from fsbench.evaluation import protocols
from fsbench.evaluation.experiment import Experiment
from fsbench.evaluation.ranker import Ranker
from fsbench.learners.classifiers import Classifier
from fsbench.records.schema import DataCard, Record, SelectorCard, Setting
from fsbench.registry.fingerprint import fingerprint
from fsbench.registry.parameters import format_spec
from fsbench.registry.plugin import Plugin
from fsbench.selection import host
from fsbench.selection.contract import Selector

MAX_NOTES = 10


@dataclass(frozen=True, eq=False)
class Cell:
    blank: Record
    """Its record, without a result."""
    selector: Selector
    parameters: Mapping[str, Any]
    classifiers: Sequence[Classifier]

    def compute(self, data: Dataset, cache: Path) -> Record:
        blank, card = self.blank, self.blank.selector
        if blank.key != key(blank.data, card, replace(blank.setting, evaluation=protocols.VERSION)):
            raise InputError("This worker has another version of fsbench than the run. Install the same one.")
        if self.selector.module != "__main__" and _source_digest(self.selector.module) not in (
            card.code,
            None,
        ):
            raise InputError(f"{card.name}'s code was edited during the run, or differs on this worker.")
        ranker = Ranker(self.selector, blank.setting.seed, cache / digest(card.name, card.code, data.digest))
        experiment = Experiment(data, ranker, self.parameters, self.classifiers, blank.setting.sizes)
        result = protocols.PROTOCOLS[blank.setting.protocol].evaluate(experiment)
        notes = tuple(ranker.notes)[:MAX_NOTES]
        return replace(blank, status="ok", result=result, notes=notes, versions=_versions())

    def memory_need(self) -> float:
        """An estimate in bytes: the data, a split of it, its scaled columns, and the selector's own."""
        data = self.blank.data
        own = self.selector.memory(data.rows, data.features, len(data.classes)) if self.selector.memory else 0
        matrix = 8.0 * data.rows * data.features
        return 2 * matrix + max(own, 2 * matrix * self.blank.setting.sizes[-1] / data.features)


def key(data: DataCard, selector: SelectorCard, setting: Setting) -> str:
    """All that decides a result, and no path."""
    chosen = [selector.label, selector.code, selector.parameters, host.VERSION]
    return digest(chosen, data.digest, asdict(setting))


def data_card(data: Dataset, seed: int) -> DataCard:
    return DataCard(
        about=data.about,
        digest=data.digest,
        rows=len(data.X),
        features=data.X.shape[1],
        classes=data.classes,
        class_counts=tuple(int((data.y == code).sum()) for code in range(len(data.classes))),
        splits=splits.describe(data, splits.outer_folds(data, seed)),
        notes=data.notes,
    )


def selector_card(selector: Selector, given: Mapping[str, Any]) -> SelectorCard:
    return SelectorCard(
        name=selector.name,
        label=format_spec(selector.name, given),
        code=code_digest(selector),
        parameters=_as_stored(selector.defaults | dict(given)),
        grid=_as_stored({name: list(values) for name, values in selector.grid.items() if name not in given}),
        supervised=selector.supervised,
        summary=selector.summary,
        citation=selector.citation,
        departures=tuple(selector.departures),
        shaped_by=tuple(selector.shaped_by),
        reference=selector.reference,
    )


def code_digest(plugin: Plugin) -> str:
    source = fingerprint(plugin.module)
    if source and plugin.module != "__main__":
        return source
    # In a script or notebook, the values that a function refers to can change while no file does.
    return digest(source, cloudpickle.dumps(plugin).hex())


_source_digest = functools.cache(fingerprint)


def _as_stored(values: Mapping[str, Any]) -> dict[str, Any]:
    return dict(json.loads(json.dumps(values, default=repr)))


@functools.cache
def _versions() -> dict[str, str]:
    libraries = ("fsbench", "numba", "numpy", "scikit-learn", "scipy")
    return {"python": platform.python_version()} | {name: metadata.version(name) for name in libraries}
