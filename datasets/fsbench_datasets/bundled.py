"""The data sets that come with scikit-learn."""

from importlib import metadata
from typing import Any

import numpy as np

import fsbench
from fsbench.core.arrays import digest
from fsbench.core.storage import cache_folder, load_arrays, save_arrays
from fsbench.data.target import Task


def load(name: str, task: Task = "classification", **options: Any) -> fsbench.Dataset:
    """Call `sklearn.datasets.load_NAME` with `options`."""
    # The arrays are cached because importing scikit-learn takes longer than a small run.
    key = digest(metadata.version("scikit-learn"), task, options)
    path = cache_folder() / "bundled" / f"{name}-{key}.npz"
    if (arrays := load_arrays(path)) is None:
        import sklearn.datasets

        data = getattr(sklearn.datasets, f"load_{name}")(**options)
        y = data.target if task == "regression" else data.target_names[data.target]
        arrays = {"X": data.data, "y": y, "names": np.array(data.feature_names)}
        save_arrays(path, arrays)
    # Some values' last bits differ between scikit-learn's versions, and would change the digest.
    X = arrays["X"].round(10)
    return fsbench.Dataset.of(X, arrays["y"], task=task, feature_names=list(arrays["names"]))
