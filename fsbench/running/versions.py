"""The version of a plugin: a digest that changes whenever its results could."""

import json
import threading
import uuid
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import cloudpickle

from fsbench.core.arrays import digest
from fsbench.core.errors import ContractError
from fsbench.core.storage import write_text
from fsbench.learners.contract import Learner
from fsbench.registry.fingerprint import file_digest, fingerprint
from fsbench.registry.observer import FileUse, short_name
from fsbench.registry.plugin import Plugin
from fsbench.registry.state import is_file
from fsbench.running.guarded import SHORTEST_TIMEOUT, Guarded, pickling_fault


class WatchList:
    """The files that a plugin reads only with certain parameters or data, so that inspecting it misses them.

    The list holds paths, so it lies in the cache, beside what was computed from those files. Two copies of
    a plugin may read different files, so each has its own list and its own entries in the cache.
    """

    def __init__(self, path: Path) -> None:
        self._path, self._lock = path, threading.Lock()
        self._first: dict[str, str | None] = {}
        """Each file's digest when it joined the list. A file that the plugin writes has none."""
        with suppress(FileNotFoundError):
            try:
                self._first = dict(json.loads(path.read_bytes()))
            except (ValueError, TypeError):
                self._first = {"": uuid.uuid4().hex}  # Nothing in the cache can be trusted without the list.
        self._now = {name: file_digest(Path(name)) for name, first in self._first.items() if first}
        pairs = ((self._first[name], now) for name, now in self._now.items())
        self.changes = sorted((first, now) for first, now in pairs if first != now)
        """What has happened to the files. It is part of the version, which merely listing a file is not."""

    @property
    def digests(self) -> set[str]:
        """These stand for the files in records."""
        with self._lock:
            return {digest(Path(name).name, now) for name, now in self._now.items()}

    def note(self, use: FileUse) -> None:
        with self._lock:
            if use.digest is None:
                # Temporary files would pile up.
                self._first = {name: one for name, one in self._first.items() if one or is_file(Path(name))}
                self._first[use.name] = None
                self._now.pop(use.name, None)
            elif use.name not in self._first:
                self._first[use.name] = self._now[use.name] = use.digest
            elif self._now.get(use.name, use.digest) != use.digest:
                # It changed during the run. No later version may equal this one, even if the edit is undone.
                self._first[use.name] = uuid.uuid4().hex
            else:
                return
            write_text(self._path, json.dumps(self._first))


@dataclass(frozen=True)
class Version:
    code: str
    files: Mapping[str, str | None] = field(default_factory=dict)
    """What inspecting it saw it read and write, as `Job.files` takes it."""
    named: tuple[str, ...] = ()
    location: str = ""
    """Caches are keyed on this too, and records are not."""
    watched: WatchList | None = None

    def listen(self, message: object) -> None:
        if self.watched and isinstance(message, FileUse) and message.name not in self.files:
            self.watched.note(message)

    def watch_named_files(self, parameters: Iterable[object] = ()) -> None:
        """A library may read a file that the code or a parameter names, without Python's knowing."""
        for value in (*self.named, *parameters) if self.watched else ():
            is_named = isinstance(value, str | Path) and is_file(Path(value))
            if is_named and (name := short_name(str(value), Path.cwd())) not in self.files:
                self.listen(FileUse(name, file_digest(Path(name))))


class Versions:
    """A built-in plugin's version is a digest of its code. Any other plugin is inspected in a worker."""

    def __init__(self, guarded: Guarded, cache: Path) -> None:
        self._guarded, self._folder = guarded, cache / "files-read"
        self._known: dict[Plugin, Version] = {}

    def of(self, plugin: Plugin) -> Version:
        if plugin not in self._known:
            self._known[plugin] = self.with_parameters(plugin, {})
        return self._known[plugin]

    def with_parameters(self, plugin: Plugin, given: Mapping[str, Any]) -> Version:
        if plugin.is_built_in:
            # The evaluation's version stands for a built-in learner's code.
            return Version("" if isinstance(plugin, Learner) else fingerprint(plugin.module))
        from fsbench.running.inspection import inspect_plugin

        if fault := pickling_fault(plugin):
            raise ContractError(
                f"The {plugin.kind} {plugin.name} cannot be sent to a worker: {fault}. Open files, locks and "
                "connections inside the function, not beside it."
            )
        pickled = cloudpickle.dumps(plugin)
        # The probe's limit is fixed, so that --timeout does not decide a version.
        for probes, timeout in (True, SHORTEST_TIMEOUT), (False, self._guarded.timeout):
            inspect = partial(inspect_plugin, pickled=pickled, given=given, probes=probes)
            outcome = self._guarded.run(plugin.origin, inspect, timeout=timeout, memory=self._guarded.memory)
            if outcome.status == "ok":
                found = outcome.value
                watched = WatchList(self._folder / f"{digest(found.digest, found.location)}.json")
                return Version(
                    digest(found.digest, watched.changes), found.files, found.named, found.location, watched
                )
        return Version(uuid.uuid4().hex)  # Its cells will most likely say why it cannot be loaded.

    def files_read(self, plugins: Iterable[Plugin]) -> tuple[str, ...]:
        """Return the digests that a record of these plugins keeps."""
        lists = filter(None, (self.of(plugin).watched for plugin in plugins))
        return tuple(sorted({one for watched in lists for one in watched.digests}))

    def are_unchanged(self, files_read: Iterable[str]) -> bool:
        """Tell whether a record's files are known here, and are as they were when it was made."""
        return not files_read or set(files_read) <= set(self.files_read(self._known))
