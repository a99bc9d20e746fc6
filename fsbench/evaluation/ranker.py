"""A selector at work on folds: its orders, its time and its notes."""

import json
import statistics
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from fsbench.core.arrays import Ints, digest
from fsbench.core.clock import cpu_seconds
from fsbench.core.compiling import watching_compiler
from fsbench.core.storage import load_arrays, save_arrays
from fsbench.core.text import one_line
from fsbench.evaluation.trial import Trial
from fsbench.selection import host
from fsbench.selection.contract import Ranking, Selector


@dataclass
class Ranker:
    selector: Selector
    cache: Path | None = None
    """A folder for this selector's code and this data set, in which rankings outlive the evaluation."""
    fresh: bool = False
    """What the cache holds from earlier runs is replaced, not read."""
    notes: dict[str, None] = field(default_factory=dict)
    _seconds: list[float] = field(default_factory=list)
    _written: set[Path] = field(default_factory=set)

    @property
    def seconds(self) -> float | None:
        """The median time of its rankings, which leaves out a first call's imports."""
        return float(f"{statistics.median(self._seconds):.3g}") if self._seconds else None

    def rankings(
        self, trial: Trial, parameters: Mapping[str, Any], sizes: Sequence[int], draw: int = 0
    ) -> list[Ranking]:
        """Return the ranking that holds each of the rising sizes, from the trial's training rows alone."""
        has_one_target = trial.y_train.min() == trial.y_train.max()
        if self.selector.reference == "whole" or (self.selector.supervised and has_one_target):
            return [Ranking(np.arange(trial.data.n_features))] * len(sizes)
        if self.selector.depends_on_k:
            return [self._ranking(trial, parameters, size, draw) for size in sizes]
        k = sizes[-1] if "k" in self.selector.asks else None
        return [self._ranking(trial, parameters, k, draw)] * len(sizes)

    def subsets(
        self, trial: Trial, parameters: Mapping[str, Any], sizes: Sequence[int], draw: int = 0
    ) -> list[Ints]:
        rankings = self.rankings(trial, parameters, sizes, draw)
        return [ranking.order[:size] for ranking, size in zip(rankings, sizes, strict=True)]

    def _ranking(self, trial: Trial, parameters: Mapping[str, Any], k: int | None, draw: int) -> Ranking:
        seed = [trial.seed, trial.number, draw]
        if self.cache is None or self.selector.reference:
            entry = self._compute(trial, parameters, k, seed)
        else:
            settings = json.dumps(self.selector.defaults | dict(parameters), sort_keys=True, default=repr)
            path = self.cache / f"{digest(host.VERSION, settings, trial.fold.train, k, seed)}.npz"
            entry = {} if self.fresh and path not in self._written else load_arrays(path) or {}
            if not entry:
                entry = self._compute(trial, parameters, k, seed)
                save_arrays(path, entry)
                self._written.add(path)
        self._seconds.append(float(entry["seconds"]))
        self.notes |= dict.fromkeys(entry["notes"].tolist())
        # A selector that is told each size has none of its own.
        selected = int(entry["selected"]) if "selected" in entry and not self.selector.depends_on_k else None
        return Ranking(entry["order"].astype(np.int64), selected=selected, tied=entry.get("tied"))

    def _compute(
        self, trial: Trial, parameters: Mapping[str, Any], k: int | None, seed: list[int]
    ) -> dict[str, Any]:
        marks: list[float] = []
        timing = partial(_timing, lambda: marks.append(cpu_seconds()))
        ranking = host.call(
            self.selector, trial.training, parameters, k, seed, seeded_ties=True, around=timing
        )
        kept = None if k is None else max(k, ranking.selected or 0)
        entry = {
            "order": ranking.order[:kept].astype(np.min_scalar_type(len(ranking.order))),
            "tied": ranking.tied,
            "selected": ranking.selected,
            "seconds": sum(marks[1::2]) - sum(marks[::2]),
            "notes": np.array([one_line(note) for note in ranking.notes], dtype=str),
        }
        return {name: value for name, value in entry.items() if value is not None}


@contextmanager
def _timing(mark: Callable[[], None]) -> Iterator[None]:
    """Mark the start and the end of each stretch in which the selector works and nothing is compiled."""
    mark()
    with watching_compiler(mark, mark):
        yield
    mark()
