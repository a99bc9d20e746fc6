"""Keeping users' text as text."""

import re


def spreadsheet_safe(text: str) -> str:
    """A spreadsheet runs a CSV cell that starts like a formula, so such a cell gets a leading quote."""
    is_number = re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", text)
    return f"'{text}" if re.match(r"[\t\r]|\s*[=+\-@]", text) and not is_number else text


def one_line(text: str, limit: int = 300) -> str:
    """Printable text on one line, which cannot move a terminal's cursor."""
    line = " ".join("".join(c if c.isprintable() else " " for c in text).split())
    return line if len(line) <= limit else f"{line[: limit - 3]}..."
