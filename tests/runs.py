"""Helpers for tests that watch a run from outside."""

import csv
import io
import os
import subprocess
import sys
import textwrap
import time

import psutil


def write_plugin(folder, body, name="mine.py"):
    (folder / name).write_text("import os\nimport numpy as np\nimport fsbench\n" + textwrap.dedent(body))


def exported(cli, folder="results", *flags):
    """The rows of `fsbench export`, without the times."""
    rows = csv.DictReader(io.StringIO(cli("export", folder, *flags).stdout))
    return [{name: value for name, value in row.items() if name != "seconds"} for row in rows]


def start(folder, *arguments, module="fsbench"):
    """Start a command in the background. It and all its descendants carry the folder as a mark."""
    return subprocess.Popen(
        [sys.executable, "-m", module, *map(str, arguments)],
        cwd=folder,
        env=os.environ | {"TEST_MARK": str(folder)},
        stdout=subprocess.DEVNULL,
        stderr=(folder / f"{module}.err").open("a"),
    )


def marked(folder):
    processes = psutil.process_iter(["environ"])
    return [
        process for process in processes if (process.info["environ"] or {}).get("TEST_MARK") == str(folder)
    ]


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.02)
