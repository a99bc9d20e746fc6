"""Finding a data set's file: in the user's folder, in the cache, or by a checked download."""

import hashlib
import os
import time
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from fsbench.core.errors import InputError, Unavailable
from fsbench.core.names import canonical
from fsbench.core.storage import cache_folder

TIMEOUT_SECONDS = 10
RETRY_SECONDS = 60

# A host that does not answer is not waited for again by each data set of a run.
_silent_until: dict[str, float] = {}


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
    sha256: str = ""
    git_blob_sha1: str = ""
    on_request: bool = False
    """Large or licence-bound: only `fsbench fetch` downloads it."""

    def mismatch(self, path: Path) -> str:
        """How a file's hash differs from the known one; empty if it does not, or none is known."""
        expected = self.sha256 or self.git_blob_sha1
        if not expected or path.is_dir():
            return ""
        header = f"blob {path.stat().st_size}\0".encode()
        with path.open("rb") as file:
            state = hashlib.file_digest(file, "sha256" if self.sha256 else lambda: hashlib.sha1(header))
        found = state.hexdigest()
        return "" if found == expected else f"its hash is {found[:12]}..., not {expected[:12]}..."


def supplied_folder() -> Path | None:
    if not (named := os.environ.get("FSBENCH_DATA")):
        return None
    folder = Path(named).expanduser()
    if not folder.is_dir():
        raise InputError(f"FSBENCH_DATA names {folder}, which is not a folder.")
    return folder


def find_supplied(copy: Copy) -> Path | None:
    if not (folder := supplied_folder()):
        return None
    present = {canonical(path.name): path for path in sorted(folder.iterdir())}
    for name in copy.files:
        if path := present.get(canonical(name)):
            if fault := copy.mismatch(path):
                raise Unavailable(
                    f"{path.name} in FSBENCH_DATA is damaged or another data set: {fault} "
                    "Replace or remove it, or run it as your own data with `-d PATH`."
                )
            return path
    return None


def find_cached(copy: Copy) -> Path | None:
    path = _cached_path(copy)
    return path if path.is_file() and not copy.mismatch(path) else None


def fetch(copy: Copy) -> Path:
    """Try each address in turn. A file enters the cache only whole and with the right hash."""
    import pooch
    import requests

    path = _cached_path(copy)
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    faults = []
    for url in copy.urls:
        host = urlsplit(url).netloc
        if time.monotonic() < _silent_until.get(host, 0):
            faults.append(f"{host}: no connection")
            continue
        try:
            pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS, chunk_size=1 << 20)(url, str(partial), None)
            if not (fault := copy.mismatch(partial)):
                return partial.replace(path)
        except (requests.ConnectionError, requests.Timeout):
            fault, _silent_until[host] = "no connection", time.monotonic() + RETRY_SECONDS
        except requests.HTTPError as error:
            fault = f"HTTP {error.response.status_code}"
        except requests.RequestException:
            fault = "the transfer was cut off"
        finally:
            partial.unlink(missing_ok=True)
        faults.append(f"{host}: {fault}")
    raise Unavailable(f"Its download failed ({'; '.join(faults)}).")


def _cached_path(copy: Copy) -> Path:
    return cache_folder() / "downloads" / copy.files[0]
