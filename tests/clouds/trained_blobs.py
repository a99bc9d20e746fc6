"""Tiny sets of shapes, and networks that are trained on them in a moment."""

import numpy as np

import fsbench
from clouds.cloud_files import blob, with_normals
from fsbench.clouds.extractor import Extractor
from fsbench.clouds.training.job import train
from fsbench.clouds.training.weights import Settings
from fsbench.data.dataset import About, Fold
from fsbench.registry.catalog import installed

TINY = Settings(epochs=1, points=32, batch=8, rate=0.01, seed=0)


def blobs(count, folds=(), seed=0, name="blobs", labels=("ball", "disc")):
    shapes = [with_normals(blob([seed, n], n % 2)) for n in range(count)]
    rows = np.arange(count)
    folds = tuple(Fold(np.setdiff1d(rows, test), rows[test]) for test in folds)
    return fsbench.Clouds.of(shapes, [labels[n % len(labels)] for n in rows], folds=folds, about=About(name))


def trained(clouds, out, name="dgcnn", settings=TINY, **options):
    return train(clouds, installed().find(Extractor, name), settings, out, **options)
