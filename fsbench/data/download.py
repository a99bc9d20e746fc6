"""Finding a data set's file: in the user's folder, in the cache, or by a checked download."""

import hashlib
import os
import pkgutil
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from fsbench.core.arrays import digest
from fsbench.core.errors import InputError, Unavailable
from fsbench.core.names import canonical
from fsbench.core.storage import cache_folder


@dataclass(frozen=True)
class Copy:
    """One known form of a data set."""

    name: str
    loader: str
    """`module:function`, called with the file's path, if there are `files`, and `options`."""
    options: Mapping[str, Any] = field(default_factory=dict)
    files: Sequence[str] = ()
    """The names that its file or folder goes by. A download is stored under the first."""
    urls: Sequence[str] = ()
    """An address may end in `#sha256=...`, where the hash is known for that address alone."""
    sha256: str = ""
    git_blob_sha1: str = ""
    on_request: bool = False
    """Whether it is large or bound by terms, so that only `fsbench fetch` downloads it."""

    @property
    def known_hash(self) -> str:
        return self.sha256 or self.git_blob_sha1

    def read(self, path: Path | None) -> Any:
        loader = pkgutil.resolve_name(self.loader)
        return loader(**self.options) if path is None else loader(path, **self.options)

    def mismatch(self, path: Path) -> str:
        """Say how a file's hash differs from the known one. Empty if it does not, or none is known."""
        if not self.known_hash or path.is_dir():
            return ""
        header = f"blob {path.stat().st_size}\0".encode()
        with path.open("rb") as file:
            state = hashlib.file_digest(file, "sha256" if self.sha256 else lambda: hashlib.sha1(header))
        found = state.hexdigest()
        return (
            "" if found == self.known_hash else f"its hash is {found[:12]}..., not {self.known_hash[:12]}..."
        )


def supplied_folder() -> Path | None:
    if not (named := os.environ.get("FSBENCH_DATA")):
        return None
    folder = Path(named).expanduser()
    if not folder.is_dir():
        raise InputError(f"FSBENCH_DATA names {folder}, which is not a folder.")
    return folder


def supplied_path(copy: Copy) -> Path | None:
    """Return what goes by one of a copy's names in the user's folder, without checking it."""
    if not (folder := supplied_folder()):
        return None
    present = {canonical(path.name): path for path in sorted(folder.iterdir())}
    return next((present[name] for name in map(canonical, copy.files) if name in present), None)


def cached_path(copy: Copy) -> Path:
    """Return where a copy's download is kept, whether or not it is there."""
    if copy.known_hash:
        return _downloads() / copy.files[0]
    # Without a hash, only the addresses tell two data sets' files of the same name apart.
    return _downloads() / digest(copy.urls) / copy.files[0]


def find_supplied(copy: Copy) -> Path | None:
    path = supplied_path(copy)
    if path and (fault := copy.mismatch(path)):
        raise Unavailable(
            f"{path.name} in FSBENCH_DATA is damaged or another data set: {fault} "
            "Name another folder in FSBENCH_DATA, or run this file as your own data with `-d PATH`."
        )
    return path


def find_cached(copy: Copy) -> Path | None:
    path = cached_path(copy)
    return path if path.is_file() and not copy.mismatch(path) else None


def fetch(copy: Copy) -> Path:
    """Try each address in turn. A file enters the cache only whole and checked."""
    from fsbench.data.transfer import TransferError, transfer

    path = cached_path(copy)
    _downloads().mkdir(parents=True, exist_ok=True)
    faults = []
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=_downloads()) as folder:
        # It has its final name already, since a loader may go by the ending.
        arrival = Path(folder) / path.name
        for address in copy.urls:
            url, _, sha256 = address.partition("#sha256=")
            try:
                transfer(url, arrival)
                fault = _check(replace(copy, sha256=sha256 or copy.sha256), arrival)
            except TransferError as error:
                fault = str(error)
            if not fault:
                path.parent.mkdir(exist_ok=True)
                return arrival.replace(path)
            faults.append(f"{urlsplit(url).netloc}: {fault}")
    raise Unavailable(f"Its download failed ({'; '.join(faults)}).")


def _check(copy: Copy, path: Path) -> str:
    """Say what is wrong with a download, if anything. Without a known hash, the loader has to accept it."""
    if copy.known_hash:
        return copy.mismatch(path)
    try:
        copy.read(path)
    except Exception as error:
        cause = str(error).replace(f"{path.parent}{os.sep}", "").rstrip(".")
        return f"what it sent cannot be read as this data set: {cause}"
    return ""


def _downloads() -> Path:
    return cache_folder() / "downloads"
