"""Finding subjects with several rows. Split between folds, they let a model score by recognising them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fsbench.core.arrays import Ints
from fsbench.data.splits import FOLDS
from fsbench.tables import identifiers, labels
from fsbench.tables.table import Table, distinct

MANY_SUBJECTS = 10
_SEPARATOR = re.compile(r"(?<=[^\W_])(?=[-_.:/#]+\w| \w*\d)")
_NUMBER_MEETS_LETTER = re.compile(r"(?<=\d)(?=[A-Za-z])")
_EQUIPMENT = re.compile(r"(?i)plate|well|batch|site|cent(?:er|re)|lane|chip|run|rack|cohort|class|group")
_WELL = re.compile(r"\W?_?([A-P])\d\d?")
_SUBJECT_CODE = re.compile(r"(?i)(?:s|p|id|sub|subj|subject|pt|patient|participant)[-_ ]?\d+")
_MOST_STEM_PARTS = 3
_PROBE = 2000


@dataclass(frozen=True, eq=False)
class Subjects:
    column: int
    groups: Ints
    example: str = ""
    """A stem and a name that has it, if the subjects are known by their stems."""

    @property
    def count(self) -> int:
        return int(self.groups.max()) + 1


def are_subjects(name: str, spellings: list[str], codes: Ints, y: Ints) -> bool:
    """Tell a column whose repeated values name subjects from an ordinary category."""
    rows, count = len(codes), len(spellings)
    has_digits = all(any(map(str.isdigit, cell)) for cell in spellings[:50] if cell)
    is_many = count >= max(MANY_SUBJECTS, rows**0.5 / 2)
    if identifiers.names_subjects(name):
        return is_many or (count > 2 and has_digits) or (count >= FOLDS and _have_one_target(codes, y))
    if identifiers.names_identifiers(name) and is_many and (has_digits or identifiers.words(name) == "name"):
        return not _EQUIPMENT.search(name)
    if not is_many or rows - count < MANY_SUBJECTS:
        return False
    # Whatever the column is called, a subject has one target, or a code such as S01 and its rows together.
    is_together = np.count_nonzero(np.diff(codes)) + 1 == count
    return _have_one_target(codes, y) or (is_together and all(map(_SUBJECT_CODE.fullmatch, spellings)))


def _have_one_target(codes: Ints, y: Ints) -> bool:
    """Say whether each value goes with one target, where chance would have given many of them two."""
    last = np.zeros(codes.max() + 1, dtype=y.dtype)
    last[codes] = y
    counts = np.bincount(codes)
    chance_of_two = 1 - ((np.bincount(y) / len(y)) ** 2).sum()
    return bool((last[codes] == y).all() and chance_of_two * (counts - 1).sum() >= 4)


def find(table: Table, columns: Iterable[int], y: Ints, n_classes: int) -> Subjects | None:
    """Choose among identifier columns the subjects that repeat and are enough to make folds of."""
    found = []
    for column in columns:
        name, cells = table.names[column], table.column(column)
        spellings, codes = distinct(cells)
        # Row numbers repeat where two tables were stacked, and name nobody.
        is_counter = not name and all(map(str.isdigit, spellings))
        is_named = (
            identifiers.names_identifiers(name)
            or column in table.row_names
            or (not name and any(table.names))
        )
        repeats = len(spellings) < len(codes) and not is_counter
        if repeats and (
            are_subjects(name, spellings, codes, y) or (is_named and 2 * len(spellings) > len(codes))
        ):
            found.append(Subjects(column, labels.numbered(spellings, codes)))
        if (
            cells.dtype.kind not in "biuf"
            and not _EQUIPMENT.search(name)
            and not identifiers.are_dates(spellings)
        ):
            found += _by_stem(column, spellings, codes, y)
    found = [one for one in found if one.count < len(y)]
    usable = [one for one in found if one.count >= max(FOLDS, 2 * n_classes)]
    if too_few := [one for one in found if not (usable or one.example)]:
        table.notes.append(
            f"{table.title(too_few[0].column)!r} has only {too_few[0].count} values, too few to make "
            "folds of, so the folds are by row. If it names subjects, the scores are too high: give --group."
        )

    def merit(one: Subjects) -> tuple[bool, bool, int]:
        """Larger groups hold the smaller ones, so they are safer, unless they are few."""
        is_many = one.count >= MANY_SUBJECTS
        return (
            identifiers.names_subjects(table.names[one.column]),
            is_many,
            -one.count if is_many else one.count,
        )

    return max(usable, key=merit, default=None)


def _by_stem(column: int, spellings: list[str], codes: Ints, y: Ints) -> Iterable[Subjects]:
    """Cut S01_v1_2 into S01_v1 and _2, then into S01 and _v1_2, and yield the cuts that show subjects."""
    earlier: tuple[str, ...] = ()
    for parts in range(1, _MOST_STEM_PARTS + 1):
        first_stems, endings = zip(*(_cut(name, parts) for name in spellings[:_PROBE]), strict=True)
        if first_stems == earlier or 2 * endings.count("") > len(endings):
            return
        earlier = first_stems
        # An ending that counts a subject's rows repeats. That of sample_1 to sample_500 does not.
        is_counted = 2 * len(set(endings)) <= len(endings)
        if _is_equipment(first_stems, endings) or not (
            is_counted or 2 * len(set(first_stems)) <= len(endings)
        ):
            continue
        stem_codes, stems = pd.factorize(np.array([_cut(name, parts)[0] for name in spellings], dtype=object))
        groups = labels.numbered(stems.tolist(), stem_codes[codes])
        subjects = Subjects(column, groups, f"{stems[0]!r} in {spellings[0]!r}")
        size, most = len(codes) / subjects.count, 50 if subjects.count >= MANY_SUBJECTS else 20
        is_small = size <= most or _SUBJECT_CODE.fullmatch(stems[0])
        if size > 1.05 and is_small and (is_counted or _have_one_target(groups, y)):
            yield subjects


def _is_equipment(stems: Sequence[str], endings: Sequence[str]) -> bool:
    """Say whether the stems are plates, batches or sites, by their words or by endings such as B07."""
    wells = [_WELL.fullmatch(ending) for ending in endings]
    is_plate = all(wells) and len({well[1] for well in wells if well}) > 2
    return is_plate or all(_EQUIPMENT.search(re.split(r"(?<=\d)[-_ ]", stem)[-1]) for stem in stems[:50])


def _cut(name: str, parts: int) -> tuple[str, str]:
    """Split a name before its last parts. One without separators may still have parts, as S01a has."""
    pattern = _SEPARATOR if _SEPARATOR.search(name) else _NUMBER_MEETS_LETTER
    ends = [match.start() for match in pattern.finditer(name)][-parts:]
    return (name[: ends[0]], name[ends[0] :]) if ends else (name, "")
