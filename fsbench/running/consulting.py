"""Getting the advice of `fsbench select`, with a user's selector in a guarded worker."""

from functools import partial

from fsbench.advising.advice import advise
from fsbench.advising.summary import Summary, summarised
from fsbench.core.arrays import Ints
from fsbench.core.errors import InputError
from fsbench.data.dataset import Dataset
from fsbench.evaluation.nested import Chooser, Progress
from fsbench.running.guarded import Guarded
from fsbench.running.machine import cores
from fsbench.running.workers.job import Outcome


def consult(
    data: Dataset, chooser: Chooser, k: int | None, seed: int, guarded: Guarded, progress: Progress
) -> Outcome:
    """Return an outcome whose value is the summary and the chosen features. Bad input is raised."""
    answer, selector = partial(_answer, data, chooser, k, seed), chooser.selector
    if selector.is_built_in:
        try:
            return Outcome("ok", answer(cores(), progress))
        except MemoryError:
            raise InputError(
                f"{selector.name} ran out of memory. Try another selector, or fewer rows."
            ) from None

    def listen(message: object) -> None:
        if type(message) is tuple:  # The other messages are of the files that the plugin reads.
            progress(*message)

    # It gets one thread, since a plugin need not be safe for more.
    outcome = guarded.run(selector.origin, lambda place: answer(1, place.tell), listen)
    if outcome.error:
        raise outcome.error(outcome.value)
    return outcome


def _answer(
    data: Dataset, chooser: Chooser, k: int | None, seed: int, threads: int, progress: Progress
) -> tuple[Summary, Ints]:
    advice = advise(data, chooser, k, seed, threads, progress)
    return summarised(advice), advice.chosen
