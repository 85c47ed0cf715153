"""Files in the form that the authors' loader reads."""

import json

import cv2
import numpy as np
import pytest

from bev_plugins.datasets import GMVDDataset
from bev_plugins.errors import InputError
from bev_plugins.geometry import Ground
from bev_plugins.images import write_image
from bev_plugins.synthetic import ring_rig
from tests.helpers import run

SIZE = (48, 80)


def person(number, position, cameras, box=(1, 2, 3, 4)):
    view = dict(zip(("xmin", "ymin", "xmax", "ymax"), box, strict=True))
    return dict(personID=number, positionID=position, views=[dict(view, viewNum=k) for k in range(cameras)])


def write_sequence(folder, cameras, shape, length, people=1):
    """Only frames 0 to 3 are present."""
    rig = ring_rig(Ground((1, 1 + shape[1] / 40), (2, 2 + shape[0] / 40)), cameras, SIZE, seed=0)
    for name in ("calibrations/intrinsic", "calibrations/extrinsic", "annotations_positions"):
        (folder / name).mkdir(parents=True)
    for number, camera in enumerate(rig, 1):
        pose = dict(rvec=cv2.Rodrigues(camera.world2cam[:, :3])[0], tvec=camera.world2cam[:, 3:].copy())
        for kind, nodes in (("intrinsic", dict(camera_matrix=camera.cam2img)), ("extrinsic", pose)):
            path = folder / f"calibrations/{kind}/{kind[:4]}_Camera{number}.xml"
            file = cv2.FileStorage(str(path), cv2.FILE_STORAGE_WRITE)
            for key, matrix in nodes.items():
                file.write(key, matrix)
            file.release()
        for frame in range(4):
            write_image(folder / f"Image_subsets/C{number}/{frame:04d}.png", np.zeros((*SIZE, 3), np.uint8))
    entries = [None, *(person(k, 20 * shape[1] + 40 * (k + 1), cameras) for k in range(people))]
    entries += [person(0, 5, cameras), person(99, 7, cameras, (-1, -1, -1, -1))]  # repeated, and unseen
    for frame in range(4):
        (folder / f"annotations_positions/{frame:05d}.json").write_text(json.dumps(entries))
    config = dict(num_cam=cameras, num_frames=length, img_shape=SIZE, grid_shape=shape, grid_cell=0.025)
    (folder / "config.json").write_text(json.dumps(config | dict(origin=[1, 2])))
    return rig


@pytest.fixture
def root(tmp_path):
    write_sequence(tmp_path / "GMVD_DATA/detect/gta_scene5", 2, (80, 120), 323)
    write_sequence(tmp_path / "GMVD_DATA/DATASETS/scene5/config1/seq1", 3, (80, 160), 250)
    write_sequence(tmp_path / "GMVD_DATA/DATASETS/scene5/config2/seq1", 2, (120, 160), 323, people=3)
    return tmp_path


def test_the_split_the_frames_and_the_positions_are_the_authors(root):
    rig = write_sequence(root / "GMVD_DATA/DATASETS/scene1/config2/seq3", 3, (160, 200), 323)
    train, test = (GMVDDataset(str(root), split, SIZE).data_list for split in ("train", "test"))
    assert [(each["sequence"], each["frame"]) for each in train + test] == [
        *(("scene1_config2_seq3", frame) for frame in (0, 3)),
        *(("gta_scene5", frame) for frame in range(4)),
        *(("scene5_config1_seq1", frame) for frame in (0, 2)),
        *(("scene5_config2_seq1", frame) for frame in (0, 3)),
    ]
    assert train[0]["ground"] == Ground((1, 6), (2, 6))
    np.testing.assert_allclose(train[0]["people"]["positions"], [[2, 2.5]])
    for view, camera in zip(train[0]["views"], rig, strict=True):
        np.testing.assert_allclose(view.camera.world2cam, camera.world2cam, atol=1e-9)


def test_a_wrong_folder_and_a_damaged_description_are_named(root):
    with pytest.raises(InputError, match="vid2frame"):
        GMVDDataset(str(root / "GMVD_DATA/detect"), "train", SIZE)
    (root / "GMVD_DATA/detect/gta_scene5/config.json").write_text("{}")
    with pytest.raises(InputError, match=r"gta_scene5.config\.json.*grid_shape"):
        GMVDDataset(str(root), "train", SIZE)


def test_the_shipped_config_trains_and_averages_the_sequences(root):
    options = "dataset.input_size=[48,80]", "model.backbone.init_cfg=None", "train_cfg.max_epochs=1"
    common = (
        "--data-root",
        root,
        "--work-dir",
        root,
        "--cfg-options",
        *options,
        "test_dataloader.batch_size=4",
    )
    run("train", "booster_shot_fast_gmvd", *common)
    run("test", "booster_shot_fast_gmvd", root / "model.pth", *common, "model.score_threshold=0.001")
    scores, rates = json.loads((root / "metrics.json").read_text()), []
    for name, people in (("scene5_config1_seq1", 1), ("scene5_config2_seq1", 3)):
        rows = np.loadtxt(root / f"results/{name}.txt", delimiter=",")
        assert len(rows) > 2 * people
        rates.append(100 * (1 - (len(rows) - 2 * people) / (2 * people)))  # with everybody found
    assert (scores["bev/TP"], scores["bev/FN"]) == (8, 0)
    assert scores["bev/MODA"] == pytest.approx(np.mean(rates))
