"""Finding the shapes that a user names."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from fsbench.clouds.readers import read_clouds
from fsbench.clouds.shapes import Clouds
from fsbench.core.errors import InputError
from fsbench.data.lookup import find_source
from fsbench.data.source import Access, DataSource
from fsbench.registry.catalog import Registry


def find_clouds(
    wanted: str,
    registry: Registry,
    load: Callable[[DataSource, Access], Any] = lambda source, access: source.load(access),
) -> Clouds:
    """Return a known data set by its name, or else the shapes of a folder or an archive."""
    source = find_source(wanted, registry)
    if isinstance(source, Path):
        return read_clouds(source)
    data = load(source, Access())
    if not isinstance(data, Clouds):
        raise InputError(f"{data.about.name} is a table of features already, not a set of point clouds.")
    return data
