import numpy as np
import pytest

import fsbench
from fsbench.running import run as running
from fsbench.running.request import Listener


@pytest.fixture
def project(tmp_path, monkeypatch):
    """An empty working folder with a cache of its own."""
    folder = tmp_path / "project"
    folder.mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.setenv("FSBENCH_CACHE", str(tmp_path / "cache"))
    return folder


@pytest.fixture
def run(monkeypatch):
    """Run in this process, as a notebook does, on a small table with one learner and without the pages."""
    monkeypatch.setattr(running, "write_pages", lambda folder, *_, **__: folder)
    # A numeric target spares each worker the import of scikit-learn for the k-means scores.
    X = np.random.default_rng(0).normal(size=(30, 4))
    table = fsbench.Dataset.of(X, X[:, 3] + X[:, 0] / 10)

    def execute(selectors=(), datasets=table, **options):
        usual = {"regressors": "ridge", "sizes": 1, "jobs": 1, "offline": True}
        request = running.request_from({"selectors": selectors, "datasets": datasets, **usual, **options})
        return running.execute(request, Listener(execute.notices.append))

    execute.notices, execute.table = [], table
    return execute
