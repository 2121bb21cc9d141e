"""Fixed point: the same words everywhere, and the arithmetic of an independent library."""

import pickle

import numpy as np
import pytest
from apytypes import APyFixedArray, OverflowMode, QuantizationMode
from support import assert_same_bits, index_db, mild_mixture, mixed
from written import Lagged, Mine

import cbss
from cbss import FixedPoint
from cbss.papers.macchi_moreau import MIXTURES
from cbss.rules import HeraultJutten, MultiUserCMA, NonlinearPCA

PUBLISHED = [cbss.NS.as_published, cbss.PWS.as_published, cbss.EASI.as_published]
NS, X = PUBLISHED[0], mixed(2000, 2)
STUDY = {"mixing": mild_mixture(2), "sources": "4-PAM", "trials": 20, "samples": 150}

# Many of these tests overload their words on purpose.
pytestmark = pytest.mark.filterwarnings(
    "ignore::cbss.SaturationWarning", "ignore::cbss.PrecisionWarning"
)


def of_two(function, **settings):
    class Function(cbss.Rule):
        def start(self, n):
            return {"B": np.eye(1, n)}

        def update(self, state, x):
            return function(x[0], x[1]), state

    return FixedPoint(Function(), **settings)


@pytest.mark.parametrize("rounding", ["nearest", "truncate"])
@pytest.mark.parametrize("operation", [np.add, np.subtract, np.multiply])
@pytest.mark.parametrize("word", [(12, 8), (9, 9), (32, 29)])
def test_basic_operations_agree_with_apytypes(operation, rounding, word):
    x = np.random.default_rng(0).integers(-(2**15), 2**15, (3000, 2)) / 2**13
    x[:4] = [[-4, -4], [-4, 4 - 2**-13], [0, 0], [4 - 2**-13] * 2]
    fixed = of_two(operation, rounding=rounding, formats={"x": (16, 13), "y": word}).calibrate(x)
    a, b = (APyFixedArray.from_float(column.copy(), int_bits=3, frac_bits=13) for column in x.T)
    exact = {np.add: a + b, np.subtract: a - b, np.multiply: a * b}[operation]
    mode = QuantizationMode.RND if rounding == "nearest" else QuantizationMode.TRN
    expected = exact.cast(
        bits=word[0], frac_bits=word[1], quantization=mode, overflow=OverflowMode.SAT
    )
    np.testing.assert_array_equal(fixed.process(x)[:, 0], expected.to_numpy())
    saturated = abs(expected.to_numpy() - exact.to_numpy()) > 2.0 ** -word[1]
    assert saturated.sum() <= fixed.saturations_["y"] <= saturated.sum() + 10


@pytest.mark.parametrize("bits", [10, 16, 32])
@pytest.mark.parametrize(
    ("function", "units"),
    [(np.divide, 1), (lambda a, b: np.sqrt(b), 0.5), (lambda a, b: np.floor(a), 0)],
)
def test_routines_are_within_their_stated_error(function, units, bits):
    x = np.random.default_rng(0).integers([-250, 30], 250, (2000, 2)) / 64
    fixed = of_two(function, bits=bits).calibrate(x)
    error = abs(fixed.process(x)[:, 0] - function(*x.T)).max()
    assert error <= (units if bits < 32 else np.ceil(units)) * 2.0 ** -fixed.formats_["y"].fraction


@pytest.mark.parametrize("name", ["tanh", "exp", "log", "sin", "arctan"])
def test_tables_are_within_two_units(name):
    x = np.random.default_rng(0).integers(2**9, 2**14, (2000, 2)) / 2**12
    fixed = of_two(lambda a, b: getattr(np, name)(a)).calibrate(x)
    error = abs(fixed.process(x)[:, 0] - getattr(np, name)(x[:, 0])).max()
    assert error <= 2 * 2.0 ** -fixed.formats_["y"].fraction
    assert "within 2 units" in fixed.table() or "within 1 units" in fixed.table()


def test_a_table_is_checked_where_few_arguments_fall():
    x = np.random.default_rng(0).uniform(-1, 1, (500, 2)) * [3, 1.5]
    fixed = of_two(lambda a, b: np.tanh(b), headroom=3).calibrate(x)
    np.testing.assert_allclose(fixed.process(x)[:, 0], np.tanh(x[:, 1]), atol=0.002)


def test_losses_are_told():
    with pytest.warns(cbss.PrecisionWarning, match="differs from floating point"):
        FixedPoint(NS(), bits=6, state_bits=6).calibrate(X)
    with pytest.warns(cbss.SaturationWarning, match="has saturated"):
        FixedPoint(NS()).calibrate(X).process(4 * X)
    with pytest.warns(cbss.SaturationWarning, match="headroom"):
        cbss.sweep(FixedPoint(NS(), headroom=-1), **STUDY)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("given", [np.int32, np.int64, np.ndarray.tolist])
def test_integers_of_any_type_are_the_same_words(given):
    words = np.round(X * 2**13).astype(np.int16)
    fixed = FixedPoint(NS(), bits=12).calibrate(words)
    assert_same_bits(fixed.process(words), fixed.calibrate(given(words)).process(given(words)))


@pytest.mark.parametrize(
    ("kind", "dtype", "settings"),
    [
        *((kind, "float64", {}) for kind in [*PUBLISHED, Lagged, HeraultJutten]),
        (PUBLISHED[2], "complex64", {}),
        (NS, "float32", {"bits": 32, "rounding": "truncate"}),
        (NonlinearPCA, "float64", {"bits": 32}),
        (NonlinearPCA, "float64", {"bits": 9, "state_bits": 14, "headroom": -1}),
    ],
)
def test_streams_and_sweeps_have_the_twins_bits(kind, dtype, settings):
    x = mixed(300, 2, dtype)
    fixed = FixedPoint(kind(), **settings).calibrate(x)
    x[-20:] *= 30  # it saturates
    y, twin = np.vstack(list(map(fixed.process, np.split(x, 3)))), cbss.reference.process(fixed, x)
    assert_same_bits(y, twin.outputs)
    assert_same_bits(fixed.components_, twin.demixing)
    assert fixed.saturations_["x"] > 10
    if settings.get("bits", 16) >= 16:
        np.testing.assert_allclose(y[:-20], kind().process(x[:-20]), atol=0.01)
    study = STUDY | {"dtype": dtype, "snr_db": 20}
    ours, twin = (run(fixed, **study) for run in (cbss.sweep, cbss.reference.sweep))
    assert_same_bits(ours._tally.totals, twin._tally.totals)


def test_every_instruction_set_and_any_threads(instruction_set):
    fixed, study = FixedPoint(NS(), headroom=-1), STUDY | {"trials": 70}
    ours, twin = (
        cbss.sweep(fixed, threads=2, progress=True, **study),
        cbss.reference.sweep(fixed, **study),
    )
    assert_same_bits(ours._tally.totals, twin._tally.totals)
    assert ours.saturated.any()


@pytest.mark.parametrize("kind", PUBLISHED)
def test_sixteen_bits_settle_within_a_decibel_on_the_papers_cases(kind):
    grid = {"sources": ["binary", "4-PAM"], "mixing": MIXTURES}
    floating, fixed = cbss.sweep(
        [kind(), FixedPoint(kind())], grid=grid, samples=6000, trials=100
    ).steady_state()
    assert abs(10 * np.log10(fixed / floating)).max() < 1


def test_the_formats_hold_the_hardest_of_random_mixtures():
    study = {"mixing": cbss.RandomMixing(2), "sources": "4-PAM", "snr_db": 30, "samples": 4000}
    easi = PUBLISHED[2]()
    floating, fixed = cbss.sweep([easi, FixedPoint(easi)], trials=256, **study).steady_state()
    assert abs(10 * np.log10(fixed / floating)) < 0.5


def test_word_lengths_and_the_separators_settings_are_grid_axes(tmp_path):
    grid, study = {"bits": [6, 16], "step": [0.005]}, STUDY | {"samples": 3000}
    cbss.sweep(FixedPoint(Mine(step=0.1)), grid=grid, **study).save(tmp_path / "result")
    result = cbss.load(tmp_path / "result")
    assert result.steady_state()[0] > 1.5 * result.steady_state()[1]
    assert_same_bits(result.mean[1, 0], cbss.sweep(FixedPoint(Mine()), **study).mean)
    assert result.replay(0, bits=16, step=0.005).separation_index[-1] < 0.05


def test_the_shortest_words():
    study = STUDY | {"samples": 3000, "trials": 64}
    found = cbss.shortest_words(PUBLISHED[2](), 0.5, **study)
    bits, state_bits = found.separator.bits, found.separator.state_bits
    assert (found.loss_db <= 0.5, 5 < bits <= state_bits < 20) == (True, True)
    fewer = cbss.sweep(
        [PUBLISHED[2](), FixedPoint(PUBLISHED[2](), bits - 1)], **study
    ).steady_state()
    assert fewer[1] > 10**0.05 * fewer[0]
    assert "int16_t x[2]" in found.separator.to_c()


def test_int16_input_is_words():
    words = np.round(X * 2**13).astype(np.int16)
    fixed = FixedPoint(NS()).fit(words)
    assert fixed.formats_["x"] == (16, 13)
    assert index_db(fixed, mild_mixture(2)) < -20
    y = FixedPoint(NS(), formats=fixed.formats_).calibrate(X).process(words / 2**13)
    assert_same_bits(fixed.reset().process(words), y)


@pytest.mark.parametrize("separator", [NS(), MultiUserCMA(n_sources=1)])
def test_files_and_pickles(separator, tmp_path):
    fixed = FixedPoint(separator, formats={"y": (12, 9)}).fit(X[:1000])
    fixed.save(tmp_path / "fixed")
    copies = cbss.load(tmp_path / "fixed"), pickle.loads(pickle.dumps(fixed))
    y = fixed.process(X[1000:])
    for each in copies:
        assert_same_bits(each.process(X[1000:]), y)
        assert each.table() == fixed.table()


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (lambda: FixedPoint(cbss.NS()), "as_published"),
        (lambda: FixedPoint(NS(), bits=33), "at most 32"),
        (lambda: FixedPoint(NS(), rounding="up"), "truncate"),
        (lambda: FixedPoint(NS()).process(X), "calibrate"),
        (lambda: FixedPoint(NS()).fit((X * 2**20).astype(int)), "need more"),
        (lambda: FixedPoint(NS()).fit(X.astype("u2")), "midpoint"),
        (lambda: FixedPoint(NS()).fit(0 * X), "all zero"),
        (lambda: FixedPoint(NS(), formats={"x": 12}), "bits, fraction bits"),
        (lambda: FixedPoint(NS()).fit(1e3 * X), "diverges in floating point"),
        (
            lambda: FixedPoint(NS(), formats={"G": (8, 4)}).fit(X),
            "names G, but the values are x, y",
        ),
        (lambda: FixedPoint(NS()).calibrate(X).process(mixed(5, 3)), "calibrated on 2 real"),
        (lambda: cbss.sweep(FixedPoint(NS()), mixing=np.eye(3, 2)), "subspace stage"),
    ],
)
def test_mistakes(mistake, cause):
    with pytest.raises((ValueError, TypeError, ArithmeticError), match=cause):
        mistake()
