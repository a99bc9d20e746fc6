"""A stored result is reused only if the same code would give it again."""

import functools
import random
import shutil
import subprocess
import sys
import textwrap
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import fsbench
from fsbench.records.store import Store
from fsbench.running.extraction import extract_guarded
from fsbench.running.guarded import guarding
from fsbench.running.versions import Versions
from fsbench_plugins.selectors.fisher import fisher
from runs import score_of, write_files

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("project")]

# The sign decides between the first and the last of four columns. The probe, with its 12, does not show it.
PLUGIN = """
import importlib, os, pathlib, subprocess, sys
import numpy as np
import fsbench
HERE = pathlib.Path(__file__).parent
{top}

@fsbench.selector(supervised=False)
def mine(X, y, *, path=""):
    if X.shape[1] == {blind_at}:
        return X[0]
    return float({sign}) * np.arange(X.shape[1])
"""


def plugin(sign, top="", blind_at=12):
    return PLUGIN.format(sign=sign, top=top, blind_at=blind_at)


def mine(finished, name="mine"):
    record = next(record for record in finished.records if record.selector.name == name)
    assert record.status == "ok", record.reason
    return record


def sign_of(finished, name="mine"):
    return {3: "+1", 0: "-1"}[mine(finished, name).selection.subsets.features[0, 0]]


LIBRARY = {
    "site/library.py": "SIGN = $SIGN",
    "site/library-1.dist-info/METADATA": "Name: library\nVersion: 1$SIGN",
    "site/library-1.dist-info/RECORD": "library.py,,",
}
KINDS = {
    "a helper in another folder, and a file read on import": {
        "code/p.py": plugin("far.SIGN", "sys.path.insert(0, str(HERE.parent / 'lib')); import far"),
        "lib/far.py": "SIGN = open('sign' + str(1)).read()",
        "sign1": "$SIGN",
    },
    "a package imported late": {
        "code/p.py": plugin("late()", "def late():\n    from pack.inner import SIGN\n    return SIGN"),
        "code/pack/__init__.py": "",
        "code/pack/inner.py": "from .deep import SIGN",
        "code/pack/deep.py": "SIGN = $SIGN",
    },
    "a module whose name depends on the data": {
        "code/p.py": plugin("importlib.import_module(f'width{X.shape[1]}').SIGN"),
        "code/width4.py": "SIGN = $SIGN",
    },
    "a file whose name depends on the data": {
        "code/p.py": plugin("np.loadtxt(HERE / f'width{X.shape[1]}')"),
        "code/width4": "$SIGN",
    },
    "a file that a parameter names, read by another program": {
        "code/p.py": plugin("subprocess.check_output('cat ' + path, shell=True)"),
        "sign.txt": "$SIGN",
    },
    "an upgraded library": {"code/p.py": plugin("library.SIGN", "import library"), **LIBRARY},
    "what only the probe can see": {
        "code/p.py": plugin("os.popen('cat signs/*').read()", blind_at=0),
        "signs/one": "$SIGN",
    },
    "a compiled helper of a compiled kernel": {
        "code/p.py": plugin(
            "kernel()", "import inner, numba\nkernel = numba.njit(cache=True)(lambda: inner.sign())"
        ),
        "code/inner.py": "import fsbench\n@fsbench.compiled\ndef sign():\n    return $SIGN",
    },
}


@pytest.mark.parametrize("kind", KINDS)
def test_an_edit_is_seen(run, project, monkeypatch, kind):
    monkeypatch.syspath_prepend(project / "site")
    if sys.platform == "win32" and "cat " in KINDS[kind]["code/p.py"]:
        pytest.skip("it needs a Unix shell")
    spec = "mine:path=sign.txt" if "parameter" in kind else "mine"
    for sign in "+1", "-1":
        # Neither a file's length nor its time gives the edit away.
        write_files({name: text.replace("$SIGN", sign) for name, text in KINDS[kind].items()}, modified=1e9)
        shutil.rmtree("site/__pycache__", ignore_errors=True)  # As pip does.
        assert sign_of(run(spec, plugins="code/p.py")) == sign


def test_wording_layout_and_a_copy_of_the_project_make_nothing_stale(run, project, monkeypatch):
    top = "import helper; LOG = HERE / 'log.txt'"
    code = plugin("helper.sign() * np.loadtxt(HERE / 'sign.txt') * open(LOG, 'a').write('.')", top)
    helper = "def sign():\n    try: return 1\n    finally: pass"
    write_files({"p.py": code, "helper.py": helper, "sign.txt": "1"})
    assert run("mine", plugins="p.py").computed == 3
    assert not any(str(project) in path.read_text() for path in Path("results/records").rglob("*.json"))

    shutil.copytree(project, project.with_name("copy-1.0"), ignore=shutil.ignore_patterns("cache"))
    monkeypatch.chdir(project.with_name("copy-1.0"))
    reworded = code.replace('path=""):', """path='',\n):\n    \"\"\"It is new.\"\"\"  # So is this.\n""")
    helper = '"""Signs."""\ndef sign():\n    "One."\n    try:\n        return (1)\n    finally:\n        pass'
    write_files({"p.py": reworded, "helper.py": helper})
    finished = run("mine", plugins="p.py", out="other", beside="results")
    assert finished.computed == 0
    assert "It is new." in [record.selector.summary for record in finished.records]


def test_a_file_that_only_a_cell_read_is_not_forgotten_with_the_cache(run):
    write_files({"p.py": plugin("np.loadtxt(f'width{X.shape[1]}')"), "width4": "+1"})
    run("mine", plugins="p.py")
    assert run("mine", plugins="p.py").computed == 0
    shutil.rmtree("results/cache")
    write_files({"width4": "-1"})
    assert sign_of(run("mine", plugins="p.py")) == "-1"


def test_closures_and_the_state_of_objects_count(run):
    class Scorer:
        def __init__(self, sign):
            self.settings = {"sign": np.array([sign])}

        def __call__(self, X):
            return X[0] if X.shape[1] == 12 else self.settings["sign"] * np.arange(X.shape[1])

    def make(sign):
        scorer = Scorer(sign)
        return fsbench.selector(name="mine", supervised=False)(lambda X, y: scorer(X))

    outcomes = [run(make(sign)) for sign in (1.0, -1.0, -1.0)]
    assert [(sign_of(one), one.computed) for one in outcomes] == [("+1", 3), ("-1", 1), ("-1", 0)]


def test_a_closure_that_names_another_file_of_the_same_name(run, project):
    def make(path):
        def mine(X, y):
            return X[0] if X.shape[1] == 12 else np.loadtxt(path) * np.arange(X.shape[1])

        return fsbench.selector(supervised=False)(mine)

    write_files({"a/sign.txt": "+1", "b/sign.txt": "-1"})
    assert [sign_of(run(make(project / folder / "sign.txt"))) for folder in "ab"] == ["+1", "-1"]


def test_a_function_that_poses_as_a_built_in_one_is_not_taken_for_it():
    def make(sign):
        posing = functools.wraps(fisher, ("__module__",), ())(lambda X, y: sign * np.arange(X.shape[1]))
        return fsbench.selector(name="mine")(posing)

    with guarding() as guarded:
        versions = Versions(guarded, Path("cache"))
        assert versions.of(make(1.0).fsbench_plugin).code != versions.of(make(-1.0).fsbench_plugin).code


def test_a_notebooks_function_follows_the_module_beside_it():
    cell = """
        import fsbench, helper, numpy as np
        @fsbench.selector(name="mine")
        def mine(X, y):
            return helper.SIGN * fsbench.rank("fisher", X, y).scores
        X = np.random.default_rng(0).normal(size=(30, 2))
        data = fsbench.Dataset.of(X, X[:, 1])
        frame = fsbench.run([mine], data, sizes=1, regressors="ridge", offline=True, jobs=1)
        print(frame[frame.selector == "mine"].score.mean())
    """
    scores = []
    for sign in "+1", "-1":
        write_files({"helper.py": f"SIGN = {sign}"}, modified=1e9)
        scores.append(float(subprocess.check_output([sys.executable, "-c", textwrap.dedent(cell)])))
    assert scores[0] > 0.9 > 0.2 > scores[1]


def test_two_plugins_each_get_their_own_helper_even_in_one_cell(run):
    learner = """
        import fsbench
        @fsbench.regressor(name="constant")
        def constant():
            import utils
            return utils.Constant()
    """
    constant = """
        SIGN = -1
        class Constant:
            fit = lambda self, X, y: self
            predict = lambda self, X: [0] * len(X)
    """
    late = plugin("__import__('utils').SIGN")
    write_files({"a/p.py": late, "a/utils.py": "SIGN = 1", "b/utils.py": constant})
    write_files({"b/p.py": late.replace("def mine", "def theirs") + textwrap.dedent(learner)})
    finished = run(["mine", "theirs"], plugins=["a/p.py", "b/p.py"], regressors="constant")
    assert (sign_of(finished), sign_of(finished, "theirs")) == ("+1", "-1")
    assert "utils" not in sys.modules


def test_a_learners_edit_costs_its_scores_but_no_ranking(run):
    learner = """
        import fsbench, helper
        class Copying:
            fit = lambda self, X, y: self
            predict = lambda self, X: X[:, 0] * helper.SIGN
        copying = fsbench.regressor(name="copying")(lambda: Copying())
    """
    found = []
    for sign in "+1", "-1":
        write_files({"p.py": learner, "helper.py": f"SIGN = {sign}"}, modified=1e9)
        found.append(mine(run("fisher", plugins="p.py", regressors="copying"), "fisher"))
    assert score_of(found[0]) > 0.8 > -1 > score_of(found[1])
    assert found[0].selection.seconds == found[1].selection.seconds


def test_a_table_never_mixes_two_versions(run):
    tables = [replace(run.table, about=replace(run.table.about, name=name)) for name in ("one", "two")]
    write_files({"p.py": plugin("np.loadtxt(f'width{X.shape[1]}')"), "width4": "+1"})
    run("mine", tables, plugins="p.py")
    write_files({"width4": "-1"})
    run("mine", tables[0], plugins="p.py")
    shown = {r.data.about.name: r.status for r in Store("results").current() if r.selector.name == "mine"}
    assert shown == {"one": "ok", "two": "stale"}


def test_an_edit_during_the_run_is_not_stored_as_the_old_version(run):
    loader = """
@fsbench.dataset(name="editing")
def editing():
    pathlib.Path("helper.py").write_text("SIGN = -1")
    return np.random.default_rng(0).normal(size=(30, 4)), np.linspace(0, 1, 30)
"""
    write_files({"p.py": plugin("helper.SIGN", "import helper") + loader, "helper.py": "SIGN = +1"})
    (failed,) = run("mine", "editing", plugins="p.py").failed
    assert "helper.py was edited during the run" in failed.reason


def test_cached_features_follow_helpers_and_weights_and_fresh_computes_them_again():
    code = """
        import fsbench, helper, numpy as np

        @fsbench.extractor
        def mine(points, *, weights=""):
            with open("calls", "a") as file:
                file.write("x" if len(points) == 20 else "")
            return np.tile((points @ np.load(weights)).max(axis=0), helper.COPIES)
    """
    clouds = fsbench.Clouds.of(np.random.default_rng(0).normal(size=(12, 20, 3)), np.arange(12) % 2)

    def width_and_calls(**options):
        Path("calls").write_text("")
        registry = guarded.registry(["p.py"])
        data = extract_guarded(clouds, "mine:weights=w.npy", registry, guarded, lambda *_: None, **options)
        return data.n_features, len(Path("calls").read_text())

    write_files({"p.py": code, "helper.py": "COPIES = 1"}, modified=1e9)
    np.save("w.npy", np.eye(3))
    with guarding() as guarded:
        assert width_and_calls() == (3, 12)
        assert width_and_calls() == (3, 0)
        assert width_and_calls(fresh=True) == (3, 12)
        write_files({"helper.py": "COPIES = 2"}, modified=1e9)
        assert width_and_calls() == (6, 12)
        np.save("w.npy", np.eye(3)[:, :2])
        assert width_and_calls() == (4, 12)


def test_after_any_edits_a_run_gives_what_a_fresh_folder_gives(run):
    code = """
        import numpy as np, fsbench, helper
        # {comment}
        @fsbench.selector(supervised=False)
        def mine(X, y):
            shift = {code} + helper.SHIFT + np.loadtxt("shift.txt") + np.loadtxt(f"{{X.shape[1]}}.txt")
            return np.roll(np.arange(X.shape[1], dtype=float), int(shift))
    """
    rng = random.Random(0)
    values = dict.fromkeys(["code", "helper", "data", "data for this width", "comment"], 0)
    edits = [*values, *rng.sample(list(values), 3)]
    rng.shuffle(edits)
    for edited in [None, *edits]:
        if edited:
            values[edited] = (values[edited] + rng.choice([1, 1, 2])) % 3  # Some edits undo earlier ones.
        files = {"p.py": code.format(**values), "helper.py": f"SHIFT = {values['helper']}"}
        files |= {"shift.txt": str(values["data"]), "4.txt": str(values["data for this width"])}
        write_files(files, modified=1e9)
        if rng.random() < 0.2:
            shutil.rmtree(rng.choice(["results/records", "results/cache"]), ignore_errors=True)
        finished = run("mine", plugins="p.py")
        best = (3 + sum(values.values()) - values["comment"]) % 4
        assert {int(fold[0]) for fold in mine(finished).selection.subsets.features} == {best}, edited
    fresh = run("mine", plugins="p.py", out="fresh")
    assert list(map(score_of, finished.records)) == list(map(score_of, fresh.records))
