"""Commands as whole processes."""

import csv
import os
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.harness import Row, python, wall_timed

EMBEDDED = ("-m", "fsbench", "run", "--suite", "embedded")
LEADERBOARD = Path(__file__).parent.parent / "leaderboard"


def measure() -> Iterator[Row]:
    for command in "--help", "list":
        yield Row(f"`fsbench {command}`", "", wall_timed(partial(python, "-m", "fsbench", command))[0])
    with tempfile.TemporaryDirectory() as scratch:

        def fresh_run(*options: object, **keywords: object) -> tuple[float, Path]:
            out = Path(scratch) / uuid.uuid4().hex
            return wall_timed(partial(python, *EMBEDDED, "--out", out, *options, **keywords), repeats=1)[
                0
            ], out

        empty = {"NUMBA_CACHE_DIR": f"{scratch}/compiled", "FSBENCH_CACHE": f"{scratch}/cache"}
        yield Row("The first run, with compile time", "embedded suite", fresh_run(env=os.environ | empty)[0])
        (two, by_two), (one, by_one) = (fresh_run("--jobs", jobs, env=os.environ | empty) for jobs in (2, 1))
        same = "the same figures" if figures(by_one) == figures(by_two) else "DIFFERENT figures"
        yield Row("`--jobs 2`", "embedded suite", two, "`--jobs 1`", one, 1.8, same)
        idle = wall_timed(partial(python, *EMBEDDED, "--out", by_two, env=os.environ | empty))[0]
        yield Row("A run with nothing to do", "embedded suite", idle)

        copy = shutil.copytree(LEADERBOARD / "records", Path(scratch) / "board" / "records").parent
        for command in "leaderboard", "export":
            seconds = wall_timed(partial(python, "-m", "fsbench", command, copy), repeats=1)[0]
            yield Row(f"`fsbench {command}`", "the published records", seconds)


def figures(folder: Path) -> list[dict[str, str]]:
    rows = csv.DictReader(python("-m", "fsbench", "export", folder).splitlines())
    return [row | {"seconds": ""} for row in rows]
