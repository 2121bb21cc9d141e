"""A rule does all that a built-in does."""

import multiprocessing
import pickle
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest
from support import DTYPES, assert_same_bits, index_db, mild_mixture, mixed, sources
from written import Lagged, Mine, in_numpy

import cbss
from cbss.rules import HeraultJutten, Infomax, MultiUserCMA, NonlinearPCA

BASELINES = [Infomax, MultiUserCMA, HeraultJutten, NonlinearPCA]
STUDY = {"mixing": mild_mixture(2), "trials": 40, "samples": 120}


def assert_sweeps_match(rule, **study):
    ours, twin = cbss.sweep(rule, **study), cbss.reference.sweep(rule, **study)
    assert_same_bits(ours._tally.totals, twin._tally.totals)
    return ours


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("kind", [Mine, Lagged, *BASELINES])
def test_c_agrees_with_plain_numpy_and_its_twin(kind, dtype):
    x, rule = mixed(200, 3, dtype), kind()
    y = np.vstack([rule.process(block) for block in np.split(x, [1, 77])])
    expected, state = in_numpy(kind(), x.astype(np.result_type(x, float)))
    tolerance = 1000 * np.finfo(dtype).eps
    np.testing.assert_allclose(y, expected, atol=tolerance)
    for name, value in state.items():
        np.testing.assert_allclose(rule.state_[name], value, atol=tolerance, rtol=tolerance)
    twin = cbss.reference.process(kind(), x)
    assert_same_bits(y, twin.outputs)
    assert_same_bits(rule.components_, twin.demixing)
    np.testing.assert_allclose(rule.transform(x[:1]), rule.process(x[:1]), atol=tolerance)


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
def test_sweeps_on_every_instruction_set(dtype, instruction_set):
    hard = {"snr_db": 20, "coefficient_bits": 14, "symbol_errors": True, "dtype": dtype}
    assert_sweeps_match(Lagged(), grid={"step": [0.001, 0.01], "gain": [1, 0.5]}, **STUDY, **hard)


@pytest.mark.parametrize("law", ["real", "complex"])
@pytest.mark.parametrize("kind", BASELINES)
def test_the_baselines_separate(kind, law):
    name = {"real": "binary", "complex": "QPSK"}[law]
    study = {"sources": "Laplace" if kind is Infomax else name, "samples": 10_000, "trials": 50}
    mixing = np.array([[1, 0.4], [0.3j if law == "complex" else 0.3, 1]])
    assert cbss.sweep(kind(), mixing=mixing, **study).separated[-1] == 1


def test_a_grid_over_settings_that_shape_the_graph():
    grid = {"lag": [1, 3], "step": [0.001, 0.01], "nonlinearity": ["tanh", "exp"]}
    result = cbss.sweep([Lagged(), cbss.EASI()], grid=grid, **STUDY)
    cell = {"lag": 3, "step": 0.01, "nonlinearity": "exp"}
    assert_same_bits(result.mean[0, 1, 1, 1], cbss.sweep(Lagged(**cell), **STUDY).mean)
    assert_same_bits(result.mean[1, 1, 0, 1], cbss.sweep(cbss.EASI(step=0.001), **STUDY).mean)
    run = result.replay(5, separator="Lagged", **cell)
    assert_same_bits(run.outputs, Lagged(**cell).process(run.inputs))


def test_a_branch_on_a_setting_is_taken_for_each_cell():
    class Leaky(Mine):
        leak: float = 0.0

        def update(self, state, x):
            y, state = super().update(state, x)
            return y, {"B": state["B"] + self.leak} if self.leak > 0 else state

    result = cbss.sweep(Leaky(), grid={"leak": [-0.001, 0.001]}, **STUDY)
    assert_same_bits(result.mean[0], cbss.sweep(Mine(), **STUDY).mean)
    assert result.mean[1, -1] != result.mean[0, -1]


def test_settings_change_between_blocks():
    x, rule, plain = mixed(100, 2), Lagged(), Lagged()
    rule.process(x[:50])
    state = in_numpy(plain, x[:50])[1]
    for each in rule, plain:
        each.set_params(step=0.02, nonlinearity="exp")
    for sample in x[50:]:
        state = plain.update(state, sample)[1]
    np.testing.assert_allclose(rule.partial_fit(x[50:]).components_, state["B"])
    with pytest.raises(ValueError, match="reset"):
        rule.lag = 5
    assert (rule.lag, rule.n_samples_seen_) == (2, 100)


@pytest.mark.parametrize(("kind", "stages"), [(MultiUserCMA, 1), (Mine, 2)])
def test_fewer_outputs_than_sensors(kind, stages):
    A = np.array([[1, 0.3], [0.2, 1], [0.5, -0.5], [0.1, 0.4]])
    x = sources("binary", 10_000, 2) @ A.T
    rule = kind(n_sources=2).fit(x)
    assert (len(rule._stream.stages), rule.mixing_.shape) == (stages, (4, 2))
    assert index_db(rule, A) < -20
    trajectory = kind(n_sources=2).process_with_trajectory(x[:99], 10)
    assert_same_bits(trajectory.outputs, cbss.reference.process(rule, x[:99]).outputs)
    assert_sweeps_match(kind(), **STUDY | {"mixing": A, "snr_db": 20, "symbol_errors": True})


def test_one_output():
    s = sources("binary", 5000, 3)
    y = MultiUserCMA(n_sources=1).fit_transform(s @ mild_mixture(3).T)
    assert abs(np.corrcoef(y.T, s.T)[0, 1:]).max() > 0.99


def test_a_count_goes_on_in_single_precision():
    rule = Lagged(step=0).partial_fit(np.ones((1, 2), "float32"))
    rule._stage().fields["t"][:] = 16, 2**20 - 5
    assert rule.partial_fit(np.ones((20, 2), "float32")).state_["t"] == 17 * 2**20 + 15
    rule.step, moved = 0.1, []
    for _ in range(6):
        before = rule.components_
        moved.append((rule.partial_fit(np.ones((1, 2), "float32")).components_ != before).any())
    assert moved == [(17 * 2**20 + t) % 3 == 0 for t in range(16, 22)]


def test_divergence_is_counted_even_behind_a_clip():
    class Clipped(Mine):
        def update(self, state, x):
            y, state = super().update(state, x)
            return y, {"B": np.clip(state["B"] * np.sqrt(1 - self.step), -9, 9)}

    assert list(cbss.sweep(Mine(), grid={"step": [0.005, 5]}, **STUDY).diverged) == [0, 40]
    assert cbss.sweep(Clipped(step=2), **STUDY).diverged == 40
    with pytest.raises(cbss.DivergenceError, match="Mine diverged"):
        Mine(step=5).process(mixed(500, 2))


def test_tune():
    study = STUDY | {"samples": 1000, "trials": 64}
    tuned = cbss.tune(Mine(step=0.001), **study)
    assert tuned.result.steady_state() < cbss.sweep(Mine(step=0.001), **study).steady_state()


def local_rule(power=2):
    class Local(Mine):  # as in a notebook, no other process could import it
        def update(self, state, x):
            y, state = super().update(state, x)
            return y * power, state

    return Local


def test_processes_need_no_class_and_may_build_at_once(tmp_path, monkeypatch):
    monkeypatch.setenv("CBSS_CACHE", str(tmp_path / "new"))
    rule, study = local_rule(3)(), STUDY | {"grid": {"step": [0.001, 0.01]}}
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        found = pool.submit(int), cbss.sweep([rule, rule], executor=pool, **study)
    assert_same_bits(found[1].mean[1], cbss.reference.sweep(rule, **study).mean)
    assert len(list((tmp_path / "new").iterdir())) == 1


def test_dask():
    from distributed import Client

    rule = local_rule()()
    with Client(processes=False, n_workers=1, dashboard_address=None) as client:
        found = cbss.sweep(rule, executor=client.get_executor(), **STUDY)
    assert_same_bits(found.mean, cbss.sweep(rule, **STUDY).mean)


def test_a_checkpoint_is_not_resumed_by_a_changed_rule(tmp_path):
    cbss.sweep(local_rule(2)(), checkpoint=tmp_path / "c", **STUDY)
    cbss.sweep(local_rule(2)(), checkpoint=tmp_path / "c", **STUDY)
    with pytest.raises(ValueError, match="other settings"):
        cbss.sweep(local_rule(5)(), checkpoint=tmp_path / "c", **STUDY)


@pytest.mark.parametrize("rule", [Lagged(lag=3), Mine(n_sources=2), MultiUserCMA(n_sources=2)])
def test_files_and_pickles_go_on_with_the_same_bits(rule, tmp_path):
    x = mixed(200, 3, "complex64")
    rule.partial_fit(x[:100]).save(tmp_path / "rule")
    copies = type(rule).load(tmp_path / "rule"), pickle.loads(pickle.dumps(rule))
    y = rule.process(x[100:])
    for each in copies:
        assert_same_bits(each.process(x[100:]), y)


def test_a_file_outlives_its_class(tmp_path):
    x, rule = mixed(200, 2), local_rule(2)()
    rule.partial_fit(x[:100]).save(tmp_path / "rule")
    result = cbss.sweep(rule, grid={"step": [0.001, 0.01]}, **STUDY)
    result.save(tmp_path / "result")
    changed = local_rule(7)
    with pytest.raises(ValueError, match="different Local"):
        changed.load(tmp_path / "rule")
    loaded = pickle.loads(pickle.dumps(cbss.load(tmp_path / "rule")))
    assert_same_bits(loaded.process(x[100:]), rule.process(x[100:]))
    with pytest.raises(cbss.RuleError, match="define its class"):
        loaded.fit(mixed(100, 3))
    again = cbss.load(tmp_path / "result").replay(3, step=0.01)
    assert_same_bits(again.outputs, result.replay(3, step=0.01).outputs)


def test_a_result_with_several_graphs_is_saved(tmp_path):
    result = cbss.sweep(Lagged(), grid={"lag": [1, 2]}, **STUDY)
    result.save(tmp_path / "result")
    loaded = cbss.load(tmp_path / "result")
    assert type(loaded.separators["Lagged"]) is Lagged
    assert_same_bits(loaded.replay(0, lag=2).outputs, result.replay(0, lag=2).outputs)


def test_real_speech(readers):
    s, A = np.transpose(readers[:2]), mild_mixture(2)
    assert index_db(Infomax(step=1e-4).partial_fit(s / s.std(0) @ A.T), A) < -15


def test_a_long_graph_is_built_in_pieces():
    class Clipped(Mine):
        def update(self, state, x):
            y, state = super().update(state, x)
            return y, {"B": np.where(abs(state["B"]) < 1.001, state["B"], 0.9)}

    x = mixed(30, 10)
    np.testing.assert_allclose(Clipped().process(x), in_numpy(Clipped(), x)[0])
    assert_sweeps_match(Clipped(), mixing=mild_mixture(10), trials=20, samples=10)


def test_a_large_state_with_no_settings_carries_over_between_blocks():
    class Summing(cbss.Rule):
        def start(self, n):
            return {"sums": np.zeros(200), "B": np.eye(n)}

        def update(self, state, x):
            return x, state | {"sums": state["sums"] + 1}

    assert set(Summing().partial_fit(mixed(3, 2)).partial_fit(mixed(4, 2)).state_["sums"]) == {7}
