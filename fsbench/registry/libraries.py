"""Whose code a file is: fsbench's, Python's, an installed library's, or else the user's."""

import functools
import re
import sys
import sysconfig
from collections.abc import Iterable
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

from fsbench.core.arrays import digest

OWN_PACKAGES = ("fsbench", "fsbench_plugins", "fsbench_datasets")
SITE_FOLDERS = {"site-packages", "dist-packages"}


def is_own_module(module: str) -> bool:
    return module.partition(".")[0] in OWN_PACKAGES


def top_level_paths(module: str) -> list[Path]:
    """Return the file or the folders of a module's top-level package, without importing it."""
    try:
        spec = find_spec(module.partition(".")[0])
    except (ImportError, ValueError):  # A script, or a module that was made in memory.
        return []
    if spec is None:
        return []
    files = [spec.origin] if spec.has_location and spec.origin else []
    return [Path(path) for path in spec.submodule_search_locations or files]


def is_user_module(module: str) -> bool:
    """Tell whether no version number stands for a module's code."""
    if is_own_module(module) or module.partition(".")[0] in sys.stdlib_module_names:
        return False
    return all(is_user_file(str(path)) for path in top_level_paths(module))


@functools.cache
def is_user_file(file: str) -> bool:
    """Tell whether no version number stands for a file. An installed package of plugins is the user's."""
    path = Path(file).absolute()
    is_own = any(path.is_relative_to(folder) for folder in _own_folders())
    return not is_own and not file.startswith("<frozen") and _is_users(_top_level(path))


@functools.cache
def _is_users(path: Path) -> bool:
    if owners := _owners(path):
        return any(owner.entry_points.select(group="fsbench") for owner in owners)
    return bool(SITE_FOLDERS & set(path.parts)) or not path.is_relative_to(sysconfig.get_path("stdlib"))


def library_versions(modules: Iterable[str]) -> dict[str, str]:
    """Return the versions of the libraries that supply these modules, and of all that they require."""
    names = {module.partition(".")[0] for module in modules} - sys.stdlib_module_names
    paths = [path for name in sorted(names) for path in top_level_paths(name)]
    waiting = [owner for path in paths if not is_user_file(str(path)) for owner in _owners(path)]
    versions: dict[str, str] = {}
    while waiting:
        library = waiting.pop()
        if (name := library.name) == "fsbench" or name in versions:
            continue
        # What is installed from a folder or a repository changes while its version number stays.
        contents = library.read_text("RECORD") if library.read_text("direct_url.json") else None
        hashes = re.findall(r"\.(?:py|so|pyd),(\w+=[^,]+)", contents or "")
        versions[name] = f"{library.version} {digest(sorted(hashes))}" if hashes else library.version
        for requirement in library.requires or ():
            if "extra" not in requirement.partition(";")[2]:
                waiting += metadata.distributions(name=re.split(r"[^\w.-]", requirement)[0])
    return versions


@functools.cache
def _own_folders() -> list[Path]:
    return [folder for package in OWN_PACKAGES for folder in top_level_paths(package)]


def _top_level(path: Path) -> Path:
    """Return the top-level package or module in which a path lies, or the path if it lies in none."""
    roots = _absolute(tuple(sys.path))
    return next((part for part in (path, *path.parents) if part.parent in roots), path)


@functools.cache
def _absolute(folders: tuple[str, ...]) -> set[Path]:
    return {Path(folder).absolute() for folder in folders}


def _owners(top_level: Path) -> list[metadata.Distribution]:
    """Return the distributions that installed a top-level package or module."""
    if top_level.parent not in _absolute(tuple(sys.path)):
        return []
    return _installed_in(top_level.parent).get(top_level.name.partition(".")[0], [])


@functools.cache
def _installed_in(root: Path) -> dict[str, list[metadata.Distribution]]:
    """Return a folder's distributions by the names of their top-level packages."""
    owners: dict[str, list[metadata.Distribution]] = {}
    for library in metadata.distributions(path=[str(root)]):
        listing = library.read_text("RECORD")
        # Linux distributions drop that list. Elsewhere, metadata without it marks a project's source folder.
        if listing is None and root.name in SITE_FOLDERS:
            listing = library.read_text("top_level.txt") or library.name
        for package in set(re.findall(r"^\w+", listing or "", re.MULTILINE)):
            owners.setdefault(package, []).append(library)
    return owners
