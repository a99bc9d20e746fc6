"""MATLAB files: up to version 7 through scipy, and version 7.3, which is HDF5, through h5py."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from fsbench.tables.formats.variables import Variables, check_shape


def load_matlab(path: Path) -> Variables:
    """Return numeric, sparse and text arrays by name. A struct's fields are called `struct.field`."""
    from scipy.io import matlab

    with path.open("rb") as file:
        if matlab.matfile_version(file)[0] == 2:
            import h5py

            with h5py.File(path, "r") as stored:
                return dict(_from_hdf5(stored, ""))
        with suppress(TypeError):  # scipy finds no shape in an object.
            for _, shape, kind in matlab.whosmat(file):
                check_shape(() if kind in ("sparse", "logical") else shape)
        named = (item for item in matlab.loadmat(file).items() if not item[0].startswith("__"))
        return dict(part for name, value in named for part in _from_scipy(name, value))


def _from_scipy(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if type(value).__name__.startswith("Matlab") or not hasattr(value, "dtype"):
        return  # Objects and function handles.
    if value.dtype.names:
        for field in value.dtype.names if value.size == 1 else ():
            yield from _from_scipy(f"{name}.{field}", value.flat[0][field])
    elif value.dtype.kind != "O":
        yield name, value
    elif all(
        type(cell) is np.ndarray and cell.size <= 1 and cell.dtype.kind in "biufU" for cell in value.flat
    ):
        yield name, np.array([cell.item() if cell.size else "" for cell in value.flat]).reshape(value.shape)


def _from_hdf5(group: Any, prefix: str) -> Iterator[tuple[str, Any]]:
    for name, node in group.items():
        if name.startswith("#") or "MATLAB_object_decode" in node.attrs:
            continue
        if "MATLAB_sparse" in node.attrs:
            from scipy import sparse

            shape = (int(node.attrs["MATLAB_sparse"]), len(node["jc"]) - 1)
            parts = tuple(node[part][()] for part in ("data", "ir", "jc"))
            yield prefix + name, sparse.csc_array(parts, shape=shape)
        elif not hasattr(node, "shape"):
            yield from _from_hdf5(node, f"{prefix}{name}.")
        elif (array := _hdf5_array(node)) is not None:
            yield prefix + name, array


def _hdf5_array(node: Any) -> Any:
    if not hasattr(node, "shape") or node.attrs.get("MATLAB_empty"):
        return None
    check_shape(node.shape[::-1])
    array = node[()].T  # MATLAB stores columns first.
    if node.attrs.get("MATLAB_class") in (b"char", "char"):
        return np.array([row.astype("<u2").tobytes().decode("utf-16-le") for row in array])
    if array.dtype.kind != "O":
        return array
    cells = [_hdf5_array(node.file[reference]) for reference in array.flat]
    if any(cell is not None and cell.size > 1 for cell in cells):
        return None
    return np.array(["" if cell is None else cell.item() for cell in cells]).reshape(array.shape)
