import json
from dataclasses import replace

import numpy as np
import pytest

from bev_plugins.geometry import Camera, Ground, OpenCVLens, TsaiLens, label_boxes, read_opencv_camera
from bev_plugins.images import read_image
from bev_plugins.synthetic import Renderer, follow, write_wildtrack_layout

GROUND = Ground((-3, 9), (-9, 27))
PINHOLE = Camera.looking_at("CVLab1", (54, 96), (3, -12, 3), (3, 5, 0), 1.2)
CAMERAS = [
    PINHOLE,
    replace(PINHOLE, name="bent", lens=OpenCVLens(-0.1, 0.02, 0.001, 0.002, 0.0, 0.03)),
    replace(PINHOLE, name="reflected", world2cam=PINHOLE.world2cam * [[-1], [1], [1]]),
    replace(PINHOLE, name="tsai", lens=TsaiLens(0.1)),
    Camera.looking_at("away", (54, 96), (3, -12, 3), (3, -20, 0), 1.2),
]
CROWDS = follow({0: ([122, 5], [[5.65, 14.775], [9, 27]]), 5: ([], [])}, fps=10)


@pytest.fixture(scope="module")
def renderer():
    return Renderer(CAMERAS, GROUND, seed=0)


@pytest.fixture(scope="module")
def root(renderer, tmp_path_factory):
    root = tmp_path_factory.mktemp("site")
    write_wildtrack_layout(root, renderer, CROWDS, fps=10, first_test_frame=5)
    return root


def test_images_and_site_read_back(root, renderer):
    for number, image in enumerate(renderer.render(CROWDS[0]), start=1):
        assert np.array_equal(read_image(root / f"Image_subsets/C{number}/00000000.png"), image)
    site = json.loads((root / "site.json").read_text())
    assert [Camera.from_dict(camera) for camera in site.pop("cameras")] == CAMERAS
    ground = {"x": [-3, 9], "y": [-9, 27]}
    assert site == {"format_version": 1, "ground": ground, "fps": 10, "first_test_frame": 5}


def test_annotations_are_wildtracks(root, renderer):
    person, cornered = json.loads((root / "annotations_positions/00000000.json").read_text())
    assert (person["personID"], person["positionID"]) == (122, 456826)
    assert cornered["positionID"] == 480 * 1440 - 1
    box = label_boxes(PINHOLE, CROWDS[0].positions[:1], renderer.statures([122]))[0]
    np.testing.assert_allclose(
        [person["views"][0][key] for key in ("xmin", "ymin", "xmax", "ymax")], box, atol=0.5
    )
    assert person["views"][4] == {"viewNum": 4, "xmin": -1, "ymin": -1, "xmax": -1, "ymax": -1}
    assert json.loads((root / "annotations_positions/00000005.json").read_text()) == []


@pytest.mark.parametrize("camera", CAMERAS[:3], ids=lambda camera: camera.name)
def test_calibrations_project_to_the_same_pixels(root, camera):
    intrinsics = root / f"calibrations/intrinsic_zero/intr_{camera.name}.xml"
    extrinsics = root / f"calibrations/extrinsic/extr_{camera.name}.xml"
    read = read_opencv_camera(camera.name, camera.size, intrinsics, extrinsics, unit=0.01)
    points = np.array([[0, 0, 0], [8, 3, 1.8], [-2, 20, 1]])
    pixels, seen = read.with_positive_depth(GROUND.centre).project(points)
    assert seen.all()
    np.testing.assert_allclose(pixels, camera.project(points)[0], atol=1e-6)


def test_a_half_written_folder_has_no_site_file(renderer, tmp_path):
    (tmp_path / "site.json").write_text("{}")
    (tmp_path / "annotations_positions").write_text("in the way")
    with pytest.raises(OSError):
        write_wildtrack_layout(tmp_path, renderer, CROWDS, fps=10, first_test_frame=5)
    assert not (tmp_path / "site.json").exists()
