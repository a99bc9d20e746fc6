import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")

# Tests run side by side, and none may see the user's data unless it asks for `real_data`.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
REAL_DATA = os.environ.pop("FSBENCH_DATA", None)
if REAL_DATA:
    os.environ["FSBENCH_TEST_DATA"] = str(Path(REAL_DATA).resolve())


@pytest.fixture(autouse=True, scope="session")
def _private_cache(tmp_path_factory):
    os.environ["FSBENCH_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture
def real_data(monkeypatch):
    """The folder of real data sets. Without FSBENCH_DATA the test is skipped."""
    folder = os.environ.get("FSBENCH_TEST_DATA")
    if not folder:
        pytest.skip("FSBENCH_DATA is not set")
    monkeypatch.setenv("FSBENCH_DATA", folder)
    return Path(folder)


@pytest.fixture
def cli(tmp_path):
    """Run the command as a real process in `tmp_path`, and check its exit status."""

    def run(*arguments, status=0, env=None):
        done = subprocess.run(
            [sys.executable, "-m", "fsbench", *map(str, arguments)],
            cwd=tmp_path,
            env=os.environ | (env or {}),
            capture_output=True,
            text=True,
            timeout=600,
        )
        assert done.returncode == status, done.stdout + done.stderr
        assert "Traceback" not in done.stderr, done.stderr
        return done

    return run
