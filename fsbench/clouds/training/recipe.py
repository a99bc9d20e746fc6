"""How a network is trained: by its authors' recipe, or by a short one for a CPU."""

from dataclasses import dataclass, replace
from typing import Literal, Self


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """The defaults are what the authors of all three networks share."""

    epochs: int
    rate: float
    stretch: tuple[float, float]
    """The range of each axis's random scale."""
    shift: float = 0.2
    """The largest random shift along each axis."""
    optimizer: Literal["sgd", "adamw"] = "sgd"
    weight_decay: float = 1e-4
    clip: float | None = None
    """The limit on the gradient's norm."""

    def quick(self) -> Self:
        """Return the variant that learns most in a few epochs."""
        return replace(self, epochs=16, rate=7e-4, shift=0.02, optimizer="adamw", weight_decay=0.02)
