import json

import numpy as np
import pytest

from bev_plugins.geometry.pitch import PITCH_LINES
from bev_plugins.geometry.soccernet_camera import read_soccernet_camera
from bev_plugins.images import read_image
from bev_plugins.synthetic import write_gsr_clip
from bev_plugins.synthetic.stadium import subdivided

SIZE, FRAMES = (540, 960), 4


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    root = tmp_path_factory.mktemp("gsr")
    write_gsr_clip(root, "valid", 21, FRAMES, seed=0, size=SIZE, fps=0.2)
    return root / "valid" / "SNGS-021"


@pytest.fixture(scope="module")
def labels(clip):
    return json.loads((clip / "Labels-GameState.json").read_text())


def records(clip, labels, supercategory):
    """Each with its frame's written camera."""
    for record in labels["annotations"]:
        if record["supercategory"] == supercategory:
            yield record, read_soccernet_camera(clip / "cameras" / f"{record['image_id'][4:]}.json", "", SIZE)


def test_the_schema(clip, labels):
    info, images, annotations = labels["info"], labels["images"], labels["annotations"]
    assert (info["version"], info["id"], info["name"], info["seq_length"]) == (
        "1.3",
        "021",
        clip.name,
        FRAMES,
    )
    ids = [f"202100000{frame}" for frame in range(1, FRAMES + 1)]
    assert [image["image_id"] for image in images] == ids
    assert [record["image_id"] for record in annotations if record["category_id"] == 5] == ids
    assert all(read_image(clip / "img1" / image["file_name"]).shape == (*SIZE, 3) for image in images)
    assert len({record["id"] for record in annotations if isinstance(record["id"], str)}) == len(annotations)
    names, tracks = {category["id"]: category["name"] for category in labels["categories"]}, {}
    for record, _ in records(clip, labels, "object"):
        assert names[record["category_id"]] == record["attributes"]["role"]
        assert tracks.setdefault(record["track_id"], record["attributes"]) == record["attributes"]
        assert len(record["bbox_pitch"]) == len(record["bbox_pitch_raw"]) == len(record["bbox_image"]) == 6
    assert int(info["num_tracklets"]) == len(tracks)
    assert {"player", "ball"} <= {attributes["role"] for attributes in tracks.values()}


def test_boxes_stand_on_their_positions(clip, labels):
    for record, camera in records(clip, labels, "object"):
        box, position = record["bbox_image"], [record["bbox_pitch"][f"{axis}_bottom_middle"] for axis in "xy"]
        pixel, seen = camera.project_plane(np.array(position))
        assert seen and np.allclose(pixel + 0.5, [box["x"] + box["w"] / 2, box["y"] + box["h"]])


def test_lines_are_labelled_and_drawn_where_the_camera_projects_them(clip, labels):
    for record, camera in records(clip, labels, "pitch"):
        blue = read_image(clip / "img1" / f"{record['image_id'][4:]}.jpg")[..., 2].astype(int)
        assert record["lines"]
        for name in record["lines"].keys() & PITCH_LINES.keys():
            pixels, seen = camera.project_plane(subdivided(PITCH_LINES[name], 0.01))
            labelled = (
                np.array([(point["x"], point["y"]) for point in record["lines"][name]]) * SIZE[::-1] - 0.5
            )
            assert np.linalg.norm(labelled[:, None] - pixels[seen], axis=-1).min(1).max() < 0.5, name
            u, v = np.rint(pixels[seen]).astype(int).T
            if np.ptp(u) > 100:
                beside = blue[np.clip(v - 5, 0, None), np.clip(u - 5 * (np.ptp(v) > np.ptp(u)), 0, None)]
                assert np.median(blue[v, u] - beside) > 20, name


def test_a_clip_depends_on_the_seed_split_and_number_alone(tmp_path):
    def files(root, split, number, seed):
        write_gsr_clip(tmp_path / root, split, number, 1, seed, (54, 96))
        return [path.read_bytes() for path in sorted((tmp_path / root).rglob("*.*"))]

    first = files("a", "train", 1, 0)
    others = files("b", "test", 1, 0), files("c", "train", 2, 0), files("d", "train", 1, 1)
    assert files("e", "train", 1, 0) == first and not any(set(first) & set(other) for other in others)


@pytest.mark.parametrize("split, number, frames", [("val", 1, 1), ("train", 1000, 1), ("train", 1, 0)])
def test_clips_that_the_layout_cannot_hold_are_refused(tmp_path, split, number, frames):
    with pytest.raises(ValueError, match="Give a split"):
        write_gsr_clip(tmp_path, split, number, frames, seed=0)
