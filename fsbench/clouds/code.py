"""A digest of this package's own code, for cache keys."""

from pathlib import Path

from fsbench.core.arrays import digest


def code_digest(*patterns: str) -> str:
    """Of the matching source files' text. They are not imported, as some need torch."""
    files = [file for pattern in patterns for file in sorted(Path(__file__).parent.glob(pattern))]
    return digest([file.read_text(encoding="utf-8") for file in files])
