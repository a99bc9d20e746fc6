"""The default extractor: local geometry at several scales, pooled over the shape. It learns nothing.

Up to 512 points each get descriptors from Gaussian-weighted moments of their surroundings. A feature is a
soft maximum, over those points, of a fixed random mixture of the descriptors: how strongly one kind of place
occurs anywhere in the shape. Each descriptor is divided by its rough spread, so that all have a say.
"""

import functools
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

import fsbench
from fsbench import Floats

FEATURES = 1024
CENTRES = 512
SHARPNESS = 4.5
UP_TO_Y = {"x": [2, 0, 1], "y": [0, 1, 2], "z": [1, 2, 0]}


@fsbench.extractor(default=True)
def geometry(points: Floats, normals: Floats | None, upright: bool, *, up: str = "auto") -> Floats:
    """1024 features of local geometry, with no training. `up` names the vertical axis, if there is one."""
    axis = str(up).lower()
    if axis not in (*UP_TO_Y, "auto", "none"):
        raise fsbench.InputError(f"geometry's up must be x, y, z, none or auto, not {up!r}.")
    points = points.astype(np.float32)
    if axis in UP_TO_Y or (axis == "auto" and upright):
        pooled = _pooled(_upright_descriptors(points[:, UP_TO_Y.get(axis, UP_TO_Y["y"])]))
        # Squashed around their usual level, or a few odd shapes would set every feature's scale.
        return np.tanh((pooled - 5.25) / 2.8)
    if normals is None:
        normals = _estimated_normals(points)
    return _pooled(_turn_invariant_descriptors(points, normals.astype(np.float32)))


def _pooled(descriptors: Floats) -> Floats:
    responses = _mixtures(descriptors.shape[1]) @ descriptors.astype(np.float32).T
    peaks = responses.max(axis=1)
    responses -= peaks[:, None]
    pooled: Floats = peaks + np.log(_exp(responses).mean(axis=1))
    return pooled


@functools.cache
def _mixtures(descriptors: int) -> Floats:
    # The legacy generator's stream is the same in every release of numpy.
    signs = np.random.RandomState(0).choice([-1.0, 1.0], (FEATURES, descriptors))
    return np.asarray(signs * SHARPNESS / descriptors**0.5, dtype=np.float32)


def _upright_descriptors(points: Floats) -> Floats:
    """Where a point lies, how its surface is set, and what lies in line with it. Heading does not matter."""
    scales = (0.05, 0.1, 0.2)
    patches = [
        _Patches(points, sums, scale) for scale, sums in zip(scales, _sums(points, scales), strict=True)
    ]
    turn = _heading(points, patches[1])
    points = points @ turn
    centres = points[:CENTRES]
    # Horizontal directions count outwards from the middle, so mirror images agree.
    outward = np.where([True, False, True], np.sign(centres), 1)
    radius = np.hypot(centres[:, :1], centres[:, 2:])
    radial = centres * [1, 0, 1] / (radius + 0.05)
    low, high = points.min(axis=0), points.max(axis=0)
    in_box = (2 * centres - low - high) / (high - low + 1e-3)
    columns = [
        _unit(np.abs(centres), [0.34, 0.26, 0.2], 0.11),
        _unit(centres[:, 1:2], 0, 0.2),
        _unit(radius, 0.43, 0.13),
        _unit(np.abs(in_box[:, ::2]), 0.5, 0.17),
        _unit(in_box[:, 1:2], 0, 0.35),
        *_in_line(points, outward),
    ]
    for patch in patches:
        thin, middle, long = np.split(patch.spreads + 1e-4, 3, axis=1)
        flat, straight = (middle - thin) / long, (long - middle) / long
        normal, tangent, offset = patch.axes[:, :, 0] @ turn, patch.axes[:, :, 2] @ turn, patch.offset @ turn
        columns += [
            _unit(np.log(patch.share / patch.scale**2), 0.8, 0.7),
            _unit(patch.spreads, [0.38, 0.74, 0.95], 0.2),
            _unit(thin / long, 0.41, 0.25),
            _unit(offset * outward, np.array([-0.04, 0, -0.04]) - np.array([0.7, 0, 1]) * patch.scale, 0.25),
            _unit(flat * np.abs(normal), [0.11, 0.19, 0.17], 0.25),
            _unit(straight * np.abs(tangent), [0.12, 0.08, 0.08], 0.15),
            _unit(np.sqrt(_dot(offset, offset)), 0.42, 0.25),
            _unit(np.abs(_dot(offset, normal)), 0.23, 0.2),
            _unit(_dot(offset, radial), -1.4 * patch.scale, 0.25),
            _unit(flat * np.abs(_dot(normal, radial)), 0.15, 0.2),
        ]
    return np.hstack(columns)


def _heading(points: Floats, patches: "_Patches") -> Floats:
    """The turn about y that squares a shape's walls with the axes and lays its longer side along x."""
    flat = (patches.spreads[:, 1] - patches.spreads[:, 0]) / (patches.spreads[:, 2] + 1e-3)
    # Fourth powers make normals that are a quarter turn apart agree.
    angle = np.angle(((patches.axes[:, 0, 0] + 1j * patches.axes[:, 2, 0]) ** 4 * flat**2).sum()) / 4
    cos, sin = np.cos(angle), np.sin(angle)
    turn = np.array([[cos, 0, -sin], [0, 1, 0], [sin, 0, cos]], dtype=np.float32)
    width, _, depth = (points @ turn).std(axis=0)
    return turn if width >= depth else turn[:, ::-1]


def _in_line(points: Floats, outward: Floats) -> list[Floats]:
    """What a thin rod through each centre meets along each axis, and the horizontal slice at its height."""
    centres = points[:CENTRES]
    moments = np.hstack([np.ones_like(points[:, :1]), points, points**2])
    along = np.ascontiguousarray(points.T) / np.float32(0.05 * 2**0.5)
    blocks = []
    for rows in _blocks(len(centres)):
        x, y, z = _exp(-np.square(along[:, rows, None] - along[:, None]))
        blocks.append([weights @ moments for weights in (y * z, x * z, x * y, y)])
    columns = []
    for sums, axes, usual in zip(
        np.hstack(blocks), ([0], [1], [2], [0, 2]), (-3.4, -3.8, -3.9, -1.8), strict=True
    ):
        mean, square = sums[:, 1:4] / sums[:, :1], sums[:, 4:] / sums[:, :1]
        spread = np.sqrt(np.maximum(square - mean**2, 0))
        columns += [
            _unit(np.log(sums[:, :1] / len(points)), usual, 0.75),
            _unit(spread, [0.36, 0.25, 0.21], 0.13)[:, axes],
            _unit((mean - centres) * outward, [-0.3, 0, -0.19], 0.22)[:, axes],
        ]
    return columns


def _turn_invariant_descriptors(points: Floats, normals: Floats) -> Floats:
    """How the surface and its normals spread around a point. No rotation changes them."""
    scales = (0.06, 0.12, 0.24, 0.48)
    own = normals[:CENTRES]
    extra = np.hstack([normals, _outer(normals), _dot(points, normals)])
    columns = []
    for scale, sums in zip(scales, _sums(points, scales, extra), strict=True):
        patch = _Patches(points, sums, scale)
        mean, square, reach = np.split(sums[:, 13:] / sums[:, :1], [3, 12], axis=1)
        fan = np.sqrt(np.maximum(np.linalg.eigvalsh((square - _outer(mean)).reshape(-1, 3, 3)), 0))
        depth = _dot(patch.offset, own)
        # Normals that lean away from the patch's middle mean a convex surface.
        convexity = (reach - _dot(patch.middle, mean)) / scale
        roundness = convexity / (np.sqrt(_dot(patch.spreads, patch.spreads) * _dot(fan, fan)) + 0.01)
        sideways = np.sqrt(np.maximum(_dot(patch.offset, patch.offset) - depth**2, 0))
        columns += [np.log(patch.share) / 0.4, patch.spreads / 0.12, fan / 0.1, depth / 0.22, sideways / 0.2]
        columns += [_dot(mean, own) / 0.15, convexity / 0.17, roundness / 0.17]
    return np.hstack(columns)


def _estimated_normals(points: Floats) -> Floats:
    """Each patch's thinnest direction, pointing away from the wider surroundings."""
    near, wide = _sums(points, (0.06, 0.24), centres=len(points))
    normals: Floats = _Patches(points, near, 0.06).axes[:, :, 0]
    # Shortened where neither side is the outside, so that rounding cannot flip a whole normal.
    return normals * np.tanh(-10 * _dot(normals, _Patches(points, wide, 0.24).offset))


class _Patches:
    """The neighbourhood of each centre at one scale. Lengths are in units of that scale."""

    def __init__(self, points: Floats, sums: Floats, scale: float) -> None:
        self.scale = scale
        self.share = sums[:, :1] / len(points)
        self.middle = sums[:, 1:4] / sums[:, :1]
        self.offset = (self.middle - points[: len(sums)]) / scale
        covariances = sums[:, 4:13] / sums[:, :1] - _outer(self.middle)
        variances, self.axes = np.linalg.eigh(covariances.reshape(-1, 3, 3))
        self.spreads = np.sqrt(np.maximum(variances, 0)) / scale


def _sums(points: Floats, scales: Sequence[float], *extra: Floats, centres: int = CENTRES) -> Floats:
    """Gaussian-weighted sums of 1, positions, their products and `extra`, by scale and centre."""
    moments = np.hstack([np.ones_like(points[:, :1]), points, _outer(points), *extra])
    halves = _dot(points, points) / 2
    blocks = []
    for rows in _blocks(min(centres, len(points))):
        exponents = points[rows] @ points.T - halves[rows] - halves.T
        blocks.append([_exp(exponents / scale**2) @ moments for scale in scales])
    return np.hstack(blocks, dtype=np.float64)


def _blocks(rows: int) -> list[slice]:
    """Few enough rows at a time that their weights stay in the processor's cache."""
    return [slice(start, min(start + 32, rows)) for start in range(0, rows, 32)]


def _exp(values: Floats) -> Floats:
    """In place, and cut off above the subnormal numbers, which are slow."""
    np.exp(np.maximum(values, -25, out=values), out=values)
    return values


def _unit(values: Floats, usual: ArrayLike, spread: float) -> Floats:
    scaled: Floats = (values - np.asarray(usual)) / spread
    return scaled


def _dot(a: Floats, b: Floats) -> Floats:
    products: Floats = np.einsum("ij,ij->i", a, b)
    return products[:, None]


def _outer(vectors: Floats) -> Floats:
    return (vectors[:, :, None] * vectors[:, None]).reshape(-1, 9)
