"""Finding the shapes that a user names."""

from pathlib import Path

from fsbench.clouds.readers import read_clouds
from fsbench.clouds.shapes import Clouds
from fsbench.core.errors import InputError
from fsbench.core.names import canonical
from fsbench.data.source import Access, DataSource
from fsbench.registry.catalog import Registry


def find_clouds(wanted: str, registry: Registry) -> Clouds:
    """A known data set by name, or else a folder or an archive."""
    is_known = any(canonical(source.name) == canonical(wanted) for source in registry.all(DataSource))
    if not is_known and (Path(wanted).exists() or Path(wanted).name != wanted):
        return read_clouds(Path(wanted))
    data = registry.find(DataSource, wanted).load(Access())
    if not isinstance(data, Clouds):
        raise InputError(f"{data.about.name} is a table of features already, not a set of point clouds.")
    return data
