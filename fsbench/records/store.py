"""The folder of results.

records/PROTOCOL/DATA_SET/SETTING/SELECTOR.json           a selection
records/PROTOCOL/DATA_SET/SETTING/SELECTOR.LEARNER.json   one learner's scores for it
records/PROTOCOL/DATA_SET/SETTING/@features.json          the features' names, if they have any
records/PROTOCOL/DATA_SET/current                         the settings and learners that reports show
records/latest/EVALUATION/SELECTOR.json                   the version of a selector that was run last
records/absent/DATA_SET.json                              why a data set has no records
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from fsbench.core.arrays import digest
from fsbench.core.errors import InputError
from fsbench.core.names import slug
from fsbench.core.storage import write_text
from fsbench.records import codec
from fsbench.records.reading import read_selection, read_setting, selection_files, settings_in, with_learners
from fsbench.records.schema import (
    PROTOCOLS,
    Absence,
    DataCard,
    FeatureNames,
    LearnerCard,
    Record,
    Selection,
    Setting,
)

NAMES_FILE = "@features.json"
STALE = "An earlier version of this selector made it. Run the selector on this data set again."

# The folder may hold the user's files too. Only what has such a name is removed.
_LEFTOVER_NAME = re.compile(r"\.[0-9a-f]{32}\.partial")


@dataclass(frozen=True)
class Shown:
    """What reports show of one data set under one protocol."""

    settings: tuple[str, ...]
    """The names of the settings' folders, one for each seed."""
    learners: tuple[LearnerCard, ...] = ()
    """With none, each record shows all the learners that it has."""


@dataclass(frozen=True)
class Latest:
    code: str


class Store:
    """Another seed, size list or copy is another setting. Each keeps its records, and the last run shows."""

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder)
        self.records = self.folder / "records"
        self.cache = self.folder / "cache"
        self.logs = self.folder / "logs"

    def require(self) -> "Store":
        if not self.records.is_dir():
            raise InputError(
                f"{self.folder} holds no records. Make some with `fsbench run --out {self.folder}`."
            )
        return self

    def current(self) -> list[Record]:
        """Return what reports show. The results of a selector's earlier versions read as `stale`."""
        records = []
        for home in self.homes():
            view = self.view(home)
            for record in (record for name in view.settings for record in read_setting(home / name)):
                if shown := with_learners(record, view.learners or record.learners):
                    records.append(_as_stale(shown) if self.is_stale(shown.selection) else shown)
        return records

    def is_stale(self, selection: Selection) -> bool:
        """Say whether another version of the selector has been run in this folder since."""
        path = self._latest_path(selection)
        return codec.is_record(path) and codec.load(path, Latest).code != selection.selector.code

    def all(self) -> list[Record]:
        return [
            record for home in self.homes() for folder in settings_in(home) for record in read_setting(folder)
        ]

    def hidden_settings(self) -> int:
        """Count the settings that have records and that reports do not show."""
        return sum(len(settings_in(home)) - len(self.view(home).settings) for home in self.homes())

    def homes(self) -> list[Path]:
        """Return the folder of each protocol and data set."""
        homes = (
            home for protocol in sorted(PROTOCOLS) for home in sorted(self.records.glob(f"{protocol}/*/"))
        )
        return [home for home in homes if settings_in(home)]

    def view(self, home: Path) -> Shown:
        present, pointer = [folder.name for folder in settings_in(home)], home / "current"
        text = pointer.read_text(errors="replace").strip() if pointer.is_file() else ""
        # Format 1 wrote the name of one setting.
        view = codec.load(pointer, Shown) if text.startswith("{") else Shown((text,))
        if shown := tuple(name for name in view.settings if name in present):
            return replace(view, settings=shown)
        if len(present) > 1:
            raise InputError(
                f"{pointer} does not name one of the settings beside it. Run that data set again."
            )
        return Shown(tuple(present))

    def home(self, data: DataCard, protocol: str) -> Path:
        return self.records / protocol / slug(data.about.title)

    def setting_folder(self, data: DataCard, setting: Setting) -> Path:
        return self.home(data, setting.protocol) / digest(data.digest, data.about.copy, asdict(setting))[:12]

    def path(self, selection: Selection) -> Path:
        folder = self.setting_folder(selection.data, selection.setting)
        return folder / f"{slug(selection.selector.label)}.json"

    def log_path(self, selection: Selection) -> Path:
        return (self.logs / self.path(selection).relative_to(self.records)).with_suffix(".log")

    def data_cards(self) -> list[DataCard]:
        """Return the card of each setting, read from one of its records."""
        cards = []
        for folder in (folder for home in self.homes() for folder in settings_in(home)):
            with suppress(codec.Damaged):  # Whoever needs its figures reports it.
                cards.append(read_selection(selection_files(folder)[0]).data)
        return cards

    def feature_names(self, selection: Selection) -> tuple[str, ...] | None:
        path = self.path(selection).with_name(NAMES_FILE)
        return codec.load(path, FeatureNames).names if path.exists() else None

    def absences(self) -> list[Absence]:
        return [codec.load(path, Absence) for path in _ours(self.records.glob("absent/*.json"))]

    def latest_files(self) -> list[Path]:
        return _ours(self.records.glob("latest/*/*.json"))

    def save(self, record: Record, learners: Sequence[LearnerCard] = ()) -> None:
        """Write the parts that differ from what is stored.

        A data set's first record shows at once, with the `learners` that it will have.
        """
        path = self.path(record.selection)
        is_first = not settings_in(path.parent.parent)
        for scores in record.scores:
            _update(path.with_suffix(f".{slug(scores.learner.name)}.json"), scores)
        if is_first:
            self.set_view(path.parent.parent, Shown((path.parent.name,), tuple(learners)))
        elif not (pointer := path.parent.with_name("current")).exists():
            _update(pointer, self.view(pointer.parent))
        _update(path, record.selection)

    def save_feature_names(self, selection: Selection, names: tuple[str, ...]) -> None:
        _update(self.path(selection).with_name(NAMES_FILE), FeatureNames(names))

    def save_absence(self, absence: Absence) -> None:
        path = self._absence_path(absence.name)
        if not path.exists() or codec.is_record(path):
            _update(path, absence)

    def clear_absence(self, name: str) -> None:
        if codec.is_record(path := self._absence_path(name)):
            path.unlink()

    def mark_latest(self, selection: Selection) -> None:
        """Make the results of this selector's other versions stale."""
        _update(self._latest_path(selection), Latest(selection.selector.code))

    def show(self, records: list[Record]) -> None:
        """Make reports show these records' settings and learners. All are of one data set and protocol."""
        folders = [self.path(record.selection).parent for record in records]
        view = Shown(tuple(sorted({folder.name for folder in folders})), records[0].learners)
        self.set_view(folders[0].parent, view)
        self.clear_absence(records[0].data.about.name)

    def set_view(self, home: Path, view: Shown) -> None:
        _update(home / "current", view)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Admit one writer at a time. The system lifts the lock when its process dies."""
        import filelock

        for private in self.cache, self.logs:
            if not private.exists():  # A folder of that name may be the user's own.
                write_text(private / ".gitignore", "*\n")
        lock = filelock.FileLock(self.cache / "fsbench.lock")
        try:
            lock.acquire(blocking=False)
        except filelock.Timeout:
            raise InputError(
                f"Another run is writing to {self.folder}. Wait for it, or use another --out."
            ) from None
        try:
            self.records.mkdir(exist_ok=True)
            for path in (*self.records.rglob(".*.partial"), *self.cache.rglob(".*.partial")):
                if _LEFTOVER_NAME.fullmatch(path.name):
                    path.unlink(missing_ok=True)
            yield
        finally:
            lock.release()

    def _absence_path(self, name: str) -> Path:
        return self.records / "absent" / f"{slug(name)}.json"

    def _latest_path(self, selection: Selection) -> Path:
        name = f"{slug(selection.selector.name)}.json"
        return self.records / "latest" / str(selection.setting.evaluation) / name


def _as_stale(record: Record) -> Record:
    old = record.selection
    selection = Selection(
        key=old.key, data=old.data, selector=old.selector, setting=old.setting, status="stale", reason=STALE
    )
    return Record.pending(selection, record.learners).without_result("stale", STALE)


def _ours(paths: Iterator[Path]) -> list[Path]:
    return sorted(path for path in paths if codec.is_record(path))


def _update(path: Path, stored: Any) -> None:
    text = codec.encode(stored)
    if not path.is_file() or path.read_text(encoding="utf-8", errors="replace") != text:
        write_text(path, text)
