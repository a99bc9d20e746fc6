"""What all charts share: they are data until somebody needs the drawing."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from fsbench.analysis.numbers import denoised
from fsbench.core.arrays import digest
from fsbench.report.figures.style import figure_bytes, figure_style

if TYPE_CHECKING:
    from matplotlib.figure import Figure

DRAWING_VERSION = 1
"""Raise it when the same data is drawn in another way, so that every folder's figures are drawn again."""


class Chart:
    """Each subclass is a dataclass whose fields are all that its figure shows."""

    def draw(self, overrides: Mapping[str, Any] | None = None) -> "Figure":
        """`overrides` are rcParams to use in place of the project's."""
        with figure_style(overrides):
            return self._draw()

    def svg(self) -> str:
        return figure_bytes(self.draw(), "svg").decode()

    def digest(self) -> str:
        """Digest the chart's data, in a way that is the same on every machine."""
        return digest(DRAWING_VERSION, type(self).__name__, _plain(self))

    def _draw(self) -> "Figure":
        raise NotImplementedError


def _plain(value: Any) -> Any:
    if isinstance(value, float):
        return round(denoised(value), 4) + 0.0  # The sum turns -0.0 into 0.0.
    if is_dataclass(value):
        return [_plain(getattr(value, field.name)) for field in fields(value)]
    if isinstance(value, np.ndarray | np.generic):
        return _plain(value.tolist())
    if isinstance(value, Mapping):
        return _plain(list(value.items()))
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return value
