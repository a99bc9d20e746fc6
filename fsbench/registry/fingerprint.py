"""A digest of a plugin's code, so that an edit makes its results stale."""

import ast
import sys
from collections.abc import Iterator
from pathlib import Path

from fsbench.core.arrays import digest


def source_files(module: str) -> dict[str, Path]:
    file = getattr(sys.modules.get(module), "__file__", None)
    return imported_files(Path(file), module) if file and Path(file).is_file() else {}


def imported_files(file: Path, module: str = "") -> dict[str, Path]:
    """A file and all that it imports from its own package or folder, by relative path."""
    start = file.resolve()
    root = start.parents[module.count(".") + (start.name == "__init__.py")]
    # Beside a package or an installed module lie other people's libraries.
    is_loose = start.parent == root and root.name not in ("site-packages", "dist-packages")
    own_package = module.partition(".")[0]
    found = {start}
    waiting = [start] if start.suffix == ".py" else []
    while waiting:
        for parts in _imports(waiting.pop(), root):
            if parts[0] == own_package or (is_loose and parts[0] != "fsbench"):
                for path in root.joinpath(*parts).with_suffix(".py"), root.joinpath(*parts, "__init__.py"):
                    if path not in found and path.is_file():
                        found.add(path)
                        waiting.append(path)
    return {path.relative_to(root).as_posix(): path for path in sorted(found)}


def fingerprint(module: str) -> str | None:
    """The digest of those files' text, with no path in it. None for code that has no file."""
    texts = [path.read_bytes().replace(b"\r\n", b"\n") for path in source_files(module).values()]
    return digest(sorted(text.decode("latin-1") for text in texts)) if texts else None


def _imports(file: Path, root: Path) -> Iterator[list[str]]:
    """The dotted names that a file may import, split at the dots."""
    package = list(file.relative_to(root).parts[:-1])
    try:
        tree = ast.parse(file.read_bytes())
    except SyntaxError:  # Its text still counts, and importing it reports the fault.
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = package[: len(package) - node.level + 1] if node.level else []
            base = base + (node.module.split(".") if node.module else [])
            if base:
                yield base
            yield from ([*base, alias.name] for alias in node.names)
