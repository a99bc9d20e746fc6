"""From the names, paths and suites in a request to data sets in memory."""

import tomllib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from fsbench.clouds.extractor import Extractor
from fsbench.core.errors import InputError, Unavailable
from fsbench.core.names import canonical, suggestion
from fsbench.core.text import one_line
from fsbench.data.dataset import Dataset
from fsbench.data.download import supplied_folder
from fsbench.data.source import Access, DataSource
from fsbench.records.schema import Absence
from fsbench.registry.catalog import Registry
from fsbench.registry.parameters import parse_spec
from fsbench.running.machine import cores
from fsbench.running.request import Listener, Request
from fsbench.tables import read_table

ARCHIVES = (".zip", ".tar", ".tgz", ".tar.gz", ".tar.xz", ".tar.bz2")


class Inputs:
    """Every name is checked at once, so that a slip costs no waiting. Data is loaded as it is iterated."""

    def __init__(self, request: Request, registry: Registry, listener: Listener) -> None:
        self.request, self.registry, self.listener = request, registry, listener
        supplied_folder()  # A wrong FSBENCH_DATA is one error, not one for each data set.
        self.named = [self._resolve(wanted) for wanted in request.datasets]
        sources = registry.all(DataSource)
        suites = sorted({suite for source in sources for suite in source.suites})
        for suite in request.suites:
            if canonical(suite) not in map(canonical, suites):
                hint = suggestion(suite, suites)
                raise InputError(f"No suite is called {suite!r}.{hint} There are: {', '.join(suites)}.")
        if request.datasets or request.suites:
            wanted = set(map(canonical, request.suites))
            sources = [source for source in sources if wanted & set(map(canonical, source.suites))]
        self.wanted = list(dict.fromkeys([*self.named, *sources]))
        for spec in request.extractors:
            registry.find(Extractor, parse_spec(spec)[0])
        if request.table != type(request.table)() and not any(isinstance(w, Path) for w in self.named):
            raise InputError(
                "--target, --group, --drop and the like describe a file of yours: add `-d FILE`."
            )
        self.pins = _pins(request.beside) | _pins(request.out)
        self.absences: list[Absence] = []

    def __iter__(self) -> Iterator[Dataset]:
        titles: set[str] = set()
        for wanted in self.wanted:
            try:
                loaded = self._load(wanted)
            except Exception as error:
                if not isinstance(wanted, DataSource):
                    raise
                if (
                    wanted in self.named
                    and isinstance(error, InputError)
                    and not isinstance(error, Unavailable)
                ):
                    raise
                cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
                self.listener.notice(f"Not run: {wanted.name}. {one_line(cause, 1000)}")
                # Other messages may hold a path, and this one is published.
                reason = cause if isinstance(error, Unavailable) else "It could not be read."
                self.absences.append(Absence(wanted.name, reason))
                continue
            for data in loaded:
                if data.about.title in titles:
                    raise InputError(f"Two data sets are called {data.about.title!r}. Rename one.")
                titles.add(data.about.title)
                yield data

    def _resolve(self, wanted: Any) -> DataSource | Dataset | Path:
        if isinstance(wanted, Dataset):
            return wanted if wanted.about.name else replace(wanted, about=replace(wanted.about, name="data"))
        known = [canonical(source.name) for source in self.registry.all(DataSource)]
        if isinstance(wanted, Path) or (isinstance(wanted, str) and canonical(wanted) not in known):
            path = Path(wanted).expanduser()
            if wanted and path.exists():
                return path
            if isinstance(wanted, Path) or path.suffix or len(path.parts) > 1:
                raise InputError(f"The file {path} does not exist.")
        return self.registry.find(DataSource, wanted)

    def _load(self, wanted: DataSource | Dataset | Path) -> list[Dataset]:
        request = self.request
        data: Any = wanted
        if isinstance(wanted, DataSource):
            data = wanted.load(Access(offline=request.offline, copy=self.pins.get(canonical(wanted.name))))
        elif isinstance(wanted, Path) and (wanted.is_dir() or wanted.name.lower().endswith(ARCHIVES)):
            from fsbench.clouds.readers import read_clouds

            data = read_clouds(wanted)
        elif isinstance(wanted, Path):
            data = read_table(wanted, request.table)
        if isinstance(data, Dataset):
            return [data]
        return [self._extract(data, spec) for spec in dict.fromkeys(request.extractors) or [None]]

    def _extract(self, clouds: Any, spec: str | None) -> Dataset:
        from fsbench.clouds.features import extract

        device, jobs = self.request.device, self.request.jobs or cores()
        with self.listener.progress(f"Extracting {clouds.about.name}") as progress:
            return extract(clouds, spec, self.registry, device=device, jobs=jobs, progress=progress)


def _pins(folder: str | Path | None) -> dict[str, str]:
    """The one copy of each data set that a results folder accepts."""
    if folder is None or not (path := Path(folder) / "pins.toml").is_file():
        return {}
    try:
        return {canonical(name): copy for name, copy in tomllib.loads(path.read_text("utf-8-sig")).items()}
    except ValueError as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None
