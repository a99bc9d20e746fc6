"""CSV, TSV and their kin. The first lines show the layout, and pyarrow then parses the rows."""

import csv
import io
import itertools
import re
from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute
from pyarrow import csv as arrow_csv

from fsbench.core.arrays import Ints
from fsbench.core.errors import InputError
from fsbench.data import validation
from fsbench.tables import numerals
from fsbench.tables.formats.layout import Layout, find_layout
from fsbench.tables.names import find_columns, loose
from fsbench.tables.options import TableOptions
from fsbench.tables.table import Table

HEAD_CHARACTERS = 1 << 16
# Earlier ones win a tie: a comma may be a decimal mark, and a tab is nothing but a separator.
_SEPARATORS = "\t;,|"
_BLOCK_CELLS = 1 << 18
# As numbers, these would lose their leading zeros or their last digits.
_CODE = re.compile(r"0\d+|\d{16,}")


def read_delimited(text: bytes, title: str, options: TableOptions, *, has_header: bool = False) -> Table:
    lines = _head(text)
    separator = _separator(lines, options.in_header)
    if separator == " ":
        text = b"\n".join(b" ".join(line.split()) for line in text.splitlines()) + b"\n"
        lines = _head(text)
    elif any(' "' in line for line in lines):  # pyarrow takes a quote after a space for part of the text.
        text = re.sub(rf'(?<=[{separator}\n]) +"(?![{separator}\r\n"])'.encode(), b'"', text)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    head = [(row, reader.line_num) for row in reader]
    layout = find_layout([row for row, _ in head], options.in_header, has_header=has_header)
    if layout is None:
        raise InputError(f"{title} is empty.")
    body = [row for row, _ in head[layout.first :] if any(map(str.strip, row))]
    if not body:
        raise InputError(f"{title} has a header but no rows of data.")
    layout = _fitted(layout, body)
    if len(text) > validation.MAX_VALUES:
        validation.check_size(text.count(b"\n") - layout.first, len(layout.names))
    columns, rows, remarks = _parse(text, separator, layout, head[layout.first - 1][1] if layout.first else 0)
    mark = options.decimal or numerals.decimal_mark(itertools.chain.from_iterable(body))
    numeric = _numeric_columns(layout.names, body, options)
    # Between semicolons, only the whole column can show whether 1.234 is a whole number.
    frame = _typed(columns, numeric, mark or ("" if separator == ";" else ".")).set_axis(rows)
    table = Table(names=layout.names, frame=frame, notes=list(layout.notes))
    if remarks:
        table.notes.append(f"Lines that hold only a remark are left out: {remarks:,}.")
    _refuse_open_quotes(table, columns, separator)
    return replace(table, decimal=mark, doubts_points=separator == ";")


def _head(text: bytes) -> list[str]:
    with io.TextIOWrapper(io.BytesIO(text), "utf-8") as file:
        lines = file.readlines(HEAD_CHARACTERS)
        while lines and lines[-1].startswith("!"):  # GEO's series matrices open with pages of these.
            lines.append(file.readline())
        return [*lines, *itertools.islice(file, 3)]


def _separator(lines: list[str], wanted: list[str]) -> str:
    """Choose the one that cuts out a wanted name, or else most numbers, or else most rows of one length."""
    lines = [line for line in lines if line.strip() and not line.startswith("!")]
    # Cut short, a wide line's last field could not pass for a number under every separator.
    sample = [line if len(line) < 2000 else f"{line[:2000]}x\n" for line in lines[:100] + lines[100:][-20:]]
    keys = {loose(name) for name in wanted if not numerals.is_number(name)}

    def cut(separator: str) -> list[list[str]]:
        stripped = (line.strip(" \n") for line in sample)
        rows = [row for row in csv.reader(stripped, delimiter=separator, skipinitialspace=True) if row[1:]]
        return rows if 3 * len(rows) >= len(sample) else []

    def merit(rows: list[list[str]]) -> tuple[bool, int, int]:
        has_name = bool(keys) and any(loose(cell) in keys for row in rows[:20] for cell in row)
        numbers = sum(numerals.is_number(cell) for row in rows[-10:] for cell in row)
        return has_name, numbers, max(Counter(map(len, rows)).values())

    merits = {separator: merit(rows) for separator in _SEPARATORS if (rows := cut(separator))}
    if rows := cut(" "):
        # Spaces separate, unless this is one column of labels such as "Type 1".
        is_table = merit(rows)[1] > 10 or 2 * len({row[0] for row in rows}) > len(rows)
        is_all_numbers = all(numerals.is_number(cell) for row in rows[-10:] for cell in row)
        if is_all_numbers or (is_table and not merits):
            merits[" "] = merit(rows)
    return max(merits, key=merits.__getitem__, default=",")


def _fitted(layout: Layout, body: list[list[str]]) -> Layout:
    """Match the header to rows that are longer or shorter throughout."""
    names = layout.names
    width = Counter(map(len, body)).most_common(1)[0][0]
    if width == len(names) + 1 and any(row[-1].strip() for row in body if len(row) == width):
        # R writes no name above the row names. Unquoted decimal commas also lengthen rows, hence the test.
        firsts = [row[0] for row in body]
        is_counted = firsts[:3] in (list("012"), list("123")) or not numerals.is_number(firsts[0])
        names = ["", *names] if is_counted and len(set(firsts)) == len(firsts) else names
    elif width > len(names) and not any(cell.strip() for row in body for cell in row[len(names) :]):
        names = names + [""] * (width - len(names))
    elif names[0] == "#" and width == len(names) - 1:
        names = names[1:]
    elif not any(names[width:]):
        names = names[:width]
    return replace(layout, names=names)


def _parse(text: bytes, separator: str, layout: Layout, skipped_lines: int) -> tuple[list[Any], Ints, int]:
    """Return each column as Arrow text, each row's number in the file, and the count of remarks."""
    width = len(layout.names)
    keys = list(map(str, range(width)))
    remarks: dict[int, str] = {}
    faults: list[str] = []

    def judge_odd_row(row: Any) -> str:
        """A remark on a line of its own does no harm, but in any other odd row cells may have shifted."""
        number, cells = row.number - skipped_lines + layout.first, row.actual_columns
        first, _, rest = row.text.partition(separator)
        is_remark = cells == 1 or first.startswith(("#", "!")) or not rest.strip(f"{separator} ")
        has_open_quote = row.text.count('"') % 2 == 1
        if is_remark and not has_open_quote:
            remarks[number] = row.text.strip(f"{separator} ")
            return "skip"
        cause = "a separator inside a value without quotes"
        if cells < width:
            cause = "a quote that is not closed" if has_open_quote else "a file that was cut short"
        faults.append(f"Row {number:,} has {cells:,} cells where the header has {width:,}. Look for {cause}.")
        return "error"

    # Each column of each block has a cost, so wide files get long blocks. Only one thread knows its row.
    block_size = min(max(1 << 22, 2000 * width), 1 << 30)
    try:
        parsed = arrow_csv.read_csv(
            pa.BufferReader(text),
            arrow_csv.ReadOptions(
                use_threads=False, block_size=block_size, skip_rows=skipped_lines, column_names=keys
            ),
            arrow_csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=judge_odd_row,
            ),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(keys, pa.string()),
                null_values=numerals.MISSING,
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid as error:
        if faults or "straddl" in str(error):
            raise InputError(
                faults[0] if faults else "A quote is not closed, and swallows many rows."
            ) from None
        raise
    rows = np.arange(parsed.num_rows + len(remarks)) + layout.first + 1
    return parsed.columns, rows[~np.isin(rows, list(remarks))], sum(map(bool, remarks.values()))


def _numeric_columns(names: list[str], body: list[list[str]], options: TableOptions) -> list[int]:
    """List the columns that start as numbers and are not wanted as they are spelt."""
    roles = {column for role in options.roles for column in find_columns(names, role)}
    # A few classes may be codes such as 250.1 and 250.10.
    spelt = {column for column in roles if len({tuple(row[column : column + 1]) for row in body}) <= 20}
    for row in body:
        spelt.update(column for column, cell in enumerate(row) if cell.isdigit() and _CODE.fullmatch(cell))
    for column, cell in enumerate(body[0]):
        if not (numerals.is_number(cell) or numerals.stands_for_missing(cell)):
            spelt.add(column)
    return [column for column in range(len(names)) if column not in spelt]


def _typed(columns: list[Any], numeric: list[int], mark: str) -> pd.DataFrame:
    """Convert those of the `numeric` columns that are plain numbers throughout. The others stay text."""
    rows = len(columns[0])
    by_column, converted = np.empty((len(numeric), rows)), list[int]()

    def convert(block: list[int]) -> None:
        chunks = [chunk for column in block for chunk in columns[column].chunks]
        values = numerals.plain_numbers(
            pa.concat_arrays(chunks) if chunks else pa.array([], pa.string()), mark
        )
        if values is not None:
            by_column[len(converted) : len(converted) + len(block)] = values.reshape(len(block), rows)
            converted.extend(block)
        elif len(block) > 1:
            for column in block:
                convert([column])

    # Short columns are converted many at a time, as each call has a cost.
    step = max(1, _BLOCK_CELLS // max(rows, 1))
    for start in range(0, len(numeric), step):
        convert(numeric[start : start + step])
    numbers = pd.DataFrame(by_column[: len(converted)].T, columns=converted, copy=False)
    others = {c: columns[c].to_pandas() for c in sorted(set(range(len(columns))) - set(converted))}
    return pd.concat([numbers, pd.DataFrame(others, index=numbers.index)], axis=1)


def _refuse_open_quotes(table: Table, columns: list[Any], separator: str) -> None:
    """A quote that is never closed makes one cell of many rows."""
    for column in table.text_columns() if len(columns) > 2 else ():
        broken = compute.match_substring(columns[column], "\n").fill_null(False)
        for row in np.flatnonzero(broken).tolist():
            lines = columns[column][row].as_py().split("\n")[1:]
            if any(line.count(separator) == len(columns) - 1 for line in lines):
                raise InputError(
                    f"A quote in {table.where(row)}, column {table.title(column)!r} is not closed, "
                    "and swallows the rows below."
                )
