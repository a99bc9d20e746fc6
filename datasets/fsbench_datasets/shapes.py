"""Generated point clouds: eight kinds of surface, stretched, turned about the vertical and made noisy."""

from collections.abc import Callable

import numpy as np

from fsbench import Floats
from fsbench.clouds.shapes import Clouds

PER_CLASS = 25
POINTS = 192

# A surface of revolution, as its radius and height along a parameter from 0 to 1.
PROFILES: dict[str, Callable[[Floats], tuple[Floats, Floats]]] = {
    "ball": lambda t: (np.sin(np.pi * t), np.cos(np.pi * t)),
    "barrel": lambda t: (0.6 + 0.4 * np.sin(np.pi * t), 2 * t - 1),
    "tube": lambda t: (np.full_like(t, 0.85), 2 * t - 1),
    "spool": lambda t: (1 - 0.3 * np.sin(np.pi * t), 2 * t - 1),
    "cone": lambda t: (np.sqrt(t), 1 - 2 * np.sqrt(t)),
    "bell": lambda t: (np.sqrt(t), 1 - 2 * t),
    "ring": lambda t: (0.7 + 0.35 * np.cos(2 * np.pi * t), 0.5 * np.sin(2 * np.pi * t)),
    "lens": lambda t: (np.sin(np.pi * t), 0.55 * np.cos(np.pi * t)),
}


def generate() -> Clouds:
    rng = np.random.default_rng(0)
    labels = [name for name in PROFILES for _ in range(PER_CLASS)]
    shapes = []
    for label in labels:
        radius, height = PROFILES[label](rng.random(POINTS))
        around = np.exp(2j * np.pi * rng.random(POINTS)) * radius
        width, tallness, depth = rng.uniform(0.7, 1.3, 3)
        plan = (width * around.real + 1j * depth * around.imag) * np.exp(2j * np.pi * rng.random())
        shape = np.column_stack([plan.real, tallness * height, plan.imag]) + rng.normal(0, 0.1, (POINTS, 3))
        # Rounding hides the last bits of sines, which differ between processors.
        shapes.append(shape.round(4))
    return Clouds.of(shapes, labels, upright=True)
