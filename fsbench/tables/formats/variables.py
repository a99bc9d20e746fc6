"""Files of named arrays (MATLAB, NPZ, R): which holds the features, which the target, and which way round."""

import math
import zipfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from fsbench.core.errors import InputError
from fsbench.data import validation
from fsbench.tables.names import TARGET_NAMES, find_columns, loose, tidy
from fsbench.tables.options import TableOptions

if TYPE_CHECKING:
    from fsbench.tables.table import Table

MATRIX_NAMES = ("x", "fea", "data", "features")
FEATURE_NAMES = ("featurenames", "features", "columns", "names", "varnames", "genes", "genenames")
SAMPLE_NAMES = ("samplenames", "samples", "sampleids", "ids", "index")

Variables = Mapping[str, Any]


def check_shape(shape: tuple[int, ...]) -> None:
    if shape:
        validation.check_size(int(shape[0]), math.prod(map(int, shape[1:])))


def load_numpy(path: Path) -> Variables:
    """Return the arrays of an .npz or .npy file. Pickled ones are never opened, as that can run code."""
    if not zipfile.is_zipfile(path):
        return {"X": np.load(path, mmap_mode="r", allow_pickle=False)}
    npy = np.lib.format
    with np.load(path, allow_pickle=False) as stored:
        for name in stored:
            with stored.zip.open(f"{name}.npy") as file:
                is_old = npy.read_magic(file) == (1, 0)
                shape, _, dtype = (npy.read_array_header_1_0 if is_old else npy.read_array_header_2_0)(file)
            check_shape(shape)
            if dtype.hasobject:
                raise InputError(
                    f"{name} in {path.name} holds pickled objects, which are not safe to open. "
                    "Save text with .astype(str) and numbers with .astype(float)."
                )
        if {"format", "shape", "data"} <= set(stored):
            from scipy import sparse

            return {"X": sparse.load_npz(path)}
        return dict(stored)


def features_and_target(variables: Variables, options: TableOptions) -> tuple[Any, str | None]:
    """Return the matrix with samples in rows, and the name of the target's variable if there is one."""
    target = None if options.labels else _target_name(variables, options)
    name = _matrix_name(variables, options, target)
    X = variables[name]
    samples_in = options.samples_in or "rows"
    if target is not None:
        count = len(vector(variables[target], target, X.shape))
        fits = [way for way, size in zip(("rows", "columns"), X.shape, strict=True) if size == count]
        fits = [way for way in fits if options.samples_in in (None, way)]
        shape = f"{name} is {X.shape[0]:,} x {X.shape[1]:,}"
        if not fits:
            raise InputError(f"{shape}, but {target} holds {count:,} labels. Each sample needs one.")
        if len(fits) > 1:
            raise InputError(
                f"{shape}, so the samples may be its rows or its columns. "
                "Say which with --samples-in rows or --samples-in columns."
            )
        samples_in = fits[0]
    return X.T if samples_in == "columns" else X, target


def as_table(variables: Variables, options: TableOptions) -> "Table":
    """The other variables with a value for each sample become annotations, so they can name subjects."""
    from fsbench.tables.table import Table

    X, target = features_and_target(variables, options)
    rows, columns = X.shape
    names = _names(variables, FEATURE_NAMES, columns)
    table = Table.of(X) if hasattr(X, "iloc") else Table.of_matrix(X, names)
    table.is_matrix = table.is_matrix and names is None
    table = table.counted_from_one("sample")
    if target is not None:
        table.target = table.add(target, vector(variables[target], target, X.shape))
        if options.target is None and not _usual([target], TARGET_NAMES):
            table.notes.append(f"The target is the variable {target!r}.")
    group = _named(variables, options.group or "")
    if group is not None:
        table.group = table.add(group, vector(variables[group], group, X.shape))
    for name in [name for name in variables if name not in (target, group) and _is_vector(variables[name])]:
        if max(variables[name].shape) == rows and not _usual([name], FEATURE_NAMES):
            role = table.row_names if _usual([name], SAMPLE_NAMES) else table.annotations
            role.add(table.add(name.rpartition(".")[2], vector(variables[name], name, X.shape)))
    return table


def vector(value: Any, name: str, sizes: tuple[int, ...]) -> Any:
    """Return one value per sample, from a row, a column or a one-hot matrix."""
    if hasattr(value, "iloc") and _is_vector(value):
        return value.squeeze()
    if hasattr(value, "categories"):
        return value
    if np.ma.isMaskedArray(value):
        value = np.ma.filled(value.astype(float), np.nan)
    array = np.asarray(value.toarray() if hasattr(value, "toarray") else value)
    if _is_vector(array):
        return array.ravel()
    for candidate in (array, array.T) if array.ndim == 2 else ():
        if len(candidate) in sizes and ((candidate == 1).sum(axis=1) == 1).all():
            return candidate.argmax(axis=1) + 1
    raise InputError(f"{name} must hold one value for each sample, but its shape is {array.shape}.")


def _is_vector(value: Any) -> bool:
    return sum(size > 1 for size in value.shape) == 1


def _named(variables: Iterable[str], wanted: str) -> str | None:
    names = list(variables)
    return next((n for n in names if n == wanted), None) or next(
        (n for n in names if loose(wanted) in (loose(n), loose(n.rpartition(".")[2]))), None
    )


def _usual(names: list[str], usual: tuple[str, ...]) -> list[str]:
    return [name for name in names if loose(name.rpartition(".")[2]) in usual]


def _target_name(variables: Variables, options: TableOptions) -> str | None:
    vectors = [name for name, value in variables.items() if _is_vector(value)]
    if options.target is not None:
        if name := _named(variables, options.target):
            return name
        # It may be a column of the matrix.
        columns = [
            tidy(cell) for name in _usual(vectors, FEATURE_NAMES) for cell in np.ravel(variables[name])
        ]
        columns += [tidy(name) for value in variables.values() for name in getattr(value, "columns", ())]
        if not vectors or find_columns(columns, options.target):
            return None
        # One command may name a CSV file's target and also read a file like this.
        if len(_usual(vectors, TARGET_NAMES)) != 1:
            raise InputError(f"--target: no variable is called {options.target!r}. {_contents(variables)}")
    others = [*_usual(vectors, FEATURE_NAMES + SAMPLE_NAMES), _named(vectors, options.group or "")]
    found = _usual(list(variables), TARGET_NAMES) or [name for name in vectors if name not in others]
    if not found and any(hasattr(value, "columns") for value in variables.values()):
        return None
    if len(found) > 1:
        sizes = {size for value in variables.values() if not _is_vector(value) for size in value.shape}
        found = [name for name in found if max(variables[name].shape, default=0) in sizes]
    if len(found) != 1:
        raise InputError(
            f"Name the target's variable with --target, or give --labels. {_contents(variables)}"
        )
    return found[0]


def _matrix_name(variables: Variables, options: TableOptions, target: str | None) -> str:
    numeric = [
        name
        for name, value in variables.items()
        if name != target and value.ndim == 2 and (hasattr(value, "iloc") or value.dtype.kind in "biuf")
    ]
    if options.matrix is not None:
        found = [name] if (name := _named(numeric, options.matrix)) else []
    else:
        found = _usual(numeric, MATRIX_NAMES) or [name for name in numeric if min(variables[name].shape) > 1]
    if len(found) != 1:
        raise InputError(
            "The features must be one data frame or matrix of real numbers. "
            f"Name it with --matrix. {_contents(variables)}"
        )
    return found[0]


def _names(variables: Variables, usual: tuple[str, ...], count: int) -> Any:
    for name in _usual(list(variables), usual):
        if variables[name].size == count and np.asarray(variables[name]).dtype.kind in "SUT":
            return np.ravel(variables[name])
    return None


def _contents(variables: Variables) -> str:
    shapes = [f"{name} ({' x '.join(map(str, value.shape)) or 1})" for name, value in variables.items()]
    return f"The file holds {', '.join(shapes[:20]) or 'no array'}."
