"""What all plugins share, and the hook through which they reach the registry."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from importlib.util import find_spec
from types import ModuleType
from typing import Any, ClassVar, SupportsIndex, TypeVar

import pluggy

from fsbench.core.errors import ContractError, InputError
from fsbench.registry.files import PluginFile

hookspec = pluggy.HookspecMarker("fsbench")
hookimpl = pluggy.HookimplMarker("fsbench")

Function = TypeVar("Function", bound=Callable[..., Any])


@dataclass(frozen=True, kw_only=True, eq=False)
class Plugin:
    """A selector, data set, extractor, classifier or regressor."""

    kind: ClassVar[str]

    name: str
    module: str
    """The module that declares it."""
    summary: str = ""
    citation: str = ""
    bibtex: str = ""
    requires: Sequence[str] = ()
    """The packages that it imports and that fsbench does not bring, by their import names."""
    extra: str = ""
    """The extra of fsbench that installs those packages, if there is one."""
    file: PluginFile | None = None
    """The loose file from which the registry loaded it, if it did."""
    is_built_in: bool = field(default=False, init=False)
    """The registry sets this. `module` cannot tell, since `functools.wraps` copies it."""

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not self.name.strip() or not self.name.isprintable():
            raise ContractError(
                f"A {self.kind} needs a name of printable text on one line, not {self.name!r}."
            )

    def __reduce_ex__(self, protocol: SupportsIndex) -> str | tuple[Any, ...]:
        """A plugin from a file travels by name, and the worker loads the file for itself."""
        if self.file is None:
            return super().__reduce_ex__(protocol)
        from fsbench.registry.catalog import plugin_in_file

        return plugin_in_file, (self.file.path, self.kind, self.name)

    @property
    def origin(self) -> str:
        """The file or the package that it comes from."""
        return str(self.file.path) if self.file else self.module.partition(".")[0]

    def running(self) -> AbstractContextManager[None]:
        """Put the modules beside its file in place, for code of its own that outlives a call to it."""
        return self.file.running() if self.file else nullcontext()

    @property
    def obstacle(self) -> str:
        """A sentence on what must be installed before it can run, or nothing if it can run."""
        wanted = [self.requires] if isinstance(self.requires, str) else self.requires
        with self.running():
            absent = " and ".join(package for package in wanted if find_spec(package) is None)
        if not absent:
            return ""
        remedy = f" Install fsbench with its `{self.extra}` extra." if self.extra else ""
        return f"The {self.kind} {self.name} needs {absent}, which is not installed.{remedy}"

    def require(self) -> None:
        if self.obstacle:
            raise InputError(self.obstacle)


class Hooks:
    @hookspec
    def fsbench_plugins(self) -> Iterable[Plugin | str]:
        """Return plugins, or the names of further modules to load."""
        raise NotImplementedError


def declare(function: Function, plugin: Plugin) -> Function:
    """Mark a function as a plugin. It stays a plain function, which its author can call and test."""
    function.fsbench_plugin = plugin  # type: ignore[attr-defined]
    return function


def plugin_of(value: object) -> Plugin | None:
    """The plugin that a value is or was marked with."""
    if isinstance(value, Plugin):
        return value
    marked = getattr(value, "__dict__", {}).get("fsbench_plugin")
    return marked if isinstance(marked, Plugin) else None


def first_paragraph(function: Callable[..., Any]) -> str:
    return " ".join((function.__doc__ or "").strip().split("\n\n")[0].split())


class Declarations:
    """Implements the hook for a module that only uses the decorators."""

    def __init__(self, module: ModuleType) -> None:
        self.module = module

    @hookimpl
    def fsbench_plugins(self) -> list[Plugin]:
        return [plugin for value in list(vars(self.module).values()) if (plugin := plugin_of(value))]
