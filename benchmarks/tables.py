"""Reading 100 MB of CSV, against a plain pandas.read_csv."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas
from harness import race, report, section

from cbss.files import tables

PEAK = """
import pathlib, sys, pandas
from cbss.files import tables
{}(pathlib.Path(sys.argv[1]))
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])"""


def write(path, rows, first):
    """Eight channels to four decimals, after a time column if `first` makes one."""
    x = 30 * np.random.default_rng(0).normal(size=(10_000, 8))
    lines = [",".join(f"{value:.4f}" for value in row) for row in x]
    with open(path, "w") as file:
        file.write("time," * bool(first(0)) + "a,b,c,d,e,f,g,h\n")
        file.writelines(f"{first(k)}{lines[k % len(lines)]}\n" for k in range(rows))


def stamp(k):
    return f"2024-01-05 {k // 900_000:02}:{k // 15_000 % 60:02}:{k % 15_000 / 250:06.3f},"


def megabytes(reader, path):
    return int(subprocess.check_output([sys.executable, "-c", PEAK.format(reader), path])) / 1e3


def main():
    section(f"Tables of 100 MB, against read_csv of pandas {pandas.__version__}")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for what, rows, first in [
            ("8 channels", 1_520_000, lambda k: ""),
            ("seconds and 8 channels", 1_340_000, lambda k: f"{k / 256:.3f},"),
            ("timestamps and 8 channels", 1_110_000, stamp),
        ]:
            write(path, rows, first)
            ours, peer = race(partial(tables.read, path), partial(pandas.read_csv, path), seconds=4)
            report(f"{what}, time", ours / peer, at_most=1.5, note=f"{ours:.2f} s")
            ours, peer = megabytes("tables.read", path), megabytes("pandas.read_csv", path)
            report(f"{what}, peak memory", ours / peer, at_most=1.5, note=f"{ours:.0f} MB")
