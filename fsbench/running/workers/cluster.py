"""Jobs on a Dask cluster. Each Dask worker keeps a pool of its own, so the limits hold there too."""

import pickle
import shutil
import threading
import uuid
import warnings
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fsbench.core.errors import InputError
from fsbench.data.dataset import Dataset
from fsbench.running import machine
from fsbench.running.workers.job import Assignment, Outcome
from fsbench.running.workers.pool import Pool
from fsbench.running.workers.shipping import Shipment

try:
    import distributed
    from distributed.comm.addressing import get_address_host_port
except ImportError:
    raise InputError("--scheduler needs Dask. Install fsbench with its `dask` extra.") from None

CONNECT_SECONDS = 15
IDLE_SECONDS = 5


def compute(
    assignments: Sequence[Assignment], address: str, notice: Callable[[str], None]
) -> Generator[tuple[Assignment, Outcome], None, None]:
    try:
        get_address_host_port(address)  # A client hangs on closing after a malformed one.
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        if not client.nthreads():
            notice(f"Waiting for a worker to join the scheduler at {address}.")
        futures = _submit(client, assignments)
        for future in distributed.as_completed(futures, loop=client.loop):
            try:
                outcome, messages = future.result()
            except CancelledError:
                raise InputError(f"The scheduler at {address} was lost. The same command resumes.") from None
            except Exception as error:
                outcome, messages = Outcome("failed", f"{type(error).__name__}: {error}"), []
            for message in messages:
                futures[future].listen(message)
            yield futures[future], outcome


def _submit(client: Any, assignments: Sequence[Assignment]) -> dict[Any, Assignment]:
    run = uuid.uuid4().hex

    def send(value: object, name: str) -> Any:
        # As a task, not by `scatter`: the scheduler can then send it again if its worker is lost.
        return client.submit(pickle.loads, pickle.dumps(value, protocol=5), key=f"{name}-{run}")

    sent, futures = {}, {}
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        shipment = send(Shipment.of(assignment.job for assignment in assignments), "plugins")
        for place, assignment in enumerate(assignments):
            data, name = assignment.data, f"cell-{place}-{run}"
            assert data is not None
            if data.digest not in sent:
                sent[data.digest] = send(data, f"data-{data.digest}")
            arguments = pickle.dumps((run, name, assignment.job)), sent[data.digest], shipment
            futures[client.submit(_run, *arguments, key=name, priority=-place)] = assignment
    return futures


@dataclass
class _Lease:
    pool: Pool
    folder: Path
    users: int = 0
    timer: threading.Timer | None = None


_leases: dict[str, _Lease] = {}
_lock = threading.Lock()


def _run(task: bytes, data: Dataset, shipment: Shipment) -> tuple[Outcome, list[Any]]:
    """On a Dask worker. The pool ends itself when idle, since a run that was killed cannot say goodbye."""
    run, name, job = pickle.loads(task)
    worker = distributed.get_worker()
    with _lock:
        if run not in _leases:
            _leases[run] = _lease(run, shipment, worker)
        lease = _leases[run]
        lease.users += 1
        if lease.timer:
            lease.timer.cancel()
    state, messages = worker.state.tasks[name], list[Any]()
    try:
        return lease.pool.run(
            Assignment(job, data, messages.append), lambda: state.state == "cancelled"
        ), messages
    finally:
        with _lock:
            lease.users -= 1
            if not lease.users:
                lease.timer = threading.Timer(IDLE_SECONDS, _release, [run])
                lease.timer.daemon = True
                lease.timer.start()


def _lease(run: str, shipment: Shipment, worker: Any) -> _Lease:
    scratch = Path(worker.local_directory)
    folder = scratch / f"fsbench-{run}"
    budget = worker.memory_manager.memory_limit or machine.memory_budget()
    pool = Pool(worker.state.nthreads, budget, scratch / "fsbench-rankings", shipment.unpack(folder))
    return _Lease(pool, folder)


def _release(run: str) -> None:
    with _lock:
        if run in _leases and not _leases[run].users:
            lease = _leases.pop(run)
            lease.pool.close()
            shutil.rmtree(lease.folder, ignore_errors=True)
