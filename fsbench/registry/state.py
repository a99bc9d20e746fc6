"""A digest of a plugin as it is in memory: its functions, and all the values that they can reach."""

import copyreg
import dis
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from types import BuiltinFunctionType, CodeType, FunctionType, MappingProxyType, MethodType, ModuleType
from typing import Any

import numpy as np

from fsbench.core.arrays import digest
from fsbench.registry.files import PluginFile
from fsbench.registry.libraries import is_user_file, is_user_module
from fsbench.registry.plugin import Plugin

_LONGEST_PATH = 1000
_DESCRIPTIONS = ("module", "summary", "citation", "bibtex", "departures", "shaped_by")
_OPAQUE = (PluginFile, type(os.environ))


class State:
    """The digest is the same in every process and folder, which a pickle is not."""

    def __init__(self, value: object) -> None:
        self.modules: set[str] = set()
        """The modules that its code imports, and the libraries from which it holds something."""
        self.paths: set[str] = set()
        """Its absolute paths, whose folders the digest leaves out."""
        self._folders = {Path()}
        self._texts: set[str] = set()
        self._seen: dict[int, tuple[object, str]] = {}
        self.digest = self._digest(value)

    @property
    def files(self) -> list[Path]:
        """The files that its strings name. A library may read them without Python's knowing."""
        return [folder / text for folder in self._folders for text in self._texts if is_file(folder / text)]

    def _digest(self, value: Any) -> str:
        if value is None or type(value) in (bool, int, float, complex, bytes):
            return repr(value)
        if isinstance(value, str | Path):
            return self._text(str(value))
        if id(value) not in self._seen:
            # The value is kept, so that no other can take its id.
            self._seen[id(value)] = value, "a cycle"
            self._seen[id(value)] = value, digest(type(value).__name__, self._contents(value))
        return self._seen[id(value)][1]

    def _text(self, text: str) -> str:
        if not 0 < len(text) < _LONGEST_PATH:
            return repr(text)
        self._texts.add(text)
        path = Path(text)
        if not path.is_absolute() or len(path.parts) < 2:
            return repr(text)
        # Where a project lies decides nothing, and `Path(__file__).parent` is common.
        self.paths.add(text)
        return "a folder" if os.path.isdir(path) else f"a path to {path.name}"  # noqa: PTH112

    def _contents(self, value: Any) -> list[str]:
        if isinstance(value, set | frozenset):
            return sorted(map(self._digest, value))
        if isinstance(value, np.ndarray) and value.dtype.kind in "biufc":
            return [digest(value)]
        return [self._digest(part) for part in self._parts(value)]

    def _parts(self, value: Any) -> list[Any]:
        if type(value) in (list, tuple):
            return list(value)
        if type(value) in (dict, MappingProxyType):
            return [part for item in value.items() for part in item]
        if isinstance(value, np.ndarray):
            return [value.tolist()]
        if isinstance(value, Plugin):
            return [getattr(value, field.name) for field in fields(value) if field.name not in _DESCRIPTIONS]
        if isinstance(value, ModuleType):
            self.modules.add(value.__name__)
            return [value.__name__]
        if isinstance(value, FunctionType):
            return self._function(value)
        if isinstance(value, CodeType):
            return list(_instructions(value))
        if isinstance(value, type):
            return self._class(value)
        if isinstance(value, MethodType):
            return [value.__func__, value.__self__]
        if isinstance(value, property):
            return [value.fget]
        if isinstance(value, _OPAQUE):
            return []
        try:
            return self._object(value)
        except Exception:  # It is a lock, a connection or the like.
            return []

    def _function(self, function: FunctionType) -> list[Any]:
        captured = []
        for cell in function.__closure__ or ():
            with suppress(ValueError):  # The variable has no value yet.
                captured.append(cell.cell_contents)
        if not is_user_file(function.__code__.co_filename):
            self.modules.add(function.__module__ or "")
            return [function.__qualname__, captured]
        self._folders.add(Path(function.__code__.co_filename).parent)
        names, imports = _names(function.__code__)
        self.modules |= imports
        used = [function.__globals__[name] for name in names if name in function.__globals__]
        modules = [one for one in (*used, *captured) if isinstance(one, ModuleType)]
        used += [vars(one).get(name) for one in modules if is_user_module(one.__name__) for name in names]
        attributes = {name: one for name, one in vars(function).items() if name != "fsbench_plugin"}
        return [function.__code__, function.__defaults__, function.__kwdefaults__, captured, used, attributes]

    def _class(self, kind: type) -> list[Any]:
        if not _is_users(kind):
            self.modules.add(kind.__module__)
            return [kind.__qualname__]
        members = {name: one for name, one in vars(kind).items() if callable(one) or name[:2] != "__"}
        return [kind.__bases__, sorted(members.items())]

    def _object(self, value: Any) -> list[Any]:
        is_wrapper = "__wrapped__" in getattr(value, "__dict__", ()) and not _is_users(type(value))
        if is_wrapper or isinstance(value, staticmethod | classmethod):
            return [value.__wrapped__]  # Such as a compiled kernel, or a function with a cache.
        if "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor):
            return [value.detach().cpu().double().numpy()]  # Its pickle holds its address.
        reducer = copyreg.dispatch_table.get(type(value))
        reduced = reducer(value) if reducer else value.__reduce_ex__(4)
        if isinstance(reduced, str):
            if isinstance(value, BuiltinFunctionType):
                self.modules.add(value.__module__ or "")
            return [reduced]
        return [list(part) if isinstance(part, Iterator) else part for part in reduced]


def is_file(path: Path) -> bool:
    """Unlike `Path.is_file`, this takes any text, however long."""
    return os.path.isfile(path)  # noqa: PTH113


def _is_users(kind: type) -> bool:
    return kind.__module__ == "__main__" or is_user_module(kind.__module__)


def _instructions(code: CodeType) -> Iterator[tuple[Any, ...]]:
    """Yield a function's bytecode without what its layout and its docstring leave there."""
    kept = [one for one in dis.get_instructions(code) if one.opname not in ("NOP", "EXTENDED_ARG")]
    # Names go as bytes, since a string is taken to name a file if there is one.
    yield tuple(name.encode() for name in code.co_varnames[: code.co_argcount + code.co_kwonlyargcount])
    for one in kept:
        is_jump = one.opcode in dis.hasjrel or one.opcode in dis.hasjabs
        target = sum(other.offset < one.argval for other in kept) if is_jump else None
        if one.opcode in dis.hasconst and one.arg is not None:
            yield one.opname.encode(), code.co_consts[one.arg]
        else:
            yield one.opname.encode(), target if is_jump else repr(one.argval).encode()


def _names(code: CodeType) -> tuple[list[str], set[str]]:
    """Return the globals and attributes that code mentions, and the modules that it may import."""
    names, imports, module = list(code.co_names), set(), ""
    for instruction in dis.get_instructions(code):
        if instruction.opname == "IMPORT_NAME":
            imports.add(module := instruction.argval)
        elif instruction.opname == "IMPORT_FROM":
            imports.add(f"{module}.{instruction.argval}")
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            inner_names, inner_imports = _names(constant)
            names += inner_names
            imports |= inner_imports
    return [name for name in names if not name.startswith("__")], imports
