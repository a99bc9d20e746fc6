"""Scores from confusion counts, whose last two axes are the true and the predicted class."""

import numpy as np

from fsbench.core.arrays import Floats, Ints
from fsbench.records.schema import Result


def confusion(truth: Ints, predicted: Ints, classes: int) -> Ints:
    """Counts for each row of labels along the last axis of `predicted`."""
    rows = predicted.reshape(-1, len(truth)).astype(np.int64)
    cells = (np.arange(len(rows))[:, None] * classes + truth) * classes + rows
    counts = np.bincount(cells.ravel(), minlength=len(rows) * classes**2)
    return counts.reshape(*predicted.shape[:-1], classes, classes)


def pooled(result: Result) -> Ints:
    """Counts by (draw, repeat, classifier, point, true, predicted). Pooling keeps tiny classes scorable."""
    repeats = np.array(result.repeats)
    sums = [
        result.confusion[:, repeats == r].sum(axis=1, dtype=np.int64) for r in sorted(set(result.repeats))
    ]
    return np.stack(sums, axis=1)


def accuracy(counts: Ints) -> Floats:
    return np.asarray(_hits(counts).sum(axis=-1) / counts.sum(axis=(-2, -1)))


def balanced_accuracy(counts: Ints) -> Floats:
    """The mean recall of the classes that have test rows."""
    return _mean_ratio(_hits(counts), counts.sum(axis=-1))


def macro_f1(counts: Ints) -> Floats:
    """The mean F1 of the classes that have test rows or predictions."""
    return _mean_ratio(2.0 * _hits(counts), counts.sum(axis=-1) + counts.sum(axis=-2))


def _hits(counts: Ints) -> Ints:
    return np.diagonal(counts, axis1=-2, axis2=-1)


def _mean_ratio(part: Ints | Floats, whole: Ints) -> Floats:
    return np.asarray((part / np.maximum(whole, 1)).sum(axis=-1) / (whole > 0).sum(axis=-1))
