"""No start or mishap does lasting harm to a safe form."""

import numpy as np
import pytest
from scipy.signal import firwin, lfilter, upfirdn, windows
from support import SAFE, each, index_db, mild_mixture, sources

import cbss

SAMPLES = 40_000
A = mild_mixture(3) @ [[1, 0.5, 0], [0, 1, 0.5], [0.5, 0, 1]]
TALL = np.vstack([A, [1, -0.5, 0.2], [0.3, 0.4, -1], [-0.6, 0.8, 0.5]])
T = np.arange(SAMPLES)[:, None]
NOISE = np.random.default_rng(9).normal(size=(SAMPLES, 3))
FIRST = np.array([True, False, False])


def during(start, stop):
    return (start <= T) & (stop > T)


def integers(x, peak):
    return np.round(x * peak / abs(x).max()).astype(np.int16)


MISHAPS = {
    "tiny first sample": lambda s: np.where(T == 0, 1e-14 * s, s) @ A.T,
    "fade-in": lambda s: (s * np.minimum(1, T / 2000) ** 4) @ A.T,
    "loud start": lambda s: np.where(T < 500, 1e5 * s, s) @ A.T,
    "pop in one channel": lambda s: s @ A.T + 1e3 * NOISE * (during(0, 200) & FIRST),
    "late source": lambda s: np.where(during(0, 27_000) & FIRST, 0, s) @ A.T,
    "late source, 16 bits": lambda s: integers((s * ~(during(0, 9000) & FIRST)) @ A.T, 30_000),
    "all start late": lambda s: (s * (T > 9000)) @ A.T + 1e-3 * NOISE,
    "all pause": lambda s: (s * ~during(8000, 20_000)) @ A.T + 1e-2 * NOISE,
    "packets": lambda s: (s * (T % 2500 < 1500)) @ A.T + 1e-2 * NOISE,
    "packets, long pauses": lambda s: (s * ((T + 1000) % 4000 < 1000)) @ A.T + 1e-2 * NOISE,
    "a source pauses": lambda s: (s * ~(during(8000, 24_000) & FIRST)) @ A.T,
    "late source in noise": lambda s: (s * ~(during(0, 12_000) & FIRST)) @ A.T + 0.03 * NOISE,
    "long artefact": lambda s: s @ A.T + 10 * NOISE[:, :1] * during(8000, 12_000) * [1, -1, 0.5],
    "long artefact in one channel": lambda s: (
        s @ A.T + 300 * NOISE * (during(8000, 12_000) & FIRST)
    ),
    "long artefact in all": lambda s: s @ A.T + 300 * NOISE * during(8000, 12_000),
    "a channel's gain falls": lambda s: s @ A.T * (1 + 2 * (during(0, 15_000) & FIRST)),
    "another mixture first": lambda s: np.where(T < 15_000, s @ A, s @ A.T),
    "knocks": lambda s: s @ A.T + 1e3 * NOISE[:, :1] * (T % 9000 > 8980) * [1, -1, 0.5],
    "five times louder": lambda s: np.where(T > 15_000, 5 * s, s) @ A.T,
    "dropout from an offset": lambda s: (s @ A.T + 300) * ~(during(9000, 15_000) & FIRST),
    "artefact": lambda s: s @ A.T + 1e3 * NOISE * (during(20_000, 20_100) & FIRST),
    "outliers": lambda s: np.where(NOISE > 3.2, -9999, s @ A.T),
    "quiet integers": lambda s: integers(s @ A.T, 100),
    "offset step": lambda s: s @ A.T + [20, -5, 2] * (T > 17_000),
    "drift": lambda s: s @ A.T + [6, -4, 3] * T / SAMPLES,
}


def blown_up(y):
    """The share of samples."""
    return np.mean(abs(y).max(1) > 100)


@each(SAFE)
@pytest.mark.parametrize("law", ["uniform", "Laplace"])
@pytest.mark.parametrize("mishap", MISHAPS)
def test_it_separates_after(kind, law, mishap):
    x, separator = MISHAPS[mishap](sources(law, SAMPLES, 3, seed=4)), kind()
    y = np.vstack([separator.process(block) for block in np.split(x, 40)])
    assert index_db(separator, A) < -18
    assert blown_up(y) < 0.01
    loud_values = np.quantile(abs(y[-2500:]), 0.9, axis=0)
    assert 0.8 < loud_values.min() <= loud_values.max() < 3


@each(SAFE)
@pytest.mark.parametrize("condition", [3, 100])
def test_no_direction_of_a_long_artefact_leaves_an_output_deaf(kind, condition):
    for seed in range(8):
        rng = np.random.default_rng(seed)
        left, right = np.linalg.qr(rng.normal(size=(2, 3, 3)))[0]
        mixing = left * np.geomspace(1, 1 / condition, 3) @ right
        artefact = 10 * NOISE[:, :1] * during(8000, 12_000) * rng.normal(size=3)
        x = sources("Laplace", SAMPLES, 3, seed) @ mixing.T + artefact
        assert index_db(kind().partial_fit(x), mixing) < -18


@each([cbss.OnlineICA, cbss.PWS, cbss.EASI])
def test_the_others_stay_apart_when_a_source_stops(kind):
    s = sources("uniform", SAMPLES, 3) * ~(during(15_000, SAMPLES) & FIRST)
    shares = np.sort((kind().partial_fit(s @ A.T).components_ @ A[:, 1:]) ** 2, axis=0)
    assert (shares[-2] < 0.01 * shares[-1]).all()


@each(SAFE)
@pytest.mark.parametrize("steady", [0, 8000])
def test_steps_of_level_do_not_mix_oversampled_symbols(kind, steady):
    for seed in range(3):
        symbols = sources("4-PAM", SAMPLES // 4, 6, seed).view(complex)
        s = upfirdn(firwin(33, 1 / 4), symbols, 4, axis=0)[:SAMPLES]
        loud = (steady <= T) & (T // 2000 % 2 == 0)
        assert index_db(kind().partial_fit(np.where(loud, 4 * s, s) @ A.T), A) < -15


@each(SAFE)
def test_packets_of_500_symbols(kind):
    s = sources("uniform", SAMPLES, 3) * (T % 3000 < 500)
    assert index_db(kind().fit(s @ A.T + 0.1 * NOISE), A) < -18


@each(SAFE)
def test_sparse_sources_are_not_taken_for_outliers(kind):
    s = sources("Laplace", SAMPLES, 3) * (np.random.default_rng(0).random((SAMPLES, 3)) < 0.003)
    assert index_db(kind().partial_fit((s + 1e-3 * NOISE) @ A.T), A) < -20


@each(SAFE)
@pytest.mark.parametrize("width", [2, 4])
def test_noise_between_rare_pulses_does_not_rule_the_fit(kind, width):
    rng, pulse = np.random.default_rng(0), np.diff(windows.gaussian(8 * width, width))
    onsets = rng.normal(size=(60_000, 3)) * (rng.random((60_000, 3)) < 0.001)
    x = lfilter(pulse, 1, onsets, axis=0) @ A.T
    x += 0.03 * x.std() * rng.normal(size=x.shape)
    assert index_db(kind().partial_fit(x), A) < -22


@each(SAFE)
@pytest.mark.parametrize("memory", [None, 5000])
def test_noise_in_a_long_pause_undoes_nothing(kind, memory):
    separator, rng = kind(memory=memory), np.random.default_rng(2)
    separator.process(sources("Laplace", SAMPLES, 3) @ A.T + 0.02 * NOISE)
    y = separator.process(0.02 * rng.normal(size=(10 * SAMPLES, 3)))
    assert index_db(separator, A) < -18
    assert y.std() < 0.2
    assert separator.problem_ is None


@each(SAFE)
def test_a_signal_that_turns_quiet_is_no_pause(kind):
    x = sources("uniform", SAMPLES, 3) @ A.T * np.where(T < 2000, 100, 1)
    assert kind().process(x)[-2000:].std() > 0.8


@each(SAFE)
def test_steady_sources_never_set_the_clock_back(kind):
    separator = kind()
    for block in np.split(sources("Laplace", 400_000, 3) @ A.T, 4):
        age = separator.partial_fit(block)._stream.stages[-1].fields["guard.age"]
        assert age > 0.8 * separator.n_samples_seen_


@each(SAFE)
@pytest.mark.parametrize("mixing", [A, TALL], ids=["square", "tall"])
def test_a_long_lead_of_noise_does_not_use_up_the_step(kind, mixing):
    s = np.vstack([np.zeros((100_000, 3)), sources("uniform", 30_000, 3)])
    x = s @ mixing.T + 0.1 * np.random.default_rng(1).normal(size=(len(s), len(mixing)))
    assert index_db(kind(n_sources=3).partial_fit(x), mixing) < -20


@each(SAFE)
@pytest.mark.parametrize("dead", [(0, 20_000), (10_000, 20_000), (20_000, SAMPLES)])
def test_spare_channels_may_come_and_go(kind, dead):
    x = sources("Laplace", SAMPLES, 3) @ TALL.T + 3
    x += 0.05 * np.random.default_rng(1).normal(size=x.shape)
    gone = during(*dead) & (np.arange(6) < 2)
    separator = kind(n_sources=3).partial_fit(np.where(gone, 0, x))
    assert index_db(separator, TALL * ~gone[-1:].T) < -20


def interrupted(kind, dtype, spoil):
    """Runs through a million spoilt samples, and returns the outputs from then on."""
    s, separator = sources("uniform", 1_020_000, 3).astype(dtype), kind(memory=500)
    x = s @ A.T.astype(dtype)
    x[10_000:-10_000] = spoil(s[10_000:-10_000], x[10_000:-10_000])
    separator.process(x[:10_000])
    order = abs(separator.components_ @ A).argmax(1)
    y = separator.process(x[10_000:])
    assert index_db(separator, A) < -15
    return y, (order == abs(separator.components_ @ A).argmax(1)).all()


@each(SAFE)
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_dead_channel_leaves_no_trace(kind, dtype):
    y, same_order = interrupted(kind, dtype, lambda s, x: x * ~FIRST)
    assert abs(y).max() < 10
    assert same_order


@each(SAFE)
@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("what", ["a source stops", "a channel fades away"])
def test_outputs_are_back_in_range_soon_after(kind, dtype, what):
    def spoil(s, x):
        fading = np.exp(-np.arange(len(x))[:, None] / 300 * FIRST)
        return (s * ~FIRST) @ A.T if what == "a source stops" else x * fading

    y, _ = interrupted(kind, dtype, spoil)
    assert blown_up(y[:-10_000]) == blown_up(y[-9500:]) == 0


@each(SAFE)
def test_a_rise_that_would_overflow_is_not_refused(kind):
    x = (sources("uniform", 30_000, 3) @ A.T).astype("float32")
    separator = kind().partial_fit(1e-20 * x[:5000])
    assert blown_up(separator.process(1e20 * x)) < 0.01
    assert index_db(separator, A) < -20


@each(SAFE)
@pytest.mark.parametrize("n_sources", [None, 3])
@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_units_do_not_matter(kind, n_sources, dtype):
    mixing = np.random.default_rng(0).normal(size=(5 if n_sources else 3, 3))
    x = sources("Laplace", 10_000, 3) @ mixing.T
    x = (x + 0.1 * np.random.default_rng(1).normal(size=x.shape) + 2).astype(dtype)
    units = np.array([2.0**-30, 1, 2.0**25, 2.0**-3, 2.0**9], dtype)[: len(mixing)]
    plain, scaled = kind(n_sources=n_sources), kind(n_sources=n_sources)
    y = plain.process(x)
    np.testing.assert_array_equal(scaled.process(x * units), y)
    np.testing.assert_allclose(
        scaled.inverse_transform(y) / units, plain.inverse_transform(y), 0, 1e-3
    )


@each(SAFE)
def test_a_channel_of_pure_noise_does_not_displace_a_source(kind):
    mixing = np.vstack([np.zeros(3), A, [1, -1, 0.5], [0.3, 1, -1]])
    s, noise = sources("uniform", 20_000, 3), np.random.default_rng(0).normal(size=(20_000, 6))
    x = s @ mixing.T + [50, 0.05, 0.05, 0.05, 0.05, 0.05] * noise
    separator = kind(n_sources=3).fit(x)
    assert abs(np.corrcoef(separator.transform(x).T, s.T)[:3, 3:]).max(0).min() > 0.99
    found = separator.mixing_[1:] @ separator.components_ @ mixing
    np.testing.assert_allclose(found, mixing[1:], atol=0.02)


def errors_db(separator, x, s, mixing):
    """Of the second half of the outputs, and of what the matrices alone would have given."""
    run, late = separator.process_with_trajectory(x), slice(len(x) // 2, None)
    B = run.demixing[len(x) // 2 - 1 : -1]
    C = B @ mixing
    wanted = np.einsum("tik,tk->ti", C * (abs(C) == abs(C).max(2, keepdims=True)), s[late])
    uncentred = np.einsum("tik,tk->ti", B, x[late] - x.mean(0).round())
    return [10 * np.log10(np.mean((y - wanted) ** 2)) for y in (run.outputs[late], uncentred)]


@each(SAFE)
@pytest.mark.parametrize("memory", [16, 200, 3000, None])
def test_centring_costs_a_zero_mean_signal_nothing(kind, memory):
    s = sources("binary", 10_000, 3)
    centred, plain = errors_db(kind(memory=memory), s @ A.T + 0.003 * NOISE[:10_000], s, A)
    assert centred < plain + 0.5


@each(SAFE)
@pytest.mark.parametrize("memory", [200, None])
@pytest.mark.parametrize("offset", [0.3, 1000])
def test_an_offset_is_removed_and_so_is_its_change(kind, memory, offset):
    x = sources("uniform", SAMPLES, 3) @ A.T + offset * np.where(T < 20_000, 1, -2)
    y = kind(memory=memory).process(x)
    assert abs(y[15_000:20_000].mean(0)).max() < 0.06
    assert abs(y[25_000:].mean(0)).max() < 0.06


@pytest.mark.parametrize("kind", [cbss.EASI, cbss.PWS])
@pytest.mark.parametrize("memory", [None, 2000])
def test_each_output_has_its_own_sign_of_kurtosis(kind, memory):
    s = np.hstack([sources("uniform", SAMPLES, 3), sources("Laplace", SAMPLES, 3, seed=1)])
    mixing = np.linalg.qr(np.random.default_rng(0).normal(size=(6, 6)))[0]
    assert index_db(kind(memory=memory).fit(s @ mixing.T), mixing) < -15
