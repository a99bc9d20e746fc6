"""What pyarrow reads: Parquet, and CSV files whose rows are all alike."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from fsbench.data import validation
from fsbench.data.readers.identifiers import has_identifier_name
from fsbench.data.readers.layout import Layout
from fsbench.data.readers.numerals import GAPS
from fsbench.data.readers.options import TableOptions
from fsbench.data.readers.plaintext import TextFile
from fsbench.data.readers.table import TEXT, Table, Texts, find_columns, reading, tidy


def read_regular_csv(
    file: TextFile, layout: Layout, skipped_lines: int, separator: str, mark: str, numeric: list[bool]
) -> Table | None:
    """None if a row is of another length, or a `numeric` column turns out to hold something else."""
    from pyarrow import csv

    keys = list(map(str, range(len(numeric))))
    kinds = pa.string(), pa.float64()
    encoding = file.encoding.removesuffix("-sig")
    # Each block costs time for each column, so a wide file needs large ones.
    block_size = min(max(1 << 20, 2048 * len(keys)), 1 << 29)
    try:
        with file.bytes() as stream:
            columns = csv.read_csv(
                stream,
                csv.ReadOptions(
                    column_names=keys, skip_rows=skipped_lines, encoding=encoding, block_size=block_size
                ),
                csv.ParseOptions(delimiter=separator, newlines_in_values=True, ignore_empty_lines=False),
                csv.ConvertOptions(
                    column_types={key: kinds[flag] for key, flag in zip(keys, numeric, strict=True)},
                    null_values=GAPS,
                    decimal_point=mark,
                ),
            )
    except (pa.ArrowInvalid, UnicodeError):
        return None
    table = _table(columns, layout.names, numeric)
    table.rows += layout.first
    # pyarrow takes a quote after a space for part of the text.
    return None if any(np.strings.startswith(cells, ' "').any() for cells in table.text.values()) else table


def read_parquet(path: Path, options: TableOptions) -> Table:
    from pyarrow import parquet

    with reading(path, "Parquet"), parquet.ParquetFile(path) as file:
        validation.check_size(file.metadata.num_rows, file.metadata.num_columns)
        columns = file.read()
        stored = (columns.schema.pandas_metadata or {}).get("index_columns", ())
        index = frozenset(place for place, name in enumerate(columns.column_names) if name in stored)
        names = ["" if name.startswith("__index_level_") else tidy(name) for name in columns.column_names]
        roles = {column for role in options.roles for column in find_columns(names, role)}
        numeric = [
            _is_numeric(kind) and place not in roles and not has_identifier_name(names[place])
            for place, kind in enumerate(columns.schema.types)
        ]
        fields = [
            field.with_type(pa.float64()) if is_numeric else field
            for field, is_numeric in zip(columns.schema, numeric, strict=True)
        ]
        table = _table(columns.cast(pa.schema(fields), safe=False), names, numeric)
    table.index = index
    return table


def _is_numeric(kind: Any) -> bool:
    types = pa.types
    return any(
        test(kind) for test in (types.is_floating, types.is_integer, types.is_boolean, types.is_decimal)
    )


def _table(columns: Any, names: list[str], numeric: list[bool]) -> Table:
    numbers = np.full((columns.num_rows, len(names)), np.nan)
    places = np.flatnonzero(numeric)
    # Neighbouring columns are copied together, which is several times quicker than by index.
    runs = np.split(np.arange(len(places)), np.flatnonzero(np.diff(places) > 1) + 1)
    start = 0
    for batch in columns.select(places.tolist()).to_batches() if len(places) else ():
        if batch.num_rows:
            values = np.asarray(batch.to_tensor(null_to_nan=True, row_major=False))
            for run in runs:
                first, last = run[0], run[-1]
                numbers[start : start + len(values), places[first] : places[last] + 1] = values[
                    :, first : last + 1
                ]
            start += len(values)
    text = {place: _texts(columns.column(place)) for place, flag in enumerate(numeric) if not flag}
    return Table(names=names, numbers=numbers, text=text, rows=np.arange(1, len(numbers) + 1))


def _texts(column: Any) -> Texts:
    if pa.types.is_temporal(column.type):
        # With its type's name, a duration cannot pass for a number.
        return np.array([f"{column.type} {cell}" for cell in column.cast(pa.string()).to_pylist()], TEXT)
    cells = column.to_pylist()
    if not pa.types.is_string(column.type) or column.null_count:
        cells = ["" if cell is None else str(cell) for cell in cells]
    return np.array(cells, dtype=TEXT)
