import re
import threading

import numpy as np
import pytest

import fsbench
from fsbench.core.errors import ContractError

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


def test_the_command_on_a_name_a_typo_and_a_broken_file(cli, tmp_path):
    assert cli("check", "fisher").stdout.endswith("All checks passed.\n")
    assert "Did you mean 'fisher'" in cli("check", "fischer", status=2).stderr
    (tmp_path / "mine.py").write_text("import fsbench\ndef broken(:\n")
    assert "line 2" in cli("check", "mine.py", status=1).stdout
