"""Labelled point clouds in memory."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np

from fsbench.core.arrays import Floats, Ints, digest
from fsbench.core.errors import InputError
from fsbench.data.dataset import About, Fold
from fsbench.data.splits import FOLDS, stratified
from fsbench.data.target import Target, encode_labels

MAX_POINTS = 2048
MIN_POINTS = 3
MAX_SHAPES = 200_000


def standard_cloud(values: Any, *, shuffle: bool = True) -> Floats:
    """Give a cloud the form that extractors get: float32, centred, in the unit ball, at most `MAX_POINTS`.

    Rows are shuffled, so that the first n are a fair sample. Columns 3 to 5 stay only if they are
    unit normals: files hold colours and labels there too.
    """
    table = np.asarray(values)
    if table.ndim != 2 or table.shape[1] < 3 or table.dtype.kind not in "iuf":
        raise InputError(f"it must hold a row of x, y, z for each point, not {table.dtype} {table.shape}")
    if len(table) < MIN_POINTS:
        raise InputError(f"it has {len(table)} points, and a shape needs at least {MIN_POINTS}")
    if not (finite := np.isfinite(table[:, :3])).all():
        raise InputError(f"point {np.argwhere(~finite)[0, 0] + 1} has a missing or infinite coordinate")
    if shuffle or len(table) > MAX_POINTS:
        table = table[np.random.default_rng(0).permutation(len(table))[:MAX_POINTS]]
    # Centred in float64, as survey coordinates lie too far from the origin for float32.
    table = np.ascontiguousarray(table[:, :6], dtype=np.float64)
    if (table[:, :3] == table[0, :3]).all():
        raise InputError("all its points are in one place")
    positions, normals = table[:, :3] - table[:, :3].mean(axis=0), table[:, 3:]
    positions /= np.abs(positions).max()
    positions /= np.sqrt((positions**2).sum(axis=1).max())
    are_unit = np.abs((normals**2).sum(axis=1) - 1) < 0.05
    if normals.shape[1] == 3 and are_unit.mean() > 0.9:
        positions = np.hstack([positions, np.where(are_unit[:, None], normals, 0)])
    return np.asarray(positions, dtype=np.float32)


@dataclass(frozen=True, eq=False, kw_only=True)
class Clouds:
    """Build one with `Clouds.of`. All but `points` is at hand without reading the shapes."""

    read: Callable[[], Sequence[Floats]]
    y: Ints
    """Indices into `classes`."""
    classes: tuple[str, ...]
    names: tuple[str, ...]
    """Where each shape came from, relative to its folder or archive."""
    identities: Ints
    """A hash of each shape's positions, by which trained weights remember what they have seen."""
    digest: str
    """This covers the points alone."""
    has_normals: bool = False
    upright: bool = False
    """The y axis is known to point up in every shape."""
    groups: Ints | None = None
    folds: tuple[Fold, ...] = ()
    """The official split or folds, if there are any."""
    validation: Ints | None = None
    """An official validation part, in no fold. It serves only to pick a network's epoch."""
    about: About = field(default_factory=About)
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, shapes: Sequence[Any], labels: Any, **fields: Any) -> Self:
        """Take arrays with a row of x, y, z and perhaps a normal for each point, and labels of any type."""
        points = []
        for index, shape in enumerate(shapes):
            try:
                points.append(standard_cloud(shape))
            except InputError as error:
                raise InputError(f"Cannot use shape {index} (counting from 0): {error}.") from None
        return cls.of_standard(points, labels, **fields)

    @classmethod
    def of_standard(
        cls,
        points: Sequence[Floats],
        labels: Any,
        *,
        names: Sequence[str] = (),
        groups: Any = None,
        **fields: Any,
    ) -> Self:
        """Take the results of `standard_cloud`. Normals are kept only if every shape has them."""
        target = Target.of(labels, len(points), "classification")
        has_normals = all(cloud.shape[1] == 6 for cloud in points)
        kept = [cloud if has_normals else cloud[:, :3] for cloud in points]
        return cls(
            read=lambda: kept,
            y=target.y,
            classes=tuple(map(str, target.labels)),
            names=tuple(names or (f"shape {index}" for index in range(len(kept)))),
            identities=np.array([int(digest(cloud[:, :3])[:15], 16) for cloud in kept], dtype=np.int64),
            digest=digest(*kept),
            has_normals=has_normals,
            groups=None if groups is None else encode_labels(groups, len(kept))[1],
            **fields,
        )

    @cached_property
    def points(self) -> Sequence[Floats]:
        """An array per shape: positions, then normals if `has_normals`."""
        return self.read()

    @cached_property
    def fixed_folds(self) -> tuple[Fold, ...]:
        """The folds for an extractor that learns. It is trained before a run, so no run's seed moves them."""
        return self.folds or tuple(stratified(self.y, self.groups, FOLDS, seed=0))
