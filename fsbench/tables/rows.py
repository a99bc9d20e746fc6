"""Which rows of a table are samples, and which are totals, units or footnotes."""

import re

import numpy as np

from fsbench.core.arrays import Flags
from fsbench.core.errors import InputError
from fsbench.tables import labels, numerals
from fsbench.tables.names import tidy
from fsbench.tables.table import Table, distinct

_SUMMARY = re.compile(r"(?:grand |sub)?totals?|sum|mean|average|median|summe|gesamt|合计|合計", re.IGNORECASE)
_MOST_REMARKS = 20


def labelled(table: Table, target: int) -> Table:
    """Leave out totals, and rows that have no target, such as a row of units or a footnote."""
    missing = labels.is_missing(table.column(target))
    if 2 * missing.sum() > len(missing) or not len(missing):
        raise InputError(
            f"{table.title(target)!r} is empty in {missing.sum():,} of the {len(missing):,} rows. "
            "Give each row its target, or remove the rows that have none."
        )
    unused = missing if table.is_matrix else missing | is_summary(table) | _is_remark(table, target)
    if unused.any():
        places = ", ".join(map(str, table.frame.index[unused][:8])) + (", ..." if unused.sum() > 8 else "")
        table.notes.append(
            f"Left out for having no target, or as totals or remarks: {unused.sum():,} of {len(unused):,} "
            f"samples ({table.row_word} {places})."
        )
    return table.only(~unused)


def is_summary(table: Table) -> Flags:
    """Mark the last rows if their only word is one such as Total, which is nowhere else in its column."""
    summary = np.zeros(len(table.frame), dtype=bool)
    last = table.frame[table.text_columns()[:20]].iloc[-4:].astype(object)
    for row, cells in zip(range(len(summary))[-4:], last.to_numpy(na_value=""), strict=True):
        texts = zip(last.columns, map(tidy, cells), strict=True)
        words = {column: text for column, text in texts if text and not numerals.is_number(text)}
        if len(set(words.values())) == 1:
            column, word = words.popitem()
            is_total = bool(_SUMMARY.fullmatch(word.rstrip(":")))
            summary[row] = is_total and table.cells(column).count(word) == 1
    return summary


def _is_remark(table: Table, target: int) -> Flags:
    """Mark footnotes, units and repeated headers: no number in the row, and no real class as its target."""
    remark = np.zeros(len(table.frame), dtype=bool)
    cells = table.column(target)
    if cells.dtype.kind in "biuf" or labels.is_category(cells):
        return remark
    spellings, codes = distinct(cells)
    is_heading = np.array([cell == table.names[target] for cell in spellings])
    is_alone = (np.bincount(codes) == 1) & ~np.array(list(map(numerals.is_number, spellings)))
    odd = np.flatnonzero((is_heading | is_alone)[codes]).tolist()

    def others(row: int) -> dict[int, str]:
        return dict(table.frame.iloc[row].drop(target).dropna().map(tidy).items())

    def has_number(row: int) -> bool:
        return any(map(numerals.is_number, others(row).values()))

    # With many odd rows the target is at fault, and that gets its own message.
    if 0 < len(odd) <= _MOST_REMARKS:
        numbers_are_usual = any(map(has_number, range(0, len(codes), len(codes) // 20 + 1)))
        for row in odd:
            is_bare = all(cell in ("", table.names[column]) for column, cell in others(row).items())
            remark[row] = is_bare or (numbers_are_usual and not has_number(row))
    return remark
