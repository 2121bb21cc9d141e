"""Monte-Carlo sweeps against numpy, numba, JAX and the bare recursion."""

import ctypes
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import jax_peer
import numba_lanes
import numba_peers
import numpy as np
from harness import THREADS, mild_mixture, race, report, section

import cbss
from cbss._support.flags import INSTRUCTION_SETS

SAMPLES, EVERY = 2000, 20
NS = cbss.NS.as_published()


def ours(separator, n, trials, run=cbss.sweep, **options):
    study = {"mixing": mild_mixture(n), "trials": trials, "samples": SAMPLES, "every": EVERY}
    return lambda: run(separator, **study | options).mean


def numba(separator, n, trials):
    sweep = numba_peers.kernels(separator.method, n)[1]
    return partial(sweep, mild_mixture(n), separator.step, trials, SAMPLES, EVERY)


def same_work(a, b):
    """A peer draws other random numbers, but must find the same curve."""
    np.testing.assert_allclose(np.median(a() / b()), 1, atol=0.1)


def bare_recursion():
    with tempfile.TemporaryDirectory() as folder:
        command = ["cc", "-O3", "-ffp-contract=off", "-fno-math-errno", "-shared", "-fPIC"]
        command += [*INSTRUCTION_SETS[cbss.instruction_set()], Path(__file__).with_name("bare.c")]
        subprocess.run([*command, "-o", f"{folder}/bare.so"], check=True)
        function = ctypes.CDLL(f"{folder}/bare.so").bare_recursion
    function.argtypes, function.restype = [ctypes.c_size_t], ctypes.c_size_t
    return partial(function, 20_000)


def headline():
    section("Published 2 x 2 NS sweep: 16,384 trials x 2,000 samples, index every 20")
    trials, bare = 16_384, bare_recursion()
    updates = trials * SAMPLES

    def jax():
        return np.asarray(jax_peer.sweep(mild_mixture(2), NS.step, trials, SAMPLES, EVERY))

    lanes = partial(numba_lanes.sweep, mild_mixture(2), NS.step, trials, SAMPLES, EVERY)
    same_work(ours(NS, 2, trials), lanes)
    same_work(ours(NS, 2, trials), jax)
    same_work(ours(NS, 2, trials), numba(NS, 2, trials))
    whole, one, two, single, alone, *peers = race(
        ours(NS, 2, trials),
        ours(NS, 2, trials, threads=1),
        ours(NS, 2, trials, threads=2),
        ours(NS, 2, trials, dtype="float32"),
        bare,
        ours(NS, 2, trials, cbss.reference.sweep),
        numba(NS, 2, trials),
        jax,
        lanes,
        seconds=8,
    )
    report(f"rate on {THREADS} threads", updates / whole / 1e6, unit=" M/s")
    report("against numpy", peers[0] / whole, 30)
    report("against numba prange", peers[1] / whole, 5)
    report("against JAX scan", peers[2] / whole, 5)
    report("against numba with lanes laid out by hand", peers[3] / whole, 1)
    bare_rate = bare() / alone
    share = updates / whole / (THREADS * bare_rate)
    report(
        "share of the bare recursion on every core",
        share,
        0.7,
        note=f"{bare_rate / 1e6:.0f} M/s each",
    )
    report("float32 against float64", whole / single, 1.8)
    report("two threads against one", one / two, 1.8)
    few, reference = race(ours(NS, 2, 50), ours(NS, 2, 50, cbss.reference.sweep))
    report("the paper's 50 trials, against numpy", reference / few, 200)


def other_sizes():
    section("Other sweeps")
    for kind in cbss.NS, cbss.PWS:
        for n in 2, 3, 4, 8:
            published, trials = kind.as_published(step=0.008 / n**2), 8192 // n
            name = f"{kind.__name__}, N = {n}"
            same_work(ours(published, n, trials), numba(published, n, trials))
            c, safe, reference, peer = race(
                ours(published, n, trials),
                ours(kind(), n, trials),
                ours(published, n, trials, cbss.reference.sweep, samples=SAMPLES // 10),
                numba(published, n, trials),
            )
            report(f"{name}, against numpy", 10 * reference / c, 20)
            report(f"{name}, against numba", peer / c, 4)
            report(f"{name}, safe defaults against published", c / safe, 0.33)


def against_numpy():
    section("Sweeps of every recursion against numpy")
    for kind in cbss.NS, cbss.PWS, cbss.EASI, cbss.EASI.as_published, cbss.OnlineICA:
        for sources, n in ("4-PAM", 2), ("4-PAM", 4), ("QPSK", 2), ("QPSK", 3):
            study = {"sources": sources, "samples": 100 if kind is cbss.OnlineICA else 400}
            runs = (
                ours(kind(), n, 4096 // n, run, **study)
                for run in (cbss.sweep, cbss.reference.sweep)
            )
            c, reference = race(*runs, seconds=0.2)
            report(f"{kind.__name__}, {n} x {sources}", reference / c, 20)


def main():
    headline()
    other_sizes()
    against_numpy()
