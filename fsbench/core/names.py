"""Matching the names that users type."""

import difflib
import hashlib
import re
from collections.abc import Iterable


def canonical(name: str) -> str:
    """Names match whatever their letter case, `-` or `_`."""
    return re.sub("[-_]", "", name.strip().casefold())


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the closest known name, with a leading space; empty if none is close."""
    spelt = {canonical(candidate): candidate for candidate in known}
    close = difflib.get_close_matches(canonical(name), spelt, n=1, cutoff=0.5)
    return f" Did you mean {spelt[close[0]]!r}?" if close else ""


def slug(name: str) -> str:
    """A safe file name. Names that had to be altered get a hash, so that no two share a file."""
    plain = re.sub(r"[^A-Za-z0-9_-]+", "-", name).strip("-")[:60]
    if plain and plain == name:
        return plain
    return f"{plain or 'x'}-{hashlib.sha256(name.encode()).hexdigest()[:6]}"
