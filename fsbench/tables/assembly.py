"""From a table to a data set: which rows count, and which columns are target, group and features."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fsbench.core.arrays import Flags, Ints
from fsbench.core.errors import InputError
from fsbench.data.dataset import About, Dataset
from fsbench.data.target import Target
from fsbench.tables import identifiers, labels, numerals, subjects
from fsbench.tables.features import Features, unique_names
from fsbench.tables.names import TARGET_NAMES, find_columns, loose, tidy
from fsbench.tables.options import TableOptions
from fsbench.tables.table import Table, distinct

_SUMMARY = re.compile(r"(?:grand |sub)?totals?|sum|mean|average|median|summe|gesamt|合计|合計", re.IGNORECASE)
_MOST_REMARKS = 20


@dataclass(frozen=True, eq=False)
class Reading:
    """A data set, and what ties it to the file or frame that it came from."""

    data: Dataset
    target: str
    """The name of the target's column."""
    columns: Ints
    """Each feature's position among the table's own columns."""
    keys: pd.DataFrame
    """The identifier and group columns. The index holds what the source calls each of the data set's rows."""
    row_word: str

    def row_name(self, row: int) -> str:
        """Name a row of the data set as the user would find it, such as `row 17 (S03_2)`."""
        place = tidy(self.keys.index[row])
        known = [key for key in map(tidy, self.keys.iloc[row].dropna().tolist()) if key not in ("", place)]
        return f"{self.row_word} {place}" + (f" ({known[0]})" if known else "")


def assemble(table: Table, options: TableOptions, name: str = "") -> Reading:
    """Make a data set of a table, whether that came from a file or from a Python caller."""
    target = table.target = _target(table, options) if table.target is None else table.target
    if options.group is not None and table.group is None:
        table.group = table.find(options.group, "--group")
    if table.group == target:
        raise InputError("--group and --target name the same column, so nothing could ever be learnt.")
    table = _labelled_rows(table, target)
    y, task = labels.target(table, target, options)
    task = Target.of(y, len(y), task, table.names[target]).task
    dropped, kept = table.find_all(options.drop, "--drop"), table.find_all(options.keep, "--keep")
    roles = {target} if table.group is None else {target, table.group}

    features = Features(table, options, pd.factorize(y)[0])
    columns = features.choose(roles | dropped, kept)
    keys = {column for column, verdict in features.verdicts.items() if verdict == "identifier"}
    groups = None if table.group is None else labels.groups(table, table.group)
    # Dropping a subject's name does not make the subject's rows independent.
    unused = {c for c in dropped | table.annotations if identifiers.names_identifiers(table.names[c])}
    n_classes = int(features.y.max()) + 1 if task == "classification" else 0
    found = (
        None
        if groups is not None
        else subjects.find(table, sorted((keys | unused) - roles - kept), features.y, n_classes)
    )
    if found is not None and not options.no_groups:
        groups, roles = found.groups, roles | {found.column}
        table.notes.append(_subjects_note(table, found))
    table.notes += features.notes(unmentioned=table.row_names | roles)
    if not columns:
        raise InputError(" ".join(["No column is left to select from.", *table.notes]))

    X, categories = features.matrix(columns)
    names = unique_names([table.title(column) for column in columns], table.notes)
    if table.sparse_columns is None and np.isinf(X).any():
        row, feature = np.argwhere(np.isinf(X))[0]
        raise InputError(
            f"The value in {table.where(row)} of {names[feature]!r} is infinite. Mend it or leave it empty."
        )
    is_anonymous = table.is_matrix and all(name == f"x{place}" for place, name in enumerate(names))
    data = Dataset.of(
        X,
        y,
        task=task,
        feature_names=None if is_anonymous else names,
        categories=categories,
        groups=groups,
        about=About(name=name),
        notes=table.notes,
    )
    key_columns = {
        table.title(column): table.column(column).array for column in sorted(keys | roles - {target})
    }
    key_frame = pd.DataFrame(key_columns, index=table.frame.index)
    return Reading(data, table.title(target), np.array(columns), key_frame, table.row_word)


def _subjects_note(table: Table, found: subjects.Subjects) -> str:
    title = repr(table.title(found.column))
    source = f"the stems of {title}, such as {found.example}" if found.example else title
    return (
        f"Subjects repeat, so the rows of each stay in one fold: {found.count:,} subjects, by {source}. "
        "--group names another column, and --no-groups turns this off."
    )


def _target(table: Table, options: TableOptions) -> int:
    if options.target is None:
        likely = [name for name in table.names if loose(name) in TARGET_NAMES]
        hint = f"Perhaps {likely[0]!r}?" if likely else "Its name will do, or its number, or `last`."
        raise InputError(f"Say with --target which column is to be predicted. {hint} {table.contents()}")
    columns = find_columns(table.names, options.target)
    # A row of classes that was taken for the header repeats itself, as no header does.
    is_row = columns == [0] and 3 * len(set(table.names)) < len(table.names) and all(table.names)
    if is_row or (
        not columns and loose(options.target) in map(loose, distinct(table.column(0).iloc[:100_000])[0])
    ):
        raise InputError(
            f"{options.target!r} heads a row, not a column. If each column is a sample, "
            "give --samples-in columns."
        )
    return table.find(options.target, "--target")


def _labelled_rows(table: Table, target: int) -> Table:
    """Leave out totals, and rows that have no target, such as a row of units or a footnote."""
    missing = labels.is_missing(table.column(target))
    if 2 * missing.sum() > len(missing) or not len(missing):
        raise InputError(
            f"{table.title(target)!r} is empty in {missing.sum():,} of the {len(missing):,} rows. "
            "Give each row its target, or remove the rows that have none."
        )
    unused = missing if table.is_matrix else missing | _is_summary(table) | _is_remark(table, target)
    if unused.any():
        places = ", ".join(map(str, table.frame.index[unused][:8])) + (", ..." if unused.sum() > 8 else "")
        table.notes.append(
            f"Left out for having no target, or as totals or remarks: {unused.sum():,} of {len(unused):,} "
            f"samples ({table.row_word} {places})."
        )
    return table.only(~unused)


def _words_in(table: Table, row: int, text: list[int]) -> dict[int, str]:
    """Return the row's cells that are neither empty nor numbers, by column."""
    cells = {column: table.frame[column].iloc[row] for column in text}
    words = {column: tidy(cell) for column, cell in cells.items() if cell is not None and cell is not pd.NA}
    return {c: word for c, word in words.items() if word and not numerals.is_number(word)}


def _is_summary(table: Table) -> Flags:
    """Mark the last rows if their only word is one such as Total, which is nowhere else in its column."""
    summary, text = np.zeros(len(table.frame), dtype=bool), table.text_columns()[:20]
    for row in range(len(summary))[-4:]:
        words = _words_in(table, row, text)
        for column, word in words.items():
            if len(set(words.values())) == 1 and _SUMMARY.fullmatch(word.rstrip(":")):
                summary[row] = table.cells(column).count(word) == 1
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
