"""The two records: what a selector chose on one data set, and one learner's scores for that choice."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

from fsbench.core.arrays import Flags, Floats, Ints, digest
from fsbench.data.dataset import About
from fsbench.data.target import Task
from fsbench.records.tallies import ClassTally, ErrorTally, Tally

Status = Literal["ok", "failed", "timeout", "out-of-memory", "skipped", "stale"]
"""`stale` is never stored. A record reads so once a later version of its selector has been run."""

PROTOCOLS = ("fair", "tuned", "paper")
FAMILIES = ("linear", "neighbours", "trees", "boosting", "")
"""The kinds of learner, in the order in which tables list them. A plugin has none."""


@dataclass(frozen=True, kw_only=True)
class DataCard:
    about: About
    digest: str
    rows: int
    features: int
    classes: tuple[str, ...]
    """It is empty for regression."""
    class_counts: tuple[int, ...]
    splits: str
    """How it was split, in words."""
    notes: tuple[str, ...] = ()
    categorical: int = 0
    """How many of the features are categories."""
    place: str = ""
    """For a user's own table: a digest of where it lies and of its target, which tells namesakes apart."""

    @property
    def task(self) -> Task:
        return "classification" if self.classes else "regression"


@dataclass(frozen=True, kw_only=True)
class SelectorCard:
    name: str
    label: str
    """The name with the parameters that the user set, as in `fsso:alpha=0.6`. Tables have a row per label."""
    code: str
    parameters: Mapping[str, Any]
    grid: Mapping[str, list[Any]]
    supervised: bool
    summary: str = ""
    citation: str = ""
    bibtex: str = ""
    departures: tuple[str, ...] = ()
    shaped_by: tuple[str, ...] = ()
    reference: str = ""
    """It is `chance` for random orders, `whole` for all features, and empty for a contestant."""
    display_name: str = ""
    """What the user wants tables and figures to call it, if not its label."""


@dataclass(frozen=True, kw_only=True)
class LearnerCard:
    name: str
    family: str = ""
    """One of `FAMILIES`. It pairs a classifier with the regressor of the same kind."""
    code: str = ""
    """A digest of its code. A built-in learner has none, as the evaluation's version stands for it."""


@dataclass(frozen=True, kw_only=True)
class Setting:
    """How the selectors on one data set were run."""

    protocol: str
    seed: int
    sizes: tuple[int, ...]
    custom_sizes: bool
    evaluation: int
    """The version of the evaluation. Figures of different versions are never compared."""
    metric: str
    """The name of the headline metric."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Subsets:
    """The features that a selector chose on each fold."""

    features: Ints
    """By (fold, place), best first. Unless `nested`, the subsets of the sizes lie end to end."""
    nested: bool
    tied: Flags | None = None
    """By (fold, place), for a nested order with scores: whether a place ties with the one before."""
    own_sizes: tuple[int, ...] = ()
    """For a selector that chooses how many to keep: that number on each fold."""
    is_real: Flags | None = None
    """Of a nested order of the features and their shuffled copies: whether each place holds a real one."""

    def at(self, fold: int, sizes: tuple[int, ...]) -> list[Ints]:
        """Return one fold's subset at each of the setting's sizes."""
        starts = [0 if self.nested else sum(sizes[:step]) for step in range(len(sizes))]
        return [self.features[fold, start : start + size] for start, size in zip(starts, sizes, strict=True)]


@dataclass(frozen=True, kw_only=True, eq=False)
class Selection:
    """One selector on one data set in one setting. Only one that is `ok` has an outcome."""

    key: str
    """A digest of all that decides the selector's orders. It leaves out the sizes and the learners."""
    data: DataCard
    selector: SelectorCard
    setting: Setting
    status: Status
    reason: str = ""
    """Why the status is not `ok`, in one line."""
    notes: tuple[str, ...] = ()
    """What the selector said of its own work, such as that it sampled rows."""
    versions: Mapping[str, str] = field(default_factory=dict)
    sizes: tuple[int, ...] = ()
    """The setting's sizes that fit the data. The reference that keeps all features has just their number."""
    train_rows: tuple[int, ...] = ()
    """The number of training rows of each fold."""
    seconds: float | None = None
    """The CPU time of one ranking without compile time, as the median over the rankings."""
    subsets: Subsets | None = None
    """The references have none, nor have searches, whose many orders are cached, nor has format 1."""
    measures: Mapping[str, list[float | None]] = field(default_factory=dict)
    """Under `fair`: each measure of the subsets by size, with None where it was not taken."""
    focus_size: int | None = None
    """The size at which `most_chosen` and, by default, the clustering measures are taken."""
    most_chosen: tuple[tuple[str, float], ...] = ()
    """Up to 20 feature names, each with the share of folds that chose it."""
    candidates: tuple[Mapping[str, Any], ...] = ()
    """In a search: the parameters at each grid point, or `{"draw": i}` for random orders."""
    files_read: tuple[str, ...] = ()
    """A digest of each file that a plugin read only with these parameters or this data."""

    @property
    def identity(self) -> str:
        """A digest by which scores name the selection that they belong to."""
        chosen = self.subsets and self.subsets.features.tolist()
        return digest(self.key, self.status == "ok", chosen)


@dataclass(frozen=True, kw_only=True)
class Choice:
    """What a search arrived at on one fold."""

    size: int
    candidate: int
    """An index into `Selection.candidates`."""
    neighbors: int | None = None


@dataclass(frozen=True, kw_only=True, eq=False)
class Scores:
    """One learner's results for one selection. A tally's sizes are the selection's; a search has one."""

    selection: str
    """The selection's `identity`."""
    learner: LearnerCard
    status: Status = "ok"
    reason: str = ""
    class_tally: ClassTally | None = None
    error_tally: ErrorTally | None = None
    has_own_size: bool = False
    """The tally has one more size at its end: the selector's own set, whatever its size on each fold."""
    choices: tuple[Choice, ...] = ()
    """In a search: the choice on each fold. Under `paper` all folds have the same."""
    surface: Floats | None = None
    """Under `paper`: the headline metric on the test rows by (candidate, size), for KNN at its best K."""
    files_read: tuple[str, ...] = ()
    """These are as a selection's, for the selector and the learner."""

    @property
    def tally(self) -> Tally | None:
        return self.class_tally or self.error_tally


@dataclass(frozen=True, eq=False)
class Record:
    """The stored outcome of one cell: a selection with its scores, one for each learner."""

    selection: Selection
    scores: tuple[Scores, ...]

    @classmethod
    def pending(cls, selection: Selection, learners: Iterable[LearnerCard]) -> Self:
        """Make the record of a cell whose scores are still to come."""
        scores = (Scores(selection=selection.identity, learner=one, status="skipped") for one in learners)
        return cls(selection, tuple(scores))

    def without_result(self, status: Status, reason: str) -> Self:
        """Give a pending record the reason why it has no scores. A finished selection is kept."""
        selection = self.selection
        if selection.status != "ok":
            selection = replace(selection, status=status, reason=reason)
        scores = tuple(replace(one, status=status, reason=reason) for one in self.scores)
        return replace(self, selection=selection, scores=scores)

    @property
    def data(self) -> DataCard:
        return self.selection.data

    @property
    def selector(self) -> SelectorCard:
        return self.selection.selector

    @property
    def setting(self) -> Setting:
        return self.selection.setting

    @property
    def learners(self) -> tuple[LearnerCard, ...]:
        return tuple(scores.learner for scores in self.scores)

    @property
    def status(self) -> Status:
        return self._first_fault.status

    @property
    def reason(self) -> str:
        return self._first_fault.reason

    @property
    def _first_fault(self) -> Selection | Scores:
        parts: tuple[Selection | Scores, ...] = (self.selection, *self.scores)
        return next((part for part in parts if part.status != "ok"), self.selection)


@dataclass(frozen=True)
class Absence:
    """A data set that was asked for and could not be had."""

    name: str
    reason: str


@dataclass(frozen=True)
class FeatureNames:
    """A data set's feature names, stored once for all its selections."""

    names: tuple[str, ...]
