"""The worker process: it reads cells from standard input and answers on standard output."""

import contextlib
import faulthandler
import os
import pickle
import sys
import threading
import traceback

from fsbench.core.compiling import watching_compiler
from fsbench.core.errors import InputError, Skip
from fsbench.registry.files import import_file


def serve() -> None:
    # The pipes move aside, so that what a plugin reads or prints cannot disturb them.
    inbox, outbox = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    faulthandler.enable()
    own_pid, sending = os.getpid(), threading.Lock()

    def send(*message: object) -> None:
        if os.getpid() == own_pid:  # Not in a child that a plugin forked.
            with sending:
                outbox.write(pickle.dumps(message))
                outbox.flush()

    sys.path[:], plugin_files, cache = pickle.load(inbox)
    for file in plugin_files:
        with contextlib.suppress(Exception, SystemExit):  # The run has reported it, and has no cell of it.
            import_file(file)
    data = None
    while True:
        cell, shipped = pickle.load(inbox)
        data = data if shipped is None else shipped
        try:
            cell = pickle.loads(cell)
            send("resume")
            with watching_compiler(lambda: send("pause"), lambda: send("resume")):
                send("ok", cell.compute(data, cache))
        except Skip as error:
            send("skipped", str(error))
        except BaseException as error:
            traceback.print_exc()
            cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
            send("out-of-memory" if isinstance(error, MemoryError) else "failed", cause)


if __name__ == "__main__":
    with contextlib.suppress(EOFError, BrokenPipeError):
        serve()
