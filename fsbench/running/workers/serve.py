"""The worker process: it reads jobs from standard input and answers on standard output."""

import contextlib
import faulthandler
import functools
import os
import pickle
import sys
import threading
import traceback
from types import FunctionType

import cloudpickle
from numba.core import caching, dispatcher

from fsbench.core import errors
from fsbench.core.compiling import KernelCache, watching_compiler
from fsbench.registry import catalog
from fsbench.registry.libraries import is_user_file
from fsbench.registry.observer import Observer
from fsbench.running.workers.job import Outcome, Workplace


def serve() -> None:
    # The pipes move aside, so that what a plugin reads or prints cannot disturb them.
    inbox, outbox = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    faulthandler.enable()
    own_pid, sending, home = os.getpid(), threading.Lock(), os.getcwd()  # noqa: PTH109

    def send(kind: str, content: object = None) -> None:
        if os.getpid() == own_pid:  # Not in a child that a plugin forked.
            message = cloudpickle.dumps((kind, content))
            with sending:
                outbox.write(message)
                outbox.flush()

    sys.path[:], shipped_copies, cache = pickle.load(inbox)
    catalog.shipped_copies.update(shipped_copies)
    data, observer = None, None
    while True:
        job, shipped = pickle.load(inbox)
        data = data if shipped is None else shipped
        os.chdir(home)
        if job.origins and observer is None:
            observer = Observer(functools.partial(send, "file"))
            dispatcher.FunctionCache = _kernel_cache  # type: ignore[attr-defined]
        if job.origins and observer:
            observer.expect(job.files)
        try:
            function = pickle.loads(job.pickled)
            send("resume")
            with watching_compiler(lambda: send("pause"), lambda: send("resume")):
                result = function(Workplace(data, cache, observer, lambda *told: send("progress", told)))
            send("outcome", Outcome("ok", result))
        except BaseException as error:
            send("outcome", _failure(error))


def _kernel_cache(function: FunctionType) -> object:
    """Under a plain `numba.njit(cache=True)` too, an edit to a helper must replace the machine code."""
    is_users = is_user_file(function.__code__.co_filename)
    return KernelCache(function) if is_users else caching.FunctionCache(function)


def _failure(error: BaseException) -> Outcome:
    # A plugin's own subclass may not exist in the run's process.
    kind = next((kind for kind in type(error).__mro__ if kind.__module__ == errors.__name__), None)
    if isinstance(error, errors.Skip):
        return Outcome("skipped", str(error), error=kind)
    traceback.print_exc()
    cause = str(error) if kind else f"{type(error).__name__}: {error}"
    if isinstance(error, SystemExit):
        cause = f"It called sys.exit({'' if error.code is None else repr(error.code)})."
    return Outcome("out-of-memory" if isinstance(error, MemoryError) else "failed", cause, error=kind)


if __name__ == "__main__":
    with contextlib.suppress(EOFError, BrokenPipeError):
        serve()
