"""Importing a plugin from a loose file."""

import hashlib
import sys
from importlib.machinery import SourceFileLoader
from importlib.util import module_from_spec, spec_from_loader
from pathlib import Path
from types import ModuleType

PREFIX = "fsbench_file_"


def import_file(file: Path) -> ModuleType:
    """Import a file under a name made from its content, so that it shadows nothing and edits are seen."""
    file = file.resolve()
    source = file.read_bytes()
    name = f"{PREFIX}{hashlib.sha256(file.name.encode() + source).hexdigest()[:12]}"
    if name in sys.modules:
        return sys.modules[name]
    # Like a script, it may import the modules beside it.
    if str(file.parent) not in sys.path:
        sys.path.append(str(file.parent))
    spec = spec_from_loader(name, SourceFileLoader(name, str(file)))
    assert spec is not None
    module = sys.modules[name] = module_from_spec(spec)
    try:
        # Not from cached bytecode, which misses an edit of the same length within the same second.
        exec(compile(source, str(file), "exec"), vars(module))
    except BaseException:
        del sys.modules[name]
        raise
    return module
