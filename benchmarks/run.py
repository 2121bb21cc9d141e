"""Runs the benchmarks named on the command line, or all of them."""

import importlib
import sys

import numpy as np
from harness import THREADS
from threadpoolctl import threadpool_info

import cbss

ALL = ["sweeps", "streams", "matching", "speech", "convergence", "lab", "command_line"]

if __name__ == "__main__":
    blas = ", ".join({f"{p['internal_api']} {p.get('architecture')}" for p in threadpool_info()})
    print(f"cbss on {cbss.instruction_set()}, {THREADS} threads; numpy {np.__version__}, {blas}")
    for name in sys.argv[1:] or ALL:
        importlib.import_module(name).main()
