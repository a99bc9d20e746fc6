"""Data sets described by TOML manifests."""

import pkgutil
import tomllib
from dataclasses import dataclass, replace
from importlib import resources
from pathlib import Path
from typing import Any

from fsbench.core.errors import InputError, Unavailable
from fsbench.data import download
from fsbench.data.dataset import About
from fsbench.data.download import Copy
from fsbench.data.source import Access, DataSource


def manifests(package: str) -> list[DataSource]:
    """The data sets of every `.toml` file in a package, for its `fsbench_plugins` hook to return."""
    files = [file for file in resources.files(package).iterdir() if file.name.endswith(".toml")]
    files.sort(key=lambda file: file.name.casefold())
    return [_source(file.name, file.read_text(encoding="utf-8"), package) for file in files]


def _source(file: str, text: str, package: str) -> DataSource:
    try:
        fields = tomllib.loads(text)
        suites = tuple(fields.pop("suites", ()))
        copies = tuple(Copy(**copy) for copy in fields.pop("copies"))
        manifest = Manifest(fields.pop("instructions", ""), copies, About(**fields))
    except (tomllib.TOMLDecodeError, KeyError, TypeError) as error:
        raise InputError(f"The manifest {file} is not valid: {error}") from None
    about = manifest.about
    return DataSource(
        name=about.name,
        module=package,
        summary=about.summary,
        citation=about.citation,
        terms=about.terms,
        suites=suites,
        load=manifest.load,
    )


@dataclass(frozen=True)
class Manifest:
    instructions: str
    """How to get the data by hand, where the copies' addresses do not say it all."""
    copies: tuple[Copy, ...]
    about: About

    def load(self, access: Access) -> Any:
        copy, path = self._locate(access)
        loader = pkgutil.resolve_name(copy.loader)
        data = loader(**copy.options) if path is None else loader(path, **copy.options)
        return replace(data, about=replace(self.about, copy=copy.name))

    def _locate(self, access: Access) -> tuple[Copy, Path | None]:
        """Files at hand come before any download."""
        copies = [copy for copy in self.copies if access.copy in (None, copy.name)]
        if not copies:
            known = ", ".join(repr(copy.name) for copy in self.copies)
            raise InputError(f"{self.about.name} has no copy called {access.copy!r}, only {known}.")
        for find in download.find_supplied, download.find_cached:
            for copy in copies:
                if not copy.files:
                    return copy, None
                if path := find(copy):
                    return copy, path
        obstacle = "It has to be downloaded by hand."
        for copy in (copy for copy in copies if copy.urls):
            if copy.on_request and not access.fetching:
                obstacle = "Its download is large or bound by terms, so it starts only on request."
            elif access.offline:
                obstacle = "It is not downloaded when offline."
            else:
                try:
                    return copy, download.fetch(copy)
                except Unavailable as error:
                    obstacle = str(error)
        raise Unavailable(f"{obstacle} {self._remedy(copies)}")

    def _remedy(self, copies: list[Copy]) -> str:
        place = f"{copies[0].files[0]} in the folder that FSBENCH_DATA names."
        if any(copy.urls for copy in copies):
            return f"Run `fsbench fetch {self.about.name}`, or put {place} {self.instructions}".strip()
        return f"{self.instructions} Put {place}".strip()
