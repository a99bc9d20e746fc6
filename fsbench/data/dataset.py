"""A data set in memory."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np

from fsbench.core.arrays import Floats, Ints, digest
from fsbench.core.errors import InputError
from fsbench.data import validation


@dataclass(frozen=True)
class About:
    """What a report says of a data set. It is published, so it holds no path."""

    name: str = ""
    copy: str = ""
    """Which of the data set's known copies this is."""
    summary: str = ""
    source: str = ""
    citation: str = ""
    terms: str = ""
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

    X: Floats
    """NaN marks an empty cell, which each split fills from its own training rows."""
    y: Ints
    """Indices into `classes`."""
    classes: tuple[str, ...]
    feature_names: tuple[str, ...] | None = None
    groups: Ints | None = None
    """Rows of one group stay in one fold."""
    folds: tuple[Fold, ...] = ()
    """The official split or folds, if there are any."""
    fold_features: tuple[Floats, ...] = ()
    """In place of X, a matrix of all rows for each official fold, from an extractor trained for that fold."""
    truth: Ints | None = None
    """Where known: for each column, the true feature that it is or repeats (from 0), or -1 for noise."""
    about: About = field(default_factory=About)
    notes: tuple[str, ...] = ()
    recipe: str = ""
    """A digest of how X was derived. It stands for X, whose last bits then depend on the processor."""

    @classmethod
    def of(
        cls, X: Any, y: Any, *, feature_names: Sequence[Any] | None = None, groups: Any = None, **fields: Any
    ) -> Self:
        """From an array, DataFrame or sparse matrix, and labels and groups of any type."""
        matrix = validation.as_matrix(X)
        rows, columns = matrix.shape
        listed = getattr(X, "columns", None) if feature_names is None else feature_names
        names = None if listed is None else tuple(map(str, listed))
        if names is not None and len(names) != columns:
            raise InputError(f"There are {len(names)} feature names for {columns} columns.")
        classes, codes = validation.class_labels(y, rows)
        notes = list(fields.pop("notes", ()))
        if validation.has_gaps(matrix, names):
            gaps = np.isnan(matrix).sum()
            cells = "cell is" if gaps == 1 else "cells are"
            notes.append(f"{gaps:,} empty {cells} filled with the median of the column's training rows.")
        if tiny := [str(label) for label in classes[np.bincount(codes) <= 2]]:
            notes.append(f"Classes with only one or two rows, which can hardly be learnt: {', '.join(tiny)}.")
        if classes.dtype.kind == "f":
            classes = [str(label).removesuffix(".0") for label in classes]
        return cls(
            X=matrix,
            y=codes,
            classes=tuple(map(str, classes)),
            feature_names=names,
            groups=None if groups is None else validation.encode_labels(groups, rows)[1],
            notes=tuple(notes),
            **fields,
        )

    @cached_property
    def digest(self) -> str:
        values = [self.recipe] if self.recipe else [self.X, *self.fold_features]
        folds = [np.asarray(rows, dtype=np.int64) for fold in self.folds for rows in (fold.train, fold.test)]
        return digest(*values, self.y, self.groups, *folds, self.truth, self.classes, self.feature_names)

    def feature_name(self, column: int) -> str:
        return self.feature_names[column] if self.feature_names else f"x{column}"
