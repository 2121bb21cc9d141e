import pickle
import tracemalloc

import numpy as np
import pytest
from scipy import signal
from support import assert_same_bits, index_db, mild_mixture, random_mixtures, sources, with_noise

import cbss
from cbss import CorrelationMatching
from cbss.papers.speech_like import speech_like

A = random_mixtures(3, 1)[0]
VOICES = speech_like(40_000, 3)


def coloured(poles, samples=30_000):
    noise = np.random.default_rng(0).normal(size=(len(poles), samples))
    s = np.column_stack([signal.lfilter([1], [1, -p], row) for p, row in zip(poles, noise)])
    return s / s.std(0)


@pytest.mark.parametrize("n", [2, 4, 6])
@pytest.mark.parametrize(("snr_db", "limit"), [(np.inf, -65), (20, -42), (10, -30)])
def test_speech(readers, n, snr_db, limit):
    s = np.column_stack([voice / voice.std() for voice in readers[:n]])
    fits = [
        (CorrelationMatching().fit(with_noise(s @ M.T, snr_db)), M) for M in random_mixtures(n, 5)
    ]
    assert np.median([index_db(*fit) for fit in fits]) < limit


def test_blinks(data):
    import edfio

    edf = edfio.read_edf(data / "eeg" / "S003R01.edf")
    raw = np.column_stack([channel.data for channel in edf.signals])
    x = signal.sosfiltfilt(signal.butter(4, 1, "highpass", fs=160, output="sos"), raw, axis=0)
    fpz = x[:, edf.labels.index("Fpz.")]
    for recording in x, x - x.mean(1, keepdims=True):
        y = CorrelationMatching().fit_transform(recording)
        assert abs(np.corrcoef(y.T, fpz)[-1, :-1]).max() > 0.9
    assert y.shape[1] == 63


def test_mother_and_fetus():
    time = np.arange(2500) / 250
    beats = [
        np.exp(-((((time * hertz) % 1 - 0.5) / width) ** 2))
        for hertz, width in [(1.3, 0.03), (2.2, 0.02)]
    ]
    s = np.column_stack([*beats, np.sin(2 * np.pi * 50 * time)])
    assert index_db(CorrelationMatching().fit(with_noise(s / s.std(0) @ A.T, 40)), A) < -30


@pytest.mark.parametrize("snr_db", [np.inf, 20])
def test_one_stationary_gaussian_source(snr_db):
    s = np.column_stack([VOICES[:, :2], np.random.default_rng(5).normal(size=len(VOICES))])
    assert index_db(CorrelationMatching().fit(with_noise(s @ A.T, snr_db)), A) < -25


def test_lags_are_used_only_where_power_does_not_tell():
    assert CorrelationMatching().fit(VOICES @ A.T).lags_ == [0]
    model = CorrelationMatching().fit(coloured([0.9, 0.5, -0.3]) @ A.T)
    assert len(model.lags_) > 1
    assert index_db(model, A) < -30


def test_complex_tones_of_opposite_frequency():
    s = np.exp(1j * np.outer(np.arange(5000), [0.3, -0.3, 1.1]))
    M = mild_mixture(3, "complex128")
    assert index_db(CorrelationMatching().fit(s @ M.T), M) < -40


@pytest.mark.parametrize("law", ["uniform", "binary"])
def test_alike_sources_are_named(law):
    s = np.column_stack([3 * VOICES[:, 0], sources(law, len(VOICES), 2)])
    with pytest.warns(cbss.SeparabilityWarning, match="sources 1 and 2 cannot be told apart"):
        CorrelationMatching().fit(s @ A.T)


@pytest.mark.filterwarnings("ignore::cbss.SeparabilityWarning")
@pytest.mark.parametrize(("n_frames", "lags"), [(8, [0]), (1, [1, 2, 3]), (4, [0, 1, 2])])
def test_the_textbook_methods(n_frames, lags):
    x = (VOICES[:8000] + coloured([0.9, 0.5, -0.3], 8000)) @ A.T + 7
    z = x - x.mean(0)
    values, vectors = np.linalg.eigh(z.T @ z / len(z))
    Q = (vectors / np.sqrt(values)).T
    R = [
        f[lag:].T @ f[: len(f) - lag] / (len(f) - lag)
        for f in np.split(z @ Q.T, n_frames)
        for lag in lags
    ]
    W = cbss.joint_diagonalize(R, "orthogonal", start=np.eye(3)).demixing @ Q
    model = CorrelationMatching(n_frames=n_frames, lags=lags, criterion="orthogonal").fit(x)
    assert cbss.separation_index(W @ model.mixing_) < 1e-14


@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_dead_duplicated_and_extra_channels(dtype):
    M = np.vstack([A, A[0], np.zeros(3), A.sum(0)])
    x = (VOICES @ M.T + 50).astype(dtype)
    model = CorrelationMatching().fit(x)
    assert (model.rank_, model.components_.shape, model.components_.dtype) == (3, (3, 6), dtype)
    assert index_db(model, M) < -50
    np.testing.assert_allclose(model.inverse_transform(model.transform(x)), x, atol=1e-3)
    with pytest.raises(ValueError, match="rank 3"):
        CorrelationMatching(n_sources=4).fit(x)


def test_fewer_sources_than_noisy_sensors():
    M = np.random.default_rng(0).normal(size=(8, 3))
    assert index_db(CorrelationMatching(n_sources=3).fit(with_noise(VOICES @ M.T, 20)), M) < -35


@pytest.mark.parametrize("offset", [0, 1000])
def test_digital_silence(offset):
    x = VOICES @ A.T + offset
    x[:5000] = x[20_011:23_000] = 0
    assert index_db(CorrelationMatching().fit(x), A) < -50


def test_variance_order_and_sign_do_not_depend_on_the_channels():
    x = VOICES @ (A * [1, 5, 2]).T + 3
    y = CorrelationMatching().fit_transform(x)
    np.testing.assert_allclose([y.mean(0), y.std(0)], [[0] * 3, [1] * 3], atol=1e-9)
    assert list(abs(y.T @ VOICES).argmax(1)) == [1, 2, 0]
    for other in x[:, ::-1], 1e-15 * x, (1e12 * x).astype("float32"):
        np.testing.assert_allclose(CorrelationMatching().fit_transform(other), y, atol=0.01)


def test_an_artefact_can_be_left_out():
    x = VOICES @ (A * [9, 1, 1]).T
    model = CorrelationMatching().fit(x)
    cleaned = model.inverse_transform(model.transform(x), exclude=[0])
    assert np.std(cleaned - VOICES[:, 1:] @ A[:, 1:].T) < 0.03


def test_partial_fit_equals_fit_and_survives_storage(tmp_path):
    x, model = VOICES @ A.T, CorrelationMatching(frame_length=128)
    for chunk in np.split(x, [1, 50, 3001, 20_000]):
        model.partial_fit(chunk).save(tmp_path / "model")
        model = pickle.loads(pickle.dumps(cbss.load(tmp_path / "model")))
    np.testing.assert_allclose(
        model.components_, CorrelationMatching().fit(x).components_, atol=1e-3
    )
    model.save(tmp_path / "model")
    assert_same_bits(cbss.load(tmp_path / "model").transform(x), model.transform(x))


def test_long_streams_merge_their_frames():
    M, model = mild_mixture(16), CorrelationMatching()
    x = speech_like(300_000, 16) @ M.T
    for chunk in np.array_split(x, 37):
        model.partial_fit(chunk)
    assert model.frame_length_ > 500
    assert index_db(model, M) < -40
    np.testing.assert_allclose(model.mean_, x.mean(0), atol=1e-12)


def test_a_large_recording_is_not_copied():
    x = np.tile((VOICES @ A.T * 1000).astype("int16"), (500, 1))
    tracemalloc.start()
    model = CorrelationMatching(threads=2).fit(x)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < x.nbytes / 5
    assert index_db(model, A) < -30
