"""How data sets and plugins are described in records, and the key under which a selection is reused."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from fsbench.core.arrays import digest
from fsbench.data import splits
from fsbench.data.dataset import Dataset
from fsbench.learners.contract import Learner
from fsbench.records.schema import DataCard, LearnerCard, SelectorCard, Setting
from fsbench.registry.parameters import format_spec
from fsbench.selection import host
from fsbench.selection.contract import Selector


def selection_key(data: DataCard, selector: SelectorCard, setting: Setting) -> str:
    """Digest all that decides a selector's orders. That leaves out the sizes, the learners and any path."""
    chosen = [selector.label, selector.code, selector.parameters, selector.grid, host.VERSION]
    return digest(chosen, data.digest, setting.protocol, setting.seed, setting.evaluation)


def data_card(data: Dataset, place: str = "") -> DataCard:
    return DataCard(
        about=data.about,
        digest=data.digest,
        rows=len(data.y),
        features=data.n_features,
        categorical=len(data.categories),
        classes=data.classes,
        class_counts=tuple(np.bincount(data.y, minlength=len(data.classes)).tolist()) if data.classes else (),
        splits=splits.describe(data, splits.outer_folds(data, seed=0)),
        notes=(*data.notes, *_untested_classes(data)),
        place=place,
    )


def selector_card(
    selector: Selector, given: Mapping[str, Any], code: str, display_name: str = ""
) -> SelectorCard:
    return SelectorCard(
        name=selector.name,
        label=format_spec(selector.name, given),
        display_name=display_name,
        code=code,
        parameters=_as_stored(
            {name: _without_path(one) for name, one in selector.defaults.items()} | dict(given)
        ),
        grid=_as_stored({name: list(values) for name, values in selector.grid.items() if name not in given}),
        supervised=selector.supervised,
        summary=selector.summary,
        citation=selector.citation,
        bibtex=selector.bibtex,
        departures=tuple(selector.departures),
        shaped_by=tuple(selector.shaped_by),
        reference=selector.reference,
    )


def learner_card(learner: Learner, code: str) -> LearnerCard:
    return LearnerCard(name=learner.name, family=learner.family, code=code)


def _untested_classes(data: Dataset) -> list[str]:
    if not (data.folds and data.classes):
        return []
    tested = set(data.y[np.concatenate([fold.test for fold in data.folds])].tolist())
    absent = [name for code, name in enumerate(data.classes) if code not in tested]
    return [f"No score covers these classes, which have no test row: {', '.join(absent)}."] if absent else []


def _without_path(default: Any) -> Any:
    """The selector's version stands for the file that a default names."""
    is_path = isinstance(default, Path) or (isinstance(default, str) and Path(default).is_absolute())
    return Path(default).name if is_path else default


def _as_stored(values: Mapping[str, Any]) -> dict[str, Any]:
    """An object's address differs in each process, so it is left out."""
    return dict(json.loads(json.dumps(values, default=lambda value: re.sub(r" at 0x\w+", "", repr(value)))))
