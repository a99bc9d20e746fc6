"""The data sets that come with scikit-learn."""

from importlib import metadata

import numpy as np

import fsbench
from fsbench.core.storage import cache_folder, load_arrays, save_arrays


def load(name: str) -> fsbench.Dataset:
    # Importing scikit-learn takes longer than all the rest of a run that has nothing to compute.
    path = cache_folder() / "bundled" / f"{name}-{metadata.version('scikit-learn')}.npz"
    if (arrays := load_arrays(path)) is None:
        import sklearn.datasets

        data = getattr(sklearn.datasets, f"load_{name}")()
        arrays = {"X": data.data, "y": data.target_names[data.target], "names": np.array(data.feature_names)}
        save_arrays(path, arrays)
    return fsbench.Dataset.of(arrays["X"], arrays["y"], feature_names=list(arrays["names"]))
