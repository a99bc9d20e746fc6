"""The loader of published tables. A manifest says what each column is, so nothing is guessed."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

import fsbench
from fsbench.data.target import Task
from fsbench.tables import TableOptions, formats
from fsbench.tables.formats.frames import load_r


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
    return formats.load(path, TableOptions()).to_frame()


def _read_rdata(path: Path, rows: Sequence[str], outcome: str = "") -> pd.DataFrame:
    """Stack the objects that `rows` names, and add the columns of `outcome`. `a$b` is a part of `a`."""
    objects = load_r(path)

    def as_frame(name: str) -> pd.DataFrame:
        value = objects[name.replace("$", ".")]
        if value.ndim == 1:
            return pd.DataFrame({name: value}).reset_index(drop=True)
        return pd.DataFrame(value).reset_index(drop=True)

    frame = pd.concat(map(as_frame, rows), ignore_index=True)
    return frame.join(as_frame(outcome)) if outcome else frame


def _read_old_h5ad(path: Path, labels: str) -> pd.DataFrame:
    """Read the unscaled expression values and one annotation of the cells."""
    table = formats.load(path, TableOptions(matrix="raw", target=labels))
    return table.to_frame().iloc[:, [*range(table.sparse_columns.shape[1]), table.target]]


READERS: dict[str, Callable[..., pd.DataFrame]] = {
    "arff": _read_arff,
    "csv": _read_csv,
    "excel": pd.read_excel,
    "old h5ad": _read_old_h5ad,
    "rdata": _read_rdata,
}
