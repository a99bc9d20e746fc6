"""Records as JSON text."""

import base64
import dataclasses
import functools
import json
import re
import types
import typing
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from fsbench.core.arrays import digest
from fsbench.core.errors import InputError

FORMAT = 2

Stored = TypeVar("Stored")


class Damaged(InputError):
    """The text is not a whole record."""


def encode(stored: Any) -> str:
    """Write one top-level field a line, so that a diff shows which part changed."""
    fields = json.loads(json.dumps(stored, default=_plain))
    fields = {"format": FORMAT, **fields, "checksum": digest(fields)}
    lines = (f'"{name}": {json.dumps(value, separators=(",", ":"))}' for name, value in fields.items())
    return "{\n" + ",\n".join(lines) + "\n}\n"


def decode(path: Path, build: Callable[[int, dict[str, Any]], Stored]) -> Stored:
    """Check a record's file, and hand its format and its fields to `build`."""
    try:
        fields = json.loads(path.read_bytes())
        version = fields.pop("format")
        if version <= FORMAT:
            if fields.pop("checksum") != digest(fields):
                raise ValueError("its checksum is wrong")
            return build(version, fields)
    except (ValueError, KeyError, TypeError, AttributeError, zlib.error) as error:
        raise Damaged(f"The record {path} is cut off or damaged ({error}). Run its cell again.") from None
    raise InputError(
        f"The record {path} has format {version}, but this fsbench reads up to format {FORMAT}. "
        "A newer release wrote it: upgrade fsbench."
    )


def is_record(path: Path) -> bool:
    """Tell a file that fsbench wrote from one of the user's."""
    return path.is_file() and re.match(rb'{\r?\n"format": \d+,\r?\n"', path.read_bytes()) is not None


def load(path: Path, kind: type[Stored]) -> Stored:
    """Read a file whose fields are the same in every format."""
    return decode(path, lambda _, fields: rebuilt(kind, fields))


def rebuilt(kind: type[Stored], fields: Any) -> Stored:
    """Make a dataclass of its JSON form."""
    return typing.cast(Stored, _reader(typing.cast(Any, kind))(fields))


def _plain(value: Any) -> Any:
    if dataclasses.is_dataclass(value):
        fields = ((field, getattr(value, field.name)) for field in dataclasses.fields(value))
        return {field.name: content for field, content in fields if not _goes_without_saying(field, content)}
    if isinstance(value, np.generic):
        return value.item()
    if not isinstance(value, np.ndarray):
        raise TypeError(f"{type(value).__name__} cannot be stored in a record")
    # Confusion counts are mostly zeros: packed, they take a hundredth of the room of a list.
    dtype = np.min_scalar_type(value.max(initial=0)) if value.dtype.kind in "iu" else value.dtype
    packed = base64.b64encode(zlib.compress(value.astype(dtype).tobytes())).decode()
    return {"dtype": dtype.str, "shape": value.shape, "zlib": packed}


def _goes_without_saying(field: dataclasses.Field[Any], content: object) -> bool:
    """An empty field is left out if it reads back as that. Other defaults may change, so they are kept."""
    return field.default in (None, "", ()) and type(content) is type(field.default) and not content


def unpacked(packed: dict[str, Any]) -> Any:
    values = np.frombuffer(zlib.decompress(base64.b64decode(packed["zlib"])), dtype=packed["dtype"])
    return values.reshape(packed["shape"])


@functools.cache
def _reader(hint: Any) -> Callable[[Any], Any]:
    """Return a function that rebuilds a value of the annotated type from its JSON form."""
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if dataclasses.is_dataclass(hint) and isinstance(hint, type):
        readers = {name: _reader(field) for name, field in typing.get_type_hints(hint).items()}
        return lambda fields: hint(**{name: readers[name](value) for name, value in fields.items()})
    if origin in (types.UnionType, typing.Union):
        read = _reader(arguments[0])
        return lambda value: None if value is None else read(value)
    if origin is tuple:
        read = _reader(arguments[0])
        return lambda values: tuple(map(read, values))
    if origin is np.ndarray or getattr(origin, "__name__", "") == "NDArray":
        return unpacked
    return lambda value: value
