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
"""An environment variable by which children are known even after they leave the worker's process group."""


def guard(worker: int, mark: str) -> None:
    sys.stdin.buffer.read()
    if sys.platform != "win32":
        with contextlib.suppress(OSError):
            os.killpg(worker, signal.SIGKILL)
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error, OSError):
            if process.environ().get(MARK) == mark:
                process.kill()


if __name__ == "__main__":
    guard(int(sys.argv[1]), sys.argv[2])
