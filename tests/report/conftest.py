import pytest

from fsbench.report.pages import render
from report.invented import stored


@pytest.fixture
def pages_of(tmp_path_factory):
    """Store the records in a new folder, and return its pages by path."""
    return lambda records: render(stored(tmp_path_factory.mktemp("board"), records))
