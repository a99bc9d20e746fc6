"""`fsbench run` beside the script that a user would write, on the same folds and one core each."""

import csv
import json
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.harness import Row, load, python, wall_timed
from fsbench.data.splits import outer_folds
from fsbench.evaluation.search import sizes

DATA = ("TOX_171", "USPS")


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        for name in DATA:
            data = load(name)
            is_test = [np.isin(np.arange(len(data.y)), fold.test) for fold in outer_folds(data, 0)]
            arrays = {"X": data.X, "y": data.y, "is_test": is_test, "sizes": sizes(data.X.shape[1])}
            np.savez(f"{scratch}/{name}.npz", name=name, **arrays)
        run = ("-m", "fsbench", "run", "-s", "fisher", "-s", "relieff", "--protocol", "paper", "--jobs", 1)
        chosen = [word for name in DATA for word in ("-d", name)]
        seconds = wall_timed(partial(python, *run, *chosen, "--out", f"{scratch}/results"), repeats=1)[0]
        rows = csv.DictReader(python("-m", "fsbench", "export", f"{scratch}/results").splitlines())
        found = {"{dataset} {selector} {classifier}".format(**row): float(row["accuracy"]) for row in rows}
        script = Path(__file__).with_name("_user_script.py")
        # Without -P, the selectors.py beside the script would shadow the standard library's.
        peer = partial(python, "-P", script, *Path(scratch).glob("*.npz"))
        peer_seconds, printed = wall_timed(peer, repeats=1)
    gaps = {cell: 100 * abs(found[cell] - score) for cell, score in json.loads(printed).items()}
    agreement = ", ".join(
        f"{name} within {max(gap for cell, gap in gaps.items() if name in cell):.2f} points"
        for name in ("fisher", "relieff")
    )
    what = "`fsbench run` of Fisher, ReliefF and the references under `paper`"
    yield Row(what, " and ".join(DATA), seconds, "a script, without references", peer_seconds, 5, agreement)
