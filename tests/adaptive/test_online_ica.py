"""What OnlineICA promises beyond the shared tests."""

import itertools

import numpy as np
import pytest
from scipy import signal, stats
from support import F1, HARD, index_db, random_mixtures, sources, with_noise

import cbss
from cbss.papers.speech_like import speech_like


@pytest.mark.parametrize(
    "laws",
    [
        ["binary"] * 2,
        ["binary", "Laplace"],
        ["uniform", "Laplace", "4-PAM", "Laplace"],
        ["binary", "Laplace"] * 4,
    ],
)
def test_any_signs_of_kurtosis(laws):
    n, trials = len(laws), 8000 // len(laws) ** 2
    result = cbss.sweep(
        cbss.OnlineICA(),
        sources=laws,
        mixing=random_mixtures(n, trials),
        trials=trials,
        samples=3000,
    )
    assert result.diverged == 0
    assert result.separated[-1] >= (0.999 if n == 2 else 0.99)


@pytest.mark.parametrize(("law", "samples"), [("binary", 30), ("4-PAM", 60), ("Laplace", 200)])
def test_half_the_trials_reach_20_db_per_pair_early(law, samples):
    study = {
        "mixing": random_mixtures(4, 200),
        "trials": 200,
        "separated_db": -20 + 10 * np.log10(3),
    }
    assert cbss.sweep(cbss.OnlineICA(), sources=law, samples=samples, **study).separated[-1] > 0.5


@pytest.mark.parametrize("laws", ["QPSK", "binary", ["binary", "QPSK", "Laplace"]])
def test_complex_mixtures_need_no_circularity(laws):
    mixing = np.random.default_rng(0).normal(size=(3, 6)).view(complex)
    result = cbss.sweep(cbss.OnlineICA(), sources=laws, mixing=mixing, trials=100, samples=5000)
    assert result.mean[-1] < 1e-3


@pytest.mark.parametrize("law", ["binary", "Laplace"])
def test_recovery_from_an_abrupt_change(law):
    for seed, (A, B) in enumerate(zip(random_mixtures(4, 20, 1), random_mixtures(4, 20, 2))):
        s = sources(law, 8000, 4, seed)
        ica = cbss.OnlineICA(memory=500).fit(np.vstack([s[:3000] @ A.T, s[3000:] @ B.T]))
        assert index_db(ica, B) < -15


def best_sinr(separator, grid, samples=8000, **study):
    result = cbss.sweep(separator, grid=grid, sources="QPSK", trials=64, samples=samples, **study)
    return result.steady_state("sinr_db").max()


def test_fast_fading_is_tracked_as_well_as_by_tuned_easi():
    study = {"mixing": cbss.Fading(2, 2, doppler=5e-4), "snr_db": 25}
    easi = best_sinr(cbss.EASI.as_published(), {"step": [0.016, 0.023, 0.032, 0.045]}, **study)
    assert best_sinr(cbss.OnlineICA(), {"memory": [16, 32]}, **study) > easi


def test_outputs_in_noise_come_near_those_of_mmse():
    study = {"mixing": cbss.Fading(4, 4, doppler=0), "snr_db": 5, "samples": 30_000}
    best = best_sinr(cbss.Oracle("mmse"), {}, **study)
    assert best_sinr(cbss.OnlineICA(), {}, **study) > best - 0.85


@pytest.mark.parametrize("snr_db", [0, 5, 15])
def test_outputs_in_noise_stay_apart(snr_db):
    for seed, A in enumerate(random_mixtures(4, 10)):
        x = with_noise(sources("binary", 40_000, 4, seed) @ A.T, snr_db)
        y = cbss.OnlineICA().process(x)[-10_000:]
        assert abs(np.corrcoef(y.T) - np.eye(4)).max() < 0.3


def test_skewed_sources():
    s = np.random.default_rng(0).exponential(size=(20_000, 2))
    assert index_db(cbss.OnlineICA().fit(s @ HARD.T), HARD) < -30


def test_sources_that_begin_steady_and_gaussian_leave_no_saddle():
    fits = (cbss.OnlineICA().fit(speech_like(30_000, 2, seed) @ HARD.T) for seed in range(100))
    assert max(index_db(ica, HARD) for ica in fits) < -20


def test_every_pair_of_readers(readers):
    for pair in itertools.permutations(readers, 2):
        assert index_db(cbss.OnlineICA().fit(np.column_stack(pair) @ HARD.T), HARD) < -30


def waveforms(rng):
    t = np.linspace(0, 8, 2000)[:, None] * [2, 3, 7] + rng.uniform(0, 7, 3)
    waves = np.column_stack([np.sin(t[:, 0]), signal.square(t[:, 1]), signal.sawtooth(t[:, 2])])
    return waves + 0.2 * rng.normal(size=t.shape)


def heartbeats(rng):
    beats = np.arange(3000)[:, None] % rng.integers([150, 110, 80], [190, 140, 100]) == 75
    shape = np.diff(signal.windows.gaussian(17, 2), 2)
    return signal.lfilter(shape, 1, beats, axis=0) + 0.004 * rng.normal(size=beats.shape)


CORRELATED = {
    "waveforms": waveforms,
    "heartbeats": heartbeats,
    "low-pass": lambda rng: signal.lfilter([1], [1, -0.97], rng.laplace(size=(30_000, 3)), axis=0),
    "resonance": lambda rng: signal.lfilter([1], [1, -1.7, 0.9], rng.random((30_000, 3)), axis=0),
    "oversampled": lambda rng: signal.resample_poly(rng.laplace(size=(3000, 3)), 12, 1),
    "held symbols": lambda rng: rng.choice([-1.0, 1], (600, 3)).repeat(50, 0),
}


@pytest.mark.parametrize("name", CORRELATED)
def test_correlated_samples(name):
    found = []
    for seed, A in enumerate(random_mixtures(3, 10)):
        s = CORRELATED[name](np.random.default_rng(seed))
        found.append(index_db(cbss.OnlineICA().fit(s / s.std(0) @ A.T), A))
    assert np.sort(found)[-2] < -15
    assert np.median(found) < -18


def test_sensor_noise_in_the_innovations_does_not_bias_it():
    s = signal.resample_poly(np.random.default_rng(0).laplace(size=(3000, 2)), 16, 1)
    x = with_noise(s @ F1.T, 25)
    assert index_db(cbss.OnlineICA().fit(x), F1) < -22


def orders(x, A):
    """Which source each output carries, whenever they have been separated for 1000 samples."""
    C = cbss.OnlineICA().process_with_trajectory(x, every=200).demixing @ A
    separated = signal.lfilter(np.ones(5), 1, cbss.md_index(C) < 0.1) == 5
    return {tuple(order) for order in abs(C[separated]).argmax(2)}


@pytest.mark.parametrize("mishap", ["pause", "louder", "step", "dead"])
def test_a_source_keeps_its_output(mishap):
    for seed, A in enumerate(random_mixtures(3, 5)):
        s, middle = sources("Laplace", 30_000, 3, seed), slice(8000, 20_000)
        s[middle] *= {"pause": [0, 1, 1], "louder": 300}.get(mishap, 1)
        x = s @ A.T
        x[middle] += 40 * (mishap == "step")
        x[middle, 1] *= mishap != "dead"
        assert len(orders(x, A)) == 1


def test_a_reader_keeps_an_output(readers):
    for pair in itertools.combinations(readers, 2):
        assert len(orders(np.column_stack(pair) @ HARD.T, HARD)) == 1


def test_a_filtered_eeg(data):
    import mne

    raw = mne.io.read_raw_edf(next(data.glob("eeg/*.edf")), preload=True, verbose=False)
    x, ica = raw.filter(1, None, verbose=False).get_data().T, cbss.OnlineICA()
    assert np.mean(abs(ica.process(x)).max(1) > 100) < 0.01

    def information_removed(B):
        entropies = (stats.differential_entropy(y[:-400]).sum() for y in (x, x @ B.T))
        return next(entropies) - next(entropies) + np.linalg.slogdet(B)[1]

    principal_axes = np.linalg.eigh(np.cov(x.T))[1].T
    assert information_removed(ica.components_) > information_removed(principal_axes) + 1
