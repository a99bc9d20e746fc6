"""Which weights may be used on which folds."""

from collections.abc import Iterable

import numpy as np

from fsbench.clouds.shapes import Clouds
from fsbench.clouds.training.weights import Model, Weights
from fsbench.core.errors import InputError

SHAPENET_CLASSES = 55
VOUCH = "If they were trained on other shapes, say so with unseen=true."


def models_for(clouds: Clouds, weights: Weights, origin: str, unseen: bool) -> list[Model]:
    """For each fixed fold, a model that has seen none of its test rows. One model alone suits any split."""
    refused = f"The weights in {origin} are refused for {clouds.about.name}:"
    met = [np.isin(clouds.identities, model.seen) for model in weights.models]
    if not np.any(met):
        # Another sampling of the same objects has other identities, but the same classes.
        is_same_split = clouds.about.name == weights.dataset and len(clouds.folds) == len(weights.models) == 1
        if set(clouds.classes) == set(weights.classes) and not (is_same_split or unseen):
            raise InputError(
                f"{refused} they were trained on {weights.dataset}, which has the same classes "
                f"and may be another copy of its test shapes. {VOUCH}"
            )
        return [weights.models[0]]
    chosen = []
    for number, fold in enumerate(clouds.fixed_folds, 1):
        leaks = [int(rows[fold.test].sum()) for rows in met]
        if min(leaks):
            raise InputError(
                f"{refused} in training on {weights.dataset} they saw {min(leaks):,} test shapes of "
                f"fold {number}. Train on this data set and its folds with `fsbench train`."
            )
        chosen.append(weights.models[leaks.index(0)])
    return chosen


def check_outside(clouds: Clouds, classes: int, keys: Iterable[str], origin: str) -> None:
    """An outside checkpoint does not say what it has seen, so refuse the cases that its form gives away."""
    refused = f"The weights in {origin} are refused for {clouds.about.name}:"
    if len(clouds.classes) == SHAPENET_CLASSES and any(key.startswith("encoder.") for key in keys):
        raise InputError(
            f"{refused} they have the layout of antao97/UnsupervisedPointCloudReconstruction, "
            f"whose scripts train on ShapeNetCore's test shapes too. {VOUCH}"
        )
    if classes == len(clouds.classes) and len(clouds.folds) != 1:
        raise InputError(
            f"{refused} they were trained for as many classes, perhaps on these shapes, and each of these is "
            f"a test shape in one fold. Train a model per fold with `fsbench train`. {VOUCH}"
        )
