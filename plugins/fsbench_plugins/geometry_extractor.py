"""The default extractor."""

import numpy as np

import fsbench
from fsbench import Floats


@fsbench.extractor(default=True)
def geometry(points: Floats) -> Floats:
    """Histograms of heights, radii and distances."""
    radii = np.linalg.norm(points, axis=1)
    gaps = np.linalg.norm(points - np.roll(points, 1, axis=0), axis=1) / 2
    counts = [np.histogram(values, 16, (0, 1))[0] for values in (radii, gaps, (points[:, 1] + 1) / 2)]
    return np.sqrt(np.concatenate(counts) / len(points))
