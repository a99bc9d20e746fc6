"""Files of named arrays (MATLAB, NPZ): which holds the features, which the labels, and which way round."""

import math
import zipfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from fsbench.core.errors import InputError
from fsbench.data import validation
from fsbench.tables.options import TableOptions
from fsbench.tables.table import Table, Texts, as_text, find_columns, loose, reading, tidy

MATRIX_NAMES = ("x", "fea", "data", "features")
LABEL_NAMES = ("y", "gnd", "label", "labels", "target", "targets", "class", "classes")
FEATURE_NAMES = ("featurenames", "features", "columns", "names", "varnames", "genes", "genenames")
SAMPLE_NAMES = ("samplenames", "samples", "sampleids", "ids", "index")

Variables = Mapping[str, Any]


def check_shape(shape: tuple[int, ...]) -> None:
    if shape:
        validation.check_size(int(shape[0]), math.prod(map(int, shape[1:])))


def load_numpy(path: Path) -> Variables:
    """The arrays of an .npz or .npy file. Pickled ones are never opened, as that can run code."""
    with reading(path, "NumPy arrays"):
        if not zipfile.is_zipfile(path):
            return {"X": np.load(path, mmap_mode="r", allow_pickle=False)}
        with zipfile.ZipFile(path) as archive:
            for member in archive.namelist():
                with archive.open(member) as file:
                    is_first_version = np.lib.format.read_magic(file) == (1, 0)
                    header = np.lib.format.read_array_header_1_0
                    shape, _, dtype = (header if is_first_version else np.lib.format.read_array_header_2_0)(
                        file
                    )
                check_shape(shape)
                if dtype.hasobject:
                    raise InputError(
                        f"{member.removesuffix('.npy')} in {path.name} holds pickled objects, which are not "
                        "safe to open. Save text with .astype(str) and numbers with .astype(float)."
                    )
        with np.load(path, allow_pickle=False) as stored:
            if {"format", "shape", "data"} <= set(stored):
                from scipy import sparse

                return {"X": sparse.load_npz(path)}
            return dict(stored)


def features_and_labels(variables: Variables, options: TableOptions) -> tuple[Any, str | None]:
    """The matrix with samples in rows, and the name of the labels' variable if there is one."""
    labels = None if options.labels else _labels_name(variables, options)
    name = _matrix_name(variables, options, labels)
    X = variables[name]
    samples_in = options.samples_in or "rows"
    if labels is not None:
        count = len(vector(variables[labels], labels, X.shape))
        fits = [way for way, size in zip(("rows", "columns"), X.shape, strict=True) if size == count]
        fits = [way for way in fits if options.samples_in in (None, way)]
        shape = f"{name} is {X.shape[0]:,} x {X.shape[1]:,}"
        if not fits:
            raise InputError(f"{shape}, but {labels} holds {count:,} labels. Each sample needs one.")
        if len(fits) > 1:
            raise InputError(
                f"{shape}, so the samples may be its rows or its columns. "
                "Say which with --samples-in rows or --samples-in columns."
            )
        samples_in = fits[0]
    return X.T if samples_in == "columns" else X, labels


def as_table(variables: Variables, options: TableOptions) -> Table:
    X, labels = features_and_labels(variables, options)
    numbers = validation.as_matrix(X)
    rows, columns = numbers.shape
    names = _names(variables, FEATURE_NAMES, columns)
    table = Table(
        names=[f"x{column}" for column in range(columns)] if names is None else list(map(tidy, names)),
        numbers=numbers,
        rows=np.arange(1, rows + 1),
        row_word="sample",
        named=names is not None,
    )
    if labels is not None:
        table.target = table.add(labels, _cells(vector(variables[labels], labels, X.shape)))
        if options.target is None and loose(labels) not in LABEL_NAMES:
            table.notes.append(f"The classes are taken from the variable {labels!r}.")
    if options.group is not None and (name := _named(variables, options.group)):
        groups = vector(variables[name], name, X.shape)
        if len(groups) != rows:
            raise InputError(f"--group: {name} holds {len(groups):,} values for {rows:,} samples.")
        table.group = table.add(name, _cells(groups))
    if (samples := _names(variables, SAMPLE_NAMES, rows)) is not None:
        table.samples = table.add("sample", samples)
    return table


def vector(value: Any, name: str, sizes: tuple[int, ...]) -> Any:
    """One value per sample, from a row, a column or a one-hot matrix."""
    array = np.asarray(value.toarray() if hasattr(value, "toarray") else value)
    if _is_vector(array):
        return array.ravel()
    for candidate in (array, array.T) if array.ndim == 2 else ():
        if len(candidate) in sizes and ((candidate == 1).sum(axis=1) == 1).all():
            return candidate.argmax(axis=1) + 1
    raise InputError(f"{name} must hold one value for each sample, but its shape is {array.shape}.")


def _is_vector(value: Any) -> bool:
    return sum(size > 1 for size in value.shape) == 1


def _cells(values: Any) -> Texts:
    return as_text(np.strings.decode(values, "utf-8", "replace") if values.dtype.kind == "S" else values)


def _named(variables: Iterable[str], wanted: str) -> str | None:
    names = list(variables)
    return next((n for n in names if n == wanted), None) or next(
        (n for n in names if loose(wanted) in (loose(n), loose(n.rpartition(".")[2]))), None
    )


def _usual(names: list[str], usual: tuple[str, ...]) -> list[str]:
    return [name for name in names if loose(name.rpartition(".")[2]) in usual]


def _labels_name(variables: Variables, options: TableOptions) -> str | None:
    vectors = [name for name, value in variables.items() if _is_vector(value)]
    if options.target is not None:
        if name := _named(variables, options.target):
            return name
        # It may be a column of the matrix.
        columns = [str(cell) for name in _usual(vectors, FEATURE_NAMES) for cell in variables[name].ravel()]
        if not vectors or find_columns(columns, options.target):
            return None
        # One command may name a CSV file's target and also read a file like this.
        if len(_usual(vectors, LABEL_NAMES)) != 1:
            raise InputError(f"--target: no variable is called {options.target!r}. {_contents(variables)}")
    others = [*_usual(vectors, FEATURE_NAMES + SAMPLE_NAMES), _named(vectors, options.group or "")]
    found = _usual(list(variables), LABEL_NAMES) or [name for name in vectors if name not in others]
    if len(found) > 1:
        sizes = {size for value in variables.values() if not _is_vector(value) for size in value.shape}
        found = [name for name in found if max(variables[name].shape, default=0) in sizes]
    if len(found) != 1:
        raise InputError(
            f"Name the variable of the classes with --target, or give --labels. {_contents(variables)}"
        )
    return found[0]


def _matrix_name(variables: Variables, options: TableOptions, labels: str | None) -> str:
    numeric = [
        name
        for name, value in variables.items()
        if name != labels and value.ndim == 2 and value.dtype.kind in "biuf"
    ]
    if options.matrix is not None:
        found = [name] if (name := _named(numeric, options.matrix)) else []
    else:
        found = _usual(numeric, MATRIX_NAMES) or [name for name in numeric if min(variables[name].shape) > 1]
    if len(found) != 1:
        raise InputError(
            "The features must be one matrix of real numbers, with two dimensions. "
            f"Name it with --matrix. {_contents(variables)}"
        )
    return found[0]


def _names(variables: Variables, usual: tuple[str, ...], count: int) -> Texts | None:
    for name in _usual(list(variables), usual):
        if variables[name].dtype.kind in "SUT" and variables[name].size == count:
            return _cells(variables[name].ravel())
    return None


def _contents(variables: Variables) -> str:
    shapes = [f"{name} ({' x '.join(map(str, value.shape)) or 1})" for name, value in variables.items()]
    return f"The file holds {', '.join(shapes[:20]) or 'no array'}."
