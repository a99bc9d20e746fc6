"""Folds that keep the classes in proportion, and groups and copies together."""

import numpy as np

from fsbench.core.arrays import Floats, Ints
from fsbench.core.errors import InputError
from fsbench.data import copies
from fsbench.data.dataset import Dataset, Fold

FOLDS = 5
REPEATS_BELOW_ROWS = 1000
REPEATS = 3
ONE_INNER_FOLD_FROM_ROWS = 5000
INNER_FOLDS = 3


def outer_folds(data: Dataset, seed: int) -> list[Fold]:
    """Return the official folds, or else five stratified ones, repeated three times on a small data set."""
    if data.folds:
        return list(data.folds)
    repeats = REPEATS if len(data.y) < REPEATS_BELOW_ROWS else 1
    units = inseparable(data)
    return [fold for repeat in range(repeats) for fold in stratified(data.strata, units, FOLDS, seed, repeat)]


def inner_folds(
    data: Dataset, outer: Fold, seed: int, one_from_rows: int = ONE_INNER_FOLD_FROM_ROWS
) -> list[Fold]:
    """Return folds of an outer fold's training rows, as indices into the whole data set."""
    rows, units = outer.train, inseparable(data)
    folds = stratified(data.strata[rows], None if units is None else units[rows], INNER_FOLDS, seed)
    kept = folds[:1] if len(rows) >= one_from_rows else folds
    return [Fold(rows[fold.train], rows[fold.test]) for fold in kept]


def inseparable(data: Dataset) -> Ints | None:
    """Number the sets of rows that must share a fold: a group, or a row with its copies."""
    if data.groups is None or data.originals is None:
        return data.originals if data.groups is None else data.groups
    both = copies.joined(data.groups, data.originals)
    # Copies that link nearly all groups would leave nothing to hold out.
    return both if len(np.unique(both)) >= min(FOLDS, len(np.unique(data.groups))) else data.groups


def describe(data: Dataset, folds: list[Fold]) -> str:
    if data.folds:
        if len(folds) > 1:
            return f"the data set's own {len(folds)} folds"
        return (
            f"the data set's own split: {len(folds[0].train):,} training and {len(folds[0].test):,} test rows"
        )
    repeats = folds[-1].repeat + 1
    text = f"{len(folds) // repeats} stratified folds"
    together = {"each group": data.groups, "copies of a row": data.originals}
    if kept := [words for words, units in together.items() if units is not None]:
        text += f" that keep {' and '.join(kept)} together"
    return f"{text}, {repeats} repeats" if repeats > 1 else text


def stratified(y: Ints, groups: Ints | None, count: int, seed: int, repeat: int = 0) -> list[Fold]:
    """Return seeded folds. scikit-learn's refuse classes with fewer rows than folds, which real data has."""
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
    _, members, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    totals = np.maximum(np.bincount(y), 1)
    rows_of = np.argsort(members, kind="stable")
    ends = np.cumsum(sizes)
    held = np.zeros((count, len(totals)))  # The share of each class that each fold holds.
    place = np.empty(len(y), dtype=np.int64)
    shuffled = rng.permutation(np.flatnonzero(sizes > 1))
    for group in shuffled[np.argsort(-sizes[shuffled], kind="stable")]:
        rows = rows_of[ends[group] - sizes[group] : ends[group]]
        shares = np.bincount(y[rows], minlength=len(totals)) / totals
        fold = np.lexsort((held.sum(axis=1).round(12), (held @ shares).round(12)))[0]
        place[rows] = fold
        held[fold] += shares
    alone = rng.permutation(np.flatnonzero(sizes[members] == 1))
    for label in np.unique(y[alone]):
        rows = alone[y[alone] == label]
        place[rows] = _level_up((held[:, label] * totals[label]).round(), held.sum(axis=1), len(rows))
        held[:, label] += np.bincount(place[rows], minlength=count) / totals[label]
    return place


def _level_up(heights: Floats, loads: Floats, rows: int) -> Ints:
    """Return the folds for further rows of a class, each joining the fold that has fewest of that class."""
    lightest_first = np.argsort(loads.round(12), kind="stable")
    next_heights = heights[lightest_first] + np.arange(rows)[:, None]
    return lightest_first[np.argsort(next_heights.ravel(), kind="stable")[:rows] % len(heights)]
