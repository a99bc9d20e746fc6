"""CSV, TSV and their kin. The first lines show the layout, and pyarrow then parses the rows."""

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv as arrow_csv

from fsbench.core.errors import InputError
from fsbench.tables import numerals
from fsbench.tables.formats.layout import Layout, find_layout
from fsbench.tables.names import find_columns, listed, loose
from fsbench.tables.options import TableOptions
from fsbench.tables.table import Table

HEAD_CHARACTERS = 1 << 16
# Earlier ones win a tie: a comma may be a decimal mark, and a tab is nothing but a separator.
_SEPARATORS = "\t;,|"
_LARGE = 1 << 22
# A block of this many bytes is converted while it is still in the cache.
_BLOCK = 1 << 20
_MOST_RETRIES = 2
# As numbers, these would lose their leading zeros or their last digits.
_CODE = r"(?:0\d+|\d{16,})"


def read_delimited(
    text: bytes, title: str, options: TableOptions, *, has_header: bool | None = None
) -> Table:
    lines = _head(text)
    separator = _separator(lines, options.in_header)
    if separator == " ":
        text = b"\n".join(map(b" ".join, map(bytes.split, text.splitlines()))) + b"\n"
        lines = _head(text)
    elif any(' "' in line for line in lines):  # pyarrow takes a quote after a space for part of the text.
        text = re.sub(rf'(?<=[{separator}\n]) +"(?![{separator}\r\n"])'.encode(), b'"', text)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    head = [(row, reader.line_num) for row in reader]
    layout = find_layout([row for row, _ in head], options.in_header, has_header=has_header)
    if layout is None:
        raise InputError(f"{title} is empty.")
    body = [row for row, _ in head[layout.first :] if "".join(row).strip()]
    if not body:
        raise InputError(f"{title} has a header but no rows of data.")
    layout = _fitted(layout, body)
    mark = options.decimal or numerals.decimal_mark(itertools.chain.from_iterable(body))
    # Between semicolons, only the whole column can show whether 1.234 is a whole number.
    plain_mark = mark or (numerals.NO_MARK if separator == ";" else ".")
    numeric = _plain_columns(layout.names, body, plain_mark, options)
    skipped_lines = head[layout.first - 1][1] if layout.first else 0
    one_pass = partial(_Pass, text, layout, skipped_lines, separator, plain_mark)
    table = _parse(one_pass, numeric, is_large=len(text) > _LARGE)
    _refuse_open_quotes(table, separator)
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
        stripped = (line.strip(" \n") for line in sample if separator in line or '"' in line)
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


def _plain_columns(names: list[str], body: list[list[str]], mark: str, options: TableOptions) -> list[int]:
    """List the columns that start with nothing but plain numbers, and are not wanted as they are spelt."""
    # A few classes may be codes such as 250.1 and 250.10.
    roles = {column for role in options.roles for column in find_columns(names, role)}
    cell = rf"(?!{_CODE}(?:\n|$))[ \t]*{numerals.PLAIN[mark].pattern}[ \t]*"
    are_plain = re.compile(rf"(?:{cell}(?:\n|$))*+", re.ASCII).fullmatch
    rows = [row for row in body if len(row) == len(names)] or [[""] * len(names)]
    columns = enumerate(map(set, zip(*rows, strict=True)))
    return [
        column
        for column, cells in columns
        if are_plain("\n".join(cells - numerals.NO_NUMBER)) and (column not in roles or len(cells) > 20)
    ]


def _parse(one_pass: Callable[[bool], "_Pass"], numeric: list[int], is_large: bool) -> Table:
    if is_large:
        with suppress(pa.ArrowInvalid):
            return one_pass(True).parse(numeric)
    retries = 0
    while True:
        careful = one_pass(False)
        try:
            return careful.parse(numeric)
        except pa.ArrowInvalid as error:
            column = re.search(r"column #(\d+).*conversion error", str(error))
            if column is None:
                raise InputError(careful.fault or f"A quote is not closed: {error}") from None
        # The column holds more than plain numbers further down, so it is read as text and judged later.
        numeric = [other for other in numeric if other != int(column[1])] if retries < _MOST_RETRIES else []
        retries += 1


@dataclass
class _Pass:
    """One pass of pyarrow over the rows."""

    text: bytes
    layout: Layout
    skipped_lines: int
    separator: str
    mark: str
    is_hasty: bool
    """It uses threads, which do not know their rows' numbers, and knows few words for a missing value."""
    skipped_rows: dict[int, str] = field(default_factory=dict)
    fault: str = ""

    def parse(self, numeric: list[int]) -> Table:
        layout, width = self.layout, len(self.layout.names)
        types = dict.fromkeys(map(str, range(width)), pa.string())
        types |= dict.fromkeys(map(str, numeric), pa.float64())
        # pyarrow builds a table of these words for every column, which takes gigabytes in a wide file.
        missing = ["", "NA", "?"] if self.is_hasty else numerals.NO_NUMBER
        # Each column of each block has a cost, so wide files get long blocks.
        block_size = min(max(_BLOCK, 2500 * width), 1 << 30)
        parsed = arrow_csv.read_csv(
            pa.BufferReader(self.text),
            arrow_csv.ReadOptions(
                use_threads=self.is_hasty and pa.cpu_count() > 1,
                block_size=block_size,
                skip_rows=self.skipped_lines,
                column_names=list(types),
            ),
            arrow_csv.ParseOptions(
                delimiter=self.separator,
                newlines_in_values=b'"' in self.text,  # Allowing for them takes a further pass.
                ignore_empty_lines=False,
                invalid_row_handler=None if self.is_hasty else self._judge_odd_row,
            ),
            arrow_csv.ConvertOptions(column_types=types, null_values=missing, decimal_point=self.mark),
        )
        numbers, start = np.empty((parsed.num_rows, len(numeric))), 0
        for batch in filter(len, parsed.select(numeric).to_batches() if numeric else ()):
            numbers[start : start + len(batch)] = batch.to_tensor(null_to_nan=True, row_major=False)
            start += len(batch)
        frame = pd.DataFrame(numbers, columns=pd.Index(numeric, dtype=int), copy=False)
        if worded := sorted(set(range(width)) - set(numeric)):
            frame = pd.concat([frame, parsed.select(worded).to_pandas().set_axis(worded, axis=1)], axis=1)
        rows = np.arange(len(frame) + len(self.skipped_rows)) + layout.first + 1
        frame.index = rows[~np.isin(rows, list(self.skipped_rows))]
        remarks = listed(filter(None, self.skipped_rows.values()), 3)
        notes = [f"Lines that hold only a remark are left out: {remarks}."] if remarks else []
        return Table(names=layout.names, frame=frame, notes=[*layout.notes, *notes])

    def _judge_odd_row(self, row: Any) -> str:
        """A remark on a line of its own does no harm, but in any other odd row cells may have shifted."""
        number = row.number - self.skipped_lines + self.layout.first
        cells, width = row.actual_columns, row.expected_columns
        content = row.text.rstrip(f"{self.separator} ")
        has_open_quote = content.count('"') % 2 == 1
        is_remark = cells == 1 or content.startswith(("#", "!")) or self.separator not in content
        if is_remark and not has_open_quote:
            self.skipped_rows[number] = content
            return "skip"
        cause = "a separator inside a value without quotes" if cells > width else "a file that was cut short"
        cause = "a quote that is not closed" if has_open_quote else cause
        self.fault = f"Row {number:,} has {cells:,} cells where the header has {width:,}. Look for {cause}."
        return "error"


def _refuse_open_quotes(table: Table, separator: str) -> None:
    """A quote that is never closed makes one cell of many rows."""
    for column in table.text_columns() if len(table.names) > 2 else ():
        cells = table.frame[column]
        for row in np.flatnonzero(cells.str.contains("\n", regex=False)).tolist():
            if any(line.count(separator) == len(table.names) - 1 for line in cells.iloc[row].split("\n")[1:]):
                raise InputError(
                    f"A quote in {table.where(row)}, column {table.title(column)!r} is not closed, "
                    "and swallows the rows below."
                )
