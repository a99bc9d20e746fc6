"""The built-in data sets: one TOML manifest each."""

import fsbench
from fsbench.data.manifest import manifests
from fsbench.data.source import DataSource


@fsbench.hookimpl
def fsbench_plugins() -> list[DataSource]:
    return manifests(__name__)
