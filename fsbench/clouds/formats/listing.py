"""What every layout is read into."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fsbench.clouds.shapes import MAX_SHAPES
from fsbench.core.arrays import Floats, Ints
from fsbench.core.errors import InputError
from fsbench.data.dataset import Fold

PARTS = {
    "train": "train",
    "training": "train",
    "val": "val",
    "valid": "val",
    "validation": "val",
    "test": "test",
    "testing": "test",
}


@dataclass(frozen=True)
class Listing:
    points: Sequence[Floats]
    labels: Sequence[str] | Sequence[int]
    names: Sequence[str]
    folds: tuple[Fold, ...] = ()
    validation: Ints | None = None
    notes: tuple[str, ...] = ()


def split_of(parts: Sequence[str], names: Sequence[str], title: str) -> tuple[tuple[Fold, ...], Ints | None]:
    """The official split and validation rows, from each shape's part: train, val, test or none."""
    train, val, test, none = (np.flatnonzero(np.array(parts) == p) for p in ("train", "val", "test", ""))
    if len(none) == len(parts) or len(train) == len(parts):
        return (), None
    if len(none):
        raise InputError(
            f"{title} is split into training and test shapes, but {names[none[0]]} is in neither part."
        )
    if not (len(train) and len(test)):
        raise InputError(
            f"{title} is split into parts, but has no `{'test' if len(train) else 'train'}` part."
        )
    return (Fold(train, test),), val if len(val) else None


def check_count(shapes: int, title: str) -> None:
    if shapes > MAX_SHAPES:
        raise InputError(f"{title} has over {MAX_SHAPES:,} shapes, which is the limit. Use a sample of them.")
