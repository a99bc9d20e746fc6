"""Finding subjects with several rows. Split between folds, they let a model score by recognising them."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from fsbench.core.arrays import Ints
from fsbench.data.splits import FOLDS
from fsbench.tables import identifiers, labels, vocabulary
from fsbench.tables.table import Table, distinct

MANY_SUBJECTS = 10
# A name is cut by the first of these that it has: S01_1 or S01 (1), then S01a, then ann1.
_JOINTS = (
    re.compile(r"(?<=[^\W_])(?=[-_.:/#]+\w| \w*\d| ?\(\w)"),
    re.compile(r"(?<=\d)(?=[A-Za-z])"),
    re.compile(r"(?<=[A-Za-z]{3})(?=\d+$)"),
)
_RATIO = re.compile(r"\d+/\d+")  # A blood pressure has no stem.
_WELL = re.compile(r"\W?_?([A-P])\d\d?")
_SUBJECT_CODE = re.compile(r"(?i)(?<![^\W_])(?:s|p|id|sub|subj|subject|pt|patient|participant)[-_ ]?\d+")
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
    has_one_target = _have_one_target(codes, y)
    if name in vocabulary.SUBJECT:
        return is_many or (count > 2 and has_digits) or (count >= FOLDS and has_one_target)
    if count < FOLDS:
        return False
    is_together = np.count_nonzero(np.diff(codes)) + 1 == count
    # In a category, as a rule, some value is common.
    is_spread = is_many and 5 * np.bincount(codes)[list(map(bool, spellings))].max() <= rows
    if name in vocabulary.PERHAPS_SUBJECT and (is_together or has_one_target):
        return True
    if name in vocabulary.PERHAPS_SUBJECT and is_spread and name not in vocabulary.ALSO_MEASURED:
        return True
    if name in vocabulary.IDENTIFIER and is_spread and (has_digits or vocabulary.words(name) == "name"):
        return not (vocabulary.EQUIPMENT.search(name) or name in vocabulary.KIND)
    # Whatever the column is called, a subject has one target, or a code such as S01 and its rows together.
    if is_together and 2 * count <= rows and all(map(_SUBJECT_CODE.fullmatch, spellings)):
        return True
    if not has_one_target or (rows - count < MANY_SUBJECTS and 2 * count > rows):
        return False
    # A few large, scattered sets of words are a category that happens to decide the target.
    is_like_subjects = is_together or has_digits or count >= min(3 * MANY_SUBJECTS, rows / 12)
    return is_like_subjects if is_many else is_together and has_digits


def _have_one_target(codes: Ints, y: Ints, evidence: int = 4) -> bool:
    """Say whether each value goes with one target, where chance would have given `evidence` of them two."""
    last = np.zeros(codes.max() + 1, dtype=y.dtype)
    last[codes] = y
    counts = np.bincount(codes)
    chance_of_two = 1 - ((np.bincount(y) / len(y)) ** 2).sum()
    return bool((last[codes] == y).all() and chance_of_two * (counts - 1).sum() >= evidence)


def find(table: Table, columns: Iterable[int], y: Ints, n_classes: int) -> Subjects | None:
    """Choose among identifier columns the subjects that repeat and are enough to make folds of."""
    found = [one for column in columns for one in _candidates(table, column, y) if one.count < len(y)]
    usable = [one for one in found if one.count >= max(FOLDS, 2 * n_classes)]
    if too_few := [one for one in found if not (usable or one.example)]:
        table.notes.append(
            f"{table.title(too_few[0].column)!r} has only {too_few[0].count} values, too few to make "
            "folds of, so the folds are by row. If it names subjects, the scores are too high: give --group."
        )

    def merit(one: Subjects) -> tuple[bool, bool, int]:
        """Larger groups hold the smaller ones, so they are safer, unless they are few."""
        is_many = one.count >= MANY_SUBJECTS
        is_named = table.names[one.column] in vocabulary.SUBJECT
        return is_named, is_many, -one.count if is_many else one.count

    return max(usable, key=merit, default=None)


def _candidates(table: Table, column: int, y: Ints) -> Iterator[Subjects]:
    name, cells = table.names[column], table.column(column)
    spellings, codes = distinct(cells)
    # Row numbers repeat where two tables were stacked, and name nobody.
    is_counter = not name and all(map(str.isdigit, spellings))
    if len(spellings) < len(codes) and not is_counter:
        is_index = column in table.row_names or (not name and any(table.names))
        is_named = is_index or (name in vocabulary.IDENTIFIER and name not in vocabulary.PERSONAL_NAME)
        if (is_named and 2 * len(spellings) > len(codes)) or are_subjects(name, spellings, codes, y):
            yield Subjects(column, labels.numbered(spellings, codes))
    if cells.dtype.kind in "biuf" or vocabulary.EQUIPMENT.search(name) or identifiers.are_dates(spellings):
        return
    if all(map(_RATIO.fullmatch, filter(None, spellings[:50]))):
        return
    by_stem = partial(_by_stem, column, spellings, codes, y)
    # S01_v1_2 is cut into S01_v1 and _2, then into S01 and _v1_2.
    cuts = [partial(_cut, parts=parts) for parts in range(1, _MOST_STEM_PARTS + 1)]
    found = list(filter(None, map(by_stem, cuts)))
    yield from found
    if all(one.count < MANY_SUBJECTS for one in found) and (by_code := by_stem(_cut_at_code)):
        yield by_code


def _by_stem(
    column: int, spellings: list[str], codes: Ints, y: Ints, cut: Callable[[str], tuple[str, str]]
) -> Subjects | None:
    """Return the subjects that this way of cutting the names into stem and ending shows, if any."""
    stems, endings = zip(*map(cut, spellings[:_PROBE]), strict=True)
    if 2 * endings.count("") > len(endings) or _is_equipment(stems, endings):
        return None
    # An ending that counts a subject's rows repeats. That of sample_1 to sample_500 does not.
    is_counted = 2 * len(set(endings)) <= len(endings)
    probed = codes < _PROBE
    if not is_counted:
        is_shared = 1 < len(set(stems)) <= len(stems) / 2
        if not (is_shared and _have_one_target(labels.numbered(stems, codes[probed]), y[probed], evidence=0)):
            return None
    groups = labels.numbered([cut(name)[0] for name in spellings], codes)
    subjects = Subjects(column, groups, f"{stems[0]!r} in {spellings[0]!r}")
    size = len(codes) / subjects.count
    is_small = size <= (50 if subjects.count >= MANY_SUBJECTS else 20) or _SUBJECT_CODE.fullmatch(stems[0])
    return subjects if size > 1.05 and ((is_counted and is_small) or _have_one_target(groups, y)) else None


def _is_equipment(stems: Sequence[str], endings: Sequence[str]) -> bool:
    """Say whether the stems are plates, batches or sites, by their words or by endings such as B07."""
    wells = [_WELL.fullmatch(ending) for ending in endings]
    is_plate = all(wells) and len({well[1] for well in wells if well}) > 2
    last_words = (re.split(r"(?<=\d)[-_ ]", stem)[-1] for stem in stems[:50])
    return is_plate or all(map(vocabulary.EQUIPMENT.search, last_words))


def _cut(name: str, parts: int) -> tuple[str, str]:
    """Split a name before its last parts, or before all but the first if it has fewer."""
    for joint in _JOINTS:
        if ends := [match.start() for match in joint.finditer(name)]:
            end = ends[-parts:][0]
            return name[:end], name[end:]
    return name, ""


def _cut_at_code(name: str) -> tuple[str, str]:
    """Split visit2_S01 into the subject's code and the rest."""
    code = _SUBJECT_CODE.search(name)
    return (code[0], name.replace(code[0], "")) if code else (name, "")
