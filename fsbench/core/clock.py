"""The clock by which selectors are timed."""

import os
import sys
import time
from contextlib import suppress


def cpu_seconds() -> float:
    """Return the CPU time of this process and of all that it has started, such as joblib's workers."""
    ended = os.times()
    return time.process_time() + ended.children_user + ended.children_system + _living_children_seconds()


def _living_children_seconds() -> float:
    if not _may_have_children():
        return 0.0
    import psutil

    total = 0.0
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            times = child.cpu_times()
            total += times.user + times.system + times.children_user + times.children_system
    return total


def _may_have_children() -> bool:
    """Listing them takes milliseconds, which is longer than some selectors do."""
    if not hasattr(os, "waitid"):
        return "joblib" in sys.modules or "multiprocessing" in sys.modules
    try:
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return False
    return True
