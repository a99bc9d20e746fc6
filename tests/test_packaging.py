import zipfile
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder

ROOT = Path(__file__).parent.parent


def test_the_wheel_holds_every_file_of_the_three_packages_and_shadows_no_other(tmp_path):
    with zipfile.ZipFile(next(WheelBuilder(str(ROOT)).build(directory=str(tmp_path)))) as wheel:
        shipped = {name for name in wheel.namelist() if ".dist-info/" not in name}
    packages = ROOT / "fsbench", ROOT / "plugins/fsbench_plugins", ROOT / "datasets/fsbench_datasets"
    assert shipped == {
        path.relative_to(package.parent).as_posix()
        for package in packages
        for path in package.rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
