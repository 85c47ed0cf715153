import json
import random

import numpy as np
import pytest

from bev_plugins.errors import InputError
from bev_plugins.scene.people_file import HEADER, people_rows, read_labels
from tests.helpers import run

NOBODY = np.empty((0, 2))
PEOPLE = {0: np.array([[1.234, -2.345], [3.456, 4.567]]), 5: NOBODY, 9: np.array([[7.891, 1.001]])}


def text_of(frames):
    rows = (people_rows(frame, frame, each, np.full(len(each), 0.875)) for frame, each in frames.items())
    return HEADER + "".join(rows)


@pytest.fixture
def saved(tmp_path):
    def save(text, name="people.csv"):
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return save


def as_lists(frames):
    return {frame: each.tolist() for frame, each in frames.items()}


def test_rows_keep_millimetres_and_leave_unconfirmed_ids_blank(saved):
    survey = np.array([[512_345.678, 5_412_345.001], [1.0, 2.0]])
    rows = people_rows(3, 0.12, survey, np.array([0.5, 0.25]), [7, None])
    assert rows == "3,0.120,7,512345.678,5412345.001,0.5000\n3,0.120,,1.000,2.000,0.2500\n"
    assert as_lists(read_labels(saved(HEADER + rows))) == {3: survey.tolist()}


@pytest.mark.parametrize(
    "text",
    [
        text_of(PEOPLE),
        text_of(PEOPLE).replace(",", "\t"),
        "\ufeffMy labels\r\n\r\n" + text_of(PEOPLE).upper().replace("\n", "\r\n,,,,,\r\n"),
        "frame;time;id;x;y;score\n0;0;;1,234;-2,345;0,875\n0;0;;3,456;4,567;1\n5;5;;;;\n9;9;;7,891;1,001;1",
        "Y (m),X (m),Frame\n-2.345,1.234,0\n,,5\n1.001,7.891,9\n4.567,3.456,0",
        "frame\tx\ty\n0\t1.234\t-2.345\n0\t3.456\t4.567\n5\t\t\n9\t7.891\t1.001",
        text_of(PEOPLE).replace("-", "\N{MINUS SIGN}") + "#9,9,,1,1,1\n# TODO!\n#NOTE on frame 9",
        "# frame,y,x\n0,-2.345,1.234\n0,4.567,3.456\n5,,\n9,1.001,7.891",
        "# columns: frame x y\n0,1.234,-2.345\n0,3.456,4.567\n5,,\n9,7.891,1.001",
        "Frame by frame\n0,1.234,-2.345\n0,3.456,4.567\n5,,\n9,7.891,1.001",
        "0,1.234,-2.345\n0,3.456,4.567\n5,,\n9,7.891,1.001\n9,,",
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(saved, text):
    labels = read_labels(saved(text))
    assert as_lists(labels) == as_lists(PEOPLE) and labels[5].shape == (0, 2)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("frame,x,y\n0,1.5,", "line 2: a number is missing"),
        ("frame,x,y\n,1.5,2", "line 2: a number is missing"),
        (HEADER + "0,0.000", "line 2, has 2 columns"),
        ("frame time id x y score\n0 0.0 1.5 2.5 0.9", "line 2, has 5 columns"),
        ("frame;x;y\n2.000;1,5;2", "line 2: among decimal commas"),
        ("frame;x;y\n0;1,234;2", "line 2: '1,234' has a decimal comma, or thousands"),
        ("frame;x;y\n0;1,234;5,678\n0;1.5;2", "line 2: '1,234'"),
        ("frame;x;y\n0;1,200;5,400", "line 2: '1,200' has a decimal comma, or thousands"),
        ('frame,x,y\n0,"1,234","5,678"', "line 2: '1,234'"),
        ("frame,x,y\n0,1,2\n#N/A,1,2", "line 3: '#N/A'"),
        ("frame;x;y\n#BEZUG!;1;2", "line 2: '#BEZUG!'"),
        ("frame\tx\ty\n0\t#DIV/0!\t#NAME?", "line 2: '#DIV/0!'"),
        ("frame,id,x\n0,1,2.5", "line 1: the header needs one column 'y'"),
        ("Gate\ntime,x,y\n4,1,2.5", "line 2: the header needs one column 'frame'"),
    ],
)
def test_a_row_that_could_be_misread_is_named(saved, text, cause):
    with pytest.raises(InputError, match=cause):
        read_labels(saved(text))


def test_mangled_files_are_read_or_refused(saved):
    rng, refused = random.Random(0), 0
    for _ in range(300):
        letters = list(text_of(PEOPLE))
        letters[rng.randrange(len(letters))] = rng.choice(["", *',;"\t\n #-e\0'])
        try:
            assert all(np.isfinite(each).all() for each in read_labels(saved("".join(letters))).values())
        except InputError:
            refused += 1
    assert 0 < refused < 300


def test_evaluate_scores_in_metres_the_frames_that_both_files_have(saved, capsys, refusal):
    truth = saved("frame,x,y\n0,1.2,-2.3\n0,3.4,5.3\n5,,\n20,1,1", "true.csv")
    result = saved(text_of(PEOPLE | {5: np.ones((1, 2))}))
    assert "--threshold 0.5" in refusal("evaluate", truth, result)
    assert "--threshold 0.5" in refusal("evaluate", *[saved("frame,x,y\n0,1.2,2", "plain.csv")] * 2)
    for options, expected in (((), [1, 2, 1]), (("--frames", "0:30"), [1, 2, 2])):
        run("evaluate", truth, result, "--threshold", 0.5, "--json", *options)
        scores = json.loads(capsys.readouterr().out)
        assert [scores[f"bev/{name}"] for name in ("TP", "FP", "FN")] == expected
