"""Telling how long a run will take, from the cells that have finished and the sizes of those to come."""

import math
import time
from collections.abc import Callable

from fsbench.records.schema import DataCard
from fsbench.running.workers.job import Outcome

MANY_CELLS = 100
FIRST_AFTER_SECONDS = 15.0
FIRST_AFTER_CELLS = 30
"""Selectors differ so much that fewer cells would mislead. After a minute, any number has to do."""
LEAST_SECONDS = 60.0
"""A shorter wait is not worth a line."""
USUAL_SHAPE = (500, 500)


def effort(rows: int, features: int) -> float:
    """Return a number to which a cell's time is about proportional.

    It grows slowly since learners see at most 200 features, and small tables get more folds.
    """
    return math.sqrt(rows * features)


class Forecast:
    """It speaks after a few seconds of work, and again each time that the work done has doubled."""

    def __init__(self, notice: Callable[[str], None], clock: Callable[[], float] = time.monotonic) -> None:
        self._notice, self._clock, self._started = notice, clock, clock()
        self._effort = self._working = self._preparing = 0.0
        self._cells, self._next = 0, FIRST_AFTER_SECONDS

    def announce(self, cells: int, to_download: int, may_be_fewer: bool) -> None:
        if cells >= MANY_CELLS:
            part = f", {to_download:,} of them on data sets that must be downloaded" if to_download else ""
            self._notice(f"{'Up to ' if may_be_fewer else ''}{cells:,} cells to compute{part}.")

    def add(self, data: DataCard, outcome: Outcome, whole_effort: float) -> None:
        """Count a finished cell. `whole_effort` is that of all the run's cells, this one included."""
        self._cells += 1
        self._effort += effort(data.rows, data.features)
        self._working += outcome.seconds
        self._preparing += outcome.preparing_seconds
        if not self._working:
            return
        # Compiling happens once, so its share of the time so far says nothing of the rest.
        spent = (self._clock() - self._started) * self._working / (self._working + self._preparing)
        if spent >= self._next and (self._cells >= FIRST_AFTER_CELLS or spent >= LEAST_SECONDS):
            self._next = 2 * spent
            if (left := spent * (whole_effort / self._effort - 1)) >= LEAST_SECONDS:
                self._notice(f"The remaining cells will take about {_in_words(left)}.")


def _in_words(seconds: float) -> str:
    minutes = round(seconds / 60)
    if minutes >= 120:
        return f"{minutes / 60:.0f} hours"
    return "a minute" if minutes == 1 else f"{minutes if minutes < 20 else 5 * round(minutes / 5)} minutes"
