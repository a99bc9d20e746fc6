"""Ending a long command in good order."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

from fsbench.cli.progress import notice


@contextmanager
def stopping(advice: str) -> Iterator[None]:
    """Treat SIGTERM as Ctrl-C, and answer either with a message and the usual exit status."""
    for stop in signal.SIGINT, signal.SIGTERM:
        signal.signal(stop, signal.default_int_handler)
    try:
        yield
    except KeyboardInterrupt:
        notice(f"Stopped. {advice}")
        raise SystemExit(130) from None
