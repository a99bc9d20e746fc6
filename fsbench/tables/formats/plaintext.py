"""From a file's bytes to UTF-8, which is what the parsers take."""

import bz2
import gzip
import lzma
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from fsbench.core.errors import InputError
from fsbench.data import validation

_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_MOST_COMPRESSION = 1000
# With more to choose from, one accent among numbers is too little to tell them apart.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
_SAMPLE_BYTES = 20_000_000


def unpacked(path: Path) -> bytes:
    """Return the file's bytes. A file that may be over the limit is measured before it is held in memory."""
    opener = _OPENERS.get(path.suffix.lower(), open)
    if path.stat().st_size * (1 if opener is open else _MOST_COMPRESSION) > validation.MAX_VALUES:
        with opener(path, "rb") as file:
            head = file.readlines(1 << 20)
            rows = len(head) - 1 + sum(block.count(b"\n") for block in iter(lambda: file.read(1 << 22), b""))
        separators = [head[-1].count(separator) for separator in (b"\t", b";", b",", b"|")] if head else [0]
        validation.check_size(rows, 1 + next(filter(None, separators), 0))
    with opener(path, "rb") as file:
        return bytes(file.read())


def as_utf8(content: bytes, title: str, encoding: str | None = None) -> tuple[bytes, str]:
    """Return the text in UTF-8 with a line feed after each line, and the name of the encoding that it had."""
    import chardet

    found = (
        encoding or chardet.detect(content, include_encodings=_ENCODINGS, max_bytes=_SAMPLE_BYTES)["encoding"]
    )
    remedy = "If it is text, save it as UTF-8 or name its encoding, as in --encoding cp1252."
    if found is None:
        raise InputError(f"{title} cannot be read as text. {remedy}")
    found = "utf-8" if found == "ascii" else found
    if not (found == "utf-8" and content.isascii()):
        try:
            content = content.decode(found).removeprefix("\ufeff").encode()
        except UnicodeError:
            raise InputError(f"{title} is not {found} text throughout. {remedy}") from None
    return re.sub(rb"\r(?!\n)", b"\n", content) if b"\r" in content else content, found.lower()
