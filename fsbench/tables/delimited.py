"""CSV, TSV and their kin. pyarrow reads large regular files, and Python's csv module all others."""

import csv
import itertools
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from fsbench.core.errors import InputError
from fsbench.data import validation
from fsbench.tables import numerals
from fsbench.tables.identifiers import has_identifier_name, is_padded_code
from fsbench.tables.layout import Layout, find_layout
from fsbench.tables.options import TableOptions
from fsbench.tables.plaintext import TextFile
from fsbench.tables.table import TEXT, Table, find_columns, loose

HEAD_CHARACTERS = 1 << 16
# Earlier ones win a tie: a comma may be a decimal mark, and a tab is nothing but a separator.
_SEPARATORS = "\t;,|"
_BLOCK_CELLS = 1 << 16


def read_delimited(file: TextFile, options: TableOptions, *, has_header: bool = False) -> Table:
    lines, is_whole = _head(file)
    separator = _separator(lines, options.in_header)
    numbered = list(_rows(lines, separator))
    head = [row for _, row in numbered]
    layout = find_layout(head, options.in_header, has_header=has_header)
    if layout is None:
        raise InputError(f"{file.path.name} is empty.")
    body = [row for row in head[layout.first :] if any(map(str.strip, row))]
    layout = _fitted(layout, body)
    if file.path.stat().st_size > validation.MAX_VALUES or file.is_compressed:
        validation.check_size(file.count_lines() - layout.first, len(layout.names))
    mark = options.decimal or numerals.decimal_mark(itertools.chain.from_iterable(body))
    table = None
    if not is_whole and body and separator != " ":
        from fsbench.tables.arrow import read_regular_csv

        numeric = _plain_columns(layout.names, body, mark or ("" if separator == ";" else "."), options)
        skipped_lines = numbered[layout.first - 1][0] if layout.first else 0
        table = read_regular_csv(file, layout, skipped_lines, separator, mark or ".", numeric)
    table = table or _read_any(file, layout, separator)
    _refuse_open_quotes(table, separator)
    return replace(table, decimal=mark, doubts_points=separator == ";", notes=[*layout.notes, *table.notes])


def _head(file: TextFile) -> tuple[list[str], bool]:
    """The first lines, and whether they are all."""
    with file.text() as text:
        lines = text.readlines(HEAD_CHARACTERS)
        while lines and lines[-1].startswith("!"):  # GEO's series matrices open with pages of these.
            lines.append(text.readline())
        lines.extend(itertools.islice(text, 3))
        return lines, not text.read(1)


def _rows(lines: Iterable[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each row, after the number of lines read so far."""
    if separator == " ":
        lines = (line.strip() for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        for row in reader:
            yield reader.line_num, row
    except csv.Error as error:
        raise InputError(
            f"A quote that is never closed swallows line {reader.line_num:,}: {error}."
        ) from None


def _separator(lines: list[str], wanted: list[str]) -> str:
    """The one that cuts out a wanted name, or else most numbers, or else most rows of the same length."""
    # Cut short, a wide line's last field could not pass for a number under every separator.
    sample = [line if len(line) < 2000 else f"{line[:2000]}x\n" for line in lines[:100] + lines[100:][-20:]]
    filled = sum(bool(line.strip()) for line in sample)
    keys = {loose(name) for name in wanted if not numerals.is_number(name)}

    def cut(separator: str) -> list[list[str]]:
        rows = [row for _, row in _rows(sample, separator) if len(row) > 1]
        return rows if 3 * len(rows) >= filled else []

    def merit(rows: list[list[str]]) -> tuple[bool, int, int]:
        has_name = any(loose(cell) in keys for row in rows[:20] for cell in row)
        numbers = sum(numerals.is_number(cell) for row in rows[-10:] for cell in row)
        return has_name, numbers, max(Counter(map(len, rows)).values())

    if merits := {separator: merit(rows) for separator in _SEPARATORS if (rows := cut(separator))}:
        return max(merits, key=merits.__getitem__)
    # Spaces separate, unless this is one column of labels such as "Type 1".
    rows = cut(" ")
    is_table = rows and (merit(rows)[1] > 10 or 2 * len({row[0] for row in rows}) > len(rows))
    return " " if is_table else ","


def _fitted(layout: Layout, body: list[list[str]]) -> Layout:
    """Match the header to rows that are longer or shorter throughout."""
    names = layout.names
    width = Counter(map(len, body)).most_common(1)[0][0] if body else len(names)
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


def _plain_columns(names: list[str], body: list[list[str]], mark: str, options: TableOptions) -> list[bool]:
    """Which columns start with nothing but plain numbers, and are not wanted as text."""
    if not mark:  # Whether 1.234 is a whole number can be told only from the whole column.
        mark, body = ".", [[cell.replace(".", "?") for cell in row] for row in body]
    is_plain, gaps = numerals.PLAIN[mark].fullmatch, frozenset(numerals.GAPS)
    numeric = [not has_identifier_name(name) for name in names]
    for row in body:
        for column, cell in enumerate(row if len(row) == len(names) else ()):
            if not (is_plain(cell.strip()) or cell in gaps) or is_padded_code(cell):
                numeric[column] = False
    for role in options.roles:
        for column in find_columns(names, role):
            numeric[column] = False
    return numeric


def _read_any(file: TextFile, layout: Layout, separator: str) -> Table:
    """Every cell as text, a block of rows at a time."""
    width = len(layout.names)
    blocks, block, numbers = [], [], []
    with file.text() as text:
        rows = itertools.islice(_rows(text, separator), layout.first, None)
        for number, (_, row) in enumerate(rows, start=layout.first + 1):
            block.append(row if len(row) == width else _resized(row, width, number))
            numbers.append(number)
            if len(block) * width >= _BLOCK_CELLS:
                blocks.append(np.array(block, dtype=TEXT))
                block = []
    blocks.append(np.array(block, dtype=TEXT).reshape(-1, width))
    columns = np.empty((width, len(numbers)), dtype=TEXT)
    np.concatenate([block.T for block in blocks], axis=1, out=columns)
    blocks.clear()
    return Table.of(layout.names, list(columns), np.array(numbers, dtype=np.int64))


def _resized(row: list[str], width: int, number: int) -> list[str]:
    """A remark on a line of its own is no harm, but in any other odd row the cells may have shifted."""
    is_remark = not any(map(str.strip, row[1:])) or row[0].startswith(("#", "!"))
    if is_remark:
        return [" ".join(row), *[""] * (width - 1)]
    if len(row) > width and not any(map(str.strip, row[width:])):
        return row[:width]
    cause = "a separator inside a value without quotes" if len(row) > width else "a file that was cut short"
    cause = "a quote that is not closed" if "\n" in row[-1] else cause
    raise InputError(
        f"Row {number:,} has {len(row):,} cells where the header has {width:,}. Look for {cause}."
    )


def _refuse_open_quotes(table: Table, separator: str) -> None:
    """A quote that is never closed makes one cell of many rows."""
    for column, cells in table.text.items():
        has_breaks = "\n" in "".join(cells.tolist())
        for row in np.flatnonzero(np.strings.find(cells, "\n") >= 0).tolist() if has_breaks else ():
            if any(line.count(separator) == len(table.names) - 1 > 1 for line in cells[row].split("\n")[1:]):
                raise InputError(
                    f"A quote in {table.where(row)}, column {table.title(column)!r} is not closed, "
                    "and swallows the rows below."
                )
