"""How a network is trained: by its authors' recipe, or by a shorter one."""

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
    optimizer: Literal["sgd", "adamw", "muon"] = "sgd"
    weight_decay: float = 1e-4
    clip: float | None = None
    """The limit on the gradient's norm."""
    grows: bool = False
    """Most epochs see fewer points, which cost less."""

    def variants(self) -> dict[str, Self]:
        """Name the authors' recipe and the shorter ones that are made from it."""
        quick = replace(self, epochs=16, rate=7e-4, shift=0.02, optimizer="adamw", weight_decay=0.02)
        growing = replace(
            quick, epochs=32, rate=0.002, stretch=(0.8, 1.25), optimizer="muon", weight_decay=0.1, grows=True
        )
        return {"authors": self, "quick": quick, "growing": growing}
