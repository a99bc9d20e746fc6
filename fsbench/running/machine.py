"""How much of this machine a run may use."""

from pathlib import Path

import psutil

MEMORY_SHARE = 0.8


def cores() -> int:
    """Those that this process may use, within a container's quota."""
    process = psutil.Process()
    count = len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else psutil.cpu_count() or 1
    quota = _container_limit("cpu.max")
    return max(1, min(count, round(quota[0] / quota[1]))) if len(quota) == 2 else int(count)


def memory_budget() -> float:
    return float(MEMORY_SHARE * min([psutil.virtual_memory().total, *_container_limit("memory.max")]))


def _container_limit(name: str) -> list[int]:
    path = Path("/sys/fs/cgroup") / name
    words = path.read_text().split() if path.is_file() else []
    return [] if "max" in words else [int(word) for word in words]
