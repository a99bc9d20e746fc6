import email
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder

from fsbench.core.errors import InputError
from fsbench.core.storage import cache_folder

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    path = next(WheelBuilder(str(ROOT)).build(directory=str(tmp_path_factory.mktemp("wheel"))))
    with zipfile.ZipFile(path) as archive:
        yield archive


def test_the_wheel_holds_every_file_of_the_three_packages_and_shadows_no_other(wheel):
    shipped = {name for name in wheel.namelist() if ".dist-info/" not in name}
    packages = ROOT / "fsbench", ROOT / "plugins/fsbench_plugins", ROOT / "datasets/fsbench_datasets"
    assert shipped == {
        path.relative_to(package.parent).as_posix()
        for package in packages
        for path in package.rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }


def test_the_wheel_carries_the_licence_and_the_tests_need_no_torch(wheel):
    metadata = email.message_from_bytes(
        wheel.read(next(n for n in wheel.namelist() if n.endswith("METADATA")))
    )
    assert metadata["License-Expression"] == "BSD-3-Clause"
    licence = wheel.read(next(name for name in wheel.namelist() if name.endswith("licenses/LICENSE")))
    assert b"the fsbench developers" in licence
    for_torch = [line for line in metadata.get_all("Requires-Dist") if line.startswith("torch")]
    assert [line.partition("; ")[2] for line in for_torch] == ["extra == 'torch'"]


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="Windows does not take its user's folders from HOME")
@pytest.mark.parametrize("names_a_cache", [True, False])
def test_a_read_only_install_with_no_home_works(wheel, cli, tmp_path, names_a_cache):
    # Permissions do not stop root, but a file in the place of a folder stops everybody.
    wheel.extractall(tmp_path / "install")
    for package in list((tmp_path / "install").rglob("__init__.py")):
        package.with_name("__pycache__").touch()
    (tmp_path / "nobody").touch()
    (tmp_path / "temporary").mkdir()
    env = {
        "PYTHONPATH": str(tmp_path / "install"),
        "HOME": str(tmp_path / "nobody"),
        "XDG_CACHE_HOME": str(tmp_path / "nobody/cache"),
        "NUMBA_CACHE_DIR": "",
        "TMPDIR": str(tmp_path / "temporary"),
        "FSBENCH_CACHE": str(tmp_path / "cache") if names_a_cache else "",
    }
    if names_a_cache:
        assert "fisher" in cli("list", env=env).stdout
    else:
        done = cli("run", "-s", "fisher", "-d", "wine", "--classifier", "knn", "-j1", "--offline", env=env)
        assert "fisher" in done.stdout
    cache = tmp_path / ("cache" if names_a_cache else f"temporary/fsbench-{os.getuid()}")
    kernel = "import fsbench\n@fsbench.compiled\ndef one():\n    return 1\n"
    (tmp_path / "install/fsbench/kernel.py").write_text(kernel)
    subprocess.run(
        [sys.executable, "-c", "from fsbench.kernel import one; one()"],
        env=os.environ | env,
        cwd=tmp_path,
        check=True,
    )
    assert list(cache.glob("kernels/*/kernel.one*.nbc"))


@pytest.mark.skipif(sys.platform == "win32", reason="Windows does not take its user's folders from HOME")
def test_a_temporary_cache_that_leads_elsewhere_is_refused(tmp_path, monkeypatch):
    (tmp_path / "nobody").touch()
    (tmp_path / f"fsbench-{os.getuid()}").symlink_to(tmp_path)
    for name in "HOME", "XDG_CACHE_HOME":
        monkeypatch.setenv(name, str(tmp_path / "nobody"))
    monkeypatch.delenv("FSBENCH_CACHE")
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    with pytest.raises(InputError, match="FSBENCH_CACHE"):
        cache_folder()


@pytest.mark.parametrize("code_page", ["cp1252", "cp437", "ascii"])
def test_output_survives_a_code_page(cli, tmp_path, code_page):
    name = "TNF-\N{GREEK SMALL LETTER ALPHA}"
    plugin = f"import fsbench\n@fsbench.dataset(name='{name}', terms='Free')\ndef mine():\n"
    plugin += "    raise fsbench.core.errors.Unavailable('It is lost.')\n"
    (tmp_path / "mine.py").write_text(plugin, encoding="utf-8")
    done = cli("fetch", name, "--plugin", "mine.py", status=1, env={"PYTHONIOENCODING": code_page})
    assert name in done.stdout
    assert name in done.stderr
