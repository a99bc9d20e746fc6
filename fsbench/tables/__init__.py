"""Reading a user's own file into a data set. A format's library is imported when a file needs it."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fsbench.tables.options import TableOptions

if TYPE_CHECKING:
    from fsbench.data.dataset import Dataset

__all__ = ["TableOptions", "read_table"]


def read_table(path: str | Path, options: TableOptions | None = None, **keywords: Any) -> "Dataset":
    """Read a CSV, TSV, Excel, Parquet, NPZ, MATLAB, ARFF or libsvm file.

    The keywords are the fields of `TableOptions`, such as `target`, `group`, `drop` and `labels`.
    The result's `notes` say what was left out or assumed.
    """
    from fsbench.tables.assembly import read

    return read(Path(path), replace(options or TableOptions(), **keywords)).data
