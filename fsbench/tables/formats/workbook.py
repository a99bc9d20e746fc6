"""Spreadsheets (xlsx, xls, xlsb, ods), through calamine."""

import math
from pathlib import Path
from typing import Any

import pandas as pd
import python_calamine as calamine

from fsbench.core.errors import InputError
from fsbench.tables import numerals
from fsbench.tables.formats.layout import Layout, find_layout
from fsbench.tables.names import find_columns, listed, loose, tidy
from fsbench.tables.options import TableOptions
from fsbench.tables.table import Table

_HEAD_ROWS = 100


def read_workbook(path: Path, options: TableOptions, *, has_header: bool | None = None) -> Table:
    with path.open("rb") as file:
        book = calamine.CalamineWorkbook.from_filelike(file)
        found = []
        for name in _sheet_names(book, options.sheet):
            sheet = _open_sheet(book, name)
            head = [list(map(tidy, row)) for row in _rows(sheet, _HEAD_ROWS)]
            if layout := find_layout(head, options.in_header, has_header=has_header):
                found.append((sheet, layout))
        sheet, layout = _choose(found, options, path)
        rows = _rows(sheet, None)[layout.first :]
    frame = pd.DataFrame(rows, index=range(layout.first + 1, layout.first + 1 + len(rows)))
    table = Table(names=layout.names, frame=frame, notes=list(layout.notes))
    typed = (cell for row in rows[:_HEAD_ROWS] for cell in row if isinstance(cell, str))
    table.decimal = options.decimal or numerals.decimal_mark(typed)
    if len(found) > 1:
        table.notes.insert(0, f"The table is that of the sheet {sheet.name!r}.")
    return table


def _open_sheet(book: Any, name: str) -> Any:
    try:
        return book.get_sheet_by_name(name, load_merged_cells=True)
    except calamine.CalamineError as error:
        if "limit" not in str(error):
            raise
        raise InputError(
            f"The sheet {name!r} is too large: {error}. Look for a stray cell far from the table, "
            "or choose another sheet with --sheet."
        ) from None


def _sheet_names(book: Any, wanted: str | None) -> list[str]:
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == calamine.SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets]
    if wanted is None:
        return [sheet.name for sheet in sheets if sheet.visible == calamine.SheetVisibleEnum.Visible]
    if not (places := find_columns(names, wanted)):
        raise InputError(f"--sheet: no sheet is called {wanted!r}. The sheets are {listed(names, 20)}.")
    return [names[places[0]]]


def _rows(sheet: Any, count: int | None) -> list[list[Any]]:
    """List the rows from row 1 and the first used column. A merged cell stands in each of its rows."""
    top, left = sheet.start or (0, 0)
    rows: list[list[Any]] = [[""] * sheet.width] * top + sheet.to_python(nrows=count, preserve_errors=True)
    try:
        merged = sheet.merged_cell_ranges
    except calamine.MergedCellsNotSupported:
        merged = []
    for (first, column), (last, _) in merged:
        if first >= top and 0 <= column - left < sheet.width:
            for row in rows[first + 1 : last + 1]:
                row[column - left] = rows[first][column - left]
    return [list(map(_value, row)) for row in rows]


def _choose(found: list[tuple[Any, Layout]], options: TableOptions, path: Path) -> tuple[Any, Layout]:
    """Choose the one sheet that has the target, or else the one that is wider than notes are."""
    if not found:
        raise InputError(f"{path.name} is empty.")
    target = loose(options.target or "")
    fitting = [item for item in found if target and target in map(loose, item[1].names)] or found
    fitting = [item for item in fitting if item[0].width > 2 and item[0].height > 2] or fitting
    if len(fitting) > 1:
        names = listed((sheet.name for sheet, _ in fitting), 20)
        raise InputError(f"Several sheets of {path.name} hold a table: {names}. Choose one with --sheet.")
    return fitting[0]


def _value(cell: Any) -> Any:
    if isinstance(cell, calamine.CellError):
        return cell.value
    return math.nan if cell == "" else cell
