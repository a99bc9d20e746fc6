"""Records as JSON text."""

import base64
import dataclasses
import functools
import json
import types
import typing
import zlib
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from fsbench.core.arrays import digest
from fsbench.core.errors import InputError

FORMAT = 1

Stored = TypeVar("Stored")


class Damaged(InputError):
    """The text is not a whole record."""


def encode(stored: Any) -> str:
    """One top-level field a line, so that a diff shows which part changed."""
    fields = json.loads(json.dumps(stored, default=_plain))
    fields = {"format": FORMAT, **fields, "checksum": digest(fields)}
    return "{\n" + ",\n".join(f'"{name}": {json.dumps(value)}' for name, value in fields.items()) + "\n}\n"


def decode(kind: type[Stored], text: bytes, name: str) -> Stored:
    try:
        fields = json.loads(text)
        version = fields.pop("format")
        if version <= FORMAT:
            if fields.pop("checksum") != digest(fields):
                raise ValueError("its checksum is wrong")
            return typing.cast(Stored, _reader(typing.cast(Any, kind))(fields))
    except (ValueError, KeyError, TypeError, AttributeError, zlib.error) as error:
        raise Damaged(
            f"The record {name} is cut off or damaged ({error}). Run its cell again, or delete the file."
        ) from None
    raise InputError(
        f"The record {name} has format {version}, but this fsbench reads up to format {FORMAT}. "
        "A newer release wrote it: upgrade fsbench."
    )


def _plain(value: Any) -> Any:
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, np.generic):
        return value.item()
    if not isinstance(value, np.ndarray):
        raise TypeError(f"{type(value).__name__} cannot be stored in a record")
    # Confusion counts are mostly zeros: packed, they take a hundredth of the room of a list.
    dtype = np.min_scalar_type(value.max(initial=0)) if value.dtype.kind in "iu" else value.dtype
    packed = base64.b64encode(zlib.compress(value.astype(dtype).tobytes())).decode()
    return {"dtype": dtype.str, "shape": value.shape, "zlib": packed}


def _array(packed: dict[str, Any]) -> Any:
    values = np.frombuffer(zlib.decompress(base64.b64decode(packed["zlib"])), dtype=packed["dtype"])
    return values.reshape(packed["shape"])


@functools.cache
def _reader(hint: Any) -> Callable[[Any], Any]:
    """A function that rebuilds a value of the annotated type from its JSON form."""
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
        return _array
    return lambda value: value
