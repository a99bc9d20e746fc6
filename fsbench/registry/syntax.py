"""What a Python file says, apart from its comments, docstrings and formatting."""

import ast
import functools
import hashlib
import json
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from fsbench.core.arrays import digest
from fsbench.core.storage import cache_folder, write_text

_OWN_SOURCE = Path(__file__).read_bytes()


class Import(NamedTuple):
    module: str
    level: int = 0
    """The number of leading dots."""


class Syntax(NamedTuple):
    digest: str
    imports: tuple[Import, ...]
    """All that it may import, also inside functions. Some name an attribute, not a module."""


def syntax_of(file: Path) -> Syntax:
    return _remembered(file.read_bytes())


@functools.cache
def _remembered(source: bytes) -> Syntax:
    """Parsing would take a tenth of a run that has nothing to do, so the result is kept in the cache."""
    name = f"{hashlib.sha256(_OWN_SOURCE + source).hexdigest()[:32]}.json"
    with suppress(OSError, ValueError, TypeError):
        code, imports = json.loads((cache_folder() / "syntax" / name).read_bytes())
        return Syntax(code, tuple(Import(*one) for one in imports))
    syntax = _parsed(source)
    with suppress(OSError, ValueError):  # It works without a cache too.
        write_text(cache_folder() / "syntax" / name, json.dumps(syntax))
    return syntax


def _parsed(source: bytes) -> Syntax:
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError):  # Its text still counts, and importing it reports the fault.
        return Syntax(digest(source.hex()), ())
    words: list[str] = []
    imports: list[Import] = []
    _spell(tree, words, imports)
    return Syntax(digest(" ".join(words)), tuple(imports))


def _spell(node: Any, words: list[str], imports: list[Import]) -> None:
    """Write a tree out. Unlike `ast.dump` it omits empty fields, which differ between Python's versions."""
    if isinstance(node, ast.Constant):
        words.append(ascii(node.value))
        return
    if not isinstance(node, ast.AST):
        words.append(str(node))
        return
    imports += _imports_of(node)
    words.append(type(node).__name__)
    for name in node._fields:
        value = getattr(node, name, None)
        if isinstance(value, list):
            children = [child for child in value if not _does_nothing(child, node)]
        else:
            children = [] if value is None else [value]
        if children:
            words.append(f"{name}(")
            for child in children:
                _spell(child, words, imports)
            words.append(")")


def _does_nothing(node: Any, parent: ast.AST) -> bool:
    if isinstance(node, ast.Expr):
        return isinstance(node.value, ast.Constant)
    if isinstance(parent, ast.JoinedStr):
        return isinstance(node, ast.Constant) and node.value == ""
    return isinstance(node, ast.Pass)


def _imports_of(node: ast.AST) -> list[Import]:
    if isinstance(node, ast.Import):
        return [Import(alias.name) for alias in node.names]
    if isinstance(node, ast.ImportFrom):
        prefix = f"{node.module}." if node.module else ""
        return [Import(prefix + alias.name, node.level) for alias in node.names]
    if isinstance(node, ast.Call) and node.args and isinstance(name := node.args[0], ast.Constant):
        called = getattr(node.func, "attr", None) or getattr(node.func, "id", None)
        if called in ("import_module", "__import__") and isinstance(name.value, str):
            return [Import(name.value.lstrip("."), len(name.value) - len(name.value.lstrip(".")))]
    return []
