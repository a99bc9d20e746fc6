"""A selector at work on folds: its subsets, its time and its notes."""

import json
import statistics
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from fsbench.core.arrays import Ints, digest
from fsbench.core.compiling import watching_compiler
from fsbench.core.storage import load_arrays, save_arrays
from fsbench.core.text import one_line
from fsbench.evaluation.trial import Trial
from fsbench.selection import host
from fsbench.selection.contract import Selector


@dataclass
class Ranker:
    selector: Selector
    seed: int
    cache: Path | None = None
    """A folder for this selector's code and this data set, in which rankings outlive the evaluation."""
    notes: dict[str, None] = field(default_factory=dict)
    _seconds: list[float] = field(default_factory=list)

    @property
    def seconds(self) -> float:
        """The median, which leaves out a first call's imports."""
        return statistics.median(self._seconds or [0.0])

    def subsets(
        self, trial: Trial, parameters: Mapping[str, Any], sizes: Sequence[int], draw: int = 0
    ) -> list[Ints]:
        """The columns chosen at each of the rising sizes, from the trial's training rows alone."""
        if self.selector.reference == "whole" or (self.selector.supervised and len(trial.classes) < 2):
            return [np.arange(size) for size in sizes]
        if self.selector.depends_on_k:
            return [self._order(trial, parameters, size, draw) for size in sizes]
        order = self._order(trial, parameters, sizes[-1] if "k" in self.selector.asks else None, draw)
        return [order[:size] for size in sizes]

    def _order(self, trial: Trial, parameters: Mapping[str, Any], k: int | None, draw: int) -> Ints:
        seed = [self.seed, trial.number, draw]
        if self.cache is None:
            entry = self._compute(trial, parameters, k, seed)
        else:
            settings = json.dumps(self.selector.defaults | dict(parameters), sort_keys=True, default=repr)
            path = self.cache / f"{digest(host.VERSION, settings, trial.fold.train, k, seed)}.npz"
            if not (entry := load_arrays(path) or {}):
                save_arrays(path, entry := self._compute(trial, parameters, k, seed))
        self._seconds.append(float(entry["seconds"]))
        self.notes |= dict.fromkeys(entry["notes"].tolist())
        return np.asarray(entry["order"], dtype=np.int64)

    def _compute(
        self, trial: Trial, parameters: Mapping[str, Any], k: int | None, seed: list[int]
    ) -> dict[str, Any]:
        rows = trial.training
        marks = [time.process_time()]

        def mark() -> None:
            marks.append(time.process_time())

        with watching_compiler(mark, mark):
            ranking = host.call(self.selector, rows, parameters, k, seed)
        mark()
        return {
            "order": ranking.order[:k].astype(np.min_scalar_type(len(ranking.order))),
            "seconds": sum(marks[1::2]) - sum(marks[::2]),
            "notes": np.array([one_line(note) for note in ranking.notes], dtype=str),
        }
