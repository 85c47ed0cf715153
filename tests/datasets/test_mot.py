import numpy as np
import pytest

from bev_plugins.datasets import MOTDataset
from bev_plugins.errors import InputError
from bev_plugins.geometry import Ground

# 10 m above the origin, looking straight down: (x, y) is at pixel (100 + 10 x, 50 - 10 y).
TSAI = f"""<Camera><Geometry width="200" height="100" dpx="0.01" dpy="0.01"/>
<Intrinsic focal="1" kappa1="0" cx="100" cy="50" sx="1"/>
<Extrinsic tx="0" ty="0" tz="10000" rx="{np.pi}" ry="0" rz="0"/></Camera>"""
GT = "1,7,110,20,10.125,20,1,1.5,-1,0\n1,8,70,10,20,20,0,-1,-1,-1\n3,7,0,0,5,5,1,9,4,0\n"


@pytest.fixture
def read(tmp_path):
    for folder in ("img1", "gt", "maps"):
        (tmp_path / folder).mkdir()
    for frame in range(1, 5):
        (tmp_path / f"img1/{frame:06d}.jpg").touch()
    (tmp_path / "maps/View.xml").write_text(TSAI)

    def records(text=GT, split="train", **options):
        (tmp_path / "gt/gt.txt").write_bytes(text.encode())
        return MOTDataset(
            str(tmp_path), split, (64, 96), **dict(first_test_frame=3, fps=2) | options
        ).data_list

    return records


def test_people_and_an_empty_frame(read):
    first, empty = read()
    people = first["people"]
    assert (people["ids"].tolist(), people["ignore"].tolist()) == ([7, 8], [False, True])
    np.testing.assert_allclose(people["positions"], [[1.5, -1], [-2, 2]])
    np.testing.assert_allclose(people["feet"], [[[115, 60]], [[80, 30]]])
    np.testing.assert_allclose(people["heads"], [[[115.0625, 20]], [[80, 10]]])
    np.testing.assert_allclose(people["boxes"][1], [[70, 10, 90, 30]])
    assert (empty["frame"], empty["time"]) == (2, 1)
    for key, values in people.items():
        assert (empty["people"][key].shape, empty["people"][key].dtype) == (values[:0].shape, values.dtype)


def test_the_ground_comes_from_training_labels_alone(read):
    assert read(GT.replace("70,10", "71,11"), "test")[0]["ground"] == Ground((-4, 4), (-3, 4))
    assert read(ground=dict(x=[0, 1], y=[2, 3]))[0]["ground"] == Ground((0, 1), (2, 3))
    for options in (dict(ground=dict(x=[1, 0], y=[2, 3])), dict(ground=[1]), dict(first_test_frame=0)):
        with pytest.raises(InputError, match=r"dict\(x=\(low, high\)"):
            read(split="test", **options)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + GT.replace("\n", "\r\n\r\n"),
        GT.replace(",", ";").replace(".", ","),
        GT.replace(",", "\t"),
        GT.replace(",", "  "),
        "My labels\nFrame,ID,BB_left,BB_top,BB_width,BB_height,Conf,X,Y,Z\n" + GT,
    ],
)
def test_labels_read_the_same_however_they_were_saved(read, text):
    np.testing.assert_equal(read(text)[0]["people"], read()[0]["people"])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1,1,0,0,5,5,1,1,0.8", "line 1, has 9 columns"),  # MOT17's class and visibility are no position
        (GT + "4,1,0,0,5,5,1,nan,0,0", "line 4: 'nan'"),
        (GT + "4.5,1,0,0,5,5,1,0,0,0", "line 4: frame and id"),
        (GT + "4,1,0,0,-5,5,1,0,0,0", "line 4: the box"),
        (GT + GT, "line 4: frame 1 already has id 7"),
        ("", "no rows"),
    ],
)
def test_a_bad_row_is_named(read, text, cause):
    with pytest.raises(InputError, match=f"gt.txt.*{cause}"):
        read(text)


def test_a_box_above_the_horizon_and_a_second_calibration_are_refused(read, tmp_path):
    (tmp_path / "maps/View.xml").write_text(TSAI.replace(str(np.pi), "1.6").replace('ty="0"', 'ty="3000"'))
    with pytest.raises(InputError, match="id 8 of frame 1 is not on the ground"):
        read()
    (tmp_path / "maps/Other.xml").touch()
    with pytest.raises(InputError, match="2 XML files"):
        read()


def test_pets_real_files(reference):
    root, pipeline = str(reference / "pets09-s2l1"), [dict(type="LoadViews"), dict(type="PackViews")]
    train, test = (
        MOTDataset(root, split, (64, 96), pipeline, first_test_frame=557, fps=7)
        for split in ("train", "test")
    )
    assert (len(train), len(test), test.metainfo["match_radius"]) == (556, 239, 1.0)
    people = [record["people"] for record in test.data_list]
    feet, boxes = (np.concatenate([frame[key][:, 0] for frame in people]) for key in ("feet", "boxes"))
    assert len(feet) == 1621
    np.testing.assert_allclose(feet, np.column_stack([boxes[:, ::2].mean(1), boxes[:, 3]]), atol=2.1)
    assert test[0]["inputs"].shape == (1, 3, 576, 768)
