"""An EEG goes in, and a cleaned one comes out. MNE and edfio read the results."""

from datetime import datetime, timezone
from pathlib import Path

import edfio
import matplotlib.pyplot as plt
import mne
import numpy as np
import pandas as pd
import pytest
from command import cbss
from scipy.signal import butter, sosfilt
from support import sources

from cbss import ICA, load, plot
from cbss.cli.samples import GoodSamples
from cbss.files.recording import Annotation, Recording

RATE, SAMPLES = 200, 12_000
NAMES = ["Fpz", "Fz", "Cz", "Pz", "Oz"]
TIME = np.arange(SAMPLES) / RATE
RNG = np.random.default_rng(0)
BLINKS = sum(np.exp(-(((TIME - at) / 0.1) ** 2)) for at in RNG.uniform(0, 60, 20))
BRAIN = 8 * sources("Laplace", SAMPLES, 4) @ RNG.normal(size=(4, 5))
EEG = BRAIN + np.outer(BLINKS, [200, 90, 30, 5, 0])  # microvolts
MARKS = [(3.0, 0.5, "stimulus"), (40.25, 0.0, "réponse")]


def raw():
    info = mne.create_info([*NAMES, "STI 014"], RATE, ["eeg"] * 5 + ["stim"])
    trigger = 7.0 * (np.arange(SAMPLES) % 1000 == 0)
    found = mne.io.RawArray(np.c_[1e-6 * EEG, trigger].T, info, verbose="error")
    found.set_meas_date(datetime(2020, 3, 4, 5, 6, 7, tzinfo=timezone.utc))
    return found.set_annotations(mne.Annotations(*zip(*MARKS)))


def write_edf(name="x.edf", x=EEG, units=("uV",) * 5, others=(), marks=MARKS):
    signals = [
        edfio.EdfSignal(values.copy(), RATE, label=label, physical_dimension=unit)
        for values, label, unit in zip(x.T, NAMES, units)
    ]
    edfio.Edf([*signals, *others], annotations=[edfio.EdfAnnotation(*m) for m in marks]).write(name)


def read(name):
    return mne.io.read_raw(name, preload=True, verbose="error")


def assert_blinks_are_gone(x, good=slice(None)):
    assert (x - BRAIN)[good].std(0).max() < 1.5


WRITERS = {
    "x.edf": write_edf,
    "x_raw.fif": lambda name: raw().save(name),
    "x.vhdr": lambda name: raw().pick("eeg").export(name, verbose="error"),
    "x.set": lambda name: raw().pick("eeg").export(name, verbose="error"),
}


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("output", ["y.edf", "y.bdf", "y_raw.fif"])
def test_a_cleaned_recording_keeps_all_else(name, output):
    WRITERS[name](name)
    assert "source 0" in cbss(f"separate {name} -o {output} --remove-like fpz")
    before, after = read(name), read(output)
    assert_blinks_are_gone(1e6 * after.get_data(NAMES).T)
    assert (after.ch_names, after.info["sfreq"]) == (before.ch_names, RATE)
    assert list(after.annotations.description) == list(before.annotations.description)
    np.testing.assert_allclose(after.annotations.onset, before.annotations.onset, atol=1e-4)
    if name == "x_raw.fif":
        assert after.info["meas_date"] == before.info["meas_date"]
        np.testing.assert_array_equal(after.get_data("STI 014"), before.get_data("STI 014"))


def test_signals_at_other_rates_are_kept_as_they_are():
    others = [
        edfio.EdfSignal(RNG.normal(size=60 * rate), rate, label=f"{rate} Hz") for rate in (1, 400)
    ]
    write_edf(others=others)
    assert "Not fitted: 1 Hz (at 1 Hz), 400 Hz (at 400 Hz)" in cbss(
        "separate x.edf -o y.edf --remove 0"
    )
    for before, after in zip(*(edfio.read_edf(name).signals[5:] for name in ("x.edf", "y.edf"))):
        np.testing.assert_array_equal(after.data, before.data)
    assert "lose samples of 400 Hz" in cbss("separate x.edf -o y.fif --remove 0", 1)


def test_channels_that_were_not_picked_do_not_change():
    write_edf(
        x=np.c_[np.c_[BLINKS, sources("Laplace", SAMPLES, 3)] @ RNG.normal(size=(4, 4)), BLINKS]
    )
    cbss("separate x.edf -o y.edf --channels Fpz,1-3 --remove-like Oz")
    before, after = (read(name).get_data() for name in ("x.edf", "y.edf"))
    np.testing.assert_array_equal(after[4], before[4])
    assert abs(np.corrcoef(after)[4, :4]).max() < 0.03


def test_a_channel_that_no_source_is_like_is_an_error():
    write_edf(x=np.c_[EEG[:, :4], RNG.normal(size=SAMPLES)])
    assert "no source is like Oz" in cbss(
        "separate x.edf -o y.edf --channels 0-3 --remove-like Oz", 1
    )
    assert not Path("y.edf").exists()


def test_the_highpass_is_for_the_fit_only():
    drift = 500 * np.sin(TIME / 9)[:, None] * [0, 0, 0, 0, 1] + 3000
    np.save("x.npy", EEG + drift)
    cbss(f"separate x.npy -o y.npy --highpass 1 --rate {RATE} --save-model model.npz")
    np.testing.assert_allclose(np.load("y.npy"), load("model.npz").transform(EEG + drift))
    cbss(f"separate x.npy -o z.npy --model model.npz --rate {RATE} --remove-like 0")
    np.testing.assert_allclose(np.load("z.npy")[:, 4], (BRAIN + drift)[:, 4], atol=5)


def test_the_highpass_is_butterworths_and_does_not_ring_at_a_break():
    x = EEG + 1e4 * (TIME >= 30)[:, None]
    recording = Recording.of(x, NAMES, RATE, [])
    recording.annotations = [Annotation(30, 0, "BAD boundary")]
    found = np.vstack(list(GoodSamples(recording, list(range(5)), 1.0).blocks())) - x.mean(0)
    expected = sosfilt(butter(2, 1, "highpass", fs=RATE, output="sos"), EEG - EEG[0], 0)
    np.testing.assert_allclose(found[:6000], expected[:6000], atol=1e-6)
    assert abs(found).max() < 400


def test_bad_channels_and_segments_are_left_out():
    recording, bad = raw(), (TIME >= 10) & (TIME < 30)
    recording._data[:5, bad] += 1e-4 * RNG.laplace(size=(5, bad.sum()))
    recording.add_channels([recording.copy().pick("Oz").rename_channels({"Oz": "O1"})])
    recording.info["bads"] = ["O1"]
    recording.annotations.append(10, 20, "BAD_muscle")
    recording.save("x_raw.fif")
    said = cbss("separate x_raw.fif -o y_raw.fif --remove-like Fpz")
    assert "4,000 samples annotated as bad" in said
    assert "Rank 5; 5 sources" in said
    assert_blinks_are_gone(1e6 * read("y_raw.fif").get_data(NAMES).T, ~bad)
    assert read("y_raw.fif").info["bads"] == ["O1"]


def test_gaps_are_counted_and_stay_gaps():
    x = EEG.copy()
    x[:25, 1] = x[3000:3400, 4] = x[3100, 3] = np.nan
    pd.DataFrame(x, columns=NAMES).to_csv("x.csv", index=False)
    assert "25 in Fz, 1 in Pz, 400 in Oz" in cbss("separate x.csv -o y.npy")
    np.testing.assert_array_equal(np.isnan(np.load("y.npy")).all(1), np.isnan(x).any(1))
    cbss("separate x.csv -o clean.csv --remove 0")
    cleaned = pd.read_csv("clean.csv").to_numpy()
    np.testing.assert_array_equal(np.isnan(cleaned), np.isnan(x))
    assert np.nanstd((cleaned - BRAIN)[3000:3400, 0]) < 0.25 * (EEG - BRAIN)[3000:3400, 0].std()
    cbss(f"separate x.csv -o clean.edf --remove 0 --rate {RATE}")
    marks = read("clean.edf").annotations
    assert (list(marks.onset), list(marks.duration)) == ([0, 15], [0.125, 2])


def test_a_saved_model_matches_channels_by_name_and_unit():
    write_edf()
    cbss("separate x.edf -o y.npy --save-model model.npz")
    write_edf("millivolts.edf", EEG * [1e-3, 1, 1, 1, 1], ["mV"] + ["uV"] * 4)
    raw().reorder_channels(NAMES[::-1]).save("reversed_raw.fif")
    for name in "millivolts.edf", "reversed_raw.fif":
        cbss(f"separate {name} -o z.npy --model model.npz -f")
        np.testing.assert_allclose(np.load("z.npy"), np.load("y.npy"), atol=0.02)
        cbss(f"separate {name} -o z.edf --model model.npz --remove 0 -f")
        assert_blinks_are_gone(1e6 * read("z.edf").get_data(NAMES).T)
    raw().rename_channels({"Cz": "C3"}).save("other_raw.fif")
    assert "Cz are missing" in cbss("separate other_raw.fif -o z.npy --model model.npz -f", 1)
    cbss("separate other_raw.fif -o z.npy --model model.npz -f --channels 0-4")


def test_gaps_in_time_and_a_wrong_extension_are_reported():
    write_edf()
    data = Path("x.edf").read_bytes().replace(b"EDF+C", b"EDF+D")
    Path("x.edf").write_bytes(data.replace(b"+59\x14\x14", b"+99\x14\x14"))
    assert "gaps in time: 1, of 40 s" in cbss("separate x.edf -o y.edf --remove 0")
    assert not edfio.read_edf("y.edf").is_continuous
    edfio.Bdf([edfio.BdfSignal(values.copy(), RATE) for values in EEG.T]).write("x.bdf")
    Path("x.bdf").rename("wrong.edf")
    assert "BDF file, despite" in cbss("separate wrong.edf -o y.npy")


def test_the_files_beside_a_header_are_inputs_too():
    WRITERS["x.vhdr"]("x.vhdr")
    for name in "x.eeg", "x.vmrk":
        assert "is an input" in cbss(f"separate x.vhdr -o y.npy --save-model {name} -f", 1)


@pytest.mark.parametrize(("names", "maps"), [(NAMES, 5), (["a", "$b", "c", "d", "e"], 0)])
def test_standard_labels_give_scalp_maps(names, maps):
    model = ICA().fit(EEG)
    figure = plot.sources(model, model.transform(EEG), RATE, names)
    assert sum(len(ax.images) for ax in figure.axes) == maps
    assert figure.axes[0].get_title("left") == "source 0, reliability 1.00"
    figure.canvas.draw()
    plt.close(figure)


def test_one_command_removes_the_blinks_of_a_real_recording(data):
    path = data / "eeg" / "S003R01.edf"
    said = cbss(["separate", str(path), "-o", "y.edf", "--remove-like", "Fpz", "--plot"])
    assert "Warning" not in said
    before, after = (read(name).filter(1, None, verbose="error") for name in (path, "y.edf"))
    assert after.annotations == before.annotations
    front, back = after.get_data(["Fpz.", "Oz.."]).std(1) / before.get_data(["Fpz.", "Oz.."]).std(1)
    assert front < 0.5
    assert back > 0.95


def test_a_blink_that_spans_two_sources_goes_whole():
    late = np.roll(np.gradient(BLINKS), 10)
    x = np.c_[BRAIN, BRAIN[:, 0]] + np.outer(BLINKS, [200, 90, 30, 5, 0, 99])
    np.save("x.npy", x + np.outer(late / late.std(), [15, 0, 9, 0, 0, -30]))
    cbss(f"separate x.npy -o y.npy --rate {RATE} --remove-like 0")
    assert (np.load("y.npy")[:, :5] - BRAIN).std(0).max() < 3  # the second source alone has 15


def test_options_may_be_repeated():
    write_edf()
    cbss("separate x.edf -o y.npy --remove 0 --remove 1-2 --channels 0-2 --channels Pz,Oz")
    cleaned = np.load("y.npy")
    assert np.linalg.matrix_rank(cleaned - cleaned.mean(0)) == 2


def test_a_rate_that_contradicts_the_file_is_refused():
    write_edf()
    assert "leave out --rate" in cbss("separate x.edf -o y.edf --rate 100", 1)


def test_triggers_survive_a_change_of_format():
    codes = np.where(np.arange(SAMPLES) % 1000 == 500, 5.0, 0)
    whole = -(2**23), 2**23 - 1
    status = edfio.BdfSignal(codes - 0x680000, RATE, label="Status", physical_range=whole)
    signals = [edfio.BdfSignal(v.copy(), RATE, label=name) for name, v in zip(NAMES, EEG.T)]
    edfio.Bdf([*signals, status], patient=edfio.Patient(code="P7")).write("x.bdf")
    for output in "y_raw.fif", "y.edf":
        cbss(f"separate x.bdf -o {output} --remove 0")
    np.testing.assert_array_equal(read("y_raw.fif").get_data("Status")[0], codes)
    np.testing.assert_array_equal(edfio.read_edf("y.edf").signals[5].data, codes - 0x680000)
    assert edfio.read_edf("y.edf").patient.code == "P7"


def test_a_dropout_of_all_columns_stays_in_place():
    table = pd.DataFrame(EEG, columns=[f"{name} (uV)" for name in NAMES])
    table.iloc[100:200] = np.nan
    table.to_csv("x.csv", index=False)
    assert "100 in Fpz" in cbss(f"separate x.csv -o y_raw.fif --remove-like Fpz --rate {RATE}")
    assert_blinks_are_gone(1e6 * read("y_raw.fif").get_data("eeg").T, slice(200, None))


def test_the_plot_keeps_time_across_a_bad_segment():
    recording = Recording.of(EEG, NAMES, RATE, [])
    recording.annotations = [Annotation(10, 20, "BAD")]
    first, drawn = GoodSamples(recording, list(range(5)), None).opening()
    assert (first, np.ptp(drawn[2000:6000, 0])) == (0, 0)
    np.testing.assert_array_equal(drawn[6000:], EEG[6000:])


def test_a_gap_in_a_raw_stays_in_its_channel():
    holed = raw()
    holed._data[2, 100:200] = np.nan
    cleaned = ICA().fit(raw()).clean(holed, [0])
    np.testing.assert_array_equal(np.isnan(cleaned.get_data()), np.isnan(holed.get_data()))
