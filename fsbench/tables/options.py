"""What a user may say about a file."""

import codecs
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from fsbench.core.errors import InputError

CHOICES = {
    "task": ("classification", "regression"),
    "samples_in": ("rows", "columns"),
    "decimal": (".", ","),
    "label_case": ("keep", "ignore"),
}


@dataclass(frozen=True, kw_only=True)
class TableOptions:
    """A column is given by its name in any letter case, its number from 1, `first` or `last`."""

    target: str | None = None
    """The column or variable that holds the class or the quantity to predict."""
    task: str | None = None
    """`classification` or `regression`. Without it, the task follows from the target."""
    group: str | None = None
    """Rows with the same value in this column stay in one fold."""
    no_groups: bool = False
    """Rows are independent, even if an identifier shows that subjects repeat."""
    drop: Sequence[str] = ()
    keep: Sequence[str] = ()
    """Columns to use although they look like identifiers, dates or free text."""
    labels: str | Path | None = None
    """A second table, which gives each sample's class by the sample's name."""
    sheet: str | None = None
    matrix: str | None = None
    """The variable or layer that holds the features."""
    samples_in: str | None = None
    decimal: str | None = None
    label_case: str | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        for name in "target", "group", "sheet":
            if (value := getattr(self, name)) is not None:
                object.__setattr__(self, name, str(value))
        for name in "drop", "keep":
            value = getattr(self, name) or ()
            listed = (value,) if isinstance(value, str | int) else value
            object.__setattr__(self, name, tuple(map(str, listed)))
        for name, allowed in CHOICES.items():
            if (value := getattr(self, name)) not in (None, *allowed):
                raise InputError(f"{name} must be {allowed[0]!r} or {allowed[1]!r}, not {value!r}.")
        if self.no_groups and self.group is not None:
            raise InputError("--group and --no-groups contradict each other. Give one of them.")
        try:
            codecs.lookup(self.encoding or "utf-8")
        except LookupError:
            raise InputError(f"No encoding is called {self.encoding!r}. Try utf-8 or cp1252.") from None

    @property
    def roles(self) -> list[str]:
        return [name for name in (self.target, self.group) if name is not None]

    @property
    def in_header(self) -> list[str]:
        """These are the names by which the header can be recognised."""
        return [] if self.samples_in == "columns" else self.roles
