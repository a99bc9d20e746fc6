"""A data set as a plugin: something that can be asked for its data."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from fsbench.core.errors import ContractError
from fsbench.data.dataset import About, Dataset
from fsbench.registry.plugin import Function, Plugin, declare, first_paragraph


@dataclass(frozen=True)
class Access:
    """What may be done to get a data set."""

    offline: bool = False
    fetching: bool = False
    """The user asked for this download, so a large or licence-bound one may start."""
    copy: str | None = None
    """Accept only the copy of this name."""


@dataclass(frozen=True, kw_only=True, eq=False)
class DataSource(Plugin):
    kind = "data set"

    load: Callable[[Access], Any]
    """Returns a `Dataset` or point `Clouds` with its `about` filled in, or raises `Unavailable`."""
    identify: Callable[[Access], str | None] = lambda access: None
    """Returns a digest of all that decides what `load` would give, apart from fsbench's own code, or None
    if that cannot be known. It loads and downloads nothing, and the digest holds on this machine only."""
    downloads: Callable[[Access], bool] = lambda access: False
    """Says whether `load` would try a download if no copy were at hand."""
    suites: Sequence[str] = ()
    terms: str = ""
    shape: tuple[int, int] | None = None
    """Its rough numbers of rows and features, by which a run estimates its time before loading it."""


def dataset(*, name: str, suites: Sequence[str] = (), **about: Any) -> Callable[[Function], Function]:
    """Declare a function that returns `(X, y)` or a `Dataset`. Further keywords are the fields of `About`."""

    def decorate(function: Function) -> Function:
        described = About(name=name, **{"summary": first_paragraph(function), **about})
        source = DataSource(
            name=name,
            module=function.__module__,
            summary=described.summary,
            citation=described.citation,
            terms=described.terms,
            suites=suites,
            load=partial(_load, function, described),
        )
        return declare(function, source)

    return decorate


def _load(function: Callable[[], Any], about: About, access: Access) -> Any:
    data = function()
    if isinstance(data, tuple) and len(data) == 2:
        data = Dataset.of(*data)
    if not hasattr(data, "about"):
        raise ContractError(f"{about.name} must return (X, y) or a Dataset, not {type(data).__name__}.")
    return replace(data, about=about)
