"""The loader of published tables. A manifest says what each column is, so nothing is guessed."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any

import pandas as pd

import fsbench
from fsbench.data.target import Task


def load(
    path: Path,
    *,
    format: str,
    task: Task,
    target: str,
    read: Mapping[str, Any] | None = None,
    drop: Sequence[str] = (),
    group: str = "",
    group_pattern: str = "(.*)",
    categorical: Sequence[str] = (),
    blank_means_none: Sequence[str] = (),
) -> fsbench.Dataset:
    """Read a table with the reader of its `format`, which is given the options in `read`.

    Rows stay in one fold if `group_pattern` finds the same text in their `group` column, which is no
    feature. Text columns are categories, and `categorical` names the codes that are stored as numbers.
    In the columns of `blank_means_none`, an empty cell is the category "none" and not a missing value.
    """
    frame = READERS[format](path, **(read or {})).rename(columns=str)
    frame = frame.fillna(dict.fromkeys(blank_means_none, "none"))
    frame = frame.astype(dict.fromkeys(categorical, "category"))
    y = frame.pop(target)
    groups = frame.pop(group).astype(str).str.extract(group_pattern, expand=False) if group else None
    return fsbench.Dataset.of(frame.drop(columns=list(drop)), y, task=task, target_name=target, groups=groups)


def _read_csv(path: Path, sep: str = ",", has_header: bool = True, missing: str = "") -> pd.DataFrame:
    # By default pandas takes a category called "None" for a missing value. Its own engine rounds the last
    # digit differently from version to version, which would change the data's digest.
    header = 0 if has_header else None
    return pd.read_csv(
        path, engine="pyarrow", sep=sep, header=header, keep_default_na=False, na_values=[missing]
    )


def _read_arff(path: Path) -> pd.DataFrame:
    from scipy.io import arff

    rows, header = arff.loadarff(path)
    frame = pd.DataFrame(rows)
    for name, kind in zip(header.names(), header.types(), strict=True):
        if kind == "nominal":
            frame[name] = frame[name].str.decode("ascii").mask(frame[name] == b"?")
    return frame


def _read_rdata(path: Path, rows: Sequence[str], outcome: str = "", **options: Any) -> pd.DataFrame:
    """Stack the objects that `rows` names, and add the columns of `outcome`. `a$b` is a part of `a`."""
    import rdata

    # rdata warns of each R class that it reads as a plainer one, such as a tibble.
    with warnings.catch_warnings(action="ignore"):
        objects = rdata.read_rda(path, **options)

    def as_frame(name: str) -> pd.DataFrame:
        value: Any = reduce(getitem, name.split("$"), objects)
        if value.ndim == 1:
            return pd.DataFrame({name: value})
        table = value if isinstance(value, pd.DataFrame) else value.to_pandas()
        return table.reset_index(drop=True)

    frame = pd.concat(map(as_frame, rows), ignore_index=True)
    return frame.join(as_frame(outcome)) if outcome else frame


def _read_old_h5ad(path: Path, labels: str) -> pd.DataFrame:
    """Read the unscaled expression values and one annotation of the cells, as AnnData 0.6 stored them."""
    import h5py
    from scipy import sparse

    with h5py.File(path, "r") as file:
        raw = file["raw.X"]
        parts = tuple(raw[part][()] for part in ("data", "indices", "indptr"))
        expression = sparse.csr_array(parts, shape=tuple(raw.attrs["h5sparse_shape"]))
        frame = pd.DataFrame(expression.toarray(), columns=file["raw.var"]["index"].astype(str))
        frame[labels] = file[f"uns/{labels}_categories"][()].astype(str)[file["obs"][labels]]
    return frame


READERS: dict[str, Callable[..., pd.DataFrame]] = {
    "arff": _read_arff,
    "csv": _read_csv,
    "excel": pd.read_excel,
    "old h5ad": _read_old_h5ad,
    "rdata": _read_rdata,
}
