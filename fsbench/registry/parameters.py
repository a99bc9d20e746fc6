"""A plugin's parameters: read from its signature, and checked against what users give."""

import inspect
import math
import numbers
import re
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from fsbench.core.errors import ContractError, InputError
from fsbench.core.names import canonical, suggestion


def defaults_of(function: Callable[..., Any]) -> dict[str, Any]:
    """Keyword-only arguments are parameters."""
    defaults = {}
    for name, argument in inspect.signature(function).parameters.items():
        if argument.kind is argument.KEYWORD_ONLY:
            defaults[name] = argument.default
    return defaults


def parse_spec(spec: str) -> tuple[str, dict[str, Any]]:
    """Split `fsso:alpha=0.6,beta=2` into a name and parameters."""
    name, _, listed = spec.partition(":")
    given: dict[str, Any] = {}
    for item in filter(str.strip, listed.split(",")):
        key, equals, value = (part.strip() for part in item.partition("="))
        if not (key and equals and value):
            raise InputError(f"Cannot read {item.strip()!r} in {spec!r}. Write {name}:NAME=VALUE,NAME=VALUE.")
        if key in given:
            raise InputError(f"{spec!r} gives {key} twice.")
        given[key] = _literal(value)
    return name.strip(), given


def format_spec(name: str, given: Mapping[str, Any]) -> str:
    listed = ",".join(f"{key}={str(value).removesuffix('.0')}" for key, value in sorted(given.items()))
    return f"{name}:{listed}" if listed else name


def checked(owner: str, defaults: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """The given parameters under their declared names, each of its default's type."""
    declared = {canonical(name): name for name in defaults}
    values = {}
    for key, value in given.items():
        name = key if key in defaults else declared.get(canonical(key))
        if name is None:
            known = f" It takes {', '.join(defaults)}." if defaults else " It takes none."
            raise InputError(f"{owner} has no parameter {key!r}.{suggestion(key, defaults)}{known}")
        values[name] = _like(defaults[name], value, f"{owner}'s {name}")
    return values


def require_defaults(owner: str, defaults: Mapping[str, Any]) -> None:
    for name, default in defaults.items():
        if default is inspect.Parameter.empty:
            raise ContractError(f"{owner}'s parameter {name!r} needs a default value.")


def _literal(text: str) -> Any:
    words = {"true": True, "false": False, "none": None}
    if text.lower() in words:
        return words[text.lower()]
    if re.fullmatch(r"[-+]?\d+", text):
        return int(text)
    try:
        return float(text)
    except ValueError:
        return text


def _like(default: Any, value: Any, what: str) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(default, bool):
        if not isinstance(value, int) or value not in (0, 1):
            raise InputError(f"{what} must be true or false, not {value!r}.")
        return bool(value)
    if isinstance(default, int | float):
        if isinstance(value, bool) or not isinstance(value, numbers.Real) or not math.isfinite(value):
            raise InputError(f"{what} must be a number, not {value!r}.")
        # `power=2` as a default does not rule out 2.5; a plugin that needs a whole number says so itself.
        return int(float(value)) if isinstance(default, int) and float(value).is_integer() else float(value)
    return value
