"""Watching which files and modules the user's code uses, through Python's audit events."""

import importlib
import inspect
import os
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from importlib.util import source_from_cache
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any, NamedTuple

from fsbench.core.errors import InputError
from fsbench.registry.catalog import installed
from fsbench.registry.files import STALE_BYTECODE
from fsbench.registry.fingerprint import file_digest
from fsbench.registry.libraries import is_user_file
from fsbench.registry.state import is_file

_EVENTS = {"open", "ctypes.dlopen", "sqlite3.connect", "subprocess.Popen"}
_WRITING = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_APPEND
_SYSTEM_FOLDERS = ("/dev/", "/etc/", "/proc/", "/sys/", "/usr/lib", "/usr/share/")
_MACHINE_CODE = (".nbi", ".nbc")
_METADATA = (".dist-info", ".egg-info")


class FileUse(NamedTuple):
    name: str
    digest: str | None
    """There is none if the code wrote the file."""


def short_name(path: str | Path, home: Path) -> str:
    """Name a file from the working folder if it lies there, so that a copy of a project reads its own."""
    absolute = Path(os.path.abspath(path))  # noqa: PTH100
    return str(absolute.relative_to(home) if absolute.is_relative_to(home) else absolute)


class Observer:
    """There is one in a worker that runs the user's code. It cannot be taken away again."""

    def __init__(self, report: Callable[[FileUse], None]) -> None:
        self.read: dict[str, str] = {}
        """The digest of each file that was read and not expected, by its `short_name`."""
        self.written: set[str] = set()
        self.rewritten: set[str] = set()
        """The files that changed between two reads, as the output of another program does."""
        self.imported: set[str] = set()
        """The modules that `importlib.import_module` was asked for."""
        self._expected: Mapping[str, str | None] = {}
        self._report, self._home = report, Path.cwd()
        self._known: dict[str, tuple[tuple[int, int, int], str]] = {}
        self._thread = threading.local()
        self._import_module = importlib.import_module
        importlib.import_module = self._observed_import
        sys.addaudithook(self._on_event)

    def expect(self, files: Mapping[str, str | None]) -> None:
        """Refuse these files unless they have these digests, ignore those with none, and report others."""
        self._expected = files
        # The code may have kept what it read in an earlier call.
        for name, content in list(self.read.items()):
            self._report(FileUse(name, content))

    def forget(self) -> None:
        self.read, self.written, self.rewritten, self.imported, self._known = {}, set(), set(), set(), {}

    def _note_read(self, path: str) -> None:
        name = short_name(path, self._home)
        file = self._home / name
        if name in self.written or self._expected.get(name, "") is None or not can_be_input(file):
            return
        content = self._digest(name, file)
        if self._expected.get(name, content) != content:
            raise InputError(f"{file.name} was edited during the run, or differs on this worker.")
        if name not in self._expected and self.read.get(name) != content and not self._is_copy(file, content):
            self.read[name] = content
            self._report(FileUse(name, content))

    def _is_copy(self, file: Path, content: str) -> bool:
        """On a cluster, an expected file lies in another folder."""
        return any(one == content and Path(name).name == file.name for name, one in self._expected.items())

    def _digest(self, name: str, file: Path) -> str:
        status = file.stat()
        stamp = status.st_size, status.st_mtime_ns, status.st_ctime_ns
        if name in self._known and self._known[name][0] != stamp:
            self.rewritten.add(name)
            del self._known[name]
        if name not in self._known:
            self._known[name] = stamp, file_digest(file)
        return self._known[name][1]

    def _note_write(self, path: str) -> None:
        if "__pycache__" not in path and (name := short_name(path, self._home)) not in self.written:
            self.written.add(name)
            self.read.pop(name, None)
            self._report(FileUse(name, None))

    def _on_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        # Looking at a file causes events too.
        if event not in _EVENTS or getattr(self._thread, "is_looking", False):
            return
        self._thread.is_looking = True
        try:
            if event == "open" and _is_path(arguments[0]):
                self._on_open(os.fsdecode(arguments[0]), bool(arguments[2] & _WRITING))
            elif event != "open" and _is_users_doing(_callers()):
                named = arguments[1] if event == "subprocess.Popen" else arguments[0]
                for path in filter(_is_path, named if isinstance(named, list | tuple) else [named]):
                    self._note_read(os.fsdecode(path))
        finally:
            self._thread.is_looking = False

    def _on_open(self, path: str, is_writing: bool) -> None:
        callers = _callers()
        is_import = any(frame.f_code.co_name == "get_data" for frame in callers[:1])
        if is_import and sys.implementation.cache_tag in path and path.endswith(".pyc"):
            if is_user_file(source_from_cache(path)):
                raise OSError(STALE_BYTECODE)  # Python then compiles the source.
        elif (is_import or _is_users_doing(callers)) and not any(map(_loads_other_plugins, callers)):
            if is_writing:
                self._note_write(path)
            else:
                self._note_read(path)

    def _observed_import(self, name: str, package: str | None = None) -> ModuleType:
        module = self._import_module(name, package)
        if is_user_file(_callers()[0].f_code.co_filename):
            self.imported.add(module.__name__)
        return module


def _is_path(value: object) -> bool:
    return isinstance(value, str | bytes | os.PathLike)


def can_be_input(file: Path) -> bool:
    """Leave out the files of the system and of libraries, and compiled kernels."""
    is_excluded = (
        str(file).startswith(_SYSTEM_FOLDERS)
        or file.suffix in _MACHINE_CODE
        or file.parent.suffix in _METADATA
    )
    return not is_excluded and is_file(file) and is_user_file(str(file))


def _callers() -> list[FrameType]:
    """Return the frames that led to an event, innermost first."""
    frames = list(_outwards(inspect.currentframe()))
    first = next((at for at, frame in enumerate(frames) if frame.f_globals is not globals()), len(frames))
    return frames[first:]


def _outwards(frame: FrameType | None) -> Iterator[FrameType]:
    while frame is not None:
        yield frame
        frame = frame.f_back


def _loads_other_plugins(frame: FrameType) -> bool:
    """A call of `fsbench.rank` loads every installed plugin, which does not make them its helpers."""
    return frame.f_code is inspect.unwrap(installed).__code__


def _is_users_doing(callers: list[FrameType]) -> bool:
    """Leave out what a library reads while it is imported, and the source lines that a warning shows."""
    for frame in callers:
        if is_user_file(frame.f_code.co_filename):
            return True
        if frame.f_code.co_name == "<module>" or frame.f_globals.get("__name__") == "linecache":
            return False
    return False
