"""Run the benchmarks that are named, or all of them, and print a Markdown table."""

import os
import pkgutil
import sys
from importlib import import_module

# Set before numpy loads. Both sides of every comparison get one thread.
for library in "OMP", "OPENBLAS", "MKL", "NUMBA", "RAYON", "POLARS_MAX":
    os.environ[f"{library}_THREADS" if library.endswith("MAX") else f"{library}_NUM_THREADS"] = "1"

import benchmarks  # noqa: E402
from benchmarks.harness import Row  # noqa: E402


def line(row: Row) -> str:
    peer = ratio = target = ""
    if row.peer_seconds is not None:
        speedup = row.peer_seconds / row.seconds
        peer, ratio = f"{row.peer_seconds:.3g}", f"{speedup:.0f}x" if speedup >= 100 else f"{speedup:.3g}x"
        if row.target is not None:
            target = f"{row.target:g}x" + ("" if speedup >= row.target else ", **missed**")
    cells = row.what, row.data, f"{row.seconds:.3g}", row.peer, peer, ratio, target, row.agreement
    return f"| {' | '.join(cells)} |"


def main() -> None:
    modules = [module.name for module in pkgutil.iter_modules(benchmarks.__path__)]
    known = [name for name in modules if name not in ("harness", "scale") and not name.startswith("_")]
    if unknown := set(sys.argv[1:]) - set(known):
        sys.exit(f"No benchmark is called {', '.join(sorted(unknown))}. There are: {', '.join(known)}.")
    for name in sys.argv[1:] or known:
        print(
            f"\n### {name}\n\n| What | Data | Seconds | Beside | Its seconds | Ratio | Target | Agreement |"
        )
        print("|---|---|--:|---|--:|--:|---|---|")
        for row in import_module(f"benchmarks.{name}").measure():
            print(line(row), flush=True)


main()
