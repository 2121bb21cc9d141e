"""A table gives the same numbers however it was saved, or a message that names the cause."""

import numpy as np
import pytest
from support import mixed

from cbss.files import table_values, tables
from cbss.files.reading import read_file

X = mixed(60, 3, law="Laplace").round(4)


def rows(delimiter=",", decimal=".", first=None, quote=""):
    cells = [[f"{quote}{value}{quote}".replace(".", decimal) for value in row] for row in X]
    return [
        delimiter.join([first(k)] * bool(first) + row if first else row)
        for k, row in enumerate(cells)
    ]


def read(tmp_path, lines, ending="\n", encoding="utf-8", name="table.csv"):
    (tmp_path / name).write_bytes(ending.join(lines).encode(encoding))
    return read_file(tmp_path / name)


FORMS = {
    "plain": rows(),
    "semicolons": ["a;b;c", *rows(";", ",")],
    "tabs": ["left ear\tright ear\tnose", *rows("\t", ",")],
    "spaces": ["# a b c", *(f"  {row} " for row in rows("   "))],
    "spaces with decimal commas": rows(" ", ","),
    "quoted": ['"a","b","c"', *rows(",", ",", quote='"')],
    "title": ["Recorded 2024-01-05, at 250 Hz", "", "a,b,c", "uV,uV,uV", *rows(", ")],
    "empty rows": ["sep=;", *rows(";")[:9], "", ";;", *rows(";")[9:], "", ""],
    "time and labels": [f"{row},{'rest' if k % 3 else 'task'}" for k, row in enumerate(rows())],
    "trailing commas": [f"{row}," for row in rows()],
    "numbered columns": ["0,1,2", *rows()],
    "index": [",0,1,2", *rows(first=str)],
    "time": ["time (s);a;b;c", *rows(";", ",", lambda k: f"{k / 250:.3f}".replace(".", ","))],
    "time without a header": rows(first=lambda k: str(k / 250)),
    "timestamps": ["when,a,b,c", *rows(first=lambda k: f"2024-01-05 10:00:{k:02}")],
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("ending", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-8-sig"), ("\r", "utf-16")]
)
def test_forms(form, ending, encoding, tmp_path):
    recording = read(tmp_path, FORMS[form], ending, encoding, "TABLE.TXT")
    np.testing.assert_array_equal(recording.head(100), X)
    assert bool(recording.notes) == form.startswith(("time", "index", "empty rows"))


def test_names_and_rate(tmp_path):
    recording = read(
        tmp_path, ["t_ms,µV,b,c", *rows(first=lambda k: str(4 * k))], encoding="cp1252"
    )
    assert (recording.names, recording.rate) == (["µV", "b", "c"], 250)


def test_channels_as_rows(tmp_path):
    np.testing.assert_array_equal(read(tmp_path, [",".join(map(str, c)) for c in X.T]).head(100), X)


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (["a,b,c", "1.5,oops,2", *rows()], "row 2: 'oops'"),
        (["1,234;5", "12;2,500"] * 20, "row 1: .* decimals or thousands"),
        (["1,5;2.5"] * 20, "one decimal mark"),
        (["0,25", "-0,5"] * 20, "row 2: .* decimal comma"),
        ([*rows()[:5], "1,2,3,4", *rows()], "row 6 has 4 values"),
        (["a,b,c", "", "# why", *rows(), "1,inf,2"], "row 64: 'inf' in 'b'"),
        (["a,b,c", *rows(), "#REF!,1,2"], "row 62: '#REF!' in 'a'"),
        (["a,b,c", *rows(), "a,b,c", *rows()], "row 62: 'a' in 'a'"),
        (["a,b,c", "oops,1.5,2", *rows()], "row 2: 'oops' in 'a'"),
        (["oops,1.5,2", *rows()], "row 1: .* --header or --no-header"),
        (["400,450,500", *rows()], "row 1: '400,450,500' .* --header"),
        (["1,2,3", "7,-4,0", "2,5,1"], "row 1: '1,2,3' .* --header"),
        (["volts", "1,5", "2,25"], "row 2: '1,5' .* --decimal"),
        (["a,b", "1,5,2,25", "-3,5,0,75"], "row 2: .* decimal comma"),
        (["a;b", "1.234.567;1", "2.345.678;0"], "row 2: '1.234.567' in 'a' .* --decimal"),
        (["a,b", '1.5,"', "2.5,x", '0.5,"'], "row 2 has a quote"),
        (["a," + "1.5," * 20 + "oops", "b" + ",2.5" * 21], "column 22: 'oops' in 'a'"),
        (["time", "0", "1", "2", "3"], "no column of signal.* --channels"),
        (["a,b,c,d", *rows(first=lambda k: "S1"), "Total,1,2,3"], "'Total,1,2,3', is a summary"),
        (["t,a,b,c", "10:00,x,x,x", *rows(first=lambda k: "10:01")], "row 2: 'x' in 'a'"),
        (["just", "words"], "no rows of numbers"),
        ([], "empty"),
    ],
)
def test_what_is_broken_or_ambiguous(lines, cause, tmp_path):
    with pytest.raises(ValueError, match=f"table.csv: .*{cause}"):
        read(tmp_path, lines)


NAN = np.nan
ABC = ["a", "b", "c"]
UNNAMED = ["channel 0", "channel 1", "channel 2"]
LONG = np.tile(X, (40, 1))  # runs past the sample of lines


def table(tmp_path, lines, encoding="utf-8", **options):
    (tmp_path / "table.csv").write_bytes("\n".join(lines).encode(encoding))
    return tables.read(tmp_path / "table.csv", **options)


def beside(name, cell):
    """A column before the channels a, b and c."""
    return [f"{name},a,b,c", *(f"{cell(k)},{row}" for k, row in enumerate(rows() * 40))]


def labelled(*labels):
    return [",".join([label, *map(str, values)]) for label, values in zip(labels, X.T)]


@pytest.fixture(params=[table_values.BLOCK, 10_000], ids=["one block", "many blocks"])
def blocks(request, monkeypatch):
    monkeypatch.setattr(table_values, "BLOCK", request.param)


@pytest.mark.parametrize(
    ("lines", "options", "x"),
    [
        ([*rows(), "1,2", *rows()], {}, [*X, [1, 2, NAN], *X]),
        ([*rows(), "1,,2"], {}, [*X, [1, NAN, 2]]),
        ([",1.5,2.5", *rows()], {}, [[NAN, 1.5, 2.5], *X]),
        (["a,b,c", "n/a,1.5,2", *rows()], {}, [[NAN, 1.5, 2], *X]),
        (["NaN,1,2", *rows()], {"header": False}, [[NAN, 1, 2], *X]),
        (["NaN,1.5,2", *rows()], {}, [[NAN, 1.5, 2], *X]),
        (["a,b,c", "#N/A,NA ,nan", ",,", " ", *rows()], {}, [[NAN] * 3, *X]),
        ([*rows(), "# a, b, c, d, e", "1,2,3,,,"], {}, [*X, [1, 2, 3]]),
        (["a,b,c", *["1,,3"] * 2000, *rows()], {}, [*[[1, NAN, 3]] * 2000, *X]),
        (["who,a,b,c", "S1,1,,", *rows(first=lambda k: "S1")], {}, [[1, NAN, NAN], *X]),
        ([*["0;0;0"] * 3000, *rows(";", ",")], {}, [*[[0, 0, 0]] * 3000, *X]),
        (["1+2i,(3-4j)", "-1e-05+0.5j,2"], {}, [[1 + 2j, 3 - 4j], [-1e-5 + 0.5j, 2]]),
        (["1+2j,3j", "nan+nanj,2j"], {}, [[1 + 2j, 3j], [NAN, 2j]]),
        (["a,b", "1,", "2,", ",3", ",4"], {}, [[1, NAN], [2, NAN], [NAN, 3], [NAN, 4]]),
        ([*rows(first=lambda k: "S1"), ",,,", ""] * 40, {}, LONG),
        (["0.000000000000000001234,\u22120.000123"], {}, [[1.234e-18, -0.000123]]),
        (["0.00012345678901234567"], {}, [[0.00012345678901234567]]),
        (["1,234;5", "12;2,500"], {"decimal": ","}, [[1.234, 5], [12, 2.5]]),
        (["1,234;5", "12;2,500.5"], {"decimal": "."}, [[1234, 5], [12, 2500.5]]),
        (["1.234,5;5", "12;2,5"], {"decimal": ","}, [[1234.5, 5], [12, 2.5]]),
        (["0,25", "-0,5"], {"decimal": ","}, [[0.25], [-0.5]]),
        (["3,05", "-1,10"], {"decimal": "."}, [[3, 5], [-1, 10]]),
        (["1,2,3", *rows()], {"header": False}, [[1, 2, 3], *X]),
        (["0,0,0", *rows()], {}, [[0, 0, 0], *X]),
    ],
)
def test_values(lines, options, x, tmp_path, blocks):
    np.testing.assert_array_equal(table(tmp_path, lines, **options).head(10_000), x)


@pytest.mark.parametrize(
    ("lines", "options", "names"),
    [
        (rows(), {}, UNNAMED),
        (["1,2,3", *rows()], {}, ["1", "2", "3"]),
        (["Title,,", "0,1,2", *rows()], {}, ["0", "1", "2"]),
        (["time,1,2,3", *rows(first=str)], {}, ["1", "2", "3"]),
        (["400,450,500", *rows()], {"header": True}, ["400", "450", "500"]),
        (["a,b,c", *rows()], {"header": True}, ABC),
        (["a,b,c", *rows()], {"header": False}, UNNAMED),
        (["a,,c", *rows()], {}, ["a", "column 2", "c"]),
        (["Lab,Room,Day", "Rate,250,", "a,b,c", "µV,µV,mV", *rows()], {}, ABC),
        (["Rate,250,,", "when,a,b,c", *rows(first=lambda k: f"10:00:{k:02}")], {}, ABC),
        (["who,a,b,c", ",-,-,-", *rows(first=lambda k: "S1")], {}, ABC),
        (["# a b c", *rows(" ")], {}, ABC),
        (["a,b,c,Marker", *rows()], {}, ABC),
        (["a|b|c", *rows("|")], {}, ABC),
        (["Title", *labelled("a", "b", "c")], {}, ABC),
        (["," + ",".join(map(str, range(60))), *labelled("a", "b", "c")], {}, ABC),
    ],
)
def test_names(lines, options, names, tmp_path):
    recording = table(tmp_path, lines, **options)
    assert recording.names == names
    np.testing.assert_array_equal(recording.head(100), X)


@pytest.mark.parametrize(
    ("name", "cell", "rate", "note"),
    [
        ("who", lambda k: "S01", None, "text, such as 'S01' in row 2"),
        ("ok", lambda k: k % 2 == 0, None, "text"),
        ("Marker", lambda k: "stim" * (k % 300 == 100), None, "text"),
        ("Marker", lambda k: "7" * (k % 300 == 100), None, "only 8 of its 2400"),
        ("Marker", lambda k: "7" * (k == 2399), None, "only 1 of"),
        ("spare", lambda k: "", None, "empty"),
        ("x", lambda k: k % 256, None, "counter"),
        ("Sample Index", lambda k: 2 * k % 256, None, "counter"),
        ("temperature", lambda k: 20 + k / 250, None, "rises at every row"),
        ("T", lambda k: 20 + k / 250, None, "rises at every row"),
        ("time", lambda k: k / 250 - 0.005 * (k == 700), 250, "taken as seconds"),
        ("time", lambda k: k / 250 + 60 * (k > 1000), 250, "250 Hz"),
        ("time", lambda k: (k + (k > 1000)) / 250, 250, "250 Hz"),
        ("time", lambda k: k % 500 / 250, 250, "250 Hz"),
        ("time", lambda k: f"{k / 256 + 60 * (k > 1000):.3f}", 256, "256 Hz"),
        ("time", lambda k: f"{k / 512:.3f}", 512, "512 Hz"),
        ("time", lambda k: f"{k / 960:.3f}", 960, "960 Hz"),
        ("time", lambda k: f"{k / 1024:.3f}", 1024, "1024 Hz"),
        ("time", lambda k: k / 29.97, 29.97, "29.97 Hz"),
        ("Timestamp", lambda k: 1.7e9 + k / 250, 250, "250 Hz"),
        ("Time (msec)", lambda k: k / 8, 8000, "8000 Hz"),
        ("TimeUs", lambda k: 125 * k, 8000, "8000 Hz"),
        ("t [ns]", lambda k: 17 * 10**17 + 4_000_000 * k, 250, "250 Hz"),
        ("time (min)", lambda k: k / 15_000, 250, "250 Hz"),
        ("time/h", lambda k: k / 3600, 1, "1 Hz"),
        ("seconds", lambda k: 2 * k, 0.5, "0.5 Hz"),
        ("time", lambda k: 4 * k, None, "no known unit, so give --rate"),
        ("time", lambda k: k / 8, None, "no known unit, so give --rate"),
        ("time", lambda k: 45_296 + k / 86_400, None, "no known unit, so give --rate"),
        ("time (days)", lambda k: k / 250, None, "no known unit, so give --rate"),
        ("time (s)", lambda k: k**2, None, "uneven or coarse for a rate, so give --rate"),
        ("time", lambda k: f"2024-01-05T10:00:{k / 256:06.3f}Z", 256, "256 Hz"),
        ("Zeit", lambda k: f"10:00:{k / 250:06.3f}", 250, "250 Hz"),
        ("time", lambda k: f"{k // 60}:{k % 60:02}", None, "--rate"),
    ],
)
def test_a_column_that_is_no_channel(name, cell, rate, note, tmp_path, blocks):
    recording = table(tmp_path, beside(name, cell))
    np.testing.assert_array_equal(recording.head(10_000), LONG)
    assert (recording.names, recording.rate, len(recording.notes)) == (ABC, rate, 1)
    assert repr(name) in recording.notes[0] and note in recording.notes[0]


@pytest.mark.parametrize(
    ("name", "cell", "wanted"),
    [
        ("reaction time", lambda k: X[k % 60, 0], []),
        ("sample 1", lambda k: k // 100 % 2, []),
        ("time", lambda k: k / 250, ["time"]),
        ("ramp", lambda k: k % 256, ["ramp"]),
        ("Marker", lambda k: NAN if k % 300 else 7, ["Marker"]),
    ],
)
def test_a_column_that_is_kept(name, cell, wanted, tmp_path):
    recording = table(tmp_path, beside(name, cell), wanted=wanted)
    assert (recording.names, recording.notes) == ([name, *ABC], [])
    np.testing.assert_array_equal(recording.head(10_000)[:, 0], [cell(k) for k in range(2400)])


def test_a_unit_under_the_name(tmp_path):
    assert table(tmp_path, ["time,a,b,c", "ms,uV,uV,uV", *rows(first=str)]).rate == 1000


@pytest.mark.parametrize(
    ("lines", "option"),
    [(["0,1,2", "7,-4,0", "2,5,1"], "--no-header"), (["512,498", "311,200"], "--decimal")],
)
def test_a_convention_that_may_not_hold_is_mentioned(lines, option, tmp_path):
    recording = table(tmp_path, lines)
    assert recording.samples == 2 and option in recording.notes[0]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
@pytest.mark.parametrize("padding", range(3))
def test_a_late_character_beyond_ascii(encoding, padding, tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "SAMPLE_BYTES", 64)
    lines = beside("event" + " " * padding, lambda k: "Tür geöffnet für 5 €" * (k > 2000))
    recording = table(tmp_path, lines, encoding)
    np.testing.assert_array_equal(recording.head(10_000), LONG)
    assert "'Tür geöffnet für 5 €' in row 2003" in recording.notes[0]


def test_rows_are_counted_across_blocks(tmp_path, blocks):
    with pytest.raises(ValueError, match="row 2441: 'oops' in 'column 3'"):
        table(tmp_path, [*[*rows(), ""] * 40, "1,2,oops"])


def test_a_huge_file_is_refused_unread(tmp_path):
    with open(tmp_path / "huge.csv", "wb") as file:
        file.truncate(tables.MAX_BYTES + 1)
    with pytest.raises(ValueError, match="1 GiB"):
        tables.read(tmp_path / "huge.csv")
