"""Files that are either whole or absent."""

import os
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


def cache_folder() -> Path:
    """Where downloads, extracted features and trained weights are kept."""
    return Path(os.environ.get("FSBENCH_CACHE") or platformdirs.user_cache_dir("fsbench")).expanduser()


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
    """A cache entry, or None if it is absent or fails its checksums, so that the caller computes it again."""
    try:
        with zipfile.ZipFile(path) as archive:
            if archive.testzip() is not None:
                return None
        with np.load(path, allow_pickle=False) as stored:
            return dict(stored)
    except (OSError, ValueError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error):
        return None
