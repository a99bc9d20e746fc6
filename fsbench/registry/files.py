"""Importing a plugin from a loose file."""

import functools
import importlib
import pkgutil
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.machinery import SourceFileLoader
from importlib.util import module_from_spec, spec_from_loader
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

from fsbench.registry.libraries import is_user_file, is_user_module

STALE_BYTECODE = "Cached bytecode is not used, as it misses an edit of the same length within a second."


class PluginFile:
    """A file that may import the modules beside it, as a script does.

    Those modules, and its changes to `sys.path`, are in place only while its code runs. So two files
    may each have a `utils.py`, and a file that is loaded again sees the edits to its helpers.
    """

    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        folder = str(self.path.parent)
        importlib.invalidate_caches()
        names = {module.name for module in pkgutil.iter_modules([folder])} - {"__main__"}
        self._own_names = set(filter(is_user_module, names))
        # A `random.py` or `numpy.py` in the folder must not take the library's place.
        self._search_path = [folder, *sys.path] if self._own_names == names else [*sys.path, folder]
        self._modules: dict[str, ModuleType] = {}
        self._hidden: dict[str, ModuleType] = {}
        self._outer_path: list[str] = []
        self._outer_names: set[str] = set()
        self._users, self._lock = 0, threading.Lock()

    def load(self) -> ModuleType:
        # Under the file's own name, the child processes that it starts can import it too.
        is_importable = self.path.suffix == ".py" and self.path.stem in self._own_names
        name = self.path.stem if is_importable else "fsbench_plugin_file"
        spec = spec_from_loader(name, _SourceLoader(name, str(self.path)))
        assert spec is not None and spec.loader is not None
        with self.running():
            module = sys.modules[name] = module_from_spec(spec)
            if not is_importable:
                cloudpickle.register_pickle_by_value(module)
            spec.loader.exec_module(module)
        return module

    def bound(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """Return a function that runs with this file's modules in place."""

        @functools.wraps(function, updated=())
        def call(*arguments: Any, **keywords: Any) -> Any:
            with self.running():
                return function(*arguments, **keywords)

        return call

    @contextmanager
    def running(self) -> Iterator[None]:
        with self._lock:
            self._users += 1
            if self._users == 1:
                self._put_in_place()
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    self._take_away()

    def _put_in_place(self) -> None:
        if taken := self._own_names & sys.modules.keys():
            others = [name for name in sys.modules if name.partition(".")[0] in taken]
            self._hidden = {name: sys.modules.pop(name) for name in others}
        self._outer_path, self._outer_names = sys.path[:], set(sys.modules)
        sys.path[:] = self._search_path
        sys.modules.update(self._modules)

    def _take_away(self) -> None:
        folders = {self.path.parent, *(Path(one).absolute() for one in set(sys.path) - set(self._outer_path))}
        new = sys.modules.keys() - self._outer_names
        self._own_names |= {name for name in new if _lies_in(sys.modules[name], folders)}
        own = [name for name in new if name.partition(".")[0] in self._own_names]
        self._modules = {name: sys.modules.pop(name) for name in own}
        sys.modules.update(self._hidden)
        self._search_path, self._hidden = sys.path[:], {}
        sys.path[:] = self._outer_path


class _SourceLoader(SourceFileLoader):
    def get_data(self, path: str) -> bytes:
        if path != self.path:
            raise OSError(STALE_BYTECODE)
        return super().get_data(path)


def _lies_in(module: ModuleType, folders: set[Path]) -> bool:
    """Tell whether a module is a file or a package of the user's, directly in one of the folders."""
    spec = getattr(module, "__spec__", None)
    if spec is None or "." in spec.name:
        return False
    places = spec.submodule_search_locations or [spec.origin or ""]
    return any(Path(place).parent in folders and is_user_file(place) for place in places)
