import csv
import io
import itertools

import numpy as np
import pytest

from bev_plugins.errors import InputError
from bev_plugins.tables import read_table

COLUMNS = ("frame", "x gx", "y gy")
ROWS = [[0, 1.5, -2], [7, 1200, 0.125]]


@pytest.fixture
def read(tmp_path):
    def table(text, **options):
        (tmp_path / "table.csv").write_bytes(text.encode())
        return read_table(tmp_path / "table.csv", COLUMNS, **options)

    return table


def test_any_dialect_order_and_title_give_the_numbers_that_were_written(read):
    rng = np.random.default_rng(0)
    choices = itertools.product(",;\t| ", ".,", (csv.QUOTE_MINIMAL, csv.QUOTE_ALL), ("\n", "\r\n", "\r"))
    for delimiter, mark, quoting, ending in choices:
        numbers, order = rng.normal(0, 3000, (450, 3)).round(4), rng.permutation(4)
        rows = [[*(str(n).replace(".", mark) for n in row), 'by "the" door; 1,2'] for row in numbers]
        text = io.StringIO()
        text.write(rng.choice(["", "Gate 4, by day", "# a note"]) + ending)
        writer = csv.writer(text, delimiter=delimiter, quoting=quoting, lineterminator=ending)
        writer.writerows(np.array([["Frame", "X (m)", "gy", "Some note"], *rows])[:, order].tolist())
        table = read(text.getvalue())
        np.testing.assert_array_equal(table.numbers("frame", "x", "y"), numbers)
        assert table.units == {"x": "m"} and table.place(449).endswith("table.csv, line 452")


@pytest.mark.parametrize(
    "text",
    [
        "Our own labels of the hall\n0 1.5 -2\n7 1200 0.125",
        "Hall;;\nDate:;May;\n0;1,5;-2\n;;\n7;1200;0,125",
        "# my own labels\n0   1.5\t-2 # the first\n  7 1.2e3 .125",
        "# MVDet\n# Halle 3, 4.5.2026\n# framerate: 25 fps\n# source: /run 2/a.txt\n0 1.5 -2\n7 1200 .125",
        "# Results for camera 1 and camera 2\n# Detections with score > 0.5\n0 1.5 -2\n7 1200 0.125",
        "# Ground truth for frame 100\n0 1.5 -2\n7 1200 0.125",
        "# Wildtrack test set results\n0 1.5 -2\n7 1200 0.125",
        "Messung am Nordeingang der Halle\n0,1.5,-2\n7,1200,0.125",
        "# Versuch im großen Saal\n# frame x y\n0 1.5 -2\n7 1200 0.125",
        "# columns: frame y x\n0,-2,1.5\n7,0.125,1200",
        "#,y,x,frame\n1,-2,1.5,0\n2,0.125,1200,7",
        "frame,x,y\n0,1.5,-2\n\ufeffframe,x,y\n7,1200,0.125",
        'frame,note,x,y,more\n0,"two\nlines",1.5,-2\n7,door #3,1200,0.125,,,',
        "frame x [m] y [m]\n0 1,5 -2\n7 1200 0,125",
        "frame;x;y\n0;1,5;-2\n7;1200;0.125",
    ],
)
def test_a_table_as_people_type_it(read, text):
    assert read(text).numbers("frame", "x", "y").tolist() == ROWS


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Hoch;Rechts;Bild\n1,5;2;0", "line 1: the header needs one column 'frame'"),
        ("кадр,север,восток\n0,1.5,2", "line 1: the header needs"),
        ("Halle\n帧\t纵\t横\n\tm\tm\n0\t1.5\t2", "line 3: the header needs"),
        ("imagen norte (m) este (m)\n0 1.5 2", "line 1: the header needs"),
        ("Bild Nr Pos Y Pos X\n0 1.5 2", "line 1: the header needs one column 'frame'"),
        ("Bild Nr   Nach Norden   Nach Osten\n0   1.5   2", "line 1: the header needs"),
        ("# Bild,Hoch,Rechts\n0,1.5,2", "line 1: the header needs"),
        ("# Bild Hoch Rechts\n0 1.5 2", "line 1: the header needs"),
        ("# Bild Hoch Rechts\n0,1.5,2", "line 1: the header needs"),
        ("# Spalten: Bild, Hoch (m), Rechts (m)\n0 1.5 2", "line 1: the header needs"),
        ("# 1: imagen 2: norte 3: este\n0\t1.5\t2", "line 1: the header needs"),
        ("Halle\nNuméro d'image Vers le nord Vers l'est\n0 1.5 2", "line 2: the header needs"),
        ("Bild;Hoch;Rechts\n0 1.5 2", "line 1: the header needs"),
        ("% picture northing easting\n0 1.5 2", "line 1: the header needs"),
        ("# 帧 纵 横\n0 1.5 2", "line 1: the header needs"),
        ("# Bild Nr Pos Y Pos X\n0 1.5 2", "line 1: the header needs"),
        ("the frame northing easting\n0 1.5 2", "line 1: the header needs"),
        ("cliché positions nord positions est\n0 1.5 2", "line 1: the header needs"),
        ("Bild Nord/Ost\n0 1.5 2", "line 1: the header needs"),
        ("# Bild y x\n0,1.5,2", "line 1: the header needs one column 'frame'"),
        ("Bild;Zeit;Nr;X;Y\n0;0;1;1,5;2", "line 1: the header needs one column 'frame'"),
        ("frame,x,y,gx\n0,1,2,3", "line 1: the header needs one column 'x'"),
        ("0;1,200;5,400", "line 1: '1,200' has a decimal comma, or thousands"),
        ("0\t1,200\t5,400", "line 1: '1,200' has a decimal comma, or thousands"),
        ("0;1,5;2.25\n0;1,200;5", "line 2: '1,200' has a decimal comma, or thousands"),
        ("0,1.5,2\n\n1;2;3", "line 3, has 1 columns, and the table has 3, split by ','"),
        ("0;1,5;2\n1,2,3", "line 2, has 1 columns"),
        ("frame,x,y\n0,1,5,2,5", "line 2, has 5 columns"),
        ('frame,x,y,note\n0,1,2,"open\n1,2,3,\n', "line 2, is not a row of a table. Check its quotes"),
    ],
)
def test_what_is_ambiguous_is_refused_with_the_cause(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text).numbers("frame", "x", "y")


def test_one_word_for_x_and_y_does_not_hide_that_ids_come_first(read):
    with pytest.raises(InputError, match="line 1: the header needs"):
        read("Person Bild Ort\n3 0 1.5 2", optional=("id",), layouts=("frame id x y",))


def test_a_table_with_no_header_takes_the_layout_of_its_width(read):
    table = read("# size 640 480\n3 0 1.5 2", optional=("id",), layouts=("frame x y", "id frame x y"))
    assert table.numbers("frame", "id").tolist() == [[0, 3]]
    assert table.notes == ["size 640 480"] and not table.has_header
