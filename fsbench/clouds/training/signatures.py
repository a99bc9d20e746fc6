"""Recognising a shape after it was saved again.

A signature is the mean of some smooth waves over a shape's points. It ignores their order, position and
scale, and swapped or mirrored axes. Rounding the coordinates moves it far less than drawing other points
from the same surface does, and each shape's tolerance lies between the two.
"""

import math
from dataclasses import dataclass
from itertools import combinations_with_replacement, product
from typing import Self

import numpy as np

from fsbench.clouds.shapes import Clouds
from fsbench.core.arrays import Floats, Ints, digest
from fsbench.core.storage import cache_folder, load_arrays, save_arrays

# Weights files store signatures, so a change to these three needs a new format.
FREQUENCIES = (0, 4, 8, 12)
WAVES = list(combinations_with_replacement(FREQUENCIES, 3))[1:]
"""A wave is cos(ax) cos(by) cos(cz), averaged over the orders of its frequencies a, b and c."""
UNIT = 2**15 - 1
"""Signatures are 16-bit integers, in which this stands for 1."""

FALSE_MATCH_CHANCE = 1e-10
"""How likely another sampling of the very same surface is to pass for a copy."""

_ORDERS = np.array([[tuple(sorted(one)) == wave for one in product(FREQUENCIES, repeat=3)] for wave in WAVES])
_AVERAGING = (_ORDERS / _ORDERS.sum(axis=1, keepdims=True)).astype(np.float32)
_DIMENSIONS = np.arange(1, len(WAVES) + 1)
_UNIT_BALL_VOLUMES = np.array([math.pi ** (k / 2) / math.gamma(k / 2 + 1) for k in _DIMENSIONS])


@dataclass(frozen=True, eq=False)
class Signatures:
    values: Ints
    """Shapes x waves."""
    tolerances: Floats
    """For each shape, the distance within which another signature is that of a copy."""
    sizes: Ints
    """Each shape's number of points."""

    @classmethod
    def of(cls, clouds: Clouds) -> Self:
        """Compute them once per data set, so that a run on cached features need not read the shapes."""
        key = digest(clouds.digest, WAVES, UNIT, FALSE_MATCH_CHANCE)
        path = cache_folder() / "signatures" / f"{key}.npz"
        if (stored := load_arrays(path)) is None:
            values, tolerances = zip(*map(_signature, clouds.points), strict=True)
            stored = {"values": np.array(values), "tolerances": np.array(tolerances)}
            stored["sizes"] = np.array([len(cloud) for cloud in clouds.points])
            save_arrays(path, stored)
        return cls(**stored)

    def copies_among(self, others: Ints) -> list[list[int]]:
        """List for each shape the rows of `others` that are signatures of its copies."""
        from scipy.spatial import KDTree

        return list(KDTree(others).query_ball_point(self.values, self.tolerances))


def _signature(cloud: Floats) -> tuple[Ints, float]:
    positions = cloud[:, :3] - cloud[:, :3].mean(axis=0)
    positions /= np.sqrt((positions**2).sum(axis=1).mean())
    x, y, z = np.cos(positions.T[:, None] * np.array(FREQUENCIES, dtype=np.float32)[:, None])
    waves = UNIT * _AVERAGING @ (x[:, None, None] * y[:, None] * z).reshape(-1, len(cloud))
    # The means of two samplings differ by a normal vector with these variances. A ball catches that with at
    # most its volume times the peak density, in any number of the widest directions. A rod has few of them.
    variances = 2 * np.linalg.eigvalsh(np.cov(waves))[::-1].clip(0) / len(cloud)
    volumes = FALSE_MATCH_CHANCE * np.cumprod(np.sqrt(2 * math.pi * variances))
    radius = np.max((volumes / _UNIT_BALL_VOLUMES) ** (1 / _DIMENSIONS))
    # Rounding to integers alone can move each value by one.
    return waves.mean(axis=1).round().astype(np.int16), max(float(radius), math.sqrt(len(WAVES)))
