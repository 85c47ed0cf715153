"""Our own parsers, on damaged input, give a result or an InputError of one line.

The scene file, people.csv and the other calibration formats have such a test beside their own.
"""

import json
import random

import cv2
import numpy as np
import pytest

from bev_plugins.datasets.mot import read_mot_labels
from bev_plugins.datasets.multiview import PositionCode, read_annotations
from bev_plugins.errors import InputError
from bev_plugins.frames import FrameRanges
from bev_plugins.geometry import read_calibration, read_point_pairs

NOISE = [*'0-.,;:#"[]{}<>&| \t\n\0²', "", "1e999", "NaN", "null", "[]", "9" * 30, "9" * 5000]
BOX = dict(viewNum=0, xmin=1, ymin=2, xmax=30, ymax=40)
TRIALS = 300


def opencv_text(suffix, flags=0):
    file = cv2.FileStorage(suffix, cv2.FILE_STORAGE_WRITE | cv2.FILE_STORAGE_MEMORY | flags)
    file.write("K", np.array([[300.0, 0, 160], [0, 300, 90], [0, 0, 1]]))
    for name, numbers in dict(D=[-0.1, 0, 0, 0, 0], R=[1.9, 0, 0], T=[-3, 2.8, 3.8]).items():
        file.write(name, np.array([numbers]))
    return file.releaseAndGetString()


def camera(path):
    return read_calibration("c", (180, 320), [path], None).world2cam


def people(path):
    return read_annotations(path, PositionCode((0, 0), 0.025, (40, 40)), 1)["positions"]


PARSERS = {
    "frames": ("7,10:40:5,100:", lambda path: [k in FrameRanges.parse(path.read_text()) for k in (7, 15)]),
    "pairs": ("Gate\nu;v;x;y\n1,5;2;3;4\n5;6;7,25;8\n", lambda path: read_point_pairs(path, None)),
    "mot": (
        "1,2,30,40,5,9,1,0.5,2,0\n",
        lambda path: [p["boxes"].sum() for p in read_mot_labels(path).values()],
    ),
    "annotations": (json.dumps([dict(personID=1, positionID=50, views=[BOX])]), people),
    "xml": (opencv_text(".xml"), camera),
    "yaml": (opencv_text(".yml"), camera),
    "base64": (opencv_text(".xml", cv2.FILE_STORAGE_BASE64), camera),
}


@pytest.mark.parametrize("name", PARSERS)
def test_mangled_input_is_read_or_refused_in_one_line(tmp_path, name):
    (text, read), path, rng, refused = PARSERS[name], tmp_path / "file", random.Random(0), 0
    for _ in range(TRIALS):
        start = rng.randrange(len(text))
        path.write_text(text[:start] + rng.choice(NOISE) + text[start + rng.randrange(4) :])
        try:
            assert np.isfinite(read(path)).all()
        except InputError as error:
            assert "\n" not in str(error)
            refused += 1
    assert 0 < refused < TRIALS


def test_a_list_in_place_of_a_position_is_refused(tmp_path):
    (tmp_path / "0.json").write_text(json.dumps([dict(personID=1, positionID=[], views=[BOX])]))
    with pytest.raises(InputError, match="does not fit"):
        people(tmp_path / "0.json")


def test_a_space_may_pad_frame_numbers_but_joins_none():
    assert FrameRanges.parse(" 1, 10 : 20 ") == FrameRanges.parse("1,10:20")
    with pytest.raises(InputError, match="START:STOP"):
        FrameRanges.parse("10 20")
