"""MNE's Raw and Epochs go in, and MNE's ICA comes out."""

import pickle

import matplotlib.pyplot as plt
import mne
import numpy as np
import pytest
from eeg import BLINK_CHANNEL, NAMES, simulated

import cbss


@pytest.fixture(autouse=True)
def quiet():
    with mne.use_log_level("error"):
        yield
    plt.close("all")


@pytest.fixture
def raw():
    return simulated()[0]


def assert_same(ours, theirs):
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=1e-9 * abs(theirs).max())


@pytest.mark.parametrize("kind", [cbss.ICA, cbss.CorrelationMatching, cbss.OnlineICA])
@pytest.mark.filterwarnings("ignore::cbss.SeparabilityWarning")  # 8 sources, and 6 outputs
def test_bad_channels_and_segments_take_no_part(kind, raw):
    good = raw.get_data(NAMES[:-1])
    expected = kind(n_sources=6).fit(np.hstack([good[:, :1000], good[:, 1500:]]).T)
    raw[:, 1000:1500] = np.nan
    raw[NAMES[-1]] = 1.0
    raw.info["bads"] = NAMES[-1:]
    raw.set_annotations(mne.Annotations(10, 5, "BAD_motion"))
    model = kind(n_sources=6).fit(raw)
    np.testing.assert_allclose(model.components_, expected.components_, rtol=1e-6)
    assert np.isnan(model.transform(raw)).any(1).nonzero()[0].tolist() == list(range(1000, 1500))


def test_blinks_are_found_and_removed():
    raw, without_blinks = simulated()
    before, model = raw.get_data(), cbss.ICA().fit(raw)
    assert model.sources_like(raw, "EOG") == model.sources_like(raw, BLINK_CHANNEL) == [0]
    cleaned = model.clean(raw, [0])
    assert (cleaned.get_data(NAMES) - without_blinks).std(1).max() < 0.1 * without_blinks.std()
    np.testing.assert_array_equal(cleaned.get_data(["EOG", "STI"]), before[-2:])
    np.testing.assert_array_equal(raw.get_data(), before)


def test_arrays_are_cleaned_alike(raw):
    x = raw.get_data(NAMES).T
    model = cbss.ICA().fit(x)
    assert model.sources_like(x, x[:, 0]) == [0]
    assert_same(model.clean(x, [0, 2]), model.clean(raw, [0, 2]).get_data(NAMES).T)
    with pytest.raises(ValueError, match="reference has shape"):
        model.sources_like(x, x[1:, 0])


def epochs(raw):
    return mne.make_fixed_length_epochs(raw, 2.0)


def average_reference(raw):
    raw.set_eeg_reference(projection=True).apply_proj()
    return raw


def bad_after_the_reference(raw):
    average_reference(raw).info["bads"] = ["Cz"]
    return raw


def two_types(raw):
    raw[NAMES[:3]] = 1e-8 * raw.get_data(NAMES[:3])
    return raw.set_channel_types(dict.fromkeys(NAMES[:3], "mag"), on_unit_change="ignore")


@pytest.mark.parametrize("sources", [None, 4])
@pytest.mark.parametrize(
    "prepare", [mne.io.RawArray.copy, epochs, average_reference, bad_after_the_reference, two_types]
)
def test_mne_applies_it_as_we_do(raw, prepare, sources, tmp_path):
    x = prepare(raw)
    model = cbss.ICA(sources).fit(x)
    model.to_mne().save(tmp_path / "the-ica.fif")
    for ica in model.to_mne(), mne.preprocessing.read_ica(tmp_path / "the-ica.fif"):
        assert_same(model.transform(x), ica.get_sources(x).get_data().swapaxes(-1, -2))
        theirs = ica.apply(x.copy().load_data(), exclude=[0, 2])
        for name in ica.ch_names:
            assert_same(model.clean(x, [0, 2]).get_data([name]), theirs.get_data([name]))
        ratios = (ica.get_components() / model.mixing_)[-4:]
        np.testing.assert_allclose(ratios, ratios[0, 0], rtol=1e-6)


def test_mne_s_tools_work(raw):
    ica = cbss.ICA().fit(raw).to_mne()
    assert isinstance(ica, mne.preprocessing.ICA)
    assert ica.find_bads_eog(raw, measure="correlation", threshold=0.8)[0] == [0]
    assert ica.get_explained_variance_ratio(raw)["eeg"] == pytest.approx(1)
    assert len(ica.plot_components(show=False).axes) == len(NAMES)
    report = mne.Report()
    report.add_ica(ica, "ours", inst=None)
    assert "cbss" in "".join(report.html)


def test_channels_are_found_by_name_after_a_pickle(raw):
    model = cbss.ICA().fit(raw)
    again, shuffled = pickle.loads(pickle.dumps(model)), raw.copy()
    shuffled.reorder_channels(raw.ch_names[::-1])
    assert_same(again.transform(shuffled), model.transform(raw))
    assert_same(
        again.to_mne(shuffled.info).get_sources(shuffled).get_data().T, model.transform(raw)
    )
    with pytest.raises(ValueError, match=r"to_mne\(raw.info\)"):
        again.to_mne()


def test_mistakes_are_named(raw):
    model = cbss.ICA().fit(raw)
    with pytest.raises(ValueError, match="lacks channels that were fitted: Cz"):
        model.transform(raw.copy().drop_channels("Cz"))
    with pytest.raises(TypeError, match="only fit, transform and clean"):
        cbss.OnlineICA().process(raw)
    with pytest.raises(ValueError, match="all of it is marked as bad"):
        cbss.ICA().fit(raw.copy().set_annotations(mne.Annotations(0, 60, "bad")))
    raw.info["bads"] = ["Cz"]
    with pytest.raises(ValueError, match="as bad that were fitted: Cz"):
        model.clean(raw, [0])


def test_blinks_in_a_real_eeg(data):
    raw = mne.io.read_raw_edf(next(data.glob("eeg/*.edf")), preload=True).filter(1, None)
    model = cbss.ICA().fit(raw)
    blinks = model.sources_like(raw, "Fpz.")
    assert blinks[0] in model.to_mne().find_bads_eog(raw, "Fpz.")[0]
    assert model.clean(raw, blinks).get_data("Fpz.").std() < 0.5 * raw.get_data("Fpz.").std()
