"""The verbs that every adaptive separator shares."""

import copy
import pickle
import re

import numpy as np
import pytest
from support import ADAPTIVE, DTYPES, PUBLISHED, assert_same_bits, each, gentle, mixed

import cbss


@each(ADAPTIVE)
def test_each_sample_meets_the_state_from_before_it(kind):
    x = mixed(200, 3) + 0.1
    trace = gentle(kind, 3).process_with_trajectory(x)
    expected = np.einsum("tik,tk->ti", trace.demixing[:-1], x[1:] - trace.means[:-1])
    np.testing.assert_allclose(trace.outputs[1:], expected, rtol=1e-9, atol=1e-9)
    assert_same_bits(trace.outputs, gentle(kind, 3).process(x))


def test_a_thinned_trajectory_ends_at_the_last_sample():
    x, ns = mixed(50_001, 2), cbss.NS()
    trace = ns.process_with_trajectory(x, every=7000)
    assert list(trace.samples) == [*range(7000, 50_000, 7000), 50_001]
    assert_same_bits(trace.demixing[3], cbss.NS().fit(x[:28_000]).components_)
    assert_same_bits(trace.demixing[-1], ns.components_)


@each(ADAPTIVE)
def test_fit_starts_afresh_and_partial_fit_goes_on(kind):
    x, a, b = mixed(40_000, 2), gentle(kind, 2), gentle(kind, 2)
    a.fit(x[:100]).fit(x)
    b.partial_fit(x[:123]).process(x[123:])
    assert_same_bits(a.components_, b.components_)
    assert a.n_samples_seen_ == b.n_samples_seen_ == len(x)


@each(ADAPTIVE)
@pytest.mark.parametrize("dtype", DTYPES)
def test_transform_is_frozen_and_invertible(kind, dtype):
    x, separator = mixed(2000, 3, dtype), gentle(kind, 3)
    y, components = separator.fit_transform(x), separator.components_
    assert y.dtype == dtype
    np.testing.assert_allclose(y, (x - separator.mean_) @ components.T, atol=1e-5)
    np.testing.assert_allclose(separator.inverse_transform(y), x, atol=1e-4)
    assert_same_bits(separator.components_, components)


@each(ADAPTIVE)
@pytest.mark.parametrize("dtype", DTYPES)
def test_copies_and_files_carry_on_with_the_same_bits(kind, dtype, tmp_path):
    x, separator = mixed(400, 5, dtype), gentle(kind, 5)
    separator.process(x[:203])
    separator.save(tmp_path / "state")
    copies = [pickle.loads(pickle.dumps(separator)), copy.copy(separator)]
    copies += [cbss.load(tmp_path / "state"), kind.load(tmp_path / "state")]
    expected = separator.process(x[203:])
    for other in copies:
        assert other.get_params() == separator.get_params()
        assert_same_bits(other.process(x[203:]), expected)


@each(PUBLISHED)
def test_divergence_names_the_sample_and_loses_nothing(kind):
    x, separator = mixed(40_000, 2), kind()
    before = separator.fit(x[:100]).components_
    x[30_000:] *= 1e200
    with pytest.raises(cbss.DivergenceError, match="smaller steps") as caught:
        separator.process(x)
    assert_same_bits(separator.components_, before)
    sample = int(re.search(r"sample (\d+)", str(caught.value))[1])
    assert sample == 30_000
    assert np.isfinite(separator.process(x[:sample])).all()


def test_a_setting_can_change_between_blocks():
    x, ns = mixed(500, 2), cbss.NS.as_published()
    before = ns.fit(x).components_
    ns.set_params(step=0, gain_step=0).process(x)
    assert_same_bits(ns.components_, before)


@pytest.mark.parametrize(
    "settings", [{"step": -1}, {"step": "big"}, {"memory": 0}, {"kurtosis_sign": 2}]
)
def test_bad_settings_are_named(settings):
    with pytest.raises(ValueError, match=next(iter(settings))):
        cbss.NS(**settings)


def test_results_need_data_first():
    ns = cbss.NS()
    assert ns.process(np.empty((0, 2))).shape == (0, 2)
    with pytest.raises(cbss.NotFittedError):
        ns.transform(np.ones((5, 2)))


def test_an_unknown_instruction_set_is_refused(monkeypatch):
    monkeypatch.setenv("CBSS_ISA", "mmx")
    with pytest.raises(ValueError, match="CBSS_ISA"):
        cbss.NS().process(mixed(5, 2))


def test_the_subspace_stage_is_traced_stored_and_rolled_back(tmp_path):
    x, separator = mixed(900, 4, "complex128") + 1, cbss.EASI(n_sources=2)
    trace = separator.process_with_trajectory(x[:500])
    expected = np.einsum("tik,tk->ti", trace.demixing[:-1], x[1:500] - trace.means[:-1])
    np.testing.assert_allclose(trace.outputs[1:], expected, atol=1e-9)
    separator.save(tmp_path / "state")
    with pytest.raises(ValueError, match="NaN"):
        separator.process(np.vstack([np.tile(x, (20, 1)), x[:1] * np.nan]))
    assert_same_bits(cbss.load(tmp_path / "state").process(x[500:]), separator.process(x[500:]))


def test_an_imaginary_part_is_never_dropped():
    x = mixed(100, 2, "complex128")
    ns = cbss.NS().fit(x.real)
    with pytest.raises(TypeError, match="complex"):
        ns.process(x)
    np.testing.assert_allclose(ns.inverse_transform(ns.transform(x)), x)


def test_exported_c_holds_the_state_exactly():
    source = cbss.NS(n_sources=2).fit(mixed(100, 3, "float32")).to_c("radio")
    assert re.findall(r"cbss_status (\w+)", source) == ["radio_subspace_start", "radio_start"]
    first = re.search(r"radio_state\[\] = {\s+(\S+)f,", source)[1]
    assert float.fromhex(first) == np.float32(0.02)
    with pytest.raises(ValueError, match="identifier"):
        cbss.NS().fit(mixed(100, 2)).to_c("a */ b")
