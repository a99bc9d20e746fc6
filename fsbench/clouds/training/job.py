"""Training a network on a data set: once per fold, and never on a fold's test shapes."""

import shutil
from collections.abc import Callable, Iterator
from dataclasses import asdict
from pathlib import Path

import numpy as np

from fsbench.clouds.network_extractor import NetworkExtractor, check_points
from fsbench.clouds.shapes import Clouds
from fsbench.clouds.training.backend import FoldJob, Hardware
from fsbench.clouds.training.signatures import Signatures
from fsbench.clouds.training.weights import Model, Settings, Weights
from fsbench.core.arrays import Ints, digest
from fsbench.core.errors import InputError
from fsbench.core.storage import cache_folder
from fsbench.data.splits import stratified
from fsbench.registry.fingerprint import fingerprint

ONE_VALIDATION_ROW_IN = 10


def train(
    clouds: Clouds,
    network: NetworkExtractor,
    settings: Settings,
    out: Path,
    *,
    device: str = "cpu",
    threads: int | None = None,
    compiled: bool = False,
    progress: Callable[[int, int], None] = lambda done, total: None,
    report: Callable[[str], None] = lambda line: None,
) -> Weights:
    """Write the weights to `out`. The same call resumes after an interruption, and does nothing once done."""
    check_points(settings.points)
    signatures = Signatures.of(clouds)
    parts = list(_parts(clouds, signatures, settings.seed))
    rows = [part for pair in parts for part in pair]
    recipe = network.recipes[settings.recipe]
    job = digest(network.name, asdict(recipe), asdict(settings), clouds.digest, clouds.y, *rows)
    if out.exists():
        if (finished := Weights.load(out)) and finished.job == job:
            return finished
        raise InputError(f"{out} exists and is not the result of this training. Choose another --out.")
    out.parent.mkdir(parents=True, exist_ok=True)
    folder = cache_folder() / "training" / digest(job, fingerprint(network.module))
    folds = [FoldJob(clouds, *pair, recipe, settings) for pair in parts]
    total = sum(fold.steps for fold in folds)
    models = []
    for k, fold in enumerate(folds):
        before = sum(earlier.steps for earlier in folds[:k])
        trainer = network.backend().trainer(fold, Hardware(device, threads, compiled))
        for step, news in trainer.run(folder / f"{k}.npz"):
            progress(before + step, total)
            if news:
                report(f"fold {k + 1}/{len(folds)}, {news}" if len(folds) > 1 else news)
        seen = np.r_[fold.training_rows, fold.validation_rows]
        state = trainer.best_weights()
        models.append(Model(state, clouds.identities[seen], trainer.scores, signatures.values[seen]))
    normals = trainer.uses_normals
    weights = Weights(network.name, clouds.about.name, clouds.classes, normals, settings, job, tuple(models))
    weights.save(out)
    shutil.rmtree(folder, ignore_errors=True)
    return weights


def _parts(clouds: Clouds, signatures: Signatures, seed: int) -> Iterator[tuple[Ints, Ints]]:
    """Yield each fold's training and validation rows, without copies of its test shapes."""
    copies = signatures.copies_among(signatures.values)
    for fold in clouds.fixed_folds:
        like_test = [copy for row in fold.test for copy in copies[row]]
        rows = fold.train[~np.isin(fold.train, like_test)]
        if len(rows) < 3:
            raise InputError(f"A fold of {clouds.about.name} leaves {len(rows)} shapes, too few to train on.")
        if clouds.validation is not None and len(official := np.setdiff1d(clouds.validation, like_test)):
            yield rows, official
        else:
            groups = None if clouds.groups is None else clouds.groups[rows]
            inner = stratified(clouds.y[rows], groups, ONE_VALIDATION_ROW_IN, seed)[0]
            yield rows[inner.train], rows[inner.test]
