import json
import shutil

import numpy as np
import pytest

from bev_plugins.datasets import SoccerNetGSRDataset, SoccerNetTrackingDataset
from bev_plugins.datasets.soccernet import MovingCamera
from bev_plugins.errors import InputError
from bev_plugins.geometry import PITCH_AREA
from tests.broadcast import SIZE, broadcast_camera, gsr_labels, write_clip, write_tracking_clip

CAMERAS = [broadcast_camera(30 + frame / 10) for frame in range(16)]


def read(root, split="test", reader=SoccerNetGSRDataset, **options):
    dataset = reader(str(root), split, SIZE, **options)
    return [dataset.get_data_info(index) for index in range(len(dataset))]


def error(record, frame=None):
    """Metres between the record's camera and that of a frame, by default its own."""
    cameras = record["views"][0].camera, CAMERAS[(frame or record["frame"]) - 1]
    return np.abs(
        np.subtract(*(camera.to_plane(np.array([[20.0, 60], [300, 170]])) for camera in cameras))
    ).max()


@pytest.mark.parametrize("kept", [("object", "pitch"), ("object",), ("pitch",)])
def test_cameras_are_fitted_to_people_or_lines(tmp_path, kept):
    labels = gsr_labels(CAMERAS[:3], "2021")
    labels["annotations"] = [each for each in labels["annotations"] if each["supercategory"] in kept]
    write_clip(tmp_path / "valid/SNGS-021", CAMERAS[:3], labels)
    records = read(tmp_path, "valid")
    assert max(map(error, records)) < 0.02
    assert (records[2]["sequence"], records[2]["time"], records[2]["ground"]) == (
        "SNGS-021",
        0.12,
        PITCH_AREA,
    )
    assert records[0]["people"]["ids"].tolist() == (list(range(1, 11)) if "object" in kept else [])


def test_a_person_with_no_pitch_position_stays_and_an_unlabelled_frame_is_not_empty(tmp_path):
    labels = gsr_labels(CAMERAS[:3], "1060")
    truth = labels["annotations"][0]["bbox_pitch"]
    labels["annotations"][0]["bbox_pitch"] = None
    labels["images"][1]["has_labeled_person"] = False
    for split in ("train", "test"):
        write_clip(tmp_path / split / "SNGS-060", CAMERAS[:3], labels)
    records = read(tmp_path)
    people = records[0]["people"]
    assert people["unplaced"].tolist() == [True] + [False] * 9
    assert people["positions"][0] == pytest.approx(
        [truth["x_bottom_middle"], truth["y_bottom_middle"]], abs=0.02
    )
    assert ["people" in record for record in records] == [True, False, True]
    assert [record["frame"] for record in read(tmp_path, "train")] == [1, 3]


def test_frames_far_from_any_camera_leave_training_but_not_testing(tmp_path, monkeypatch):
    logged = []
    monkeypatch.setattr("bev_plugins.datasets.soccernet.print_log", lambda line, *_: logged.append(line))
    labels = gsr_labels(CAMERAS, "1060")
    labels["annotations"] = [each for each in labels["annotations"] if each["image_id"] <= "1060000003"]
    for split in ("train", "test"):
        write_clip(tmp_path / split / "SNGS-060", CAMERAS, labels)
    assert [record["frame"] for record in read(tmp_path, "train")] == list(range(1, 9))
    assert "8 of 16 train frames have no camera" in logged[-1]
    records = read(tmp_path)
    assert len(records) == 16
    assert error(records[-1], frame=3) < 0.02


def test_starting_up_works_out_few_cameras():
    asked = []
    moving = MovingCamera(lambda frame: asked.append(frame) or CAMERAS[0], range(1, 751), 5)
    assert all(map(moving.covers, range(1, 751)))
    assert len(asked) < 75


def test_the_challenge_split_takes_camera_files_or_none(tmp_path):
    clip = tmp_path / "challenge/SNGS-001"
    write_clip(clip, CAMERAS[:3])
    (tmp_path / "flat").mkdir()
    for path in (clip / "cameras").iterdir():
        shutil.copy(path, tmp_path / f"flat/camera_4001{path.name}")
    for cameras in ("cameras", "flat", str(tmp_path / "flat")):
        assert max(map(error, read(tmp_path, "challenge", cameras=cameras))) < 1e-6
    record = read(tmp_path, "challenge", cameras=None)[0]
    assert "people" not in record
    assert (record["views"][0].camera.name, record["views"][0].size) == ("stand-in", SIZE)
    for cameras, message in (("labels", "no camera for SNGS-001"), ("lost", "is a folder")):
        with pytest.raises(InputError, match=message):
            read(tmp_path, "challenge", cameras=cameras)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [('"1.3"', '"1.1"', "older"), ('"bbox_image"', '"box"', "bbox_image"), ("]}", "", "not JSON")],
)
def test_bad_labels_are_named(tmp_path, old, new, message):
    write_clip(tmp_path / "test/SNGS-116", CAMERAS[:1])
    text = json.dumps(gsr_labels(CAMERAS[:1], "3116")).replace(old, new)
    (tmp_path / "test/SNGS-116/Labels-GameState.json").write_text(text)
    with pytest.raises(InputError, match=f"Labels-GameState.json.*{message}"):
        read(tmp_path)


def test_a_real_label_file(reference, tmp_path):
    labels = json.loads((reference / "soccernet-sample/Labels-GameState.fragment.json").read_text())
    write_clip(tmp_path / "valid/SNGS-060", CAMERAS[:1], labels)
    [record] = read(tmp_path, "valid", cameras=None)
    assert record["people"]["feet"].tolist() == [[[941.5, 1027]]]
    assert record["people"]["positions"][0] == pytest.approx([-0.3053, 24.1001], abs=1e-4)


def test_tracking_clips_lose_the_ball_and_stand_on_their_own_picture(tmp_path):
    clip = tmp_path / "train/train/SNMOT-060"
    write_tracking_clip(clip)
    records = read(tmp_path, "train", SoccerNetTrackingDataset)
    people, camera = records[0]["people"], records[0]["views"][0].camera
    assert [record["people"]["ids"].tolist() for record in records] == [[1, 3]] * 3 + [[]]
    np.testing.assert_allclose(camera.project_plane(people["positions"])[0], [[66, 80], [186, 80]])
    assert records[0]["ground"].high == pytest.approx([20, 11.25])
    (clip / "gameinfo.ini").unlink()
    with pytest.raises(InputError, match=r"gameinfo\.ini"):
        read(tmp_path, "train", SoccerNetTrackingDataset)
