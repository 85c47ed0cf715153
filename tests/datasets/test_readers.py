import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

from bev_plugins.datasets import MultiviewXDataset, RenderedDataset, TerraceDataset, WildtrackDataset
from bev_plugins.errors import InputError
from bev_plugins.geometry import Camera, Ground, GroundGrid, coverage
from bev_plugins.synthetic import Renderer, walk, write_wildtrack_layout
from tests.helpers import people_by_frame

SIZE = (64, 96)
PIPELINE = [dict(type="LoadViews"), dict(type="ResampleViews"), dict(type="PackViews")]


def records(reader, root, split, **options):
    return reader(str(root), split, SIZE, **options).data_list


def frames(*arguments, **options):
    return [record["frame"] for record in records(*arguments, **options)]


def add_blank_images(root, cameras, numbers):
    for camera in range(1, cameras + 1):
        (root / f"Image_subsets/C{camera}").mkdir(parents=True)
        for number in numbers:
            (root / f"Image_subsets/C{camera}/{number:04d}.png").touch()


def foot_errors(record):
    """Vertical pixels between each projected position and its box's bottom, where the camera sees it."""
    for index, view in enumerate(record["views"]):
        pixels, seen = view.camera.project_plane(record["people"]["positions"])
        errors = np.abs(pixels[:, 1] - record["people"]["boxes"][:, index, 3])
        yield from errors[seen & np.isfinite(errors)]


@pytest.fixture
def copy(scene, tmp_path):
    return shutil.copytree(scene, tmp_path / "copy")


def test_reading_writes_nothing_and_passes_over_stray_files(copy):
    for stray in (
        "annotations_positions/.DS_Store",
        "annotations_positions/._0.json",
        "Image_subsets/C1/Thumbs.db",
    ):
        (copy / stray).touch()
    before = sorted(copy.rglob("*"))
    assert frames(RenderedDataset, copy, "test") == list(range(200, 235, 5))
    assert frames(RenderedDataset, copy, "train", frames="10:21,100") == [10, 15, 20, 100]
    assert sorted(copy.rglob("*")) == before


def test_an_empty_frame_has_labels_of_length_zero(scene):
    item = RenderedDataset(str(scene), "test", SIZE, PIPELINE)[0]
    assert item["data_samples"].gt_instances.positions.shape == (0, 2)
    assert item["inputs"].shape == (3, 3, *SIZE)
    assert item["inputs"].numpy().dtype == np.uint8


def test_a_copy_without_test_frames_tests_on_its_last_tenth(copy):
    for path in copy.glob("Image_subsets/*/*"):
        if int(path.stem) >= 50:
            path.unlink()
    assert frames(RenderedDataset, copy, "train") == list(range(0, 45, 5))
    assert frames(RenderedDataset, copy, "test") == [45]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[{"personID": 1, "posi', "cut short"),
        ("", "cut short"),
        ("{}", "not a list"),
        ('[{"personID": 1, "views": []}]', "no 'positionID'"),
        ('[{"personID": 1, "positionID": 9999999, "views": []}]', "off this dataset's grid"),
        ('[{"personID": 1, "positionID": 9, "views": [{"viewNum": 3}]}]', "viewNum 3 with 3 cameras"),
    ],
)
def test_a_bad_label_file_is_named_with_its_fault(copy, text, cause):
    (copy / "annotations_positions/00000010.json").write_text(text)
    with pytest.raises(InputError, match=f"00000010.json.*{cause}"):
        records(RenderedDataset, copy, "train")


def test_only_four_minus_ones_mean_unseen(copy):
    def person(number, right):
        box = dict(viewNum=1, xmin=-1, ymin=-1, xmax=right, ymax=-1)
        return dict(personID=number, positionID=240 * 4 + 8, views=[box])

    (copy / "annotations_positions/00000000.json").write_text(json.dumps([person(5, -1), person(6, 30)]))
    people = records(RenderedDataset, copy, "train")[0]["people"]
    assert people["ids"].tolist() == [6]
    np.testing.assert_allclose(people["positions"], [[-0.8, 2.1]])


def test_a_left_handed_rig_in_multiviewxs_layout_sees_its_people(tmp_path):
    ground = Ground((0, 25), (0, 16))
    cameras = [
        Camera.looking_at(f"Camera{k}", (54, 96), [4 * k, -3, 2.2], [12, 8, 0], 1.5) for k in range(1, 7)
    ]
    cameras = [replace(camera, world2cam=camera.world2cam * [[-1], [1], [1]]) for camera in cameras]
    write_wildtrack_layout(tmp_path, Renderer(cameras, ground, 0), walk(ground, [0, 360], 2, 5, 0), 2, 360)
    (tmp_path / "calibrations/intrinsic_zero").rename(tmp_path / "calibrations/intrinsic")
    (record,) = records(MultiviewXDataset, tmp_path, "test")
    assert all(view.camera.depth(np.array([12, 8, 0])) > 0 for view in record["views"])
    with pytest.raises(InputError, match="96 x 54, but camera Camera1 is calibrated for 1920 x 1080"):
        MultiviewXDataset(str(tmp_path), "test", SIZE, PIPELINE)[0]


def test_wildtracks_real_files(reference, tmp_path):
    for name in ("annotations_positions", "calibrations"):
        (tmp_path / name).symlink_to(reference / "wildtrack-labels" / name)
    add_blank_images(tmp_path, 7, range(0, 2005, 5))
    train, test = (WildtrackDataset(str(tmp_path), split, SIZE) for split in ("train", "test"))
    assert (len(train), len(test)) == (360, 40)
    published = people_by_frame(reference / "scores/detection/mvdet_demo/gt-demo.txt")
    for record in train.data_list + test.data_list:
        steps = test.metainfo["lattice"].to_steps(record["people"]["positions"])
        np.testing.assert_array_equal(steps, published[record["frame"]])
    cameras = [view.camera for view in record["views"]]
    np.testing.assert_allclose(
        cameras[2].project(np.array([5.65, 14.775, 0]))[0], [1614.262, 1043.788], atol=1e-3
    )
    corners = GroundGrid(record["ground"], 0.1).centres() - 0.05
    assert coverage(cameras, corners).mean() == pytest.approx(3.745, abs=0.002)


def test_multiviewxs_real_files(reference, tmp_path):
    assert frames(MultiviewXDataset, reference / "multiviewx-demo", "test") == [9]
    assert (
        np.median(list(foot_errors(records(MultiviewXDataset, reference / "multiviewx-demo", "train")[0])))
        < 2
    )
    for name in ("annotations_positions", "calibrations"):
        (tmp_path / name).symlink_to(reference / "multiviewx-release-rig" / name)
    add_blank_images(tmp_path, 6, [0, 1])
    (record,) = records(MultiviewXDataset, tmp_path, "train")
    cameras = [view.camera for view in record["views"]]
    np.testing.assert_allclose(cameras[0].centre, [6.67, 15.68, 2.2], atol=0.01)
    assert coverage(cameras, GroundGrid(record["ground"], 0.1).centres()).mean() == pytest.approx(
        4.39, abs=0.02
    )


def test_terraces_real_files_and_a_clone_without_calibrations(reference, tmp_path):
    train, test = (records(TerraceDataset, reference / "terrace", split) for split in ("train", "test"))
    assert (len(train), len(test), sum(len(record["people"]["ids"]) for record in test)) == (293, 189, 1119)
    assert np.median([error for record in train for error in foot_errors(record)]) < 3
    (tmp_path / "code/Terrace").mkdir(parents=True)
    for name in ("annotations_positions", "Image_subsets"):
        (tmp_path / "code/Terrace" / name).symlink_to(reference / "terrace" / name)
    assert records(TerraceDataset, tmp_path, "test")[0]["views"] == test[0]["views"]


def test_terrace_tests_on_3droms_frames_and_skips_unlabelled_images(tmp_path):
    add_blank_images(tmp_path, 4, [10, 2515, 2525, 2535, 2540])
    (tmp_path / "annotations_positions").mkdir()
    for number in (2515, 2525, 2535, 2540):
        (tmp_path / f"annotations_positions/{number}.json").write_text("[]")
    assert frames(TerraceDataset, tmp_path, "train") == [2515]
    assert frames(TerraceDataset, tmp_path, "test") == [2525, 2535]
