"""Writing a new plugin package."""

import keyword
import re
from importlib import resources
from importlib.util import find_spec
from pathlib import Path
from string import Template

from fsbench.core.errors import InputError
from fsbench.core.names import canonical
from fsbench.core.storage import write_text
from fsbench.registry.catalog import installed
from fsbench.selection.contract import Selector

_FILES = {
    "pyproject.txt": "pyproject.toml",
    "readme.txt": "README.md",
    "selector.txt": "$package/__init__.py",
    "test.txt": "tests/test_$function.py",
}
# The templates use these themselves.
_RESERVED = ("fsbench", "np", "range", "len")


def write_package(name: str, folder: Path) -> list[Path]:
    """Write the package of a selector called `name`, and return its files."""
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9]*([-_][A-Za-z0-9]+)*", name):
        raise InputError(
            f"{name!r} cannot name a package. Start with a letter, and use letters, digits, - and _, "
            "as in my-method. --out says where to write it."
        )
    stem = name.lower().replace("-", "_")
    package = f"fsbench_{stem}"
    if canonical(name) in {canonical(one.name) for one in installed().all(Selector)} or find_spec(package):
        raise InputError(f"The name {name!r} is already in use. Choose another.")
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(
            f"{folder} already exists, and is left as it is. Choose another name, or give --out."
        )
    function = f"{stem}_selector" if keyword.iskeyword(stem) or stem in _RESERVED else stem
    words = {"name": name, "package": package, "function": function, "project": package.replace("_", "-")}
    written = []
    for source, destination in _FILES.items():
        template = resources.files(__name__).joinpath("templates", source).read_text(encoding="utf-8")
        written.append(folder / Template(destination).substitute(words))
        write_text(written[-1], Template(template).substitute(words))
    return written
