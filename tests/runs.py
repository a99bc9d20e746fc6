"""Helpers for tests that watch a run from outside."""

import csv
import io
import os
import signal
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import psutil
from click.testing import CliRunner

from fsbench.cli import main
from fsbench.records.metrics import METRICS


def write_plugin(folder, body, name="mine.py"):
    (folder / name).write_text("import os\nimport numpy as np\nimport fsbench\n" + textwrap.dedent(body))


def write_files(texts, modified=None):
    """Write files from the working folder, and give them all one time of modification if it is named."""
    for name, text in texts.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(textwrap.dedent(text))
        if modified:
            os.utime(name, (modified, modified))


def score_of(record):
    return METRICS[record.setting.metric].by_fold(record.scores[0].tally).mean()


def exported(folder="results", *flags):
    """The rows of `fsbench export`, without the times."""
    rows = csv.DictReader(io.StringIO(command("export", folder, *flags)))
    return [{name: value for name, value in row.items() if name != "seconds"} for row in rows]


def command(*arguments, status=0):
    """Run a command in this process, check its exit status, and return all that it printed."""
    handlers = {stop: signal.getsignal(stop) for stop in (signal.SIGINT, signal.SIGTERM)}
    done = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    for stop, handler in handlers.items():
        signal.signal(stop, handler)
    assert done.exit_code == status, done.output
    return done.stdout if arguments[0] == "export" and not status else done.output


def start(folder, *arguments, module="fsbench", env=None):
    """Start a command in the background. It and all its descendants carry the folder as a mark."""
    return subprocess.Popen(
        [sys.executable, "-m", module, *map(str, arguments)],
        cwd=folder,
        env=os.environ | {"TEST_MARK": str(folder)} | (env or {}),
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
