"""The formats that a library reads whole: Parquet, Feather, Stata, R data and libsvm."""

import io
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fsbench.core.errors import InputError
from fsbench.data import validation
from fsbench.tables import parquet_parts
from fsbench.tables.formats.variables import Variables
from fsbench.tables.table import Table

# Hashed features may have any index, and a name for each unused one would outweigh the values.
_MOST_LIBSVM_COLUMNS = 1_000_000


def read_arrow(path: Path, form: str) -> Table:
    """Read Parquet or Feather. In a folder, a partition such as `year=2024` gives a column."""
    from pyarrow import dataset

    if path.is_dir():
        parts = list(map(str, parquet_parts(path)))
        stored = dataset.dataset(parts, format=form, partitioning="hive", partition_base_dir=str(path))
        if len({frozenset(part.physical_schema.names) for part in stored.get_fragments()}) > 1:
            raise InputError(f"The Parquet files in {path.name} have different columns. Name one of them.")
    else:
        stored = dataset.dataset(str(path), format=form)
    validation.check_size(stored.count_rows(), len(stored.schema))
    return Table.of(stored.to_table().to_pandas()).counted_from_one("row")


def read_stata(path: Path) -> Table:
    """A variable with value labels is a category."""
    return Table.of(pd.read_stata(path).reset_index(drop=True)).counted_from_one("row")


def load_r(path: Path) -> Variables:
    """Return R's objects by name. The members of a list are called `list.member`."""
    import rdata

    usual = rdata.conversion.DEFAULT_CLASS_MAP

    def data_frame(members: Any, attributes: Any) -> Any:
        """R lets a whole matrix be one column, and pandas does not."""
        has_matrix = any(np.ndim(member) > 1 for member in members.values())
        return members if has_matrix else usual["data.frame"](members, attributes)

    def dates(unit: str) -> Any:
        return lambda values, _: pd.to_datetime(np.ma.filled(values.astype(float), np.nan), unit=unit)

    constructors = {**usual, "data.frame": data_frame, "Date": dates("D"), "POSIXct": dates("s")}
    with warnings.catch_warnings(action="ignore"):  # It warns of each class that it reads as its base type.
        content = rdata.read_rda(path, constructor_dict=constructors)
    return dict(_flattened("" if isinstance(content, Mapping) else "data", content))


def _flattened(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, Mapping):
        for key, member in value.items():
            yield from _flattened(f"{name}.{key}" if name else str(key), member)
    elif hasattr(value, "to_pandas") and value.ndim <= 2:  # This is a matrix or vector with names.
        yield name, value.to_pandas()
    elif hasattr(value, "shape"):
        yield name, value


def read_libsvm(text: bytes) -> Table:
    """A feature is named by its index in the file."""
    from scipy import sparse
    from sklearn.datasets import load_svmlight_file

    X, y = load_svmlight_file(io.BytesIO(text), zero_based=True)
    used, notes = np.unique(X.indices), []
    if X.shape[1] > _MOST_LIBSVM_COLUMNS:
        notes.append(f"Only the {len(used):,} feature indices that occur in the file are used.")
    else:
        used = np.arange(0 if 0 in used else 1, X.shape[1])
    X = sparse.csr_array((X.data, np.searchsorted(used, X.indices), X.indptr), shape=(len(y), len(used)))
    table = Table.of_matrix(X, used.tolist(), notes=notes).counted_from_one("sample")
    table.target = table.add("label", y)
    return table
