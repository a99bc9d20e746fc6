"""What is stored for one cell: one selector on one data set under one protocol."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from fsbench.core.arrays import Floats, Ints
from fsbench.data.dataset import About

Status = Literal["ok", "failed", "timeout", "out-of-memory", "skipped"]


@dataclass(frozen=True, kw_only=True)
class DataCard:
    about: About
    digest: str
    rows: int
    features: int
    classes: tuple[str, ...]
    class_counts: tuple[int, ...]
    splits: str
    """How it was split, in words."""
    notes: tuple[str, ...] = ()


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
    departures: tuple[str, ...] = ()
    shaped_by: tuple[str, ...] = ()
    reference: str = ""
    """`chance` for random orders, `whole` for all features, empty for a contestant."""


@dataclass(frozen=True, kw_only=True)
class Setting:
    """All that cells must share to stand in one table row."""

    protocol: str
    seed: int
    sizes: tuple[int, ...]
    custom_sizes: bool
    classifiers: tuple[str, ...]
    evaluation: int
    """The version of the evaluation."""
    classifier_code: str = ""
    """A digest of the code of those classifiers that are not built in."""


@dataclass(frozen=True, kw_only=True)
class Choice:
    """What `paper` or `tuned` settled on."""

    size: int
    candidate: int
    """An index into `Result.candidates`."""
    neighbors: int | None = None


@dataclass(frozen=True, kw_only=True, eq=False)
class Result:
    sizes: tuple[int, ...]
    """The setting's sizes; for all features, just the number of columns."""
    confusion: Ints
    """Counts by (draw, fold, classifier, point, true class, predicted class).

    Under `fair` a point is a size, and random orders have ten draws. Otherwise there is one draw and one
    point: the choice.
    """
    repeats: tuple[int, ...]
    """The repeat that each fold belongs to."""
    train_rows: tuple[int, ...]
    seconds: float
    """CPU time for one ranking, without compile time: the median over the cell's rankings."""
    row_hits: Ints | None = None
    """With a single split: how often each test row was right over draws and points, by (classifier, row)."""
    row_classes: Ints | None = None
    measures: Mapping[str, list[float | None]] = field(default_factory=dict)
    """Under `fair`, a value per size: `stability`, `redundancy`, `recovery`, `kmeans_accuracy`, `kmeans_nmi`.

    None where it is not available. The k-means measures are taken at `focus_size` alone.
    """
    focus_size: int | None = None
    most_chosen: tuple[tuple[str, float], ...] = ()
    """Under `fair`: up to 20 feature names, each with the share of folds that chose it at `focus_size`."""
    candidates: tuple[Mapping[str, Any], ...] = ()
    """Under `paper` and `tuned`: the parameters at each grid point; `{"draw": i}` for random orders."""
    choices: tuple[tuple[Choice, ...], ...] = ()
    """By (classifier, fold). Under `paper` all folds have the same."""
    surface: Floats | None = None
    """Under `paper`: test accuracy by (classifier, candidate, size), for KNN at its best K."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Record:
    key: str
    data: DataCard
    selector: SelectorCard
    setting: Setting
    status: Status
    reason: str = ""
    """Why the status is not `ok`, in one line."""
    notes: tuple[str, ...] = ()
    """What the selector said of its own work, such as that it sampled rows."""
    versions: Mapping[str, str] = field(default_factory=dict)
    result: Result | None = None


@dataclass(frozen=True)
class Absence:
    """A data set that was asked for and could not be had."""

    name: str
    reason: str
