"""What every protocol is given, and the part of a result that they all share."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from fsbench.core.arrays import Ints
from fsbench.data.dataset import Dataset, Fold
from fsbench.data.splits import outer_folds
from fsbench.evaluation.ranker import Ranker
from fsbench.evaluation.trial import Trial
from fsbench.learners.classifiers import Classifier
from fsbench.records.metrics import confusion
from fsbench.records.schema import Result


@dataclass
class Experiment:
    data: Dataset
    ranker: Ranker
    parameters: Mapping[str, Any]
    """Those that the user fixed."""
    classifiers: Sequence[Classifier]
    sizes: tuple[int, ...]

    def __post_init__(self) -> None:
        if self.ranker.selector.reference == "whole":
            self.sizes = (self.data.X.shape[1],)

    @cached_property
    def folds(self) -> list[Fold]:
        return outer_folds(self.data, self.ranker.seed)

    def trials(self) -> Iterator[Trial]:
        """One at a time, as each holds a copy of the data."""
        return (Trial(self.data, fold, number) for number, fold in enumerate(self.folds))

    def result(self, labels: Sequence[Ints], **fields: Any) -> Result:
        """`labels` has each fold's predictions, by (draw, classifier, point, test row)."""
        truths = [self.data.y[fold.test] for fold in self.folds]
        counts = [
            confusion(truth, predicted, len(self.data.classes)).astype(np.min_scalar_type(len(truth)))
            for truth, predicted in zip(truths, labels, strict=True)
        ]
        if len(self.folds) == 1:
            fields |= {"row_hits": (labels[0] == truths[0]).sum(axis=(0, 2)), "row_classes": truths[0]}
        return Result(
            sizes=self.sizes,
            confusion=np.stack(counts, axis=1),
            repeats=tuple(fold.repeat for fold in self.folds),
            train_rows=tuple(len(fold.train) for fold in self.folds),
            seconds=float(f"{self.ranker.seconds:.3g}"),
            **fields,
        )
