"""The limits of control groups, and the end of a worker's children where there are no process groups."""

import subprocess
import sys

import psutil
import pytest

from fsbench.running import machine
from runs import wait_until, write_files

JOB = "slurm/uid_1/job_7"
GROUPS = {
    "version 2": {
        "memberships": f"0::/{JOB}/step_0/task_0",
        f"groups/{JOB}/memory.max": "1000000",
        f"groups/{JOB}/cpu.max": "100000 100000",
        f"groups/{JOB}/step_0/task_0/memory.max": "max",
        f"groups/{JOB}/step_0/task_0/cpu.max": "max 100000",
    },
    "version 1": {
        "memberships": f"5:memory:/{JOB}/step_0\n3:cpu,cpuacct:/{JOB}\n1:name=systemd:/\n0::/",
        f"groups/memory/{JOB}/memory.limit_in_bytes": "1000000",
        f"groups/memory/{JOB}/step_0/memory.limit_in_bytes": "9223372036854771712",
        f"groups/cpu/{JOB}/cpu.cfs_quota_us": "100000",
        f"groups/cpu/{JOB}/cpu.cfs_period_us": "100000",
        "groups/cpu/cpu.cfs_quota_us": "-1",
        "groups/cpu/cpu.cfs_period_us": "100000",
    },
    "a container, which sees its own group as the root": {
        "memberships": "0::/docker/abc",
        "groups/memory.max": "1000000",
        "groups/cpu.max": "50000 100000",
    },
}


@pytest.mark.parametrize("kind", GROUPS)
def test_the_tightest_limit_of_the_enclosing_groups_holds(project, monkeypatch, kind):
    write_files(GROUPS[kind])
    monkeypatch.setattr(machine, "MEMBERSHIPS", project / "memberships")
    monkeypatch.setattr(machine, "CGROUPS", project / "groups")
    assert (machine.memory_budget(), machine.cores()) == (800_000, 1)


def test_the_guard_ends_children_that_have_neither_the_workers_group_nor_its_mark():
    sleep = "import time; time.sleep(600)"
    parent = f"""
import os, subprocess, sys
print(subprocess.Popen([sys.executable, "-c", {sleep!r}], start_new_session=True).pid, flush=True)
{sleep}
"""
    with subprocess.Popen(
        [sys.executable, "-c", parent], stdout=subprocess.PIPE, start_new_session=True
    ) as worker:
        child = psutil.Process(int(worker.stdout.readline()))
        guard = [sys.executable, "-m", "fsbench.running.workers.guard", str(worker.pid), "no such mark"]
        subprocess.run(guard, input=b"", check=True)
    wait_until(lambda: not child.is_running() or child.status() == psutil.STATUS_ZOMBIE, 10)
