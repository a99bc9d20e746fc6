"""A cell: one selector on one data set in one setting, with the learners whose scores are missing."""

import functools
import platform
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from importlib import metadata
from typing import Any

from fsbench.core.arrays import digest, is_sparse
from fsbench.core.errors import InputError
from fsbench.data.dataset import Dataset
from fsbench.evaluation import protocols
from fsbench.evaluation.experiment import Experiment
from fsbench.evaluation.ranker import Ranker
from fsbench.learners.contract import Learner
from fsbench.records.schema import Record, Selection
from fsbench.registry.fingerprint import files_digest, fingerprint, module_files, with_user_imports
from fsbench.registry.plugin import Plugin
from fsbench.running.cards import selection_key
from fsbench.running.workers.job import Workplace
from fsbench.selection.contract import Selector


@dataclass(frozen=True, eq=False, kw_only=True)
class Cell:
    pending: Record
    """Its record before it has run. The selection is `ok` if only scores are missing."""
    selector: Selector | None
    """There is none for a published selection that only needs scores."""
    parameters: Mapping[str, Any]
    learners: Sequence[Learner]
    """There is one for each of the pending scores."""
    earlier: Sequence[Selection] = ()
    fresh: bool = False
    clusters_every_size: bool = False
    location: str = ""
    """On its way to a worker: the `Version.location` of its selector."""
    sources: Sequence[str | None] = ()
    """On its way to a worker: the `package_digest` of each of its plugins, as the run has them."""

    @property
    def plugins(self) -> list[Plugin]:
        return [*filter(None, [self.selector]), *self.learners]

    def compute(self, place: Workplace) -> Record:
        data, selection, ranker = place.data, self.pending.selection, None
        card, setting = selection.selector, selection.setting
        if selection.key != selection_key(
            selection.data, card, replace(setting, evaluation=protocols.VERSION)
        ):
            raise InputError("This worker has another version of fsbench than the run. Install the same one.")
        for plugin, expected in zip(self.plugins, self.sources, strict=False):
            if expected and package_digest(plugin) not in (expected, None):
                raise InputError(
                    f"{plugin.name}'s code was edited during the run, or differs on this worker."
                )
        if self.selector:
            folder = place.cache / digest(card.name, card.code, self.location, data.digest)
            ranker = Ranker(self.selector, folder, self.fresh)
        experiment = Experiment(
            data=data,
            selection=selection if selection.status == "ok" else replace(selection, versions=_versions()),
            ranker=ranker,
            parameters=self.parameters,
            learners=dict(zip(self.pending.learners, self.learners, strict=True)),
            earlier=self.earlier,
            clusters_every_size=self.clusters_every_size,
        )
        return protocols.PROTOCOLS[setting.protocol].evaluate(experiment)

    def memory_need(self, data: Dataset) -> float:
        """Estimate the bytes for the data, a split of it, its scaled columns, and the selector's own."""
        rows, features = data.X.shape
        dense = 8.0 * rows * features
        stored = 12.0 * data.X.nnz if is_sparse(data.X) else dense
        own = 0.0
        if self.selector and self.selector.memory:
            own = self.selector.memory(rows, features, int(data.strata.max()) + 1)
        if self.selector and is_sparse(data.X) and not self.selector.sparse:
            own += dense
        return float(2 * stored + max(own, 2 * dense * self.pending.selection.sizes[-1] / features))


def package_digest(plugin: Plugin) -> str | None:
    """Digest the code of an installed plugin, of which each machine of a cluster has its own copy."""
    if plugin.is_built_in:
        return fingerprint(plugin.module) if isinstance(plugin, Selector) else None
    files = [] if plugin.file or plugin.module == "__main__" else module_files(plugin.module)
    return files_digest(with_user_imports(files)) if files else None


@functools.cache
def _versions() -> dict[str, str]:
    libraries = ("fsbench", "numba", "numpy", "scikit-learn", "scipy")
    return {"python": platform.python_version()} | {name: metadata.version(name) for name in libraries}
