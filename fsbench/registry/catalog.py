"""Loading plugins and looking them up by name."""

import functools
import sys
from collections.abc import Callable, Iterable
from dataclasses import fields, replace
from importlib import import_module, metadata
from pathlib import Path
from types import ModuleType
from typing import Any, Self, TypeVar

import pluggy

from fsbench.core.errors import InputError
from fsbench.core.names import canonical, suggestion
from fsbench.registry.files import PluginFile
from fsbench.registry.libraries import is_own_module, is_user_file
from fsbench.registry.plugin import Declarations, Hooks, Plugin, plugin_of

Kind = TypeVar("Kind", bound=Plugin)


TryImport = Callable[[Path | str], str]
"""It imports a file or a module in another process. It returns why that went wrong, or nothing."""

shipped_copies: dict[Path, Path] = {}
"""On a machine of a cluster: where the copy of each plugin file lies."""


class Registry:
    """The installed plugins and those of `files`. One that is broken is noted in `problems` and left out.

    With `try_import`, other people's code is imported only once that has gone well elsewhere.
    """

    def __init__(
        self, files: Iterable[str | Path] = (), *, try_import: TryImport | None = None, alone: bool = False
    ) -> None:
        self.problems: list[str] = []
        self._plugins: dict[tuple[str, str], Plugin] = {}
        self._offered: set[Plugin] = set()
        self._try_import = try_import
        self._manager = pluggy.PluginManager("fsbench")
        self._manager.add_hookspecs(Hooks)
        entries = [] if alone else metadata.entry_points(group="fsbench")
        # Our own come first, so that nobody else can take a built-in name.
        for entry in sorted(entries, key=lambda entry: (not is_own_module(entry.module), entry.name)):
            if is_own_module(entry.module) or self._survives(entry.module, entry.value):
                self.add_module(entry.module)
        for path in {Path(file).resolve(): Path(file) for file in files}.values():
            self.add_file(path)

    def reported(self, notice: Callable[[str], None]) -> Self:
        """Tell the user of each problem."""
        for problem in self.problems:
            notice(problem)
        return self

    def all(self, kind: type[Kind]) -> list[Kind]:
        return [plugin for plugin in self._plugins.values() if isinstance(plugin, kind)]

    def find(self, kind: type[Kind], wanted: object) -> Kind:
        """A plugin by name. A plugin itself, or a decorated function, stands for itself."""
        if isinstance(given := plugin_of(wanted), kind):
            return given
        if not isinstance(wanted, str):
            raise InputError(f"{wanted!r} is not a {kind.kind}. Give a name or a function declared as one.")
        if isinstance(found := self._plugins.get((kind.kind, canonical(wanted))), kind):
            return found
        # A script or notebook may name what it has just declared.
        for declared in Declarations(sys.modules["__main__"]).fsbench_plugins():
            if isinstance(declared, kind) and canonical(declared.name) == canonical(wanted):
                return declared
        hint = suggestion(wanted, [plugin.name for plugin in self.all(kind)])
        raise InputError(f"No {kind.kind} is called {wanted!r}.{hint} `fsbench list` shows them all.")

    def add_module(self, name: str, file: PluginFile | None = None) -> None:
        self._load(name, functools.partial(import_module, name), file)

    def add_file(self, path: Path) -> None:
        if not path.is_file():
            raise InputError(f"The plugin file {path} does not exist.")
        if not self._survives(path.resolve(), path.name):
            return
        file = PluginFile(path)
        with file.running():
            if self._load(path.name, file.load, file) == 0:
                self.problems.append(
                    f"{path.name} declares no plugin. Mark a function with @fsbench.selector."
                )

    def _survives(self, code: Path | str, origin: str) -> bool:
        if fault := self._try_import and self._try_import(code):
            self.problems.append(f"The plugin {origin} failed to load: {fault}")
        return not fault

    def _load(self, origin: str, load: Callable[[], ModuleType], file: PluginFile | None) -> int | None:
        """Register a module. Return how many things it offered, or None if it failed or is known."""
        try:
            module = load()
            if self._manager.is_registered(module):
                return None
            others = self._manager.get_plugins()
            self._manager.register(module, name=str(id(module)))  # Two files may have one name.
            self._manager.register(Declarations(module))
            answers = self._manager.subset_hook_caller("fsbench_plugins", others)()
            offered = [item for answer in answers for item in answer]
        except (Exception, SystemExit) as error:
            self.problems.append(f"The plugin {origin} failed to load: {type(error).__name__}: {error}")
            return None
        for item in offered:
            if isinstance(item, str):
                self.add_module(item, file)
            elif not (plugin := plugin_of(item)):
                self.problems.append(f"{origin} offers {item!r}, which is not a plugin.")
            elif plugin not in self._offered:
                self._offered.add(plugin)
                if file is None and is_own_module(module.__name__):
                    object.__setattr__(plugin, "is_built_in", True)
                self._add(_bound(plugin, file) if file else plugin, origin)
        return len(offered)

    def _add(self, plugin: Plugin, origin: str) -> None:
        holder = self._plugins.setdefault((plugin.kind, canonical(plugin.name)), plugin)
        if holder is not plugin:
            self.problems.append(
                f"The {plugin.kind} {plugin.name!r} of {origin} is left out: "
                f"{holder.file.path.name if holder.file else holder.module} already uses that name. "
                "Choose another."
            )


@functools.cache
def installed() -> Registry:
    """Return the installed plugins, which are loaded once in a process."""
    return Registry()


def plugin_in_file(path: Path, kind: str, name: str) -> Plugin:
    """In a worker, find the plugin that the run found in a file."""
    registry = file_registry(shipped_copies.get(path, path))
    for plugin in registry.all(Plugin):
        if (plugin.kind, plugin.name) == (kind, name):
            return plugin
    raise InputError(" ".join(registry.problems) or f"{path.name} no longer declares the {kind} {name}.")


@functools.cache
def file_registry(path: Path) -> Registry:
    return Registry([path], alone=True)


def forget_user_code() -> None:
    """Make a worker import the user's modules anew, so that nothing remains of the calls so far."""
    file_registry.cache_clear()
    installed.cache_clear()
    specs = {name: getattr(module, "__spec__", None) for name, module in list(sys.modules.items())}
    files = {name: spec.origin for name, spec in specs.items() if spec and spec.has_location}
    # A package with compiled parts cannot be imported twice.
    compiled = {name.partition(".")[0] for name, file in files.items() if not file.endswith(".py")}
    for name, file in files.items():
        if name.partition(".")[0] not in compiled and is_user_file(file):
            del sys.modules[name]


def _bound(plugin: Plugin, file: PluginFile) -> Plugin:
    values = {field.name: getattr(plugin, field.name) for field in fields(plugin)}
    functions: dict[str, Any] = {name: file.bound(one) for name, one in values.items() if callable(one)}
    return replace(plugin, file=file, **functions)
