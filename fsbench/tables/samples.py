"""Tables with samples in columns, and labels that come in a file of their own."""

import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from fsbench.core.arrays import Ints
from fsbench.core.errors import InputError
from fsbench.tables import formats, labels, numerals
from fsbench.tables.options import TableOptions
from fsbench.tables.table import TEXT, Table, Texts, as_text, find_columns, listed, tidy


def transposed(table: Table, samples: list[int], options: TableOptions) -> Table:
    """One row for each of the columns `samples`. The first other column that is filled names the features."""
    others = sorted(set(range(len(table.names))) - set(samples))
    naming = next((c for c in others if (table.cells(c) != "").any()), None)
    names = [f"x{row}" for row in range(len(table.rows))] if naming is None else table.cells(naming).tolist()
    names = list(map(tidy, names))
    numbers = np.take(table.numbers, samples, axis=1).T.copy()
    worded = {row for role in options.roles for row in find_columns(names, role)}
    as_text_in = {}
    for place, column in enumerate(samples):
        if column in table.text:
            parsed = table_numbers(table, column, options)
            numbers[place], as_text_in[place] = parsed.values, table.text[column]
            worded.update(np.flatnonzero(parsed.faulty).tolist())
    text = {row: as_text(numbers[:, row]) for row in sorted(worded)}
    for row, cells in text.items():
        cells[list(as_text_in)] = [column[row] for column in as_text_in.values()]
        numbers[:, row] = np.nan
    turned = Table(
        names=names,
        numbers=numbers,
        text=text,
        rows=np.array(samples) + 1,
        row_word="column",
        decimal=table.decimal,
    )
    turned.notes = table.notes
    if unused := [table.names[c] for c in others if c != naming and table.names[c]]:
        turned.notes.append(f"Columns that are not samples with a label are left out: {listed(unused)}.")
    turned.samples = turned.add("sample", np.array([table.names[c] for c in samples], dtype=TEXT))
    return turned


def table_numbers(table: Table, column: int, options: TableOptions) -> numerals.Parsed:
    """A text column as numbers, or an error if its decimal mark is in doubt."""
    parsed = numerals.parse(
        table.text[column], table.decimal, forced=bool(options.decimal), doubts_points=table.doubts_points
    )
    if parsed.doubt and parsed.is_numeric:
        raise InputError(
            f"In the column {table.title(column)!r}, {parsed.doubt} may be a fraction or a whole number with "
            "a thousands mark, and the file does not show which. Give --decimal . or --decimal ,"
        )
    return parsed


def load(path: Path, options: TableOptions) -> Table:
    """The file's table with samples in rows, joined with the label file if there is one."""
    if options.labels is None:
        return _load_matrix(path, options, has_names=False)
    source = Path(options.labels)
    asked = TableOptions(target=options.target, group=options.group, encoding=options.encoding)
    sheet = formats.load(source, asked, has_header=True)
    # The header is matched like any row, as the file may have none.
    columns = [np.append(np.array([name], TEXT), sheet.cells(c)) for c, name in enumerate(sheet.names)]
    used = [c for c, cells in enumerate(columns) if (cells != "").any()]
    table = _load_matrix(path, replace(options, target=None), has_names=len(used) > 1)
    if len(used) == 1:
        return _by_position(table, columns[used[0]], source, options)
    return _by_name(table, sheet, columns, used, source, options)


def _load_matrix(path: Path, options: TableOptions, has_names: bool) -> Table:
    is_turned = options.samples_in == "columns"
    table = formats.load(path, options, has_header=has_names)
    table = table.only(~table.blank_rows())
    if not len(table.rows):
        raise InputError(f"{path.name} has a header but no rows of data.")
    # Arrays are turned as they are loaded, since their labels' length shows which way round they are.
    if not is_turned or has_names or table.row_word == "sample":
        return table
    samples = [c for c in range(len(table.names)) if c not in table.text or _holds_numbers(table, c)]
    # In a table with a header, the first column names the features even if it does so with numbers.
    return transposed(table, [c for c in samples if c or not any(table.names)], options)


def _holds_numbers(table: Table, column: int) -> bool:
    parsed = numerals.parse(table.text[column][:200], table.decimal)
    return parsed.is_numeric and not np.isnan(parsed.values).all()


def _by_name(
    table: Table, sheet: Table, columns: list[Texts], used: list[int], path: Path, options: TableOptions
) -> Table:
    """Join the label file's target and group to the samples, which may be the table's rows or its columns."""
    key_column, sample_column, rows = _best_match(table, columns, used, path, options)
    if sample_column is None:
        samples = np.flatnonzero(rows >= 0)
        _refuse_repeats([table.names[c] for c in samples], "the matrix")
        table, rows = transposed(table, samples.tolist(), replace(options, target=None)), rows[samples]
    else:
        table.samples = sample_column
    if absent := len(set(map(tidy, columns[key_column][1:].tolist())) - {""}) - len(set(rows[rows > 0])):
        table.notes.append(f"{absent:,} of the samples in {path.name} are not in the matrix.")
    wanted = {"group": find_columns(sheet.names, options.group)[:1] if options.group else []}
    if options.target is not None:
        wanted["target"] = [sheet.find(options.target, f"--target, in {path.name}")]
    else:
        wanted["target"] = [c for c in used if c != key_column and c not in wanted["group"]]
        if len(wanted["target"]) != 1:
            known = listed(sheet.names[c] for c in wanted["target"])
            raise InputError(f"Say with --target which column of {path.name} holds the class: {known}.")
    for role, places in wanted.items():
        for place in places:
            _refuse_conflicts(columns[key_column], columns[place], path)
            name = role if (rows == 0).any() else sheet.title(place)
            setattr(table, role, table.add(name, np.where(rows >= 0, columns[place][rows], "")))
    return table


def _best_match(
    table: Table, columns: list[Texts], used: list[int], path: Path, options: TableOptions
) -> tuple[int, int | None, Ints]:
    """The label file's column of names, the table's (None for its header), and each sample's label row."""
    places: list[int | None] = [None] if options.samples_in != "rows" and table.named else []
    if options.samples_in != "columns":
        places += sorted({0, *table.index, *list(table.text)[:20]})
    candidates = {place: table.names if place is None else table.cells(place).tolist() for place in places}
    matches = []
    for spell in labels.sample_key, _as_r_spells:
        keys = {place: list(map(spell, names)) for place, names in candidates.items()}
        for column in used:
            known = {spell(name): row for row, name in enumerate(columns[column].tolist()) if name.strip()}
            for place, names in keys.items():
                # Row numbers on both sides would match by accident, so names come first.
                shared = known.keys() & set(names)
                merit = len(shared) * (1 if all(map(str.isdigit, shared)) else 1000) * (len(shared) > 2)
                matches.append((merit, column, place, np.array([known.get(name, -1) for name in names])))
    merit, column, place, rows = max(matches, key=lambda match: match[0])
    if not merit:
        raise InputError(
            f"The sample names in {path.name} ({listed(columns[used[0]][1:].tolist(), 3)}) match neither the "
            f"matrix's header ({listed(table.names, 3)}) nor any of its columns."
        )
    if any(m[0] == merit and (m[2] is None) != (place is None) for m in matches):
        raise InputError("The samples' names are on both the rows and the columns. Give --samples-in.")
    if place is None and columns[column][0] == table.names[0] and 0 in table.text:
        rows[0] = -1 if not numerals.parse(table.text[0], ".").is_numeric else rows[0]
    return column, place, rows


def _as_r_spells(name: str) -> str:
    """R turns the column name 01-A into X01.A."""
    return re.sub(r"^x(?=\d)", "", re.sub(r"[\W_]", ".", tidy(name).casefold()))


def _refuse_repeats(names: list[str], where: str) -> None:
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"Samples are named more than once in {where}: {listed(repeated)}.")


def _refuse_conflicts(names: Texts, values: Texts, path: Path) -> None:
    pairs = {(labels.sample_key(name), tidy(value)) for name, value in zip(names, values, strict=True)}
    _refuse_repeats(sorted(name for name, _ in pairs if name), f"{path.name}, with different values")


def _by_position(table: Table, cells: Texts, path: Path, options: TableOptions) -> Table:
    cells = cells[np.strings.strip(cells) != ""]
    rows = len(table.rows)
    # One label more than samples is a header, unless it is one of the classes.
    has_header = not numerals.is_number(cells[0]) and cells[0] not in cells[1:].tolist()
    cells = cells[1:] if has_header and len(cells) != rows else cells
    if len(cells) != rows:
        raise InputError(
            f"{path.name} has {len(cells):,} labels and no sample names, but the matrix has {rows:,} rows. "
            "Put each sample's name beside its label, or give --samples-in columns."
        )
    table.notes.append(f"{path.name} has no sample names, so its labels are matched to the rows in order.")
    table.target = table.add(options.target or "label", cells)
    return table
