"""Which weights may be used on which folds."""

from collections.abc import Iterable

import numpy as np

from fsbench.clouds.shapes import MAX_POINTS, Clouds
from fsbench.clouds.training.signatures import Signatures
from fsbench.clouds.training.weights import Model, Weights
from fsbench.core.arrays import Flags
from fsbench.core.errors import InputError

SHAPENET_CLASSES = 55
VOUCH = "If they were trained on other shapes, say so with unseen=true."


def models_for(clouds: Clouds, weights: Weights, origin: str, unseen: bool) -> list[Model]:
    """Choose for each fixed fold a model that saw none of its test shapes, or one that saw no shape here."""
    refused = f"The weights in {origin} are refused for {clouds.about.name}:"
    signatures = Signatures.of(clouds)
    met = [_seen_by(model, clouds, signatures) for model in weights.models]
    chosen = _models_by_fold(clouds, weights, met, refused) if np.any(met) else [weights.models[0]]
    if not unseen and _may_be_resampled(clouds, weights, signatures, np.any(met, axis=0)):
        raise InputError(
            f"{refused} they were trained on {weights.dataset}, which has these classes too "
            f"and may be another copy of its test shapes. {VOUCH}"
        )
    return chosen


def _models_by_fold(clouds: Clouds, weights: Weights, met: list[Flags], refused: str) -> list[Model]:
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


def _seen_by(model: Model, clouds: Clouds, signatures: Signatures) -> Flags:
    seen = np.isin(clouds.identities, model.seen)
    if model.signatures is not None:
        seen |= np.array([bool(copies) for copies in signatures.copies_among(model.signatures)])
    return seen


def _may_be_resampled(clouds: Clouds, weights: Weights, signatures: Signatures, recognised: Flags) -> bool:
    """Other points from the same objects are not recognised, so only the classes can give them away."""
    if clouds.about.name == weights.dataset and len(clouds.folds) == len(weights.models) == 1:
        return False  # Every copy of a data set has the same official split.
    if not recognised.any() and set(clouds.classes) == set(weights.classes):
        return True
    # A larger cloud is cut down by row number, so saving it in another order samples it anew.
    is_elusive = (signatures.sizes == MAX_POINTS) | (weights.models[0].signatures is None)
    are_all_found = all(np.isin(model.seen, clouds.identities).all() for model in weights.models)
    share_classes = set(clouds.classes) <= set(weights.classes) or set(clouds.classes) > set(weights.classes)
    return share_classes and not are_all_found and bool(is_elusive[~recognised].any())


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
