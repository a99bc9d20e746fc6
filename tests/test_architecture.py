import ast
import subprocess
import sys
from pathlib import Path

import fsbench

LAYERS = ["core", "registry", "data", "tables", "selection", "clouds", "learners", "records"]
LAYERS += ["evaluation", "analysis", "report", "advising", "running", "scaffold", "cli"]


def test_imports_run_one_way():
    root = Path(fsbench.__file__).parent
    backwards = []
    for path in set(root.rglob("*.py")) - {root / "__init__.py", root / "__main__.py"}:
        own = path.relative_to(root).parts[0]
        later = LAYERS[LAYERS.index(own) + 1 :] if own in LAYERS else LAYERS
        banned = (*(f"fsbench.{layer}." for layer in later), "fsbench_plugins.", "fsbench_datasets.")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                names = [
                    ".".join(filter(None, [getattr(node, "module", ""), one.name])) for one in node.names
                ]
                backwards += [(path.name, name) for name in names if f"{name}.".startswith(banned)]
    assert backwards == []


def loaded_by(code):
    script = f"import sys\n{code}\nprint(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", script], text=True).split())


def test_help_imports_nothing_heavy():
    assert "numpy" not in loaded_by("from fsbench.cli import main\nmain(['--help'], standalone_mode=False)")


def test_planning_a_run_imports_no_optional_or_slow_library():
    loaded = loaded_by(
        "import fsbench.running.run\nfrom fsbench.registry.catalog import installed\ninstalled()"
    )
    assert not loaded & {"torch", "distributed", "sklearn", "pandas", "scipy.stats"}
