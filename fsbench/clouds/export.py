"""Extracted features as an `.npz` file for other tools."""

from pathlib import Path
from typing import Any

import numpy as np

from fsbench.clouds.shapes import Clouds
from fsbench.core.storage import save_arrays
from fsbench.data.dataset import Dataset


def write_features(path: Path, data: Dataset, clouds: Clouds) -> None:
    arrays: dict[str, Any] = {"y": np.array(data.classes)[data.y], "shapes": clouds.names}
    arrays["extractor"] = data.about.extractor
    # No plain `X` where each fold has its own: on any other split it would leak the test rows.
    arrays |= {f"X_fold{k}": X for k, X in enumerate(data.fold_features)} or {"X": data.X}
    for k, fold in enumerate(data.folds):
        arrays |= {f"train_fold{k}": fold.train, f"test_fold{k}": fold.test}
    if data.groups is not None:
        arrays["groups"] = data.groups
    save_arrays(path, arrays)
