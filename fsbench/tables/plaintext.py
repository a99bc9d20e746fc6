"""Opening a text file, which may be compressed."""

import bz2
import gzip
import io
import lzma
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Self

from fsbench.core.errors import InputError

_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
# With more to choose from, one accent among numbers is too little to tell them apart.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
_SAMPLE_BYTES = 200_000


@dataclass(frozen=True)
class TextFile:
    path: Path
    encoding: str

    @classmethod
    def of(cls, path: Path, encoding: str | None) -> Self:
        import chardet

        with cls(path, "").bytes() as file:
            sample = file.read(_SAMPLE_BYTES)
        found = encoding or chardet.detect(sample, include_encodings=_ENCODINGS)["encoding"]
        return cls(path, "utf-8" if found in (None, "ascii") else str(found).lower())

    @property
    def is_compressed(self) -> bool:
        return self.path.suffix.lower() in _OPENERS

    def bytes(self) -> IO[bytes]:
        file: IO[bytes] = _OPENERS.get(self.path.suffix.lower(), open)(self.path, "rb")
        return file

    @contextmanager
    def text(self) -> Iterator[IO[str]]:
        try:
            with io.TextIOWrapper(self.bytes(), self.encoding) as file:
                yield file
        except UnicodeError:
            raise InputError(
                f"{self.path.name} is not {self.encoding} text throughout. If it is a table, "
                "save it as UTF-8 or name its encoding, as in --encoding cp1252."
            ) from None

    def count_lines(self) -> int:
        with self.bytes() as file:
            return sum(block.count(b"\n") for block in iter(lambda: file.read(1 << 22), b""))
