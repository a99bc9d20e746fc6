"""What an extractor declares: how to turn one point cloud into one row of features."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, overload

import numpy as np

from fsbench.clouds.shapes import Clouds
from fsbench.core.arrays import Floats, Ints, digest
from fsbench.core.errors import ContractError
from fsbench.registry.parameters import checked, defaults_of, format_spec, require_defaults
from fsbench.registry.plugin import Function, Plugin, declare, first_paragraph

OFFERED = ("normals", "upright")
"""What an extractor may ask for after the points, by naming it."""

Encode = Callable[[Floats], Any]
"""From one of `Clouds.points` to its features. Several threads may call it at once."""


@dataclass(frozen=True)
class Encoder:
    identity: str
    """A digest of all that decides its output, apart from the shapes and the plugin's own code."""
    load: Callable[[str], Encode]
    """Given the device. It is called only if some features are not in the cache."""


@dataclass(frozen=True)
class PreparedExtractor:
    """An extractor made ready for one data set."""

    label: str
    """This is what reports call it."""
    encoders: Sequence[Encoder]
    """One, or if `per_fold` one for each of `Clouds.fixed_folds`."""
    per_fold: bool = False
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True, eq=False)
class Extractor(Plugin):
    kind = "extractor"

    defaults: Mapping[str, Any]
    prepare: Callable[[Clouds, Mapping[str, Any]], PreparedExtractor]
    """Given the parameters that differ from their defaults. It must be quick, as every run calls it."""
    default: bool = False
    """It is used when none is named."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if ":" in self.name:
            raise ContractError(f"The name {self.name!r} holds a colon, which introduces parameters.")
        require_defaults(self.name, self.defaults)

    def set_up(self, clouds: Clouds, given: Mapping[str, Any]) -> PreparedExtractor:
        values = checked(self.name, self.defaults, given)
        return self.prepare(
            clouds, {key: value for key, value in values.items() if value != self.defaults[key]}
        )


@overload
def extractor(function: Function, /) -> Function: ...
@overload
def extractor(
    *, name: str | None = None, learns: bool = False, **declared: Any
) -> Callable[[Function], Function]: ...
def extractor(
    function: Any = None, /, *, name: str | None = None, learns: bool = False, **declared: Any
) -> Any:
    """Declare a function from one cloud's points to its features. Keyword-only arguments are parameters.

    With `learns`, it takes a fold's training shapes and their labels, and returns such a function.
    """

    def decorate(function: Function) -> Function:
        called = name or function.__name__
        defaults = {key: value for key, value in defaults_of(function).items() if key not in OFFERED}
        fields = {"summary": first_paragraph(function), "module": function.__module__, **declared}
        prepare = partial(_prepare_learner if learns else _prepare_plain, called, function)
        return declare(function, Extractor(name=called, defaults=defaults, prepare=prepare, **fields))

    return decorate if function is None else decorate(function)


def _prepare_plain(
    name: str, function: Callable[..., Any], clouds: Clouds, given: Mapping[str, Any]
) -> PreparedExtractor:
    encoder = Encoder(
        digest(given, clouds.upright), lambda device: _encode(partial(function, **given), clouds)
    )
    return PreparedExtractor(format_spec(name, given), [encoder])


def _prepare_learner(
    name: str, function: Callable[..., Any], clouds: Clouds, given: Mapping[str, Any]
) -> PreparedExtractor:
    def learn(rows: Ints, device: str) -> Encode:
        shapes = [clouds.points[row][:, :3].astype(np.float64) for row in rows]
        return _encode(function(shapes, clouds.y[rows], **given), clouds)

    encoders = [
        Encoder(digest(given, clouds.upright, fold.train, clouds.y[fold.train]), partial(learn, fold.train))
        for fold in clouds.fixed_folds
    ]
    return PreparedExtractor(f"{format_spec(name, given)}, fitted per fold", encoders, per_fold=True)


def _encode(function: Callable[..., Any], clouds: Clouds) -> Encode:
    asks = [name for name in inspect.signature(function).parameters if name in OFFERED]

    def encode(cloud: Floats) -> Any:
        copy = cloud.astype(np.float64)
        offered = {"normals": copy[:, 3:] if clouds.has_normals else None, "upright": clouds.upright}
        return function(copy[:, :3], **{name: offered[name] for name in asks})

    return encode
