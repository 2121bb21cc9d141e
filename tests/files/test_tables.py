"""A table gives the same numbers however it was saved, or a message that names the cause."""

import numpy as np
import pytest
from support import mixed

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
    assert bool(recording.notes) == form.startswith(("time", "index"))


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
        ([*rows()[:5], "1,2", *rows()], "row 6 has 2 values"),
        (["a,b,c", "1.5,oops,2", *rows()], "row 2: 'oops'"),
        ([*rows(), "1,,2"], "row 61: a cell is empty"),
        ([",1.5,2.5", *rows()], "row 1: a cell is empty"),
        (["a,b,c", "n/a,1.5,2", *rows()], "row 2: 'n/a'"),
        (["NaN,1,2", *rows()], "row 1: 'NaN'"),
        (["1,234;5", "12;2,500"] * 20, "row 1: .* decimals or thousands"),
        (["1,5;2.5"] * 20, "one decimal mark"),
        (["0,25", "-0,5"] * 20, "row 2: .* decimal comma"),
        (["just", "words"], "no rows of numbers"),
        ([], "empty"),
    ],
)
def test_what_is_broken_or_ambiguous(lines, cause, tmp_path):
    with pytest.raises(ValueError, match=f"table.csv: .*{cause}"):
        read(tmp_path, lines)
