"""A data set in memory."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from fsbench.core.arrays import Floats, Ints, Matrix, digest, is_sparse, take_columns
from fsbench.core.errors import InputError
from fsbench.data import copies, validation
from fsbench.data.target import Target, Task, encode_labels, quantile_classes
from fsbench.data.truth import true_features

if TYPE_CHECKING:
    import pandas as pd

FEWEST_REGRESSION_ROWS = 10


@dataclass(frozen=True)
class About:
    """What a report says of a data set. It is published, so it holds no path."""

    name: str = ""
    copy: str = ""
    """Which of the data set's known copies this is."""
    summary: str = ""
    source: str = ""
    citation: str = ""
    bibtex: str = ""
    terms: str = ""
    kind: str = ""
    """The kind of data, such as `wide`, `mixed` or `text`, under which the leaderboard lists it."""
    synthetic: bool = False
    variant_of: str = ""
    """The data set of which this is another view, so that the two count once in a test across data sets."""
    extractor: str = ""
    """For point clouds: what made the features, with its state of training."""

    @property
    def title(self) -> str:
        return f"{self.name} ({self.extractor})" if self.extractor else self.name


@dataclass(frozen=True, eq=False)
class Fold:
    train: Ints
    test: Ints
    repeat: int = 0


@dataclass(frozen=True, eq=False, kw_only=True)
class Dataset:
    """Build one with `Dataset.of`, which checks and converts its input."""

    X: Matrix
    """It has one column per feature. NaN marks a missing value, and a category holds its levels' indices."""
    y: Any
    """It holds indices into `classes`, or float64 values for regression."""
    classes: tuple[str, ...]
    """It is empty for regression."""
    feature_names: tuple[str, ...] | None = None
    categories: validation.Categories = field(default_factory=dict)
    groups: Ints | None = None
    """Rows of one group stay in one fold."""
    folds: tuple[Fold, ...] = ()
    """The official split or folds, if there are any."""
    fold_features: tuple[Floats, ...] = ()
    """In place of X, a matrix of all rows for each official fold, from an extractor trained for that fold."""
    truth: Ints | None = None
    """Where known: for each feature, the true feature that it is or repeats (from 0), or -1 for noise."""
    about: About = field(default_factory=About)
    notes: tuple[str, ...] = ()
    recipe: str = ""
    """A digest of how X was derived. It stands for X, whose last bits then depend on the processor."""

    @classmethod
    def of(
        cls,
        X: Any,
        y: Any,
        *,
        task: str | None = None,
        target_name: str = "",
        feature_names: Sequence[Any] | None = None,
        groups: Any = None,
        truth: Any = None,
        notes: Sequence[str] = (),
        **fields: Any,
    ) -> Self:
        """Make one of an array, a DataFrame or a sparse matrix, with a target and groups of any type.

        A DataFrame's text and category columns become categorical features. Without `task`, the target's
        values and name decide it. `truth` gives the true features as names, indices or a mask.
        """
        matrix, categories = validation.as_features(X)
        categories = fields.pop("categories", categories)
        rows, width = matrix.shape
        listed = getattr(X, "columns", None) if feature_names is None else feature_names
        names = None if listed is None else tuple(map(str, listed))
        if names is not None and len(names) != width:
            raise InputError(f"There are {len(names)} feature names for {width} columns.")
        target = Target.of(y, rows, task, target_name or str(getattr(y, "name", "")))
        if target.task == "regression" and rows < FEWEST_REGRESSION_ROWS:
            raise InputError(
                f"The target looks continuous, and regression needs at least {FEWEST_REGRESSION_ROWS} rows, "
                f"not {rows}."
            )
        missing = validation.count_missing(matrix, categories) if validation.has_missing(matrix, names) else 0
        return cls(
            X=matrix,
            y=target.y,
            classes=target.classes,
            feature_names=names,
            categories=categories,
            groups=None if groups is None else encode_labels(groups, rows)[1],
            truth=None if truth is None else true_features(truth, width, names),
            notes=(*notes, *_missing_note(missing), *_tiny_classes_note(target.classes, target.y)),
            **fields,
        )

    def __getstate__(self) -> dict[str, Any]:
        """Hand pickle a copy, since another thread may fill a cached property while this is being sent."""
        return dict(vars(self))

    @property
    def task(self) -> Task:
        return "classification" if self.classes else "regression"

    @property
    def n_features(self) -> int:
        return int(self.X.shape[1])

    @cached_property
    def strata(self) -> Ints:
        """The classes that folds and samples keep in proportion. A quantity is cut at its quantiles."""
        return np.asarray(self.y) if self.classes else quantile_classes(self.y)

    @cached_property
    def originals(self) -> Ints | None:
        """The first row that each row is a copy of, or None if no row is a copy."""
        return copies.originals(self.X)

    @cached_property
    def digest(self) -> str:
        if self.recipe:
            values: list[object] = [self.recipe]
        elif is_sparse(self.X):
            values = [
                self.X.shape,
                self.X.data,
                *(a.astype(np.int64) for a in (self.X.indices, self.X.indptr)),
            ]
        else:
            values = [self.X, *self.fold_features]
        folds = [np.asarray(rows, dtype=np.int64) for fold in self.folds for rows in (fold.train, fold.test)]
        names = [self.classes, self.feature_names, *sorted(self.categories.items())]
        return digest(*values, self.y, self.groups, *folds, self.truth, *names)

    def feature_name(self, feature: int) -> str:
        return self.feature_names[feature] if self.feature_names else f"x{feature}"

    def take(self, rows: Ints) -> Self:
        """Return these rows alone, with the classes that they hold and without the official folds."""
        groups = None if self.groups is None else self.groups[rows]
        y, classes = self.y[rows], self.classes
        if classes:
            present, y = np.unique(y, return_inverse=True)
            classes = tuple(classes[code] for code in present)
        outdated = _tiny_classes_note(self.classes, self.y)
        notes = (*(note for note in self.notes if note not in outdated), *_tiny_classes_note(classes, y))
        return replace(
            self, X=self.X[rows], y=y, classes=classes, groups=groups, notes=notes, folds=(), recipe=""
        )

    def with_features(self, features: Ints) -> Self:
        """Return these features alone, under the names that they had."""
        places = {feature: place for place, feature in enumerate(features.tolist())}
        return replace(
            self,
            X=take_columns(self.X, features),
            feature_names=tuple(map(self.feature_name, places)),
            categories={places[f]: levels for f, levels in self.categories.items() if f in places},
            truth=None,
            recipe="",
        )

    def to_frame(self) -> "pd.DataFrame":
        """Return the features as a DataFrame, with categories as category columns."""
        import pandas as pd

        names = [self.feature_name(feature) for feature in range(self.n_features)]
        frame = pd.DataFrame(validation.dense(self.X, "A DataFrame"), columns=names)
        for place, levels in self.categories.items():
            codes = np.nan_to_num(self.X[:, place], nan=-1).astype(np.int64)
            frame.isetitem(place, pd.Categorical.from_codes(codes, list(levels)))
        return frame


def _missing_note(missing: int) -> list[str]:
    values = "value is" if missing == 1 else "values are"
    note = f"{missing:,} missing {values} filled with the median of the column's training rows."
    return [note] if missing else []


def _tiny_classes_note(classes: Sequence[str], y: Any) -> list[str]:
    counts = np.bincount(y) if classes else ()
    tiny = ", ".join(name for name, rows in zip(classes, counts, strict=True) if rows <= 2)
    return [f"Classes with only one or two rows, which can hardly be learnt: {tiny}."] if tiny else []
