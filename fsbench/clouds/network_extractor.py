"""A network as an extractor: untrained, trained by `fsbench train`, or from an outside checkpoint."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from fsbench.clouds.extractor import Encode, Encoder, Extractor, PreparedExtractor
from fsbench.clouds.shapes import MAX_POINTS, Clouds
from fsbench.clouds.training import leakage
from fsbench.clouds.training.backend import FEWEST_POINTS, Backend
from fsbench.clouds.training.recipe import Recipe
from fsbench.clouds.training.weights import Weights
from fsbench.core.arrays import digest
from fsbench.core.errors import InputError
from fsbench.registry.parameters import format_spec
from fsbench.registry.plugin import Function, declare, first_paragraph

DEFAULTS = {"weights": "", "layer": "paper", "points": 0, "neighbors": 0, "unseen": False}
LAYERS = ("paper", "pooled", "hidden")
USUAL_POINTS = 1024
VOUCHED = "That the weights have seen none of these shapes is the user's word."


@dataclass(frozen=True, kw_only=True, eq=False)
class NetworkExtractor(Extractor):
    recipes: Mapping[str, Recipe]
    backend: Callable[[], Backend]
    """Calling it imports torch, which cached features do not need."""


def network(*, name: str, citation: str, recipe: Recipe) -> Callable[[Function], Function]:
    """Declare a function that imports a network and returns its `Backend`. `recipe` is its authors'.

    The digest of the plugin's code follows those imports, so it covers the network and its training.
    """

    def decorate(function: Function) -> Function:
        backend = partial(_backend, function)
        plugin = NetworkExtractor(
            name=name,
            module=function.__module__,
            summary=first_paragraph(function),
            citation=citation,
            defaults=DEFAULTS,
            prepare=partial(_prepare, name, backend),
            recipes=recipe.variants(),
            backend=backend,
        )
        return declare(function, plugin)

    return decorate


def _backend(function: Callable[[], Backend]) -> Backend:
    if find_spec("torch") is None:
        raise InputError("The networks need PyTorch. Install fsbench with its `torch` extra.")
    return function()


def check_points(points: object) -> None:
    if not isinstance(points, int) or not FEWEST_POINTS <= points <= MAX_POINTS:
        raise InputError(f"points must be a whole number from {FEWEST_POINTS} to {MAX_POINTS}, not {points}.")


def _prepare(
    name: str, backend: Callable[[], Backend], clouds: Clouds, given: Mapping[str, Any]
) -> PreparedExtractor:
    values: dict[str, Any] = {**DEFAULTS, **given}
    if values["layer"] not in LAYERS:
        raise InputError(f"{name}'s layer must be one of {', '.join(LAYERS)}, not {values['layer']!r}.")
    if not isinstance(values["neighbors"], int) or not 0 <= values["neighbors"] <= 128:
        raise InputError(f"{name}'s neighbors must be a whole number up to 128, not {values['neighbors']}.")
    path = Path(str(values["weights"])).expanduser() if values["weights"] else None
    if path and not path.is_file():
        raise InputError(f"The weights file {path} does not exist.")
    trained = Weights.load(path) if path else None
    points = values["points"] or (trained.settings.points if trained else USUAL_POINTS)
    check_points(points)
    options: dict[str, int] = {"normals": trained.normals if trained else clouds.has_normals}
    if values["neighbors"]:
        options["neighbors"] = values["neighbors"]
    title = format_spec(
        name, {key: value for key, value in given.items() if key not in ("weights", "unseen")}
    )
    vouched = (VOUCHED,) if values["unseen"] else ()

    def encoder(identity: str, build: Callable[[], Any]) -> Encoder:
        def load(device: str) -> Encode:
            return backend().encoder(build(), points, values["layer"], device)

        return Encoder(digest(identity, points, options, values["layer"]), load)

    def restore(state: Mapping[str, Any]) -> Any:
        return backend().restored(state, str(path), **options)

    if path is None:
        untrained = encoder("", lambda: backend().fresh(2, 0, **options))
        note = f"The weights of {name} are random. `fsbench train {name} DATASET` trains them."
        return PreparedExtractor(f"{title}, untrained", [untrained], notes=(note,))
    # Weights may know an official split's training rows, which ties their features to that split.
    has_one_split = len(clouds.folds) == 1
    if trained is None:
        state = backend().read_checkpoint(path)
        built = restore(state)
        if not values["unseen"]:
            leakage.check_outside(clouds, built.classes, state, path.name)
        content = hashlib.sha256(path.read_bytes()).hexdigest()
        label = f"{title}, outside checkpoint {content[:8]}, training unverified"
        note = (
            "The authors' own scripts keep the epoch that scores best on the test shapes, which flatters it."
        )
        return PreparedExtractor(
            label, [encoder(content, lambda: built)], has_one_split, notes=(note, *vouched)
        )
    if trained.network != name:
        raise InputError(f"{path.name} holds weights of {trained.network}, not of {name}.")
    if trained.normals and not clouds.has_normals:
        raise InputError(f"{path.name} was trained with normals, which {clouds.about.name} lacks.")
    models = leakage.models_for(clouds, trained, path.name, values["unseen"])
    encoders = [encoder(digest(*chosen.state.values()), partial(restore, chosen.state)) for chosen in models]
    epochs = ", ".join(str(chosen.epoch) for chosen in models)
    picked = (
        f"The recipe was `{trained.settings.recipe}`, and the epoch was picked on validation rows: {epochs}."
    )
    label = f"{title}, {_training(trained, clouds)}"
    return PreparedExtractor(label, encoders, has_one_split or len(models) > 1, notes=(picked, *vouched))


def _training(weights: Weights, clouds: Clouds) -> str:
    epochs, points = weights.settings.epochs, weights.settings.points
    elsewhere = "" if weights.dataset == clouds.about.name else f" of {weights.dataset}"
    return f"trained {epochs} {'epoch' if epochs == 1 else 'epochs'} on {points} points{elsewhere}"
