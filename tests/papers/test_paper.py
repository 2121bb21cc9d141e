import pytest
from click.testing import CliRunner

from cbss.cli.app import app


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("paper")
    result = CliRunner().invoke(app, ["paper", "--trials", "500", "-o", str(folder)])
    assert result.exit_code == 0, result.output
    return folder


def test_macchi_and_moreau(folder):
    assert len(list(folder.glob("macchi-moreau-?.png"))) == 4
    lines = map(str.split, (folder / "results.txt").read_text().splitlines())
    final = [float(words[-2]) for words in lines if words[3:4] in (["NS"], ["PWS"])]
    assert len(final) == 8
    assert max(final) < -15


def test_choi_and_choi(folder):
    assert len(list(folder.glob("choi-choi-?.png"))) == 3
    lines = (folder / "results.txt").read_text().splitlines()
    (line,) = (line for line in lines if line.strip().startswith("mixing matrix, orthogonal  "))
    assert float(line.split()[-2]) < -20


def test_the_study_of_choi_and_chois_mixture(folder):
    assert (folder / "choi-choi-study.png").exists()
    rows = [line.split() for line in (folder / "results.txt").read_text().splitlines()[-6:]]
    paper, ours = (float(row[-1]) for row in rows if row[-5] == "20")
    assert ours < paper - 10 < -25
