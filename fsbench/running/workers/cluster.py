"""Cells on a Dask cluster. Each Dask worker keeps a pool of its own, so the limits hold there too."""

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
from fsbench.core.storage import atomic_file
from fsbench.data.dataset import Dataset
from fsbench.registry.fingerprint import imported_files
from fsbench.running import machine
from fsbench.running.cell import Cell
from fsbench.running.workers.pool import Limits, Pool, job_for
from fsbench.running.workers.worker import Job, Outcome

try:
    import distributed
    from distributed.comm.addressing import get_address_host_port
except ImportError:
    raise InputError("--scheduler needs Dask. Install fsbench with its `dask` extra.") from None

CONNECT_SECONDS = 15
IDLE_SECONDS = 5


@dataclass(frozen=True)
class Setup:
    run: str
    limits: Limits
    plugins: Sequence[tuple[str, dict[str, bytes]]]
    """Each plugin file's name, with the text of it and of the modules that it imports from its folder."""


def compute(
    cells: Sequence[tuple[Cell, Dataset]],
    plugin_files: Sequence[Path],
    limits: Limits,
    address: str,
    notice: Callable[[str], None],
) -> Generator[Outcome, None, None]:
    shipped = [
        (file.name, {name: path.read_bytes() for name, path in imported_files(file).items()})
        for file in plugin_files
    ]
    setup = Setup(uuid.uuid4().hex, limits, shipped)
    try:
        get_address_host_port(address)  # A client hangs on closing after a malformed one.
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        if not client.nthreads():
            notice(f"Waiting for a worker to join the scheduler at {address}.")
        jobs = _submit(client, setup, cells)
        for future in distributed.as_completed(jobs, loop=client.loop):
            try:
                yield future.result()
            except CancelledError:
                raise InputError(f"The scheduler at {address} was lost. The same command resumes.") from None
            except Exception as error:
                yield Outcome.without_result(jobs[future], "failed", f"{type(error).__name__}: {error}")


def _submit(client: Any, setup: Setup, cells: Sequence[tuple[Cell, Dataset]]) -> dict[Any, Job]:
    sent, jobs = {}, {}
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        for place, (cell, data) in enumerate(cells):
            if data.digest not in sent:
                # As a task, not by `scatter`: the scheduler can then send it again if its worker is lost.
                name = f"data-{data.digest}-{setup.run}"
                sent[data.digest] = client.submit(pickle.loads, pickle.dumps(data, protocol=5), key=name)
            job = job_for(cell, data)
            name = f"cell-{place}-{setup.run}"
            task = pickle.dumps((setup, job))
            jobs[client.submit(_run, task, sent[data.digest], name, key=f"run-{name}", priority=-place)] = job
    return jobs


@dataclass
class _Lease:
    pool: Pool
    folder: Path
    users: int = 0
    timer: threading.Timer | None = None


_leases: dict[str, _Lease] = {}
_lock = threading.Lock()


def _run(task: bytes, data: Dataset, name: str) -> Outcome:
    """On a Dask worker. The pool ends itself when idle, since a run that was killed cannot say goodbye."""
    setup, job = pickle.loads(task)
    worker = distributed.get_worker()
    with _lock:
        if setup.run not in _leases:
            _leases[setup.run] = _lease(setup, worker)
        lease = _leases[setup.run]
        lease.users += 1
        if lease.timer:
            lease.timer.cancel()
    state = worker.state.tasks[f"run-{name}"]
    try:
        return lease.pool.run(job, data, lambda: state.state == "cancelled")
    finally:
        with _lock:
            lease.users -= 1
            if not lease.users:
                lease.timer = threading.Timer(IDLE_SECONDS, _release, [setup.run])
                lease.timer.daemon = True
                lease.timer.start()


def _lease(setup: Setup, worker: Any) -> _Lease:
    scratch = Path(worker.local_directory)
    folder, plugin_files = scratch / f"fsbench-{setup.run}", []
    for place, (main, files) in enumerate(setup.plugins):
        for name, text in files.items():
            with atomic_file(folder / str(place) / name) as file:
                file.write(text)
        plugin_files.append(folder / str(place) / main)
    budget = worker.memory_manager.memory_limit or machine.memory_budget()
    pool = Pool(plugin_files, scratch / "fsbench-rankings", setup.limits, worker.state.nthreads, budget)
    return _Lease(pool, folder)


def _release(run: str) -> None:
    with _lock:
        if run in _leases and not _leases[run].users:
            lease = _leases.pop(run)
            lease.pool.close()
            shutil.rmtree(lease.folder, ignore_errors=True)
