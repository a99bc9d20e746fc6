"""Writing a table again with only some of its features."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np

from fsbench.core.arrays import Ints
from fsbench.core.errors import InputError
from fsbench.core.storage import atomic_file
from fsbench.core.text import spreadsheet_safe
from fsbench.data import validation
from fsbench.tables.names import tidy

if TYPE_CHECKING:
    from fsbench.tables.assembly import Reading

SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet")
_SHEET_ROWS, _SHEET_COLUMNS = 1_048_576, 16_384
_BLOCK_ROWS = 4096

Columns = list[tuple[str, Any]]


def check_destination(
    path: Path, inputs: Iterable[Path | None], replace: bool, suffixes: Sequence[str] = SUFFIXES
) -> None:
    """Refuse before any work is done."""
    if path.suffix.lower() not in suffixes:
        raise InputError(f"Cannot tell what to write to {path}. End its name with {', '.join(suffixes)}.")
    if not path.exists():
        return
    if any(source is not None and source.exists() and path.samefile(source) for source in inputs):
        raise InputError(f"{path} is the input, which is never overwritten. Choose another name.")
    if not replace:
        raise InputError(f"{path} already exists. Choose another name, or give --force to replace it.")


def write_reduced(reading: "Reading", chosen: Ints, path: Path) -> None:
    """Write identifiers and group, the chosen features best first, and the target."""
    data = reading.data
    columns: Columns = []
    for name, cells in reading.keys.items():
        columns.append(
            (name, np.array(list(map(tidy, cells.astype(object).to_numpy(na_value=""))), dtype=object))
        )
    X = validation.dense(data.X[:, chosen], "The reduced table")
    for feature, values in zip(chosen, X.T, strict=True):
        if (levels := data.categories.get(feature)) is not None:
            values = np.array([*levels, None], dtype=object)[np.nan_to_num(values, nan=-1).astype(np.int64)]
        columns.append((data.feature_name(feature), values))
    columns.append((reading.target, np.array(data.classes, dtype=object)[data.y] if data.classes else data.y))
    suffix = path.suffix.lower()
    with atomic_file(path) as file:
        if suffix == ".parquet":
            _write_parquet(columns, file)
        elif suffix == ".xlsx":
            _write_workbook(columns, file)
        else:
            _write_text(columns, file, "\t" if suffix == ".tsv" else ",")


def _rows(columns: Columns) -> Iterator[tuple[Any, ...]]:
    yield tuple(name for name, _ in columns)
    for start in range(0, len(columns[0][1]), _BLOCK_ROWS):
        yield from zip(*(cells[start : start + _BLOCK_ROWS].tolist() for _, cells in columns), strict=True)


def _write_text(columns: Columns, file: BinaryIO, separator: str) -> None:
    def cell(value: Any) -> str:
        if isinstance(value, str):
            return spreadsheet_safe(value)
        return "" if value is None else tidy(value)

    # Excel needs a byte-order mark to read UTF-8. Other programs may trip over one, so ASCII goes without.
    words = [name for name, _ in columns]
    words += [str(value) for _, cells in columns if cells.dtype == object for value in cells]
    encoding = "ascii" if all(map(str.isascii, words)) else "utf-8-sig"
    with io.TextIOWrapper(file, encoding, newline="") as text:
        csv.writer(text, delimiter=separator).writerows(map(cell, row) for row in _rows(columns))


def _write_workbook(columns: Columns, file: BinaryIO) -> None:
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    if len(columns[0][1]) >= _SHEET_ROWS or len(columns) > _SHEET_COLUMNS:
        raise InputError("The table is too large for a spreadsheet. Write a .csv or .parquet file instead.")
    book = Workbook(write_only=True)
    sheet = book.create_sheet("features")

    def cell(value: Any) -> Any:
        if not isinstance(value, str):
            return None if value != value else value
        made = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("", tidy(value)))
        made.data_type = "s"  # Else text that starts with = is stored as a formula.
        return made

    for row in _rows(columns):
        sheet.append(list(map(cell, row)))
    book.save(file)


def _write_parquet(columns: Columns, file: BinaryIO) -> None:
    import pyarrow as pa
    from pyarrow import parquet

    arrays = [pa.array(cells, from_pandas=True) for _, cells in columns]
    parquet.write_table(pa.table(arrays, names=[name for name, _ in columns]), file)
