"""A process that ends a worker and all that it started, as soon as its own standard input closes.

The system closes it when the run dies, even by SIGKILL. The worker cannot keep this watch itself: a plugin
that hangs in native code stops its threads too.
"""

import contextlib
import os
import signal
import sys

import psutil

MARK = "FSBENCH_WORKER"
"""An environment variable by which children are known even after their parent has died."""


def guard(worker_id: int, mark: str) -> None:
    worker = None
    with contextlib.suppress(psutil.Error):
        worker = psutil.Process(worker_id)
    sys.stdin.buffer.read()
    # Windows has no process groups to end, and a child may have been given another environment.
    family = []
    with contextlib.suppress(psutil.Error):
        family = [worker, *worker.children(recursive=True)] if worker else []
    if sys.platform != "win32":
        with contextlib.suppress(OSError):
            os.killpg(worker_id, signal.SIGKILL)
    for process in family:
        with contextlib.suppress(psutil.Error):
            process.kill()
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error, OSError):
            if process.environ().get(MARK) == mark:
                process.kill()


if __name__ == "__main__":
    guard(int(sys.argv[1]), sys.argv[2])
