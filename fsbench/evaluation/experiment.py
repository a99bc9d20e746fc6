"""What every protocol is given, and how it answers with a record."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from fsbench.data.dataset import Dataset, Fold
from fsbench.data.splits import outer_folds
from fsbench.evaluation.ranker import Ranker
from fsbench.evaluation.trial import Trial
from fsbench.learners.contract import Learner
from fsbench.records.schema import LearnerCard, Scores, Selection
from fsbench.records.tallies import ClassTally, Tally

MAX_NOTES = 10


@dataclass(kw_only=True)
class Experiment:
    data: Dataset
    selection: Selection
    """It says what to run. If it is `ok` already, it is kept and only scored."""
    ranker: Ranker | None
    """There is none for a published selection whose selector is not at hand."""
    parameters: Mapping[str, Any]
    """These are the selector's parameters that the user fixed."""
    learners: Mapping[LearnerCard, Learner]
    earlier: Sequence[Selection] = ()
    """These have the same key and perhaps other sizes, so their subsets need not be ranked again."""
    clusters_every_size: bool = False

    @property
    def sizes(self) -> tuple[int, ...]:
        return self.selection.sizes

    @cached_property
    def folds(self) -> list[Fold]:
        return outer_folds(self.data, self.selection.setting.seed)

    def trials(self) -> Iterator[Trial]:
        """Yield one at a time, as each holds a copy of the data."""
        for number, fold in enumerate(self.folds):
            yield Trial(self.data, fold, number, self.selection.setting.seed)

    def finished_selection(self, **fields: Any) -> Selection:
        """Return the selection with its outcome. Time and notes carry over from rankings that were reused."""
        notes = [note for selection in self.earlier for note in selection.notes]
        times = [selection.seconds for selection in self.earlier]
        if self.ranker:
            notes, times = [*notes, *self.ranker.notes], [*times, self.ranker.seconds]
        return replace(
            self.selection,
            status="ok",
            reason="",
            notes=tuple(dict.fromkeys(notes))[:MAX_NOTES],
            seconds=next((seconds for seconds in times if seconds is not None), 0.0),
            train_rows=tuple(len(fold.train) for fold in self.folds),
            **fields,
        )


def scores_of(selection: Selection, learner: LearnerCard, tally: Tally, **fields: Any) -> Scores:
    fields["class_tally" if isinstance(tally, ClassTally) else "error_tally"] = tally
    return Scores(selection=selection.identity, learner=learner, **fields)
