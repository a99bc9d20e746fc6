"""Reading the records in the folder of one setting, whatever their format."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from fsbench.records import codec, format_1
from fsbench.records.schema import FAMILIES, LearnerCard, Record, Scores, Selection

# The folder may hold the user's files too. Only what has these names is read.
_SETTING_NAME = re.compile(r"[0-9a-f]{12}")
_SELECTION_NAME = re.compile(r"[\w-]+\.json", re.ASCII)


def settings_in(home: Path) -> list[Path]:
    """Return the folders of a data set's settings that hold a selection."""
    folders = (folder for folder in home.glob("*/") if _SETTING_NAME.fullmatch(folder.name))
    return sorted(folder for folder in folders if any(_selections_in(folder)))


def selection_files(folder: Path) -> list[Path]:
    return sorted(_selections_in(folder))


def _selections_in(folder: Path) -> Iterator[Path]:
    return (path for path in folder.glob("*.json") if _SELECTION_NAME.fullmatch(path.name))


def scores_files(selection_file: Path) -> list[Path]:
    return sorted(selection_file.parent.glob(f"{selection_file.stem}.*.json"))


def read_setting(folder: Path) -> list[Record]:
    return [read_record(path) for path in selection_files(folder)]


def read_selection(path: Path) -> Selection:
    return codec.decode(path, _built).selection


def read_record(path: Path, *, skip_damaged_scores: bool = False) -> Record:
    """Read a selection with all the scores that belong to it."""
    record = codec.decode(path, _built)
    if record.scores:
        return record
    identity, found = record.selection.identity, []
    for file in scores_files(path):
        try:
            found.append(codec.load(file, Scores))
        except codec.Damaged:
            if not skip_damaged_scores:
                raise
    belonging = (scores for scores in found if scores.selection == identity)
    return replace(record, scores=tuple(sorted(belonging, key=lambda scores: listing_order(scores.learner))))


def with_learners(record: Record, learners: Sequence[LearnerCard]) -> Record | None:
    """Return the record with just these learners' scores, or None if it lacks any."""
    held = {scores.learner: scores for scores in record.scores}
    if not learners or not all(learner in held for learner in learners):
        return None
    return replace(record, scores=tuple(held[learner] for learner in learners))


def listing_order(learner: LearnerCard) -> tuple[int, str]:
    return FAMILIES.index(learner.family), learner.name


def _built(version: int, fields: dict[str, Any]) -> Record:
    return format_1.migrated(fields) if version == 1 else Record(codec.rebuilt(Selection, fields), ())
