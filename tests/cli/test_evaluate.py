import json

import pytest

from tests.helpers import run

GT = "0 0 0\n0 100 0\n"


@pytest.fixture
def files(tmp_path):
    def write(gt, result):
        (tmp_path / "gt.txt").write_bytes(gt.encode())
        (tmp_path / "result.txt").write_bytes(result.encode())
        return tmp_path / "gt.txt", tmp_path / "result.txt"

    return write


@pytest.fixture
def score(capsys):
    def evaluate(*arguments):
        run("evaluate", *arguments, "--json")
        scores = json.loads(capsys.readouterr().out)
        return [scores[f"bev/{name}"] for name in ("MODA", "MODP", "precision", "recall")]

    return evaluate


@pytest.mark.parametrize(
    ("gt", "result", "expected"),
    [
        pytest.param(GT, "0 12 16\n0 100 0", [100, 50, 100, 100], id="distance exactly 20"),
        pytest.param(GT + "1 0 0\n1 100 0", GT, [50, 100, 100, 50], id="frame without detections"),
        pytest.param(GT, GT + "1 5 5", [50, 100, 200 / 3, 100], id="frame without ground truth"),
        pytest.param(GT, "0 0 0\n0 300 0\n0 400 0\n0 500 0", [-100, 100, 25, 50], id="negative MODA"),
        pytest.param(GT, "0 0 0", [50, 100, 100, 50], id="one row"),
        pytest.param(GT, "", [0, 0, 0, 0], id="empty result"),
        pytest.param("0 0 0\n0 19 0", "0 18 0\n0 37 0", [100, 10, 100, 100], id="most matches first"),
        pytest.param("0 0 0\n0 21 0", "0 20 0\n0 41 0", [100, 0, 100, 100], id="two pairs at exactly 20"),
        pytest.param("7 0 0", "1 0 0", [None, 0, 0, None], id="no ground truth"),
    ],
)
def test_edge_cases(files, score, gt, result, expected):
    assert score(*files(gt, result), "--frames", "0:2") == pytest.approx(expected)


def test_frames_are_inferred_only_where_that_is_safe(files, score, refusal):
    three = "0 0 0\n1 0 0\n2 0 0"
    assert score(*files(three, "0 0 0\n2 0 0"))[0] == pytest.approx(200 / 3)
    assert score(*files(three, ""))[0] == 0
    for result in ("0 0 0\n1 0 0", "1 0 0\n2 0 0"):
        assert "--frames" in refusal("evaluate", *files(three, result))
    for frames in ("a:b", "5:2", "0:9:0", ""):
        assert "START:STOP:STEP" in refusal("evaluate", *files(three, three), "--frames", frames)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff0 1.5 2\r\n\r\n0 100 0\r\n",
        "0,1.5,2\n,,\n0, 100, 0,\n",
        "0;1,5;2\n0;100;0",
        "0 1,5 2\n0 100 0",
        "0\t1.5\t2\n# a note\n0.0e0  1e2  0 ",
        'Run 3 of the model\n\n"Y";"Score";"FRAME";"X (cells)"\n2;0,9;0;1,5\n0;0,8;0;100',
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(files, score, text):
    assert score(*files("0 1.5 2\n0 100 0", text)) == [100] * 4


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("0 0 0\n0 1", "line 2, has 2 columns"),
        ("0 7 0 0", "line 1, has 4 columns"),
        ("0 0 0\n0 nan 0", "line 2"),
        ("0.5 0 0", "line 1"),
        ("0;1,234;0", "line 1"),
        ("O 1 2\n0 0 0", "line 1"),
        ("just words", "line 1"),
    ],
)
def test_a_bad_row_is_named(files, refusal, text, cause):
    assert f"result.txt, {cause}" in refusal("evaluate", *files(GT, text))


def test_published_result_files(reference, score, refusal, tmp_path):
    folder = reference / "scores/detection"
    expected = json.loads((folder / "expected_scores.json").read_text())
    for name, frames in (("mvdet_demo", "1800:2000:5"), ("multiviewx", "360:400")):
        case = expected[name]
        pair = folder / case["gt"], folder / case["det"]
        wanted = [case["python"][key] for key in ("moda", "modp", "precision", "recall")]
        assert score(*pair) == score(*pair, "--frames", frames) == pytest.approx(wanted, abs=1e-4)

    rows = (folder / "mvdet_demo/test-demo.txt").read_text().splitlines()
    (tmp_path / "half.txt").write_text("\n".join(row for row in rows if int(row.split()[0]) < 1900))
    pair = folder / "mvdet_demo/gt-demo.txt", tmp_path / "half.txt"
    assert "--frames 1800:2000:5" in refusal("evaluate", *pair)
    assert score(*pair, "--frames", "1800:2000:5")[0] == pytest.approx(36.2395, abs=1e-4)
