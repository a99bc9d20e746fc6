import pytest

from fsbench.records.store import Store
from fsbench.report.site import render
from report.invented import stored


@pytest.fixture
def pages_of(tmp_path_factory):
    """Store the records in a new folder, and return its pages and charts by path."""
    return lambda records: render(Store(stored(tmp_path_factory.mktemp("board"), records)))
