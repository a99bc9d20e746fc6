"""From the names, paths and suites in a request to data sets, which are loaded only when they are needed."""

import itertools
import os
import tomllib
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from fsbench.clouds.extractor import Extractor
from fsbench.core.arrays import digest
from fsbench.core.errors import InputError, PluginFailure, Unavailable
from fsbench.core.names import canonical, suggestion
from fsbench.core.storage import write_text
from fsbench.core.text import one_line
from fsbench.data.dataset import Dataset
from fsbench.data.download import supplied_folder
from fsbench.data.lookup import find_source
from fsbench.data.source import Access, DataSource
from fsbench.records import codec
from fsbench.records.reading import read_selection, selection_files
from fsbench.records.schema import Absence, DataCard
from fsbench.records.store import Store
from fsbench.registry.catalog import Registry
from fsbench.registry.fingerprint import file_digest, files_digest, fingerprint
from fsbench.registry.parameters import parse_spec
from fsbench.running.cards import data_card
from fsbench.running.guarded import Guarded
from fsbench.running.machine import cores
from fsbench.running.request import Listener, Request
from fsbench.tables import TableOptions, is_table_folder, read_table

ARCHIVES = (".zip", ".tar", ".tgz", ".tar.gz", ".tar.xz", ".tar.bz2")
READING_CODE = ("core", "data", "tables", "clouds")

Input = DataSource | Dataset | Path


@dataclass(frozen=True)
class KnownCards:
    """What an input gave when it was last loaded. It has a card for each extractor."""

    cards: tuple[DataCard, ...]


class Inputs:
    """Every name is checked at once, so that a slip costs no waiting."""

    def __init__(
        self, request: Request, registry: Registry, store: Store, guarded: Guarded, listener: Listener
    ) -> None:
        self._request, self._registry, self._store, self._listener = request, registry, store, listener
        self._guarded = guarded
        supplied_folder()  # A wrong FSBENCH_DATA is one error, not one for each data set.
        self.named: list[Input] = [
            one if isinstance(one, Dataset) else find_source(one, registry) for one in request.datasets
        ]
        sources = registry.all(DataSource)
        suites = sorted({suite for source in sources for suite in source.suites})
        for suite in request.suites:
            if canonical(suite) not in map(canonical, suites):
                hint = suggestion(suite, suites)
                raise InputError(f"No suite is called {suite!r}.{hint} There are: {', '.join(suites)}.")
        if request.datasets or request.suites:
            wanted = set(map(canonical, request.suites))
            sources = [source for source in sources if wanted & set(map(canonical, source.suites))]
        self.wanted: list[Input] = list(dict.fromkeys([*self.named, *sources]))
        for spec in request.extractors:
            registry.find(Extractor, parse_spec(spec)[0])
        describes_file = replace(request.table, task=None) != TableOptions()
        if describes_file and not any(isinstance(wanted, Path) for wanted in self.named):
            raise InputError(
                "--target, --group, --drop and the like describe a file of yours: add `-d FILE`."
            )
        self._pins = _pins(request.beside) | _pins(request.out)
        self._identities: dict[Input, str | None] = {}
        self._titles: dict[str, tuple[Input, DataCard]] = {}
        self.absences: list[Absence] = []
        self.failed_extractions = 0

    def known_cards(self, wanted: Input) -> list[DataCard] | None:
        """Return the cards of an input without loading it, if it is as it was when it was last loaded."""
        if self._request.fresh or not (path := self._cards_path(wanted)):
            return None
        with suppress(codec.Damaged, FileNotFoundError):
            cards = (self._titled(wanted, card) for card in codec.load(path, KnownCards).cards)
            return [card for card in cards if self._has_task(wanted, card)]
        return None

    def is_at_hand(self, wanted: Input) -> bool:
        if wanted in self.named or not isinstance(wanted, DataSource) or not wanted.is_built_in:
            return True
        return bool(self._cards_path(wanted) or wanted.identify(self._access(wanted)))

    def needs_download(self, wanted: Input) -> bool:
        if self.is_at_hand(wanted):
            return False
        return isinstance(wanted, DataSource) and wanted.downloads(self._access(wanted))

    def load(self, wanted: Input) -> list[tuple[DataCard, Dataset]]:
        """Return an input's data sets, one for each extractor. One that cannot be had is noted instead."""
        try:
            loaded = self._load(wanted)
        except Exception as error:
            is_users_fault = isinstance(error, InputError) and not isinstance(
                error, Unavailable | PluginFailure
            )
            if not isinstance(wanted, DataSource) or (wanted in self.named and is_users_fault):
                raise
            cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
            self._listener.notice(f"Not run: {wanted.name}. {one_line(cause, 1000)}")
            # Other messages may hold a path, and this one is published.
            reason = cause if isinstance(error, Unavailable) else "It could not be read."
            self.absences.append(Absence(wanted.name, reason))
            return []
        cards = [data_card(data, self._place(wanted, data)) for data in loaded]
        if path := self._cards_path(wanted):
            write_text(path, codec.encode(KnownCards(tuple(cards))))
        titled = [(self._titled(wanted, card), data) for card, data in zip(cards, loaded, strict=True)]
        return [(card, data) for card, data in titled if self._has_task(wanted, card)]

    def _access(self, source: DataSource) -> Access:
        return Access(offline=self._request.offline, copy=self._pins.get(canonical(source.name)))

    def _load(self, wanted: Input) -> list[Dataset]:
        data: Any = wanted
        if isinstance(wanted, DataSource):
            data = self._guarded.load(wanted, self._access(wanted))
        elif isinstance(wanted, Path) and _holds_shapes(wanted):
            from fsbench.clouds.readers import read_clouds

            data = read_clouds(wanted)
        elif isinstance(wanted, Path):
            data = read_table(wanted, self._request.table)
        if isinstance(data, Dataset):
            return [data if data.about.name else replace(data, about=replace(data.about, name="data"))]
        specs = dict.fromkeys(self._request.extractors) or [None]
        return [features for spec in specs for features in self._extract(data, spec)]

    def _extract(self, clouds: Any, spec: str | None) -> list[Dataset]:
        """An extractor that crashes or hangs costs its own features, and the run goes on."""
        from fsbench.running.extraction import extract_guarded

        request = self._request
        options = {"device": request.device, "jobs": request.jobs or cores(), "fresh": request.fresh}
        try:
            with self._listener.progress(f"Extracting {clouds.about.name}") as progress:
                return [extract_guarded(clouds, spec, self._registry, self._guarded, progress, **options)]
        except PluginFailure as error:
            self._listener.notice(f"Not run: {clouds.about.name}. {error}")
            self.absences.append(Absence(clouds.about.name, "Its extractor failed."))
            self.failed_extractions += 1
            return []

    def _has_task(self, wanted: Input, card: DataCard) -> bool:
        """--task says how to read a file of the user's, and picks among the data sets of a suite."""
        task = self._request.table.task
        if task not in (None, card.task) and wanted in self.named:
            raise InputError(f"{card.about.title} is a data set for {card.task}, not for {task}.")
        return task in (None, card.task)

    def _cards_path(self, wanted: Input) -> Path | None:
        if wanted not in self._identities:
            self._identities[wanted] = self._identity(wanted)
        identity = self._identities[wanted]
        return self._store.cache / "data-sets" / f"{identity}.json" if identity else None

    def _identity(self, wanted: Input) -> str | None:
        """Digest all that decides what loading would give, if that can be known without it."""
        if self._request.extractors:
            return None
        if isinstance(wanted, DataSource):
            source = wanted.identify(self._access(wanted)) if wanted.is_built_in else None
            return source and digest(source, self._reading_code)
        table = self._request.table
        files = [Path(file).expanduser() for file in (wanted, table.labels) if isinstance(file, str | Path)]
        if not isinstance(wanted, Path) or not all(file.is_file() for file in files):
            return None
        options = repr(asdict(table))
        return digest(str(wanted.resolve()), list(map(file_digest, files)), options, self._reading_code)

    @cached_property
    def _reading_code(self) -> str:
        package = Path(codec.__file__).parents[1]
        files = [file for folder in READING_CODE for file in sorted((package / folder).rglob("*.py"))]
        default = next(extractor for extractor in self._registry.all(Extractor) if extractor.default)
        return digest(files_digest(files), fingerprint(default.module))

    def _place(self, wanted: Input, data: Dataset) -> str:
        """Digest what tells a user's table from another of the same name."""
        if isinstance(wanted, Path):
            path = wanted.resolve()
            with suppress(ValueError):  # On Windows they may lie on two drives.
                path = Path(os.path.relpath(path, self._store.folder.resolve()))
            return digest(path.as_posix(), canonical(self._request.table.target or ""))
        return data.digest if isinstance(wanted, Dataset) and not wanted.about.name else ""

    def _titled(self, wanted: Input, card: DataCard) -> DataCard:
        """Number a user's table whose name another table has, here or in an earlier run."""
        if card.place:
            taken = [*self._stored_cards, *(other for _, other in self._titles.values())]
            names = (card.about.name if n == 1 else f"{card.about.name} ({n})" for n in itertools.count(1))
            name = next(name for name in names if _is_free(name, card, taken))
            card = replace(card, about=replace(card.about, name=name))
        if self._titles.setdefault(card.about.title, (wanted, card))[0] != wanted:
            raise InputError(f"Two data sets are called {card.about.title!r}. Rename one.")
        return card

    @cached_property
    def _stored_cards(self) -> list[DataCard]:
        """The cards of what reports show. A table that equals an earlier state of another is not that one."""
        store, cards = self._store, []
        for home in store.homes():
            with suppress(InputError):  # Whoever needs its figures reports a damaged record.
                cards.append(read_selection(selection_files(home / store.view(home).settings[0])[0]).data)
        return cards


def _is_free(name: str, card: DataCard, taken: list[DataCard]) -> bool:
    """A name serves a table that was edited in place or moved unchanged, but no other table."""
    holders = [other for other in taken if other.about.name.casefold() == name.casefold()]
    return not holders or any(card.place == other.place or card.digest == other.digest for other in holders)


def _holds_shapes(path: Path) -> bool:
    return (path.is_dir() and not is_table_folder(path)) or path.name.lower().endswith(ARCHIVES)


def _pins(folder: str | Path | None) -> dict[str, str]:
    """Return the one copy of each data set that a results folder accepts."""
    if folder is None or not (path := Path(folder) / "pins.toml").is_file():
        return {}
    try:
        return {canonical(name): copy for name, copy in tomllib.loads(path.read_text("utf-8-sig")).items()}
    except ValueError as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None
