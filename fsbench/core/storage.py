"""Files that are either whole or absent."""

import os
import tempfile
import uuid
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import platformdirs
from numpy.typing import NDArray

from fsbench.core.errors import InputError


def cache_folder() -> Path:
    """Return where downloads, extracted features and trained weights are kept."""
    if named := os.environ.get("FSBENCH_CACHE"):
        return Path(named).expanduser()
    usual = Path(platformdirs.user_cache_dir("fsbench"))
    try:
        usual.mkdir(parents=True, exist_ok=True)
    except OSError:  # A container's user often has no home.
        return _temporary_cache()
    return usual


def _temporary_cache() -> Path:
    """Return a folder that is the same for all of this user's processes, and closed to everybody else."""
    user = os.getuid() if hasattr(os, "getuid") else 0  # Windows gives each user a temporary folder.
    folder = Path(tempfile.gettempdir()) / f"fsbench-{user}"
    folder.mkdir(mode=0o700, exist_ok=True)
    # Machine code is loaded from the cache, so it must not be a folder that somebody else has prepared.
    if folder.is_symlink() or folder.stat().st_uid != user:
        raise InputError(f"You have no cache folder, and {folder} is not yours. Name one in FSBENCH_CACHE.")
    return folder


@contextmanager
def atomic_file(path: Path) -> Iterator[BinaryIO]:
    """Write under a temporary name, and rename only once everything is written."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("wb") as file:
            yield file
        partial.replace(path)
    except OSError as error:
        error.filename = str(path)
        raise
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with atomic_file(path) as file:
        file.write(text.encode())


def save_arrays(path: Path, arrays: Mapping[str, Any]) -> None:
    with atomic_file(path) as file:
        np.savez(file, allow_pickle=False, **arrays)


def load_arrays(path: Path) -> dict[str, NDArray[Any]] | None:
    """Return a cache entry, or None if it is absent or damaged, so that the caller computes it again."""
    try:
        with zipfile.ZipFile(path) as archive:
            if archive.testzip() is not None:
                return None
        with np.load(path, allow_pickle=False) as stored:
            return dict(stored)
    except (OSError, ValueError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error):
        return None
