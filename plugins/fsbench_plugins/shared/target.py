"""The target of a selector that takes both tasks."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from fsbench import Floats
from fsbench.core.scaling import standardized

TargetValues: TypeAlias = NDArray[Any]
"""These are class codes from 0 or, for regression, floats."""


def standardized_target(y: TargetValues) -> Floats:
    """Return a numeric target with mean 0 and variance 1."""
    return standardized(y[:, None])[:, 0]


def row_weights(y: TargetValues, task: str) -> Floats:
    """Return weights of mean 1 under which all classes count equally. For a numeric target they are all 1."""
    if task == "regression":
        return np.ones(len(y))
    sizes = np.bincount(y)
    weights: Floats = len(y) / len(sizes) / sizes[y]
    return weights
