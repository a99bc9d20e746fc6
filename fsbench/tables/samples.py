"""Putting the samples in rows, and joining labels that come in a file of their own."""

import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from fsbench.core.arrays import Ints
from fsbench.core.errors import InputError
from fsbench.tables import formats, numerals
from fsbench.tables.labels import sample_key
from fsbench.tables.names import find_columns, listed, tidy
from fsbench.tables.options import TableOptions
from fsbench.tables.table import Table
from fsbench.tables.transposing import transposed


def load(path: Path, options: TableOptions) -> Table:
    """Return the file's table with samples in rows, joined with the label file if there is one."""
    if options.labels is None:
        return _load_matrix(path, options, has_names=False)
    source = Path(options.labels)
    asked = TableOptions(target=options.target, group=options.group, encoding=options.encoding)
    sheet = formats.load(source, asked, has_header=True)
    # The header is matched like any row, as the file may have none.
    columns = {column: [name, *sheet.cells(column)] for column, name in enumerate(sheet.names)}
    columns = {column: cells for column, cells in columns.items() if any(cells)}
    table = _load_matrix(path, replace(options, target=None), has_names=len(columns) > 1)
    if len(columns) == 1:
        return _by_position(table, list(filter(None, *columns.values())), source, options)
    return _by_name(table, sheet, columns, source, options)


def _load_matrix(path: Path, options: TableOptions, has_names: bool) -> Table:
    table = formats.load(path, options, has_header=has_names or None)
    # The other formats know which way round they are.
    is_grid = table.row_word == "row"
    table = table.without_blank_rows() if is_grid else table
    if not len(table.frame):
        raise InputError(f"{path.name} has a header but no rows of data.")
    if options.samples_in != "columns" or has_names or not is_grid:
        return table
    # In a table with a header, the first column names the features even if it does so with numbers.
    first = int(any(table.names) and not table.row_names)
    samples = [column for column in range(first, len(table.names)) if _holds_numbers(table, column)]
    return transposed(table, samples, options)


def _holds_numbers(table: Table, column: int) -> bool:
    parsed = numerals.parse(table.column(column).iloc[:200], table.decimal)
    return parsed.is_numeric and not np.isnan(parsed.values).all() and column not in table.row_names


def _by_name(
    table: Table, sheet: Table, columns: dict[int, list[str]], path: Path, options: TableOptions
) -> Table:
    """Join the label file to the samples, which may be the table's rows or its columns."""
    key_column, sample_column, rows = _best_match(table, columns, path, options)
    keys = columns.pop(key_column)
    if sample_column is None:
        samples = np.flatnonzero(rows >= 0).tolist()
        _refuse_repeats([table.names[column] for column in samples], "the matrix")
        table, rows = transposed(table, samples, options), rows[samples]
    else:
        table.row_names.add(sample_column)
    if absent := len(set(keys[1:]) - {""}) - len(set(rows[rows > 0])):
        table.notes.append(f"{absent:,} of the samples in {path.name} are not in the matrix.")
    group = next(iter(find_columns(sheet.names, options.group or "")), None)
    if options.target is not None:
        targets = [sheet.find(options.target, f"--target, in {path.name}")]
    else:
        targets = [column for column in columns if column != group]
    if len(targets) != 1 or targets[0] not in columns:
        known = listed(sheet.names[column] for column in columns)
        raise InputError(f"Say with --target which column of {path.name} holds the target: {known}.")
    for column, cells in (columns | {key_column: keys} if group == key_column else columns).items():
        name = "label" if (rows == 0).any() else sheet.title(column)
        added = table.add(name, np.array([*cells, ""], dtype=object)[rows])
        table.annotations.add(added)
        if column in (targets[0], group):
            _refuse_conflicts(keys, cells, path)
            setattr(table, "group" if column == group else "target", added)
    return table


def _best_match(
    table: Table, columns: dict[int, list[str]], path: Path, options: TableOptions
) -> tuple[int, int | None, Ints]:
    """Find the label file's column of names, the table's (None for its header), and each sample's row."""
    candidates: dict[int | None, list[str]] = {}
    if options.samples_in != "rows" and table.sparse_columns is None:
        candidates[None] = table.names
    if options.samples_in != "columns" or table.row_word != "row":
        candidates |= {c: table.cells(c) for c in sorted({0, *table.row_names, *table.text_columns()[:20]})}
    matches = []
    for spell in sample_key, _as_r_spells:
        keys = {place: list(map(spell, names)) for place, names in candidates.items()}
        for column, cells in columns.items():
            known = {spell(name): row for row, name in enumerate(cells) if name}
            for place, names in keys.items():
                # Row numbers on both sides would match by accident, so names come first.
                shared = known.keys() & set(names)
                merit = len(shared) * (1 if all(map(str.isdigit, shared)) else 1000) * (len(shared) > 2)
                matches.append((merit, column, place, np.array([known.get(name, -1) for name in names])))
    merit, column, place, rows = max(matches, key=lambda match: match[0])
    if not merit:
        raise InputError(
            f"The sample names in {path.name} ({listed(columns[min(columns)][1:], 3)}) match neither the "
            f"matrix's header ({listed(table.names, 3)}) nor any of its columns."
        )
    if any(other[0] == merit and (other[2] is None) != (place is None) for other in matches):
        raise InputError("The samples' names are on both the rows and the columns. Give --samples-in.")
    if place is None and columns[column][0] == table.names[0] and not _holds_numbers(table, 0):
        rows[0] = -1  # Both files have the same word in their corner.
    return column, place, rows


def _as_r_spells(name: str) -> str:
    """R turns the column name 01-A into X01.A."""
    return re.sub(r"^x(?=\d)", "", re.sub(r"[\W_]", ".", tidy(name).casefold()))


def _refuse_repeats(names: list[str], where: str) -> None:
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"Samples are named more than once in {where}: {listed(repeated)}.")


def _refuse_conflicts(names: list[str], values: list[str], path: Path) -> None:
    pairs = {(sample_key(name), value) for name, value in zip(names, values, strict=True)}
    _refuse_repeats(sorted(name for name, _ in pairs if name), f"{path.name}, with different values")


def _by_position(table: Table, cells: list[str], path: Path, options: TableOptions) -> Table:
    rows = len(table.frame)
    # One label more than samples is a header, unless it is one of the classes.
    has_header = not numerals.is_number(cells[0]) and cells[0] not in cells[1:]
    cells = cells[1:] if has_header and len(cells) != rows else cells
    if len(cells) != rows:
        raise InputError(
            f"{path.name} has {len(cells):,} labels and no sample names, but the matrix has {rows:,} rows. "
            "Put each sample's name beside its label, or give --samples-in columns."
        )
    table.notes.append(f"{path.name} has no sample names, so its labels are matched to the rows in order.")
    table.target = table.add(options.target or "label", cells)
    return table
