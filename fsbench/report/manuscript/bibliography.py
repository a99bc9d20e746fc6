"""The BibTeX of the selectors and data sets that a paper uses."""

import re

from fsbench.core.names import slug
from fsbench.report.markup import Span, latex

_ENTRY_START = re.compile(
    r"^\s*@(?!string|preamble|comment)\w+\s*[{(]\s*([^,\s]+)\s*,", re.MULTILINE | re.IGNORECASE
)


class Bibliography:
    def __init__(self) -> None:
        self._entries: dict[str, str] = {}
        """BibTeX does not tell keys apart by case, so they are held in lower case."""
        self._first_names: dict[str, str] = {}
        """Those that share a citation in words share the entry of the first of them."""

    def cite(self, name: str, bibtex: str, citation: str) -> Span:
        """Add the entries of a selector or data set, and return the citation. It is empty without any."""
        starts = list(_ENTRY_START.finditer(bibtex))
        if not starts and citation:
            return self.cite(name, _misc(self._first_names.setdefault(citation, name), citation), "")
        bounds = [0, *(start.start() for start in starts[1:]), len(bibtex)]
        keys = [
            self._add(start[1], bibtex[bounds[i] : bounds[i + 1]].strip()) for i, start in enumerate(starts)
        ]
        return Span(",".join(keys), "cite")

    def _add(self, key: str, entry: str) -> str:
        """Two different entries under one key both stay, the later with a number."""
        own, number, text = key, 1, entry
        while self._entries.setdefault(own.lower(), text).split() != text.split():
            number += 1
            own = f"{key}-{number}"
            text = re.sub(rf"(?<=[{{(])\s*{re.escape(key)}", own.replace("\\", ""), entry, count=1)
        return own

    def text(self) -> str:
        return "\n\n".join(self._entries.values())


def _misc(name: str, citation: str) -> str:
    # BibTeX counts braces even after a backslash.
    note = latex(citation).replace(r"\{", r"\textbraceleft{}").replace(r"\}", r"\textbraceright{}")
    return f"@misc{{{slug(name)},\n  key = {{{slug(name)}}},\n  note = {{{note}}},\n}}"
