"""Prints every published figure beside its baseline: `./run python benchmarks/run.py [NAME...]`."""

import importlib
import os
import signal
import sys
from pathlib import Path


def main(names: list[str]) -> None:
    # A shell's background job ignores Ctrl-C, and the flights that are interrupted would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for threads in ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ.setdefault(threads, "1")
    known = sorted(p.stem.removeprefix("bench_") for p in Path(__file__).parent.glob("bench_*.py"))
    if unknown := set(names) - set(known):
        sys.exit(f"no benchmark is named {', '.join(unknown)}; choose from {', '.join(known)}")
    for name in names or known:
        print(f"\n## {name}\n\n| Figure | Measured | Baseline |\n|---|---|---|")
        for figure in importlib.import_module(f"bench_{name}").measure():
            print(
                f"| {figure.name} | {figure.measured} | {figure.baseline} |",
                flush=True,
            )


if __name__ == "__main__":
    main(sys.argv[1:])
