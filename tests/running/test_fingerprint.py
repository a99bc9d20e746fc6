"""What the version of a built-in selector covers."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import fsbench_plugins
from fsbench.registry.fingerprint import file_digest

VERSIONS = """
import sys
sys.path.insert(0, sys.argv[1])
from fsbench.registry.fingerprint import fingerprint
print(*(fingerprint(f"fsbench_plugins.selectors.{name}") for name in ("fisher", "jmi", "mrmr")))
"""


def test_an_edit_reaches_the_selectors_that_import_it_and_no_others(tmp_path):
    package = shutil.copytree(Path(fsbench_plugins.__file__).parent, tmp_path / "fsbench_plugins")

    def after_appending(name, text):
        with (package / name).open("a") as file:
            file.write(text)
        return subprocess.check_output([sys.executable, "-c", VERSIONS, tmp_path], text=True).split()

    before = after_appending("selectors/fisher.py", "")
    assert after_appending("selectors/fisher.py", '# A comment.\n"""A docstring."""\n') == before
    edited = after_appending("selectors/fisher.py", "EDIT = 1\n")
    assert [old == new for old, new in zip(before, edited, strict=True)] == [False, True, True]
    shared = after_appending("shared/information.py", "EDIT = 1\n")
    assert [old == new for old, new in zip(edited, shared, strict=True)] == [True, False, False]


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        (
            "def f(a):\n  return [a,'b']",
            'def f(\n    a,\n):\n    "Doc."\r\n    return [a, "b"]  # Why.',
            True,
        ),
        ("x = f'{a}b'", 'x = (f"{a}"\n "b")', True),
        ("x = 1", "x = 1.0", False),
        ("x = 'a'", "x = a", False),
        ("x[a:]", "x[:a]", False),
        ("if a:\n  b()\nc()", "if a:\n  b()\n  c()", False),
        ("f(a, b)", "f((a, b))", False),
    ],
)
def test_only_what_code_does_counts(tmp_path, one, other, is_same):
    for name, code in ("one.py", one), ("other.py", other):
        (tmp_path / name).write_bytes(code.encode())
    assert (file_digest(tmp_path / "one.py") == file_digest(tmp_path / "other.py")) == is_same
