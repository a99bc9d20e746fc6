"""What pyarrow reads: Parquet, and CSV files whose rows are all alike."""

import csv
import itertools
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from fsbench.core.arrays import Floats
from fsbench.data import validation
from fsbench.tables.identifiers import has_identifier_name
from fsbench.tables.layout import Layout
from fsbench.tables.numerals import GAPS
from fsbench.tables.options import TableOptions
from fsbench.tables.plaintext import TextFile
from fsbench.tables.table import TEXT, Table, Texts, find_columns, reading, tidy

# pyarrow spends time and memory on each column of each block, which from here on outweighs the parsing.
WIDE_FROM_COLUMNS = 2000


def read_regular_csv(
    file: TextFile, layout: Layout, skipped_lines: int, separator: str, mark: str, numeric: list[bool]
) -> Table | None:
    """None if a row is of another length, or a `numeric` column turns out to hold something else."""
    read = _read_tall if len(numeric) < WIDE_FROM_COLUMNS else _read_wide
    try:
        table = read(file, layout.names, skipped_lines, separator, mark, numeric)
    except (pa.ArrowInvalid, UnicodeError):
        return None
    finally:
        pa.default_memory_pool().release_unused()
    # pyarrow takes a quote after a space for part of the text.
    if table is None or any(np.strings.startswith(cells, ' "').any() for cells in table.text.values()):
        return None
    table.rows += layout.first
    return table


def _parse(
    source: Any, numeric: list[bool], separator: str, mark: str, careful: Any = None, **options: Any
) -> Any:
    """`careful` handles rows of another length. With it, cells may hold line breaks, which costs time."""
    kinds = {str(place): pa.float64() if flag else pa.string() for place, flag in enumerate(numeric)}
    return arrow_csv.read_csv(
        source,
        arrow_csv.ReadOptions(column_names=list(kinds), block_size=1 << 20, **options),
        arrow_csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=bool(careful),
            ignore_empty_lines=False,
            invalid_row_handler=careful,
        ),
        arrow_csv.ConvertOptions(column_types=kinds, null_values=GAPS, decimal_point=mark),
    )


def _read_tall(
    file: TextFile, names: list[str], skipped_lines: int, separator: str, mark: str, numeric: list[bool]
) -> Table | None:
    encoding = file.encoding.removesuffix("-sig")
    remarks: list[int] = []

    def skip_remark(row: Any) -> str:
        remarks.append(row.number - skipped_lines)
        return "skip" if row.actual_columns == 1 else "error"

    def parse(**options: Any) -> Any:
        with file.bytes() if file.is_compressed else pa.OSFile(str(file.path)) as stream:
            return _parse(
                stream, numeric, separator, mark, skip_rows=skipped_lines, encoding=encoding, **options
            )

    try:
        columns = parse()
    except pa.ArrowInvalid as error:
        if "conversion error" in str(error):
            raise
        # Only a single thread knows which row it is in.
        columns = parse(careful=skip_remark, use_threads=False)
    table = _table(columns, names, numeric)
    table.rows = np.delete(np.arange(1, len(table.rows) + len(remarks) + 1), [row - 1 for row in remarks])
    if remarks:
        table.notes.append(f"Lines without a separator are left out: {len(remarks):,}.")
    return table


def _read_wide(
    file: TextFile, names: list[str], skipped_lines: int, separator: str, mark: str, numeric: list[bool]
) -> Table | None:
    """Each row's longest run of numbers is read as if it were a column, and the cells beside it as text."""
    fences = np.flatnonzero(~np.array([False, *numeric, False]))
    longest = int(np.diff(fences).argmax())
    start, stop = int(fences[longest]), int(fences[longest + 1]) - 1
    if start == stop:
        return None
    numbers = np.empty((file.count_lines() + 1, len(names)))
    beside, rows = [], list[int]()
    with file.text() as text:
        for number, line in enumerate(itertools.islice(text, skipped_lines, None), start=1):
            if not line.strip():
                continue
            if line.count(separator) != len(names) - 1 or len(rows) == len(numbers):
                return None
            *before, rest = line.removesuffix("\n").split(separator, start)
            run, *after = rest.rsplit(separator, len(names) - stop)
            cells = pa.BufferReader(f"{run}\n".replace(separator, "\n").encode())
            values = _matrix(_parse(cells, [True], separator, mark, use_threads=False), [True])
            outer = next(csv.reader([separator.join([*before, "0", *after])], delimiter=separator))
            if len(values) != stop - start or len(outer) != len(before) + 1 + len(after):
                return None
            numbers[len(rows), start:stop] = values[:, 0]
            beside.append(outer[:start] + outer[start + 1 :])
            rows.append(number)
    places = [*range(start), *range(stop, len(names))]
    numbers[:, places] = np.nan
    words = dict(zip(places, np.array(beside, dtype=TEXT).T, strict=True))
    return Table(names=names, numbers=numbers[: len(rows)], text=words, rows=np.array(rows))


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
    text = {place: _texts(columns.column(place)) for place, flag in enumerate(numeric) if not flag}
    numbers = _matrix(columns, numeric)
    return Table(names=names, numbers=numbers, text=text, rows=np.arange(1, len(numbers) + 1))


def _matrix(columns: Any, numeric: list[bool]) -> Floats:
    numbers = np.empty((columns.num_rows, len(numeric)))
    numbers[:, ~np.array(numeric)] = np.nan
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
    return numbers


def _texts(column: Any) -> Texts:
    if pa.types.is_temporal(column.type):
        # With its type's name, a duration cannot pass for a number.
        return np.array([f"{column.type} {cell}" for cell in column.cast(pa.string()).to_pylist()], TEXT)
    cells = column.to_pylist()
    if not pa.types.is_string(column.type) or column.null_count:
        cells = ["" if cell is None else str(cell) for cell in cells]
    return np.array(cells, dtype=TEXT)
