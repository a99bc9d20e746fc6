"""Folds, and the matrices that each one hands out."""

from dataclasses import dataclass

import numpy as np

from fsbench.core.arrays import Floats, Ints
from fsbench.core.errors import InputError
from fsbench.data import validation
from fsbench.data.dataset import Dataset, Fold

FOLDS = 5
REPEATS_BELOW_ROWS = 1000
REPEATS = 3
ONE_INNER_FOLD_FROM_ROWS = 5000
INNER_FOLDS = 3


@dataclass(frozen=True, eq=False)
class Split:
    """Raw values, with gaps filled from the training rows alone."""

    X_train: Floats
    y_train: Ints
    X_test: Floats
    y_test: Ints

    @classmethod
    def of(cls, X: Floats, y: Ints, fold: Fold) -> "Split":
        train, test = X[fold.train], X[fold.test]
        if validation.has_gaps(train) or validation.has_gaps(test):
            train, test = validation.filled(train, test)
        return cls(train, y[fold.train], test, y[fold.test])


def outer_folds(data: Dataset, seed: int) -> list[Fold]:
    """The official folds, or else five stratified ones, repeated three times on a small data set."""
    if data.folds:
        return list(data.folds)
    repeats = REPEATS if len(data.y) < REPEATS_BELOW_ROWS else 1
    return [
        fold for repeat in range(repeats) for fold in stratified(data.y, data.groups, FOLDS, seed, repeat)
    ]


def inner_folds(data: Dataset, outer: Fold, seed: int) -> list[Fold]:
    """Folds of an outer fold's training rows, as indices into the whole data set."""
    rows = outer.train
    folds = stratified(data.y[rows], None if data.groups is None else data.groups[rows], INNER_FOLDS, seed)
    kept = folds[:1] if len(rows) >= ONE_INNER_FOLD_FROM_ROWS else folds
    return [Fold(rows[fold.train], rows[fold.test]) for fold in kept]


def describe(data: Dataset, folds: list[Fold]) -> str:
    if data.folds:
        if len(folds) > 1:
            return f"the data set's own {len(folds)} folds"
        return (
            f"the data set's own split: {len(folds[0].train):,} training and {len(folds[0].test):,} test rows"
        )
    repeats = folds[-1].repeat + 1
    grouped = "" if data.groups is None else " that keep each group together"
    return f"{len(folds) // repeats} stratified folds{grouped}" + (
        f", {repeats} repeats" if repeats > 1 else ""
    )


def stratified(y: Ints, groups: Ints | None, count: int, seed: int, repeat: int = 0) -> list[Fold]:
    """Seeded folds. scikit-learn's refuse classes with fewer rows than folds, which real data sets have."""
    rng = np.random.default_rng([seed, repeat])
    if groups is None:
        # Dealing each class's rows in turn keeps both classes and folds even.
        shuffled = rng.permutation(len(y))
        place: Ints = np.empty(len(y), dtype=np.int64)
        place[shuffled[np.argsort(y[shuffled], kind="stable")]] = np.arange(len(y)) % count
    else:
        place = _place_groups(y, groups, count, rng)
    used = np.unique(place)
    if len(used) < 2:
        raise InputError(
            "All rows are in one group, so none can be held out. At least two groups are needed."
        )
    return [Fold(np.flatnonzero(place != fold), np.flatnonzero(place == fold), repeat) for fold in used]


def _place_groups(y: Ints, groups: Ints, count: int, rng: np.random.Generator) -> Ints:
    """Largest first, each group joins the fold that has least of its classes, then the smallest fold."""
    members = np.unique(groups, return_inverse=True)[1]
    content = np.zeros((members.max() + 1, y.max() + 1))
    np.add.at(content, (members, y), 1)
    shares = content / np.maximum(content.sum(axis=0), 1)
    shuffled = rng.permutation(len(content))
    held = np.zeros((count, content.shape[1]))
    place = np.empty(len(content), dtype=np.int64)
    for group in shuffled[np.argsort(-content.sum(axis=1)[shuffled], kind="stable")]:
        place[group] = np.lexsort((held.sum(axis=1).round(12), (held @ shares[group]).round(12)))[0]
        held[place[group]] += shares[group]
    return place[members]
