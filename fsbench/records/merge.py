"""Joining the folders of several runs, such as the shards of one."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from fsbench.core.errors import InputError
from fsbench.core.storage import atomic_file
from fsbench.records import codec
from fsbench.records.metrics import METRICS
from fsbench.records.reading import read_record, read_selection, scores_files, selection_files, settings_in
from fsbench.records.schema import Record, Scores
from fsbench.records.store import NAMES_FILE, Latest, Shown, Store

MAX_LISTED = 10


def merge(sources: Sequence[Store], target: Store) -> int:
    """Copy the records into the target as they are, and count the cells. A conflict stops it beforehand."""
    stores = [target, *sources]
    cells: dict[Path, list[tuple[Store, Record]]] = {}
    for store in stores:
        for path in (path for home in store.homes() for path in _selection_files(home)):
            cells.setdefault(path.relative_to(store.records), []).append((store, read_record(path)))
    conflicts = [*_cell_conflicts(cells), *_view_conflicts(stores), *_version_conflicts(stores)]
    if conflicts := list(dict.fromkeys(conflicts)):
        listed = "".join(f"\n  {conflict}" for conflict in conflicts[:MAX_LISTED])
        raise InputError(f"Nothing was merged, because of {len(conflicts)} conflicts:{listed}")

    for store in sources:
        for home in store.homes():
            target.set_view(target.records / home.relative_to(store.records), store.view(home))
        for path in store.latest_files():
            _copy(path, store, target)
    for place, versions in cells.items():
        # A success goes last, since it was the retry of a failure.
        for store, _ in sorted(versions, key=lambda version: version[1].status == "ok"):
            is_kept = versions[0][0] is target and versions[0][1].status == "ok"
            path = store.records / place
            for file in *scores_files(path), *path.parent.glob(NAMES_FILE), path:
                _copy(file, store, target, replace=not is_kept)
    recorded = {card.about.name for card in target.data_cards()}
    for absence in (absence for store in stores for absence in store.absences()):
        if absence.name in recorded:
            target.clear_absence(absence.name)
        else:
            target.save_absence(absence)
    return len(cells)


def _selection_files(home: Path) -> list[Path]:
    return [path for folder in settings_in(home) for path in selection_files(folder)]


def _copy(path: Path, source: Store, target: Store, replace: bool = True) -> None:
    destination = target.records / path.relative_to(source.records)
    if source is not target and (replace or not destination.exists()):
        with atomic_file(destination) as file:
            file.write(path.read_bytes())


def _cell_conflicts(cells: dict[Path, list[tuple[Store, Record]]]) -> Iterator[str]:
    for versions in cells.values():
        holder, held = max(versions, key=lambda version: version[1].status == "ok")
        for store, record in versions:
            if fault := _difference(held, record):
                cell = f"{record.selector.label} on {record.data.about.title}"
                yield f"{cell} has {fault} in {holder.folder} and {store.folder}"


def _difference(one: Record, other: Record) -> str:
    """A failure does not differ from a success of the same cell."""
    if one.selection.key != other.selection.key:
        return "different code or parameters"
    if one.selection.status == other.selection.status and one.selection.identity != other.selection.identity:
        return "different results"
    held = {scores.learner: scores for scores in one.scores}
    if any(_disagree(held[s.learner], s, one.setting.metric) for s in other.scores if s.learner in held):
        return "different results"
    return ""


def _disagree(one: Scores, other: Scores, metric: str) -> bool:
    if one.tally is None or other.tally is None:
        return False
    first, second = (METRICS[metric].by_fold(tally) for tally in (one.tally, other.tally))
    return not np.allclose(first, second, rtol=0, atol=1e-9, equal_nan=True)


def _view_conflicts(stores: Sequence[Store]) -> Iterator[str]:
    shown: dict[Path, tuple[Store, Shown]] = {}
    for store in stores:
        for home in store.homes():
            holder, held = shown.setdefault(home.relative_to(store.records), (store, store.view(home)))
            if held != store.view(home):
                title = read_selection(_selection_files(home)[0]).data.about.title
                where = f"{holder.folder} and {store.folder}"
                yield f"{title} differs in data, seed, sizes or learners in {where}"


def _version_conflicts(stores: Sequence[Store]) -> Iterator[str]:
    latest: dict[Path, tuple[Store, Latest]] = {}
    for store in stores:
        for path in store.latest_files():
            version = codec.load(path, Latest)
            holder, held = latest.setdefault(path.relative_to(store.records), (store, version))
            if held != version:
                yield f"{path.stem} was last run with different code in {holder.folder} and {store.folder}"
