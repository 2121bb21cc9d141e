"""The same bits wherever a sweep runs, and whatever happens to it."""

import json
import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest
from distributed import Client, LocalCluster
from support import assert_same_results

import cbss
from cbss.lab.run import checkpoint, kernel, tasks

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


@pytest.fixture
def slices(monkeypatch):
    """The trials and the pause of each slice that is run."""
    seen = []

    def counting(study, pause, *rest, **options):
        seen.append((len(study.settings) * len(study.trials), pause))
        return kernel.run_slice(study, pause, *rest, **options)

    monkeypatch.setattr(sys.modules[cbss.sweep.__module__], "run_slice", counting)
    return seen


def test_resuming_after_sigkill(expected, tmp_path, slices):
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
    assert len(slices) == tasks_done() - interrupted_at > 0
    slices.clear()
    assert_same_results(cbss.sweep(NS, checkpoint=path, **STUDY), expected)
    assert not slices


LONG = {
    "mixing": cbss.Fading(2, 3, 1e-3),
    "trials": 70,
    "samples": 3000,
    "every": 700,
    "snr_db": 20,
    "quantiles": True,
    "symbol_errors": True,
}


@pytest.mark.parametrize("moves", [False, True])
def test_a_long_trial_resumes_part_of_the_way_through(moves, tmp_path, monkeypatch, slices):
    expected, path = cbss.sweep(cbss.OnlineICA(), **LONG), tmp_path / "checkpoint"
    monkeypatch.setattr(tasks, "LONGEST_SLICE", 2**15)
    monkeypatch.setattr(
        checkpoint.Checkpoint, "_due", property(lambda _: 0, lambda *_: None), False
    )
    slices.clear()
    assert_same_results(
        cbss.sweep(cbss.OnlineICA(), threads=1, progress=False, checkpoint=tmp_path / "c", **LONG),
        expected,
    )
    whole, save = len(slices), checkpoint.Checkpoint.save

    def save_then_fail(self, *given, **options):
        save(self, *given, **options)
        if any(pause.progress[1] > 1000 for pause in self.pauses.values()):
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(checkpoint.Checkpoint, "save", save_then_fail)
        cbss.sweep(cbss.OnlineICA(), threads=1, checkpoint=path, **LONG)
    slices.clear()
    if moves:  # to another build, which must start those tasks afresh
        monkeypatch.setattr(kernel, "_build", lambda _: np.array(0))
    assert_same_results(cbss.sweep(cbss.OnlineICA(), checkpoint=path, **LONG), expected)
    assert slices[0][1] is not None
    assert len(slices) < whole


def test_ctrl_c_stops_the_tasks_on_a_users_threads(request):
    # A job in the background starts with the signal ignored.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    study = {"mixing": np.eye(2), "trials": 8, "samples": 10**12, "every": 10**11}
    with ThreadPoolExecutor(1) as pool, pytest.MonkeyPatch.context() as patch:
        patch.setattr(tasks, "LONGEST_SLICE", 2**80)
        threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
        with pytest.raises(KeyboardInterrupt):
            cbss.sweep(NS, executor=pool, **study)
        assert pool.submit(int).result(timeout=60) == 0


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
