"""The true features of a data set, for those that are generated or well understood."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fsbench.core.arrays import Ints
from fsbench.core.errors import InputError
from fsbench.core.names import suggestion


def true_features(given: Any, width: int, names: Sequence[str] | None) -> Ints:
    """Return, for each feature, the number of the true feature that it is or repeats, or -1 for noise.

    `given` lists names or indices, or is a mask, or has that form already.
    """
    values = np.asarray(sorted(given) if isinstance(given, set | frozenset) else given).reshape(-1)
    is_one_each = len(values) == width and values.dtype.kind in "biuf"
    if is_one_each and values.min() == -1 and values.max() >= 0 and values.dtype.kind == "i":
        truth = np.unique(values, return_inverse=True)[1] - 1
        return truth.astype(np.int64)
    if is_one_each and np.isin(values, (0, 1)).all():
        places = np.flatnonzero(values)
    elif values.dtype.kind in "UO":
        places = np.array([_place_of(str(name), names or ()) for name in values], dtype=np.int64)
    elif values.dtype.kind in "iu" and len(set(values)) == len(values) and set(values) <= set(range(width)):
        places = values
    else:
        raise InputError(
            f"truth must list feature names, or different indices from 0 to {width - 1}, "
            f"or be a mask of {width} values."
        )
    if not len(places):
        raise InputError("truth names no feature.")
    truth = np.full(width, -1, dtype=np.int64)
    truth[np.unique(places)] = np.arange(len(np.unique(places)))
    return truth


def _place_of(name: str, names: Sequence[str]) -> int:
    if name not in names:
        raise InputError(f"truth names {name!r}, which is not a feature.{suggestion(name, names)}")
    return names.index(name)
