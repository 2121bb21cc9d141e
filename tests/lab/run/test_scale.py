"""The same bits wherever a sweep runs, and whatever happens to it."""

import json
import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest
from distributed import Client, LocalCluster
from support import assert_same_results

import cbss

STUDY = {
    "mixing": [[1, 0.6], [0.4, 1]],
    "trials": 50_001,
    "samples": 2000,
    "every": 500,
    "quantiles": True,
    "grid": {"step": [0.001, 0.002, 0.02]},
}
NS = cbss.NS.as_published()


@pytest.fixture(scope="module")
def expected():
    return cbss.sweep(NS, **STUDY)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_a_process_pool(expected):
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        assert_same_results(cbss.sweep(NS, executor=pool, **STUDY), expected)


def test_dask_even_when_a_worker_is_killed(expected):
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
    }
    with LocalCluster(**options) as cluster, Client(cluster) as client:
        address, victim = next(iter(client.run(os.getpid).items()))
        killed = threading.Event()

        def kill_when_busy():
            wait_until(lambda: client.processing().get(address))
            os.kill(victim, signal.SIGKILL)
            killed.set()

        killer = threading.Thread(target=kill_when_busy)
        killer.start()
        result = cbss.sweep(NS, executor=client.get_executor(), **STUDY)
        killer.join()
    assert killed.is_set()
    assert_same_results(result, expected)


def test_resuming_after_sigkill(expected, tmp_path):
    path = tmp_path / "checkpoint"

    def tasks_done():
        return json.loads(np.load(path)["header"].tobytes())["count"] if path.exists() else 0

    program = (
        "import cbss.lab.run.checkpoint; cbss.lab.run.checkpoint.INTERVAL = 0;"
        f"cbss.sweep(cbss.NS.as_published(), threads=1, checkpoint={str(path)!r}, **{STUDY})"
    )
    with subprocess.Popen([sys.executable, "-c", program]) as child:
        try:
            wait_until(lambda: tasks_done() > 0)
        finally:
            child.kill()
    interrupted_at = tasks_done()
    assert_same_results(cbss.sweep(NS, threads=3, checkpoint=path, **STUDY), expected)
    assert tasks_done() > interrupted_at
    assert_same_results(cbss.sweep(NS, checkpoint=path, **STUDY), expected)


@pytest.mark.parametrize(
    "change", [{"seed": 1}, {"trials": 11}, {"snr_db": 9}, {"mixing": np.eye(2)}]
)
def test_a_checkpoint_from_other_settings_is_refused_and_kept(change, tmp_path):
    study = STUDY | {"trials": 10, "checkpoint": tmp_path / "checkpoint"}
    cbss.sweep(NS, **study)
    before = study["checkpoint"].read_bytes()
    with pytest.raises(ValueError, match="other settings"):
        cbss.sweep(NS, **study | change)
    assert study["checkpoint"].read_bytes() == before


@pytest.mark.parametrize("terminal", [True, False])
def test_the_progress_bar_needs_a_terminal(terminal, capsys, monkeypatch):
    monkeypatch.setattr(cbss._support.progress, "DELAY", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    cbss.sweep(NS, **STUDY | {"trials": 1000})
    assert ("sweep:" in capsys.readouterr().err) == terminal
