"""Finding columns and variables by the names that users type, and naming them in messages."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

from fsbench.core.names import canonical

TARGET_NAMES = ("y", "gnd", "label", "labels", "target", "targets", "class", "classes")
_UNSEEN = re.compile("\x1b\\[[0-9;]*m|[\x00\u200b\ufeff]")


def find_columns(names: Sequence[str], wanted: str) -> list[int]:
    """Look by exact name, else by loose name, else by position."""
    if exact := [column for column, name in enumerate(names) if name == wanted]:
        return exact
    key = loose(wanted)
    if key and (close := [column for column, name in enumerate(names) if loose(name) == key]):
        return close
    ends = {"first": 1, "last": len(names), "-1": len(names)}
    position = re.fullmatch(r"(?:column\s*)?([0-9]{1,9})", wanted.strip().casefold())
    number = int(position[1]) if position else ends.get(wanted.strip().casefold(), 0)
    return [number - 1] if 1 <= number <= len(names) else []


def tidy(cell: Any) -> str:
    """Write a value as it would be typed: 3 for 3.0, on one line, with nothing that cannot be seen."""
    if isinstance(cell, float):
        return "" if cell != cell else str(cell).removesuffix(".0")
    text = cell.decode("utf-8", "replace") if isinstance(cell, bytes) else str(cell)
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFC", _UNSEEN.sub("", text))
    return " ".join(text.split())


def loose(name: str) -> str:
    """Give the same key to names that differ only in letter case, spaces, `-` or `_`."""
    if name.isascii() and name.isalnum():  # This is far quicker, and a file may have a million names.
        return name.lower()
    return canonical(unicodedata.normalize("NFKC", tidy(name)).replace(" ", ""))


def listed(names: Iterable[str], most: int = 8) -> str:
    shown = [repr(name if len(name) <= 60 else f"{name[:57]}...") for name in names]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most:,} more" if len(shown) > most else "")
