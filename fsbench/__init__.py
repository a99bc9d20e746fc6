"""A fair, fast and pluggable benchmark suite for feature selection."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fsbench.advising.transformer import FeatureSelector as FeatureSelector
    from fsbench.clouds.extractor import extractor as extractor
    from fsbench.clouds.shapes import Clouds as Clouds
    from fsbench.core.arrays import Floats as Floats
    from fsbench.core.arrays import Ints as Ints
    from fsbench.core.compiling import compiled as compiled
    from fsbench.core.errors import InputError as InputError
    from fsbench.core.errors import Skip as Skip
    from fsbench.data.dataset import Dataset as Dataset
    from fsbench.data.source import dataset as dataset
    from fsbench.learners.curve import predict_curve as predict_curve
    from fsbench.learners.estimators import classifier as classifier
    from fsbench.learners.estimators import regressor as regressor
    from fsbench.registry.plugin import hookimpl as hookimpl
    from fsbench.report.manuscript.report import Report as Report
    from fsbench.running.run import run as run
    from fsbench.selection.checks import check as check
    from fsbench.selection.contract import Ranking as Ranking
    from fsbench.selection.contract import selector as selector
    from fsbench.selection.host import rank as rank
    from fsbench.selection.wrapping import wrap as wrap
    from fsbench.tables import read_table as read_table

# Imported on first use, so that `fsbench --help` does not wait for numpy.
_HOMES = {
    "Clouds": "clouds.shapes",
    "Dataset": "data.dataset",
    "FeatureSelector": "advising.transformer",
    "Floats": "core.arrays",
    "InputError": "core.errors",
    "Ints": "core.arrays",
    "Ranking": "selection.contract",
    "Report": "report.manuscript.report",
    "Skip": "core.errors",
    "check": "selection.checks",
    "classifier": "learners.estimators",
    "compiled": "core.compiling",
    "dataset": "data.source",
    "extractor": "clouds.extractor",
    "hookimpl": "registry.plugin",
    "predict_curve": "learners.curve",
    "rank": "selection.host",
    "read_table": "tables",
    "regressor": "learners.estimators",
    "run": "running.run",
    "selector": "selection.contract",
    "wrap": "selection.wrapping",
}
if not TYPE_CHECKING:
    __all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'fsbench' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"fsbench.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted(_HOMES)
