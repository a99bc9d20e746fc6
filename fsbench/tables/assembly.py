"""From a file's table to a data set: which rows count, and which columns are class, group and features."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fsbench.core.arrays import Flags
from fsbench.core.errors import InputError
from fsbench.data.dataset import About, Dataset
from fsbench.tables import labels, numerals, samples
from fsbench.tables.features import Features
from fsbench.tables.options import TableOptions
from fsbench.tables.table import Table, Texts, distinct, find_columns, listed, loose, tidy
from fsbench.tables.variables import LABEL_NAMES

_SUMMARY = re.compile(r"(?:grand |sub)?totals?|sum|mean|average|median|summe|gesamt|合计|合計", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Reading:
    data: Dataset
    target: str
    """The name of the class column."""
    keys: dict[str, Texts]
    """The identifier and group columns, which tie each row to its source."""


def read(path: Path, options: TableOptions) -> Reading:
    table = samples.load(path, options)
    target = table.target = _target(table, options) if table.target is None else table.target
    if options.group is not None and table.group is None:
        table.group = table.find(options.group, "--group")
    if table.group == target:
        raise InputError("--group and --target name the same column, so no class could ever be learnt.")
    table = _labelled_rows(table, target)
    y = labels.classes(table, target, options.label_case)
    groups = None if table.group is None else labels.groups(table, table.group)
    grouping = [] if table.group is None else [table.group]
    features = Features(table, options)
    X, names = features.matrix({target, *grouping} | table.find_all(options.drop, "--drop"))
    is_anonymous = not table.named and names[-1] == f"x{len(names) - 1}"
    data = Dataset.of(
        X,
        y,
        feature_names=None if is_anonymous else names,
        groups=groups,
        about=About(name=path.name),
        notes=table.notes,
    )
    keys = {table.title(column): table.cells(column) for column in sorted(features.identifiers + grouping)}
    return Reading(data, table.title(target), keys)


def _target(table: Table, options: TableOptions) -> int:
    if options.target is not None:
        places = find_columns(table.names, options.target)
        # A row of classes that was taken for the header repeats itself, as no header does.
        is_row = places == [0] and 3 * len(set(table.names)) < len(table.names) and all(table.names)
        if is_row or (not places and loose(options.target) in map(loose, table.cells(0)[:100_000].tolist())):
            raise InputError(
                f"{options.target!r} heads a row, not a column. If each column is a sample, "
                "give --samples-in columns."
            )
        return table.find(options.target, "--target")
    likely = [name for name in table.names if loose(name) in LABEL_NAMES]
    hint = f"Perhaps {likely[0]!r}?" if likely else "Its name will do, or its number, or `last`."
    known = listed(map(table.title, range(len(table.names))), 12)
    raise InputError(f"Say with --target which column holds the class. {hint} The columns are {known}.")


def _labelled_rows(table: Table, target: int) -> Table:
    """Without totals, and without rows that have no class, such as a row of units or a footnote."""
    missing = labels.is_missing(table.cells(target))
    if 2 * missing.sum() > len(missing):
        raise InputError(
            f"{table.title(target)!r} is empty in {missing.sum():,} of the {len(missing):,} rows. "
            "Give each row its class, or remove the rows that have none."
        )
    unused = missing | _is_summary(table) | _is_remark(table, target)
    if unused.any():
        places = ", ".join(map(str, table.rows[unused][:8])) + (", ..." if unused.sum() > 8 else "")
        table.notes.append(
            f"Left out for having no class, or as totals or remarks: {unused.sum():,} of {len(unused):,} "
            f"samples ({table.row_word} {places})."
        )
    return table.only(~unused)


def _is_summary(table: Table) -> Flags:
    """The last rows, where a word such as Total stands that is nowhere else in its column."""
    summary = np.zeros(len(table.rows), dtype=bool)
    for column in sorted(table.text)[:3]:
        cells = table.text[column]
        for row in range(max(0, len(cells) - 4), len(cells)):
            if _SUMMARY.fullmatch(tidy(cells[row]).rstrip(":")) and (cells == cells[row]).sum() == 1:
                summary[row] = True
    return summary


def _is_remark(table: Table, target: int) -> Flags:
    """Footnotes, units and repeated headers: no number in the row, and in the class column no real class."""
    spellings, codes = distinct(table.cells(target))
    is_odd = (np.bincount(codes) == 1) | np.array([tidy(cell) == table.names[target] for cell in spellings])
    others = [cells for column, cells in table.text.items() if column != target]

    def has_number(row: int) -> bool:
        return not np.isnan(table.numbers[row]).all() or any(numerals.is_number(c[row]) for c in others)

    remark = np.zeros(len(codes), dtype=bool)
    odd = np.flatnonzero(is_odd[codes])
    # With many odd rows the target is at fault, and that gets its own message.
    if 0 < len(odd) <= 20 and any(map(has_number, range(0, len(codes), len(codes) // 20 + 1))):
        remark[odd] = [not has_number(row) for row in odd.tolist()]
    return remark
