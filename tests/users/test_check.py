import re
import threading

import numpy as np
import pytest

import fsbench
from fsbench.core.errors import ContractError
from fsbench.selection.checks import all_checks, run_check

LOCK = threading.Lock()


def spread_of_means(X, y):
    return np.std([X[y == label].mean(axis=0) for label in np.unique(y)], axis=0)


def forced_write(X, y):
    X.base[0, 0] = 0
    return spread_of_means(X, y)


def in_place(X, y):
    X -= X.mean(axis=0)


def three_of_each_class(X, y):
    return spread_of_means(X, y) + 0 * sum(X[y == label][2] for label in np.unique(y))


def inverse(X, y):
    return spread_of_means(X, y) + 0 * np.linalg.cholesky(np.cov(X.T)).sum()


@pytest.mark.parametrize(
    ("function", "advice"),
    [
        (lambda X, y: X.std(axis=1), "one score for each of the 12 columns"),
        (lambda X, y: np.argsort(X.std(axis=0)), r"looks like an order.*Ranking\(order"),
        (lambda X, y: fsbench.Ranking(np.zeros(12, dtype=int)), "more than once"),
        (lambda X, y: X.std(axis=0) * np.nan, "NaN"),
        (lambda X, y: -spread_of_means(X, y), "larger is better: .*negate"),
        (lambda X, y: np.random.rand(X.shape[1]), "same seed, same answer: .*Name `rng`"),
        (in_place, r"test_check.py, line \d+: .*not `X -= mean`"),
        (forced_write, "input untouched: It changed X"),
        (three_of_each_class, "tiny classes: IndexError.*A class may have one row"),
        (inverse, "(?s)constant and repeated columns: LinAlgError.*wide input: LinAlgError"),
        (lambda X, y: spread_of_means(X, y) + 0 * X[0, 9], "tall input: IndexError"),
        (lambda X, y: LOCK and spread_of_means(X, y), "sent to a worker"),
    ],
)
def test_each_fault_comes_with_its_remedy(function, advice):
    with pytest.raises(ContractError, match=advice):
        fsbench.check(fsbench.selector(function))


def test_a_false_claim_to_be_nested():
    liar = fsbench.selector(nested=True, supervised=False)(lambda X, y, k: np.roll(X.std(axis=0), k))
    with pytest.raises(ContractError, match="must not declare nested"):
        fsbench.check(liar)


@pytest.mark.parametrize(
    ("declared", "advice"),
    [
        ({"tasks": ("classification", "regression")}, "a numeric target: TypeError.*declares regression"),
        ({"sparse": True}, "sparse input: .*declares sparse=True"),
    ],
)
def test_what_a_selector_declares_is_tried(declared, advice):
    def counts(X, y):
        return spread_of_means(np.asarray(X), y) + 0 * len(np.bincount(y))

    fsbench.check(fsbench.selector(counts))
    with pytest.raises(ContractError, match=advice):
        fsbench.check(fsbench.selector(**declared)(counts))


def test_a_selector_for_regression_alone_gets_a_numeric_target_in_every_check():
    @fsbench.selector(tasks="regression")
    def covariance(X, y):
        assert y.dtype == float
        return np.abs((y - y.mean()) @ X)

    assert {result.status for result in all_checks(covariance.fsbench_plugin, {}, run_check)} == {"ok"}


@pytest.mark.slow
def test_a_crash_an_exit_or_a_hang_fails_a_check_and_not_the_command(cli, tmp_path):
    (tmp_path / "mine.py").write_text(
        "import ctypes, os, fsbench\n"
        "@fsbench.selector\n"
        "def crashes(X, y):\n    ctypes.string_at(0)\n"
        "@fsbench.selector\n"
        "def leaves(X, y):\n    os._exit(0)\n"
        "@fsbench.selector\n"
        "def hangs(X, y):\n    while True: pass\n"
    )
    printed = cli("check", "mine.py", "--timeout", 0.5, status=1).stdout
    _, crashes, leaves, hangs = re.split(r"(?m)^(?:crashes|leaves|hangs)\n", printed)
    assert "Its process" in crashes and "exited with status 0" in leaves
    assert "more than 0.5 s" in hangs and hangs.endswith("3 to mend.\n")


@pytest.mark.slow
def test_the_command_on_a_file(cli, tmp_path):
    (tmp_path / "mine.py").write_text(
        "import fsbench\n"
        "@fsbench.selector(supervised=False)\n"
        "def good(X, y):\n    return X.std(axis=0)\n"
        "@fsbench.selector(supervised=False)\n"
        "def hungry(X, y):\n    return (X @ X.T @ X).std(axis=0)\n"
        "@fsbench.selector(supervised=False)\n"
        "def peeks(X, y):\n    return X[y.argmax()]\n"
        "@fsbench.selector(name='Fisher')\n"
        "def clash(X, y):\n    return X[0]\n"
    )
    printed = cli("check", "mine.py", status=1).stdout
    before, good, hungry, peeks = re.split(r"\n(?:good|hungry|peeks)\n", printed)
    assert "already uses that name" in before
    assert "FAILED" not in good + hungry and "Work in blocks" in hungry
    assert "mine.py, line 10" in peeks and "gets y=None" in peeks and peeks.endswith("2 to mend.\n")


@pytest.mark.slow
def test_the_command_on_a_name_a_typo_and_a_broken_file(cli, tmp_path):
    assert cli("check", "fisher").stdout.endswith("All checks passed.\n")
    assert "Did you mean 'fisher'" in cli("check", "fischer", status=2).stderr
    (tmp_path / "mine.py").write_text("import fsbench\ndef broken(:\n")
    assert "line 2" in cli("check", "mine.py", status=1).stdout
