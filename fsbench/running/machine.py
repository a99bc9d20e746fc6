"""How much of this machine a run may use."""

from collections.abc import Iterator
from pathlib import Path, PurePosixPath

import psutil

MEMORY_SHARE = 0.8
CGROUPS = Path("/sys/fs/cgroup")
MEMBERSHIPS = Path("/proc/self/cgroup")


def cores() -> int:
    """Count the cores that this process may use, within the quota of a container or a Slurm job."""
    process = psutil.Process()
    count = len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else psutil.cpu_count() or 1
    for group in _groups("cpu"):
        share = _numbers(group / "cpu.max") or [
            *_numbers(group / "cpu.cfs_quota_us"),
            *_numbers(group / "cpu.cfs_period_us"),
        ]
        if len(share) == 2:
            count = min(count, round(share[0] / share[1]))
    return max(1, int(count))


def memory_budget() -> float:
    """Return the bytes that a run may use, within the limit of a container or a Slurm job."""
    names = ("memory.max", "memory.high", "memory.limit_in_bytes")
    limits = [limit for group in _groups("memory") for name in names for limit in _numbers(group / name)]
    return float(MEMORY_SHARE * min([psutil.virtual_memory().total, *limits]))


def _groups(controller: str) -> Iterator[Path]:
    """Yield the folders of this process's control group and of those above it, whose limits hold too."""
    lines = MEMBERSHIPS.read_text().splitlines() if MEMBERSHIPS.is_file() else []
    for line in lines:
        _, controllers, name = line.split(":", 2)
        # Version 2 lists no controllers, and version 1 has a tree for each.
        if not controllers or controller in controllers.split(","):
            tree, group = CGROUPS / controller if controllers else CGROUPS, PurePosixPath(name.lstrip("/"))
            yield from (tree / level for level in (group, *group.parents))


def _numbers(path: Path) -> list[int]:
    """Read a limit. One that is not set reads `max` or -1."""
    try:
        words = path.read_text().split()
    except OSError:
        return []
    return [int(word) for word in words] if all(word.isdigit() for word in words) else []
