import signal
import subprocess
import sys
import time
import tracemalloc

import numpy as np
import pytest
from support import F1, assert_same_bits, sources

import cbss
from cbss._support.threads import thread_count

NS = cbss.NS.as_published()


def test_the_mean_agrees_with_trials_run_one_by_one():
    result = cbss.sweep(NS, sources="4-PAM", mixing=F1, trials=20_000, samples=400, every=400)
    fits = (cbss.NS.as_published().fit(sources("4-PAM", 400, 2, k) @ F1.T) for k in range(1000))
    indices = cbss.separation_index([ns.components_ @ F1 for ns in fits])
    assert abs(result.mean[-1] - indices.mean()) < 4 * indices.std() / np.sqrt(1000)
    assert result.standard_error[-1] == pytest.approx(indices.std() / np.sqrt(20_000), rel=0.25)
    assert result.separated[-1] == pytest.approx(np.mean(indices / 2 < 10**-1.5), abs=0.05)
    low, high = result.band()
    assert low < result.mean - 1.96 * result.standard_error
    assert result.mean + 1.96 * result.standard_error < high < result.mean + 1e-3


def test_a_cell_of_a_grid_equals_its_own_sweep():
    study = {"mixing": F1, "trials": 45, "samples": 250, "every": 100}
    grid = {"step": [0.001, 0.002, 0.004], "gain_step": [0.01, 0.03]}
    result = cbss.sweep(NS, grid=grid, **study)
    assert list(result.samples) == [100, 200, 250]
    assert (result.mean.shape, result.diverged.shape) == ((3, 2, 3), (3, 2))
    alone = cbss.sweep(cbss.NS.as_published(step=0.004, gain_step=0.01), **study)
    assert_same_bits(result.mean[2, 0], alone.mean)


def test_diverged_trials_score_the_worst_index():
    result = cbss.sweep(NS, mixing=100 * F1, trials=10, samples=100)
    assert result.diverged == 10
    assert result.mean[-1] == 2


def test_memory_does_not_grow_with_trials():
    peaks = []
    for trials in 2**18, 2**21:
        tracemalloc.start()
        cbss.sweep(NS, mixing=F1, trials=trials, samples=20, every=1, threads=2)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert max(peaks) < 20e6


@pytest.mark.parametrize("threads", [1, 2])
def test_ctrl_c_stops_a_sweep_that_would_take_days(threads):
    program = (
        "import cbss, numpy, signal; signal.signal(signal.SIGINT, signal.default_int_handler);"
        "print(flush=True);"
        f"cbss.sweep(cbss.NS(), mixing=numpy.eye(8), trials=64, samples=1e12, threads={threads})"
    )
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", program], **pipes) as child:
        try:
            child.stdout.readline()
            time.sleep(0.3)
            child.send_signal(signal.SIGINT)
            assert b"KeyboardInterrupt" in child.communicate(timeout=20)[1]
        finally:
            child.kill()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"sources": "pink"}, "unknown source law"),
        ({"trials": 0}, "trials"),
        ({"samples": 2.5}, "samples"),
        ({"seed": -1}, "seed"),
        ({"mixing": [1, 2]}, "mixing"),
        ({"mixing": np.ones((3, 2, 2))}, "3 matrices for 10 trials"),
        ({"mixing": F1 * np.nan}, "NaN"),
        ({"grid": {"speed": [1]}}, "speed"),
        ({"grid": {"step": []}}, "step"),
        ({"grid": {"step": [-1]}}, "step"),
        ({"dtype": "int16"}, "dtype"),
    ],
)
def test_bad_arguments_are_named(change, cause):
    with pytest.raises(ValueError, match=cause):
        cbss.sweep(NS, **{"mixing": F1, "trials": 10, "samples": 10} | change)


def test_the_thread_count_follows_the_environment(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert (thread_count(None), thread_count(3)) == (1, 3)
