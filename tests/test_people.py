import random

import numpy as np
import pytest

from bev_plugins.errors import InputError
from bev_plugins.geometry import Ground
from bev_plugins.people import HEADER, HEADER_WITH_GROUND, People, people_rows, read_people
from tests.helpers import people_by_frame

NOBODY = np.empty((0, 2))
PEOPLE = {0: np.array([[1.234, -2.345], [3.456, 4.567]]), 5: NOBODY, 9: np.array([[7.891, 1.001]])}


def text_of(frames):
    rows = (
        people_rows(People(each, [0.875] * len(each), None, frame, frame)) for frame, each in frames.items()
    )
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
    rows = people_rows(People(survey, [0.5, 0.25], np.array([7, -1]), 3, 0.12))
    assert rows == "3,0.120,7,512345.678,5412345.001,0.5000\n3,0.120,,1.000,2.000,0.2500\n"
    assert as_lists(people_by_frame(saved(HEADER + rows))) == {3: survey.tolist()}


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
    labels = people_by_frame(saved(text))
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
        people_by_frame(saved(text))


def test_mangled_files_are_read_or_refused(saved):
    rng, refused = random.Random(0), 0
    for _ in range(300):
        letters = list(text_of(PEOPLE))
        letters[rng.randrange(len(letters))] = rng.choice(["", *',;"\t\n #-e\0'])
        try:
            assert all(np.isfinite(each).all() for each in people_by_frame(saved("".join(letters))).values())
        except InputError:
            refused += 1
    assert 0 < refused < 300


def test_every_column_comes_back_and_a_row_added_by_hand_may_stop_early(saved):
    ground = Ground((0, 8), (-1, 6))
    text = HEADER_WITH_GROUND + people_rows(People(PEOPLE[0], [0.5, 0.25], np.array([7, -1]), 4, 0.8), ground)
    people = read_people(saved(text + people_rows(People(NOBODY, [], None, 2, 0.4), ground) + "4,,,1,2"))
    assert people.frames.tolist() == [4, 4, 2, 4] and people.ids.tolist() == [7, -1, -1, -1]
    np.testing.assert_array_equal(people.times, [0.8, 0.8, 0.4, np.nan])
    np.testing.assert_array_equal(people.scores, [0.5, 0.25, np.nan, np.nan])
    np.testing.assert_array_equal(people.grounds, [[0, 8, -1, 6]] * 3 + [[np.nan] * 4])
    assert list(as_lists(people.rows_by_frame()).items()) == [(2, [2]), (4, [0, 1, 3])]
    with pytest.raises(InputError, match="line 4: a number is missing"):
        read_people(saved(text + "4,,,1,5,2,5"))  # decimal commas would spill into the ground's columns


def test_other_people_s_ids_times_and_units(saved):
    people = read_people(
        saved("frame,time,id,x (cm),y_mm\n0,9:30:00,Ann,150,20\n0,,NA,0,0\n1,9:30:01,Ann,0,0")
    )
    assert people.ids.tolist() == [0, -1, 0] and people.positions[0].tolist() == [1.5, 0.02]
    assert people.times is people.scores is people.grounds is None
    people = read_people(saved("frame,time (ms),id,x,y\n1,40,3.0,0,0\n1,40,-1,0,0"))
    assert people.ids.tolist() == [3, -1] and people.times.tolist() == [0.04, 0.04]


@pytest.mark.parametrize(
    ("headings", "metres"),
    [
        ("x (feet),y (feet)", 0.3048),
        ("x [Millimetres],y", 0.001),
        ("x,y (km)", 1000),
        ("x (east),y (north)", 1),
    ],
)
def test_a_unit_in_either_heading_holds_for_both(saved, headings, metres):
    assert read_people(saved(f"frame,{headings}\n0,2,3")).positions[0] == pytest.approx(
        [2 * metres, 3 * metres]
    )
