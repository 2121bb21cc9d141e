"""Runs the benchmarks named on the command line, "all" of them, or by default the quick ones."""

import importlib
import sys

import numpy as np
from harness import THREADS
from threadpoolctl import threadpool_info

import cbss

QUICK = ["sweeps", "streams", "matching"]
ALL = [*QUICK, "ica", "lab", "everywhere", "command_line", "convergence", "speech", "endurance"]
ALL += ["tables", "rules", "receivers", "fixed_point"]

if __name__ == "__main__":
    blas = ", ".join({f"{p['internal_api']} {p.get('architecture')}" for p in threadpool_info()})
    print(f"cbss on {cbss.instruction_set()}, {THREADS} threads; numpy {np.__version__}, {blas}")
    for name in ALL if sys.argv[1:] == ["all"] else sys.argv[1:] or QUICK:
        importlib.import_module(name).main()
