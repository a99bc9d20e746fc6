"""The target: whether it holds classes or a quantity, and its values as codes or numbers."""

import re
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np

from fsbench.core.arrays import Floats, Ints
from fsbench.core.errors import InputError
from fsbench.data.validation import MAX_MAGNITUDE

Task = Literal["classification", "regression"]
TASKS: tuple[Task, ...] = ("classification", "regression")

MAX_CLASSES = 1000
FEW_VALUES = 10
"""A numeric target with no more values than this holds classes, unless they never repeat."""
QUANTILE_CLASSES = 5
_NAME_OF_CLASSES = re.compile(r"(?i)(?<![a-z])(class|label|category|cluster|code|type|id)(es|s)?(?![a-z])")


@dataclass(frozen=True, eq=False)
class Target:
    task: Task
    y: Any
    """Indices into `labels`, or float64 values for regression."""
    labels: Any
    """The sorted classes as the caller gave them. It is empty for regression."""

    @classmethod
    def of(cls, y: Any, rows: int, task: str | None = None, name: str = "") -> Self:
        """Check a target. Without `task`, its values and its name decide what it is."""
        if task not in (None, *TASKS):
            raise InputError(f"task must be {' or '.join(TASKS)}, not {task!r}.")
        values, codes = encode_labels(y, rows)
        if task is None:
            is_declared_category = getattr(getattr(y, "dtype", None), "name", "") == "category"
            is_quantity = not is_declared_category and _is_quantity(values, np.bincount(codes), name)
            task = "regression" if is_quantity else "classification"
        if task == "regression":
            return cls("regression", _quantities(values)[codes], values[:0])
        _check_classes(values, np.bincount(codes))
        return cls("classification", codes, values)

    @property
    def classes(self) -> tuple[str, ...]:
        if self.labels.dtype.kind == "f":
            return tuple(str(label).removesuffix(".0") for label in self.labels)
        return tuple(map(str, self.labels))


def encode_labels(y: Any, rows: int) -> tuple[Any, Ints]:
    """Return the sorted distinct values, and each row's index among them."""
    labels = np.asarray(y)
    if labels.ndim == 2 and labels.shape[1] == 1:
        labels = labels[:, 0]
    if labels.shape != (rows,):
        raise InputError(
            f"y must hold one label for each of the {rows} rows, but its shape is {labels.shape}."
        )
    if (missing := _missing_rows(labels)).size:
        raise InputError(f"{missing.size} rows have no label, first row {missing[0]} (counting from 0).")
    try:
        values, codes = np.unique(labels, return_inverse=True)
    except TypeError:
        raise InputError("The labels mix text and numbers. Use one or the other.") from None
    if values.dtype.kind == "O" and all(isinstance(value, int | float | np.number) for value in values):
        values = np.array(values.tolist())
    return values, codes.astype(np.int64, copy=False)


def quantile_classes(y: Floats) -> Ints:
    """Cut a quantity into five classes of about equal size, numbered upwards. Equal values stay together."""
    _, codes, counts = np.unique(y, return_inverse=True, return_counts=True)
    if len(counts) <= QUANTILE_CLASSES:
        return codes
    middles = (np.cumsum(counts) - counts / 2) / len(y)
    classes = (middles * QUANTILE_CLASSES).astype(np.int64)
    return np.unique(classes, return_inverse=True)[1][codes]


def _missing_rows(labels: Any) -> Ints:
    if labels.dtype.kind == "O":
        import pandas as pd

        return np.flatnonzero(pd.isna(labels))
    return np.flatnonzero(labels != labels)


def _is_quantity(values: Any, counts: Ints, name: str) -> bool:
    if values.dtype.kind not in "iuf" or len(values) <= 2:
        return False
    if counts.max() == 1:
        return True
    if len(values) <= FEW_VALUES:
        return False
    return bool((values != np.round(values)).any()) or not _are_class_codes(values, counts, name)


def _are_class_codes(values: Any, counts: Ints, name: str) -> bool:
    """Tell many whole numbers that name classes from those that count or measure something."""
    if len(values) > MAX_CLASSES or np.median(counts) < 2:
        return False
    is_designed = counts.max() - counts.min() <= 1 and counts.min() >= 2
    if is_designed or _NAME_OF_CLASSES.search(name):
        return True
    # Codes run from 0 or 1 with hardly a hole. So do counts and scores, but those thin out at an end.
    is_numbering = values[0] in (0, 1) and len(values) >= 0.95 * (float(values[-1]) - float(values[0]) + 1)
    tenth = max(2, len(counts) // 10)
    thins_out = min(counts[:tenth].mean(), counts[-tenth:].mean()) < counts.mean() / 5
    return bool(is_numbering and not thins_out)


def _quantities(values: Any) -> Floats:
    try:
        numbers: Floats = values.astype(np.float64)
    except ValueError as error:
        raise InputError(f"Regression needs a target of numbers: {error}.") from None
    if not np.abs(numbers).max() <= MAX_MAGNITUDE:
        raise InputError("The target holds a value that is infinite or too large to square.")
    if len(numbers) < 2:
        raise InputError(f"The target is {numbers[0]:g} in every row, so there is nothing to predict.")
    return numbers


def _check_classes(values: Any, counts: Ints) -> None:
    count, rows = len(values), int(counts.sum())
    if count < 2:
        raise InputError(f"The target has only one class, {str(values[0])!r}. At least two are needed.")
    is_numeric = values.dtype.kind in "iuf"
    remedy = "If it is a quantity, make the task regression." if is_numeric else "Choose another target."
    mostly_alone = count > 20 and 2 * int((counts == 1).sum()) > count
    if count == rows or (mostly_alone and 5 * count > rows):
        spread = "all different" if count == rows else f"{count:,} different ones in {rows:,} rows"
        raise InputError(
            f"The target looks continuous, or like an identifier: its values are {spread}. {remedy}"
        )
    if count > MAX_CLASSES:
        raise InputError(f"The target has {count:,} classes, and the limit is {MAX_CLASSES:,}. {remedy}")
