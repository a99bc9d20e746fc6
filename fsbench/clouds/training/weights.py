"""The file that `fsbench train` writes: a model per fold, with how it was trained and on which shapes.

It is an `.npz`, so it holds no pickle and is read without torch.
"""

import json
import zipfile
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fsbench.core.arrays import Ints
from fsbench.core.errors import InputError
from fsbench.core.storage import load_arrays, save_arrays

FORMAT = 2


@dataclass(frozen=True)
class Settings:
    epochs: int
    points: int
    batch: int
    rate: float
    seed: int
    recipe: str = "authors"
    balanced: bool = False
    """Every class is drawn equally often."""


@dataclass(frozen=True, eq=False)
class Model:
    state: Mapping[str, NDArray[Any]]
    seen: Ints
    """The identities of its training and validation shapes."""
    scores: NDArray[Any]
    """A row per epoch: training loss, then accuracy and balanced accuracy on the validation rows.

    The last two are NaN for an epoch on fewer points than extraction uses, which is never kept.
    """
    signatures: Ints | None
    """The signatures of the shapes in `seen`, which outlast rounding. A file may have none."""

    @property
    def epoch(self) -> int:
        """The kept epoch counts from 1, and is the last of those with the best balanced accuracy."""
        return len(self.scores) - int(np.nanargmax(self.scores[::-1, 2]))


@dataclass(frozen=True, eq=False)
class Weights:
    network: str
    dataset: str
    classes: tuple[str, ...]
    normals: bool
    settings: Settings
    job: str
    """A digest of the network, the data and the settings."""
    models: tuple[Model, ...]

    def save(self, path: Path) -> None:
        about = {key: value for key, value in vars(self).items() if key != "models"}
        about |= {"settings": asdict(self.settings), "models": len(self.models), "format": FORMAT}
        arrays: dict[str, Any] = {"fsbench": json.dumps(about)}
        for k, model in enumerate(self.models):
            arrays |= {f"{k}/seen": model.seen, f"{k}/scores": model.scores}
            if model.signatures is not None:
                arrays[f"{k}/signatures"] = model.signatures
            arrays |= prefixed(f"{k}/state/", model.state)
        save_arrays(path, arrays)

    @classmethod
    def load(cls, path: Path) -> Self | None:
        """Read a file, or return None if `fsbench train` did not write it."""
        try:
            with zipfile.ZipFile(path) as archive:
                if "fsbench.npy" not in archive.namelist():
                    return None
        except zipfile.BadZipFile:
            return None
        if (arrays := load_arrays(path)) is None:
            raise InputError(f"{path} is damaged. Copy it again, or train again.")
        about = json.loads(str(arrays["fsbench"]))
        if about.pop("format") > FORMAT:
            raise InputError(f"{path} comes from a newer fsbench. Upgrade to read it.")
        parts = [unprefixed(f"{k}/", arrays) for k in range(about["models"])]
        about["models"] = tuple(
            Model(unprefixed("state/", part), part["seen"], part["scores"], part.get("signatures"))
            for part in parts
        )
        return cls(**about | {"settings": Settings(**about["settings"]), "classes": tuple(about["classes"])})


def prefixed(prefix: str, arrays: Mapping[str, Any]) -> dict[str, Any]:
    return {prefix + key: value for key, value in arrays.items()}


def unprefixed(prefix: str, arrays: Mapping[str, Any]) -> dict[str, Any]:
    return {key.removeprefix(prefix): value for key, value in arrays.items() if key.startswith(prefix)}
