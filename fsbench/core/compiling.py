"""The one way in which hot loops are compiled."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import CodeType, FunctionType, ModuleType
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import caching, event

from fsbench.core.arrays import digest
from fsbench.core.errors import InputError
from fsbench.core.storage import cache_folder

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """Compile with numba, cached on disk. Sums may be reordered to use SIMD; NaN and infinity survive."""
    options = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    kernel: Any = numba.njit(fastmath={"reassoc", "contract", "nsz"}, **options)(function)
    kernel._cache = _cache_for(function)
    return cast(Function, kernel)


class KernelCache(caching.FunctionCache):  # type: ignore[misc]
    """numba's own cache watches only a kernel's file, although helpers and constants are compiled into it."""

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        return super()._index_key(signature, codegen), digest(*_compiled_in(self._py_func, (), set()))

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except (AttributeError, ImportError):  # Its index names a class that has since been renamed.
            self.flush()
            return None


def _cache_for(function: Callable[..., Any]) -> Any:
    """Keep machine code where numba would, else in fsbench's cache, and else only in memory."""
    try:
        return KernelCache(function)
    except RuntimeError:  # The install is read-only and there is no home, or the function has no file.
        configured = numba.config.CACHE_DIR
    try:
        numba.config.CACHE_DIR = str(cache_folder() / "kernels")
        return KernelCache(function)
    except (RuntimeError, InputError):
        return caching.NullCache()
    finally:
        numba.config.CACHE_DIR = configured


def _compiled_in(value: Any, names: tuple[str, ...], seen: set[object]) -> Iterator[object]:
    """Yield the code and constants that a value brings into a kernel whose code mentions `names`."""
    value = value.py_func if numba.extending.is_jitted(value) else value
    if isinstance(value, FunctionType):
        if value not in seen and not _is_library(value.__module__):
            seen.add(value)
            own_names = _names_in(value.__code__)
            used = [value.__globals__.get(name) for name in own_names]
            used += [cell.cell_contents for cell in value.__closure__ or ()]
            yield from _compiled_in((value.__code__, value.__defaults__, *used), own_names, seen)
    elif isinstance(value, ModuleType):
        if (value, names) not in seen and not _is_library(value.__name__):
            seen.add((value, names))
            yield from _compiled_in(tuple(vars(value).get(name) for name in names), names, seen)
    elif isinstance(value, CodeType):
        yield value.co_code.hex(), value.co_names
        yield from _compiled_in(value.co_consts, names, seen)
    elif isinstance(value, tuple):
        for item in value:
            yield from _compiled_in(item, names, seen)
    elif isinstance(value, np.ndarray):
        yield value
    elif isinstance(value, int | float | complex | str | bytes | frozenset | type | np.generic | np.ufunc):
        yield repr(value)


def _names_in(code: CodeType) -> tuple[str, ...]:
    inner = [constant for constant in code.co_consts if isinstance(constant, CodeType)]
    return (*code.co_names, *(name for part in inner for name in _names_in(part)))


def _is_library(module: str | None) -> bool:
    """Tell whether numba has its own implementation of a module, so that its version stands for it."""
    return (module or "").partition(".")[0] in ("llvmlite", "numba", "numpy")


@contextmanager
def watching_compiler(started: Callable[[], object], ended: Callable[[], object]) -> Iterator[None]:
    """Report each stretch in which numba compiles or loads code, so that it is not charged to a selector."""

    class Watcher(event.Listener):  # type: ignore[misc]
        depth = 0

        def on_start(self, _: object) -> None:
            self.depth += 1
            if self.depth == 1:
                started()

        def on_end(self, _: object) -> None:
            self.depth -= 1
            if self.depth == 0:
                ended()

    with event.install_listener("numba:compiler_lock", Watcher()):
        yield
