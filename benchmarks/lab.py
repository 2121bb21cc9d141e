"""What noise, quantiles and grids cost, and how sweeps scale."""

import os
import pickle
import subprocess
import sys
import time
from functools import partial
from unittest import mock

import numba_peers
import numpy as np
from distributed import Client, LocalCluster
from harness import mild_mixture, race, report, section
from sweeps import EVERY, NS, SAMPLES, ours, same_work

import cbss
from cbss.lab.job import design, scenario
from cbss.lab.run import kernel, tasks


def features():
    section("Features of the published 2 x 2 NS sweep")
    noisy = ours(NS, 2, 8192, snr_db=20)
    noise = 0.1 * np.linalg.norm(mild_mixture(2)) / np.sqrt(2)
    peer = partial(numba_peers.noisy_sweep, mild_mixture(2), noise, NS.step, 8192, SAMPLES, EVERY)
    same_work(noisy, peer)
    c, reference, numba = race(noisy, ours(NS, 2, 8192, cbss.reference.sweep, snr_db=20), peer)
    report("noisy, against numpy", reference / c, 20)
    report("noisy, against numba", numba / c, 4)
    grid = {"step": np.geomspace(5e-4, 5e-3, 1000)}
    plain, quantiles, cells = race(
        ours(NS, 2, 20_000),
        ours(NS, 2, 20_000, quantiles=True),
        ours(NS, 2, 20, grid=grid),
        seconds=3,
    )
    report("rate lost to quantiles", 100 * (1 - plain / quantiles), at_most=25, unit=" %")
    report(
        "rate lost to a grid of 1,000 cells of 20 trials",
        100 * (1 - plain / cells),
        at_most=25,
        unit=" %",
    )


def alone(trials):
    """Seconds and peak megabytes of a single-precision sweep, in a process of its own."""
    program = f"""
import cbss, time
start = time.perf_counter()
cbss.sweep(cbss.NS.as_published(), mixing=[[1, .6], [.4, 1]], trials={trials}, dtype="float32")
print(time.perf_counter() - start)
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])"""
    seconds, kilobytes = map(
        float, subprocess.check_output([sys.executable, "-c", program]).split()
    )
    return seconds, kilobytes / 1e3


def scaling():
    section("Long runs")
    (short, _), (tenth, tenth_memory), (whole, memory) = map(alone, (5e5, 5e6, 5e7))
    report("10^11 updates: rate against a run of 10^9", 100 * short / whole, note=f"{whole:.0f} s")
    report("10^11 updates: peak memory", memory, at_most=300, unit=" MB")
    report("ten times the trials: time", whole / tenth, note=f"memory {memory / tenth_memory:.2f}x")


@mock.patch.dict(os.environ)  # Dask sets OMP_NUM_THREADS to 1
def dask():
    section("Dask")
    trials = int(50_000 * 30 / race(ours(NS, 2, 50_000, threads=2), seconds=0.5)[0])
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
    }
    with LocalCluster(**options) as cluster, Client(cluster) as client:
        ours(NS, 2, 50_000, executor=client.get_executor())()
        times = []
        for where in {"threads": 2}, {"executor": client.get_executor()}:
            start = time.perf_counter()
            ours(NS, 2, trials, **where)()
            times.append(time.perf_counter() - start)
    report(
        "two workers against two threads, on a 30 s study", 100 * times[0] / times[1], 85, unit=" %"
    )
    studies = design.Design(NS, None, scenario.Scenario(mild_mixture(2), trials=10**9)).studies
    task = next(tasks.TaskShape.fitting(studies[0], 1000, 0).tasks(studies, 0))
    seconds = race(partial(kernel.run_task, task), seconds=0.2)[0]
    sizes = [len(pickle.dumps(value)) for value in (task, kernel.run_task(task))]
    report("one task", 1e3 * seconds, unit=" ms", note=f"{sizes[0]} bytes out, {sizes[1]} back")


def main():
    features()
    dask()
    scaling()
