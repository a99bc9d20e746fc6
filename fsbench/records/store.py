"""The folder of results.

records/PROTOCOL/DATA_SET/SETTING/SELECTOR.json   one record per cell
records/PROTOCOL/DATA_SET/current                 the setting that reports show
records/absent/DATA_SET.json                      why a data set has no records
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path

from fsbench.core.arrays import digest
from fsbench.core.errors import InputError
from fsbench.core.names import slug
from fsbench.core.storage import write_text
from fsbench.records import codec
from fsbench.records.schema import Absence, Record


class Store:
    """Another seed, size list or copy is another setting. Each keeps its records; the last run shows."""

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
        """One setting and one copy for each protocol and data set."""
        folders = [self._current_folder(home) for home in sorted(self.records.glob("*/*/"))]
        return self._read(path for folder in folders for path in sorted(folder.glob("*.json")))

    def all(self) -> list[Record]:
        return self._read(sorted(self.records.glob("*/*/*/*.json")))

    def beside(self, record: Record) -> list[Record]:
        """Every selector's record in the same setting."""
        return self._read(sorted(self.path(record).parent.glob("*.json")))

    def stored(self, record: Record) -> Record | None:
        """What is stored in this record's place, whatever its key."""
        path = self.path(record)
        return self._read([path])[0] if path.exists() else None

    def save(self, record: Record) -> None:
        write_text(self.path(record), codec.encode(record))

    def show(self, record: Record) -> None:
        """Make this record's setting the one that reports show for its protocol and data set."""
        setting = self.path(record).parent
        setting.mkdir(parents=True, exist_ok=True)
        write_text(setting.with_name("current"), f"{setting.name}\n")
        self._absence_path(record.data.about.name).unlink(missing_ok=True)

    def data_set_names(self) -> set[str]:
        """The data sets that have records, read from one record each."""
        firsts = [path for home in self.records.glob("*/*/") for path in sorted(home.glob("*/*.json"))[:1]]
        names = set()
        for path in firsts:
            with suppress(codec.Damaged):  # Whoever needs its figures reports it.
                names.add(self._read([path])[0].data.about.name)
        return names

    def absences(self) -> list[Absence]:
        paths = sorted(self.records.glob("absent/*.json"))
        return [codec.decode(Absence, path.read_bytes(), str(path)) for path in paths]

    def save_absence(self, absence: Absence) -> None:
        write_text(self._absence_path(absence.name), codec.encode(absence))

    def path(self, record: Record) -> Path:
        data = record.data
        setting = digest(data.digest, data.about.copy, asdict(record.setting))[:12]
        home = self.records / slug(record.setting.protocol) / slug(data.about.title)
        return home / setting / f"{slug(record.selector.label)}.json"

    def log_path(self, record: Record) -> Path:
        return (self.logs / self.path(record).relative_to(self.records)).with_suffix(".log")

    @contextmanager
    def locked(self) -> Iterator[None]:
        """One writer at a time. The system lifts the lock when its process dies."""
        import filelock

        for private in self.cache, self.logs:
            if not private.exists():  # A folder of that name may be the user's own.
                write_text(private / ".gitignore", "*\n")
        lock = filelock.FileLock(self.cache / "lock")
        try:
            lock.acquire(blocking=False)
        except filelock.Timeout:
            raise InputError(
                f"Another run is writing to {self.folder}. Wait for it, or use another --out."
            ) from None
        try:
            self.records.mkdir(exist_ok=True)
            for area in self.records, self.cache:
                for leftover in area.rglob(".*.partial"):
                    leftover.unlink(missing_ok=True)
            yield
        finally:
            lock.release()

    def _absence_path(self, name: str) -> Path:
        return self.records / "absent" / f"{slug(name)}.json"

    def _current_folder(self, home: Path) -> Path:
        settings = sorted(home.glob("*/"))
        if len(settings) <= 1:
            return settings[0] if settings else home
        pointer = home / "current"
        named = home / (pointer.read_text(errors="replace").strip() if pointer.is_file() else "")
        if named not in settings:
            raise InputError(
                f"{pointer} does not name one of the settings beside it. Run that data set again."
            )
        return named

    def _read(self, paths: Iterable[Path]) -> list[Record]:
        return [codec.decode(Record, path.read_bytes(), str(path)) for path in paths]
