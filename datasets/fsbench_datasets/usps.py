"""The HDF5 copy of USPS."""

from pathlib import Path

import h5py
import numpy as np

import fsbench


def read_hdf5(path: Path) -> fsbench.Dataset:
    """Read the training and test parts and pool them, as they are in ASU's copy."""
    with h5py.File(path, "r") as file:
        X, y = (np.concatenate([file["train"][name], file["test"][name]]) for name in ("data", "target"))
    return fsbench.Dataset.of(X, y, task="classification")
