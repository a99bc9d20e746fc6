"""Digests of source code. They hold no path, and comments, docstrings and formatting do not move them."""

import functools
import hashlib
from collections.abc import Callable, Iterable, Iterator
from importlib import metadata
from pathlib import Path

from fsbench.core.arrays import digest
from fsbench.registry.libraries import is_user_module, top_level_paths
from fsbench.registry.syntax import syntax_of

BUILT_IN_CODE = ("fsbench_plugins", "fsbench.core.scaling", "fsbench.learners")
"""What counts as a built-in plugin's code, if it imports it. The host's version stands for the rest."""

ESTIMATOR_LIBRARIES = {"sklearn": "scikit-learn", "lightgbm": "lightgbm"}
"""A built-in plugin that imports one of these leaves its method to it, so its version counts."""


@functools.cache
def fingerprint(module: str, within: tuple[str, ...] = BUILT_IN_CODE) -> str:
    """Digest one of fsbench's own modules, with all that it imports from the packages `within`."""
    files = _reachable(module_files(module), lambda file: _imported_within(file, within))
    versions = {version for file in files for version in _estimator_versions(file)}
    return digest(sorted(map(_own_file_digest, files)), sorted(versions))


def files_digest(files: Iterable[Path]) -> str:
    return digest(sorted(map(file_digest, files)))


def file_digest(file: Path) -> str:
    """Digest a file's content, which for Python is its syntax tree. A file that cannot be read has none."""
    try:
        if file.suffix == ".py":
            return syntax_of(file).digest
        with file.open("rb") as content:
            return hashlib.file_digest(content, "sha256").hexdigest()[:32]
    except OSError:
        return ""


def with_user_imports(files: Iterable[Path]) -> set[Path]:
    """Return the files with all of the user's modules that they may import."""
    return _reachable(files, lambda file: _imported(file, is_user_module))


def module_files(module: str) -> list[Path]:
    """Return the files that importing a module runs: its own and its packages'. Nothing is imported."""
    below = module.split(".")[1:]
    return [file for top in top_level_paths(module) for file in _files_along(top, below)]


def _files_along(path: Path, below: list[str]) -> Iterator[Path]:
    if path.is_file():
        yield path
        return
    if (path / "__init__.py").is_file():
        yield path / "__init__.py"
    if below and below[0]:
        module = path / f"{below[0]}.py"
        if module.is_file():
            yield module
        if (path / below[0]).is_dir():
            yield from _files_along(path / below[0], below[1:])


def _reachable(files: Iterable[Path], imported_by: Callable[[Path], set[Path]]) -> set[Path]:
    found, waiting = set(), set(files)
    while waiting:
        found.add(file := waiting.pop())
        waiting |= imported_by(file) - found
    return found


def _imported(file: Path, is_followed: Callable[[str], bool]) -> set[Path]:
    """Return the files that one imports, relatively or by a name that `is_followed`."""
    files: set[Path] = set()
    for imported in syntax_of(file).imports if file.suffix == ".py" else ():
        if 0 < imported.level <= len(file.parents):
            files.update(_files_along(file.parents[imported.level - 1], imported.module.split(".")))
        elif is_followed(imported.module):
            files.update(module_files(imported.module))
    return files


# fsbench's own files are read once in a process, as they are imported once.
_own_file_digest = functools.cache(file_digest)


@functools.cache
def _imported_within(file: Path, packages: tuple[str, ...]) -> set[Path]:
    return _imported(file, lambda module: any(f"{module}.".startswith(f"{one}.") for one in packages))


@functools.cache
def _estimator_versions(file: Path) -> list[str]:
    if "fsbench_plugins" not in file.parts:  # The learners import scikit-learn only for users' estimators.
        return []
    packages = {imported.module.partition(".")[0] for imported in syntax_of(file).imports}
    names = [name for package, name in ESTIMATOR_LIBRARIES.items() if package in packages]
    return [f"{name} {found.version}" for name in names for found in metadata.distributions(name=name)]
