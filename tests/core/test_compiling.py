import importlib
import subprocess
import sys

import pytest

import fsbench

HELPER = """import fsbench, numpy as np
SCALE = 2
WEIGHTS = np.array([1, 1])

@fsbench.compiled
def offset(x, step=1):
    return x + step

@fsbench.compiled
def score(x):
    return offset(x) * WEIGHTS[1]
"""
KERNEL = """import fsbench, kernel_helper
from kernel_helper import score

@fsbench.compiled
def kernel(x):
    return score(x) * kernel_helper.SCALE
"""


@pytest.mark.slow
def test_machine_code_is_reused_until_something_compiled_into_it_changes(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (tmp_path / "kernel_user.py").write_text(KERNEL)

    def outcome(helper):
        (tmp_path / "kernel_helper.py").write_text(helper)
        importlib.invalidate_caches()
        try:
            kernel = importlib.import_module("kernel_user").kernel
            return kernel(10), "cached" if kernel.stats.cache_hits else "compiled"
        finally:
            del sys.modules["kernel_user"], sys.modules["kernel_helper"]

    assert outcome(HELPER) == (22, "compiled")
    assert outcome(f"# A comment.\n{HELPER}") == (22, "cached")
    assert outcome(HELPER.replace("x + step", "x - step")) == (18, "compiled")
    assert outcome(HELPER.replace("step=1", "step=2")) == (24, "compiled")
    assert outcome(HELPER.replace("SCALE = 2", "SCALE = 3")) == (33, "compiled")
    assert outcome(HELPER.replace("[1, 1]", "[1, 5]")) == (110, "compiled")


def test_a_function_without_a_file_compiles():
    namespace = {}
    exec("def double(x):\n    return 2 * x", namespace)
    assert fsbench.compiled(namespace["double"])(4) == 8


@pytest.mark.slow
def test_a_kernel_runs_after_the_class_of_its_argument_is_renamed(tmp_path):
    source = """
import typing, fsbench
class NAME(typing.NamedTuple):
    value: int
@fsbench.compiled
def doubled(pair):
    return 2 * pair.value
print(doubled(NAME(21)))
"""
    for name in "Old", "Renamed":
        (tmp_path / "kernels.py").write_text(source.replace("NAME", name))
        printed = subprocess.check_output([sys.executable, "-c", "import kernels"], cwd=tmp_path, text=True)
        assert printed == "42\n"
