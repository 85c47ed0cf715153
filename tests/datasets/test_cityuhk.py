import csv
import os
import pickle
import shutil

import h5py
import numpy as np
import pytest
from mmengine.runner import Runner

from bev_plugins.datasets import CityUHKDataset, read_view_image
from bev_plugins.datasets.cityuhk_files import read_datalist
from bev_plugins.errors import InputError
from bev_plugins.images import read_image

FU, FV, SIZE = 464.7012, 468.1444, (384, 512)
FEET = [[(300, 464.5), (100.25, 200), (50, 10)], []]  # below the frame, inside it, and above the horizon
IMAGES = np.broadcast_to(np.arange(6).reshape(2, 3, 1, 1), (2, 3, *SIZE))
CSV = """url,source,head,feet,type
x,other.jpg,"(1, 1)","(800.0, 401.0)",Estimation
x,a.jpg,"(1, 1)","(40.0, 200.0)",Valid
x,a.jpg,"(1, 1)","(1858.0, 1200.0)",Estimation
x,a.jpg,"(1, 1)","(800.0, 401.0)",Valid
"""


def write_scene(root, feet, images, height, pitch):
    (root / "CityUHK-X-BEV").mkdir()
    slots = np.zeros((2, 3, 121), np.float32)
    for slot, points in zip(slots, feet, strict=True):
        slot[:2, : len(points)] = np.reshape(points, (-1, 2)).T
    with h5py.File(root / "CityUHK-X-BEV/scene_006.h5", "w") as file:
        file.create_dataset("image", data=images, compression="gzip", compression_opts=1)
        file.update(feet_annotation=slots, head_annotation=slots - 20, num_annotations=list(map(len, feet)))
        for key, value in dict(height=height, angle=pitch, fu=FU, fv=FV).items():
            file[f"camera_{key}"] = [value] * 2
    mixed = dict(train=[[6, 1], [7, 0], [6, 0]], test=[[7, 1]])
    (root / "CityUHK-X-BEV/scene-mixed.datalist").write_bytes(pickle.dumps(mixed))
    (root / "CityUHK-X-BEV/scene-split.datalist").write_bytes(pickle.dumps(dict(train=[[6, 1]])))


def records(root, split="train", **options):
    return CityUHKDataset(str(root), split, SIZE, **options).data_list


@pytest.fixture
def clone(tmp_path):
    write_scene(tmp_path, FEET, IMAGES.astype(np.float32), 8, 0.3)
    (tmp_path / "annotations/scene_006").mkdir(parents=True)
    (tmp_path / "annotations/scene_006/annotations.csv").write_text(CSV)
    return tmp_path


@pytest.mark.parametrize("level", ["", "CityUHK-X-BEV"])
def test_a_partial_clone_at_either_level(clone, level):
    before = sorted(clone.rglob("*"))
    first, empty = records(clone / level)
    a, b = ((np.array(FEET[0][:2]) - [256, 192]) / [FU, FV]).T
    sin, cos = np.sin(0.3), np.cos(0.3)
    np.testing.assert_allclose(
        first["people"]["positions"].T, 8 * np.array([cos - b * sin, -a]) / (sin + b * cos)
    )
    np.testing.assert_array_equal(first["people"]["heads"], [[[280, 444.5]], [[80.25, 180]]])
    assert first["people"]["occluded"].tolist() == [True, False]
    assert (empty["sequence"], empty["frame"], empty["time"]) == ("scene_006", 1, 1.0)
    assert [values.shape for values in empty["people"].values()] == [(0, 2), (0, 1, 2), (0, 1, 2), (0,)]
    assert len(records(clone / level, datalist="scene-split")) == 1
    with pytest.raises(InputError, match="no test image"):
        records(clone / level, "test")
    assert sorted(clone.rglob("*")) == before


def test_forked_workers_read_images(clone):
    dataset = CityUHKDataset(str(clone), "train", SIZE, [dict(type="LoadViews"), dict(type="PackViews")])
    assert read_view_image(dataset.data_list[1]["image_paths"][0]).dtype == np.uint8
    sampler = dict(type="DefaultSampler", shuffle=False)
    loader = Runner.build_dataloader(dict(dataset=dataset, sampler=sampler, num_workers=2))
    np.testing.assert_array_equal([batch["inputs"][0][0].numpy() for batch in loader], IMAGES)


def test_occlusion_flags_come_only_from_matching_rows(clone):
    path = clone / "annotations/scene_006/annotations.csv"
    for separator in ",;\t ":
        with path.open("w", encoding="utf-8-sig") as file:
            csv.writer(file, delimiter=separator).writerows(
                [["Scene 6"], [], *csv.reader(CSV.upper().split("\n"))]
            )
        assert records(clone)[0]["people"]["occluded"].tolist() == [True, False]
    for old, new in (("Valid", "Maybe"), ("(40.0, 200.0)", "40"), ("200.0", "x")):
        path.write_text(CSV.replace(old, new))
        with pytest.raises(InputError, match=r"annotations\.csv, line 3"):
            records(clone)
    path.write_text(CSV.replace("1858", "1857"))
    assert "occluded" not in records(clone)[0]["people"]
    path.unlink()
    assert not any("occluded" in record["people"] for record in records(clone))


@pytest.mark.parametrize(
    ("key", "value", "cause"),
    [
        ("camera_fu", None, "no array 'camera_fu'"),
        ("feet_annotation", np.zeros((2, 121, 3)), r"'feet_annotation' has shape \(2, 121, 3\)"),
        ("feet_annotation", np.full((2, 3, 121), np.nan), "not a finite number"),
        ("camera_angle", [-35, -35], "in radians"),
        ("num_annotations", [0, 200], "image 1: num_annotations is 200"),
    ],
)
def test_a_bad_scene_file_is_named(clone, key, value, cause):
    with h5py.File(clone / "CityUHK-X-BEV/scene_006.h5", "a") as file:
        del file[key]
        if value is not None:
            file[key] = value
    with pytest.raises(InputError, match=f"scene_006.h5.*{cause}"):
        records(clone)


def test_the_wrong_folder_and_a_cut_file(tmp_path):
    with pytest.raises(InputError, match="has no scene_NNN"):
        records(tmp_path)
    with h5py.File(tmp_path / "scene_001.h5", "w") as file:
        file["images"] = [0]
    with pytest.raises(InputError, match="is from CityUHK-X-Original"):
        records(tmp_path)
    os.truncate(tmp_path / "scene_001.h5", 100)
    with pytest.raises(InputError, match="not a whole HDF5 file"):
        records(tmp_path)


@pytest.mark.parametrize("protocol", [2, 3, 4, 5])
def test_datalists_may_hold_numpy_integers(tmp_path, protocol):
    datalist = dict(train=[[np.int32(300), np.uint8(200)], [1, np.int64(2)]], train_scene=np.arange(3))
    content = pickle.dumps(datalist, protocol)
    as_numpy_1 = content.replace(b"cnumpy._core", b"cnumpy.core")  # in protocols 2 and 3
    for version in (content, as_numpy_1):
        (tmp_path / "list").write_bytes(version)
        assert read_datalist(tmp_path / "list", "train") == [(1, 2), (300, 200)]


def test_a_datalist_cannot_run_code(tmp_path):
    class Call:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    for content in (pickle.dumps(dict(train=[], all=Call())), pickle.dumps([1]), b"", b"version 1"):
        (tmp_path / "list").write_bytes(content)
        with pytest.raises(InputError, match="not a datalist"):
            read_datalist(tmp_path / "list", "train")
    assert not (tmp_path / "made").exists()


def test_the_real_sample(reference, tmp_path):
    sample = reference / "cityuhk-sample"
    shutil.copytree(sample / "annotations", tmp_path / "annotations", copy_function=shutil.copyfile)
    rows = list(csv.DictReader((sample / "annotations/scene_006/annotations.csv").read_text().splitlines()))
    photos = [rows[29:], rows[:29]]  # not the CSV's order
    feet = [[np.array(row["feet"][1:-1].split(","), float)[::-1] / 4 for row in photo] for photo in photos]
    images = np.array([read_image(sample / f"images/scene_006_{number}.jpg") for number in (2, 1)])
    write_scene(tmp_path, feet, images.transpose(0, 3, 1, 2), 15.6, 1.1362)
    for record, photo, image in zip(records(tmp_path), photos, images, strict=True):
        assert record["people"]["occluded"].tolist() == [row["type"] == "Estimation" for row in photo]
        np.testing.assert_array_equal(read_view_image(record["image_paths"][0]), image)
