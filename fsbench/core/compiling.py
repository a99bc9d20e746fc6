"""The one way in which hot loops are compiled."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """Compile with numba, cached on disk. Sums may be reordered to use SIMD; NaN and infinity survive."""
    options = {"cache": True, "nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    return cast(Function, numba.njit(fastmath={"reassoc", "contract", "nsz"}, **options)(function))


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
