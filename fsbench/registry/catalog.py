"""Loading plugins and looking them up by name."""

import functools
import sys
from collections.abc import Callable, Iterable
from importlib import import_module, metadata
from pathlib import Path
from types import ModuleType
from typing import Self, TypeVar

import pluggy

from fsbench.core.errors import InputError
from fsbench.core.names import canonical, suggestion
from fsbench.registry.files import import_file
from fsbench.registry.plugin import Declarations, Hooks, Plugin, plugin_of

Kind = TypeVar("Kind", bound=Plugin)


class Registry:
    """The installed plugins and those of `files`. One that is broken is noted in `problems` and left out."""

    def __init__(self, files: Iterable[str | Path] = ()) -> None:
        self.problems: list[str] = []
        self._plugins: dict[tuple[str, str], Plugin] = {}
        self._manager = pluggy.PluginManager("fsbench")
        self._manager.add_hookspecs(Hooks)
        # Our own come first, so that nobody else can take a built-in name.
        entries = metadata.entry_points(group="fsbench")
        for entry in sorted(entries, key=lambda e: (e.dist is None or e.dist.name != "fsbench", e.name)):
            self._load(entry.value, functools.partial(import_module, entry.module))
        self.files = [Path(file) for file in files]
        for file in self.files:
            if not file.is_file():
                raise InputError(f"The plugin file {file} does not exist.")
            if self._load(file.name, functools.partial(import_file, file)) == 0:
                self.problems.append(
                    f"{file.name} declares no plugin. Mark a function with @fsbench.selector."
                )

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

    def _load(self, origin: str, load: Callable[[], ModuleType]) -> int | None:
        """Register a module. Returns how many things it offered, or None if it failed or is known."""
        try:
            module = load()
            if self._manager.is_registered(module):
                return None
            others = self._manager.get_plugins()
            self._manager.register(module)
            self._manager.register(Declarations(module))
            answers = self._manager.subset_hook_caller("fsbench_plugins", others)()
            offered = [item for answer in answers for item in answer]
        except (Exception, SystemExit) as error:
            self.problems.append(f"The plugin {origin} failed to load: {type(error).__name__}: {error}")
            return None
        for item in offered:
            if isinstance(item, str):
                self._load(item, functools.partial(import_module, item))
            elif plugin := plugin_of(item):
                self._add(plugin, origin)
            else:
                self.problems.append(f"{origin} offers {item!r}, which is not a plugin.")
        return len(offered)

    def _add(self, plugin: Plugin, origin: str) -> None:
        holder = self._plugins.setdefault((plugin.kind, canonical(plugin.name)), plugin)
        if holder is not plugin:
            self.problems.append(
                f"The {plugin.kind} {plugin.name!r} of {origin} is left out: "
                f"{holder.module} already uses that name. Choose another."
            )


@functools.cache
def installed() -> Registry:
    """The installed plugins, loaded once per process."""
    return Registry()
