"""Telling the name of a data set from the path of a file."""

from pathlib import Path

from fsbench.core.errors import InputError
from fsbench.core.names import canonical
from fsbench.data.source import DataSource
from fsbench.registry.catalog import Registry


def find_source(wanted: object, registry: Registry) -> DataSource | Path:
    """Return a known data set by its name or its function, or else a file or folder that exists."""
    known = {canonical(source.name) for source in registry.all(DataSource)}
    if isinstance(wanted, Path) or (isinstance(wanted, str) and canonical(wanted) not in known):
        path = Path(wanted).expanduser()
        if wanted and path.exists():
            return path
        if isinstance(wanted, Path) or path.suffix or len(path.parts) > 1:
            raise InputError(f"The file {path} does not exist.")
    return registry.find(DataSource, wanted)
