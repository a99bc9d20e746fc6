"""Reading a user's own table into a data set.

`formats` turns a file into a `Table`, which wraps a DataFrame, and `assembly` turns that into a `Dataset`.
pandas and each format's library are imported only when a table is read.
"""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fsbench.tables.options import TableOptions

if TYPE_CHECKING:
    from fsbench.data.dataset import Dataset
    from fsbench.tables.assembly import Reading

__all__ = ["TableOptions", "from_frame", "is_table_folder", "read", "read_table"]

PARQUET_SUFFIXES = (".parquet", ".pq")
_DEFAULTS = TableOptions()


def read_table(path: str | Path, options: TableOptions | None = None, **keywords: Any) -> "Dataset":
    """Read a file in any of the formats, or a folder of Parquet parts.

    The keywords are the fields of `TableOptions`, such as `target`, `group`, `drop` and `labels`.
    The result's `notes` say what was left out or assumed.
    """
    return read(path, replace(options or _DEFAULTS, **keywords)).data


def read(path: str | Path, options: TableOptions = _DEFAULTS) -> "Reading":
    """Read a file as `read_table` does, and keep what ties the rows and features to it."""
    from fsbench.tables import assembly, samples

    return assembly.assemble(samples.load(Path(path), options), options, Path(path).resolve().name)


def from_frame(frame: Any, y: Any = None, options: TableOptions = _DEFAULTS, groups: Any = None) -> "Reading":
    """Judge a DataFrame, array or sparse matrix as a file is judged. The frame is left as it is.

    `y` and `groups` hold a value for each row, in order. Without them, `options` names their columns.
    """
    from fsbench.tables.assembly import assemble
    from fsbench.tables.table import Table

    table = Table.of(frame) if hasattr(frame, "iloc") else Table.of_matrix(frame)
    if y is not None:
        table.is_prepared = set(table.text_columns()) <= table.row_names
        table.target = table.add(str(getattr(y, "name", None) or "y"), y)
    if groups is not None:
        table.group = table.add(str(getattr(groups, "name", None) or "groups"), groups)
    return assemble(table, options)


def is_table_folder(path: str | Path) -> bool:
    """Say whether this is a folder of Parquet parts, as against one of shapes."""
    return Path(path).is_dir() and bool(parquet_parts(Path(path)))


def parquet_parts(folder: Path) -> list[Path]:
    """List the parts in a folder and in partitions such as `year=2024`, without the writer's own files."""
    parts = []
    for entry in sorted(folder.glob("[!._]*")):
        if "=" in entry.name and entry.is_dir():
            parts += parquet_parts(entry)
        elif entry.suffix.lower() in PARQUET_SUFFIXES and entry.is_file():
            parts.append(entry)
    return parts
