"""Data sets described by TOML manifests."""

import functools
import os
import re
import tomllib
from dataclasses import dataclass, replace
from importlib import metadata, resources
from pathlib import Path
from typing import Any

from fsbench.core.arrays import digest
from fsbench.core.errors import InputError, Unavailable
from fsbench.data import download
from fsbench.data.dataset import About
from fsbench.data.download import Copy
from fsbench.data.source import Access, DataSource
from fsbench.registry.fingerprint import files_digest

# Of a loader in any other package it is not known what it imports or reads.
KNOWN_LOADER_PACKAGES = ("fsbench", "fsbench_datasets")
# These libraries supply data, generate it or turn files into numbers.
DATA_LIBRARIES = ("numpy", "pandas", "scikit-learn", "scipy", "trimesh")


def manifests(package: str) -> list[DataSource]:
    """Return the data sets of every `.toml` file in a package, for its `fsbench_plugins` hook to return."""
    files = [file for file in resources.files(package).iterdir() if file.name.endswith(".toml")]
    files.sort(key=lambda file: file.name.casefold())
    return [_source(file.name, file.read_text(encoding="utf-8"), package) for file in files]


def _source(file: str, text: str, package: str) -> DataSource:
    try:
        fields = tomllib.loads(text)
        suites = tuple(fields.pop("suites", ()))
        shape = _shape(*fields.pop("shape")) if "shape" in fields else None
        copies = tuple(Copy(**copy) for copy in fields.pop("copies"))
        manifest = Manifest(text, fields.pop("instructions", ""), copies, About(**fields))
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
        shape=shape,
        load=manifest.load,
        identify=manifest.identify,
        downloads=manifest.downloads,
    )


def _shape(*counts: object) -> tuple[int, int]:
    match counts:
        case int(rows), int(features) if min(rows, features) > 0:
            return rows, features
    raise TypeError("its shape must be two whole numbers, of the rows and of the features.")


@dataclass(frozen=True)
class Manifest:
    text: str
    instructions: str
    """How to get the data by hand, where the copies' addresses do not say it all."""
    copies: tuple[Copy, ...]
    about: About

    def load(self, access: Access) -> Any:
        copy, path = self._locate(access)
        return replace(copy.read(path), about=replace(self.about, copy=copy.name))

    def identify(self, access: Access) -> str | None:
        """Digest all that decides what `load` gives, without opening a data file.

        Which file `load` takes depends on their hashes, so every copy at hand counts.
        """
        at_hand = []
        for copy in self._accepted(access):
            paths = [download.supplied_path(copy), download.cached_path(copy)] if copy.files else []
            states = [_file_states(path) for path in paths if path and path.exists()]
            if copy.files and not states:
                continue
            package = re.split("[.:]", copy.loader)[0]
            if package not in KNOWN_LOADER_PACKAGES or _names_further_file(copy) or None in states:
                return None
            at_hand.append((copy.name, states, _code_digest(package)))
        return digest(self.text, at_hand) if at_hand else None

    def downloads(self, access: Access) -> bool:
        unasked = (copy for copy in self._accepted(access) if access.fetching or not copy.on_request)
        return not access.offline and any(copy.urls for copy in unasked)

    def _accepted(self, access: Access) -> list[Copy]:
        copies = [copy for copy in self.copies if access.copy in (None, copy.name)]
        if not copies:
            known = ", ".join(repr(copy.name) for copy in self.copies)
            raise InputError(f"{self.about.name} has no copy called {access.copy!r}, only {known}.")
        return copies

    def _locate(self, access: Access) -> tuple[Copy, Path | None]:
        """Choose a copy and its file. Files at hand come before any download."""
        copies = self._accepted(access)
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


def _names_further_file(copy: Copy) -> bool:
    """Tell whether an option is the path of a file, such as a table of labels."""
    return any(isinstance(value, str) and os.path.isfile(value) for value in copy.options.values())  # noqa: PTH113


def _file_states(path: Path) -> list[tuple[str, int, int, int]] | None:
    """List the size and times of a file, or of each file in a folder. None if it links to other folders."""
    entries = sorted(path.rglob("*")) if path.is_dir() else [path]
    if any(entry.is_symlink() and entry.is_dir() for entry in entries):
        return None
    stats = {str(entry): entry.stat() for entry in entries if entry.is_file()}
    # A copy can keep the time of the last edit, but not the time of the last change of status.
    return [(name, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for name, stat in stats.items()]


@functools.cache
def _code_digest(package: str) -> str:
    """Digest the data libraries' versions and a loader's package. fsbench's own code is the caller's part."""
    files = [] if package == "fsbench" else resources.files(package).iterdir()
    sources = files_digest(Path(str(file)) for file in files if file.name.endswith(".py"))
    return digest(sources, [metadata.version(library) for library in DATA_LIBRARIES])
