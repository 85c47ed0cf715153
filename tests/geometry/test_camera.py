from dataclasses import astuple, replace

import cv2
import numpy as np
import pytest
from scipy.optimize import brentq

from bev_plugins.geometry import Camera, Ground, GroundGrid, OpenCVLens, TsaiLens, tsai_camera
from bev_plugins.geometry.lenses import FisheyeLens

LENSES = [
    OpenCVLens(),
    OpenCVLens(-0.25, 0.08, 0.002, -0.001, -0.01),
    OpenCVLens(0.1, 0.02, 0, 0, 0, 0.3, 0.01, 0.001),
    TsaiLens(0.23),
    TsaiLens(-0.1),
    TsaiLens(0.0),
    FisheyeLens(0, 0, 0, 0),
    FisheyeLens(-0.04, 0.01, -0.003, 0.0005),
]


def random_camera(seed, lens):
    rng = np.random.default_rng(seed)
    camera = Camera.looking_at("c", (480, 640), rng.uniform([-9, -9, 3], [9, -4, 8]), [0, 0, 0], 1.1)
    return replace(camera, lens=lens)


@pytest.mark.parametrize("lens", LENSES[:3])
def test_projection_agrees_with_opencv(lens):
    camera = random_camera(0, lens)
    points = np.random.default_rng(0).uniform(-2, 2, (200, 3))
    rvec = cv2.Rodrigues(camera.world2cam[:, :3])[0]
    expected = cv2.projectPoints(
        points, rvec, camera.world2cam[:, 3], camera.cam2img, np.array(astuple(lens))
    )
    np.testing.assert_allclose(camera.project(points)[0], expected[0][:, 0], atol=1e-8)


@pytest.mark.parametrize("kappa", [5e-4, -2e-4])
def test_projection_agrees_with_tsais_equations(kappa):
    tsai = dict(width=720, height=576, dpx=0.023, dpy=0.021, sx=1.1, focal=20, kappa1=kappa, cx=366, cy=305)
    tsai |= dict(tx=-4800, ty=550, tz=5000, rx=1.9, ry=0.5, rz=0.18)
    x, y, z = (cv2.Rodrigues(np.eye(3)[axis] * tsai[name])[0] for axis, name in enumerate(["rx", "ry", "rz"]))
    local = z @ y @ x @ [4000, 3000, 500] + [-4800, 550, 5000]
    ideal = 20 * local[:2] / local[2]
    radius = brentq(lambda r: r * (1 + kappa * r * r) - np.linalg.norm(ideal), 0, 30)
    sensor = ideal * radius / np.linalg.norm(ideal)
    pixel, _ = tsai_camera("c", tsai).project(np.array([4, 3, 0.5]))
    np.testing.assert_allclose(pixel, [sensor[0] * 1.1 / 0.023 + 366, sensor[1] / 0.021 + 305], atol=1e-6)


@pytest.mark.parametrize("lens", LENSES)
@pytest.mark.parametrize("seed", range(4))
def test_pixels_come_back_to_the_same_ground_position(seed, lens):
    camera = random_camera(seed, lens)
    positions = np.random.default_rng(seed).uniform(-6, 6, (300, 2))
    pixels, seen = camera.project_plane(positions, 0.7)
    assert seen.sum() > 30
    np.testing.assert_allclose(camera.to_plane(pixels[seen], 0.7), positions[seen], atol=1e-7)
    assert Camera.from_dict(camera.to_dict()) == camera


@pytest.mark.filterwarnings("error")
def test_points_behind_the_camera_and_rays_above_the_horizon_are_nan():
    camera = Camera.looking_at("c", (100, 100), [0, 0, 2], [0, 10, 2], 1.5)
    pixels, seen = camera.project(np.array([[0, 10, 0], [0, -10, 0], [1, 0, 0]], float))
    assert seen.tolist() == [True, False, False]
    assert np.isnan(pixels[1:]).all()
    assert np.isnan(camera.to_plane(np.array([[50, 10], [50, 49.5]]))).all()


def test_a_folding_lens_does_not_show_what_is_outside_its_view():
    camera = Camera.looking_at("c", (100, 100), [0, 0, 0], [0, 1, 0], 1.0)
    # 1.8 * (1 - 0.3 * 1.8^2) is 0.05: the bare polynomial puts this point near the middle.
    assert not replace(camera, lens=OpenCVLens(-0.3)).project(np.array([1.8, 1, 0]))[1]


def test_resizing_keeps_pixel_centres_at_integers():
    camera = random_camera(0, TsaiLens(0.2))
    point = np.array([0.5, 1, 0])
    np.testing.assert_allclose(
        camera.resized((240, 320)).project(point)[0], (camera.project(point)[0] - 0.5) / 2
    )


@pytest.mark.parametrize(
    ("target", "roll"), [([0, 8, 0], 1), ([0, 0, 0], 1), ([0, -8, 0], 1), ([0, 8, 0], -1), ([0, 8, 3.5], 1)]
)
def test_negative_depth_is_repaired_whichever_way_the_camera_faces(target, roll):
    camera = Camera.looking_at("c", (100, 100), [0, 0, 3], target, 1.0)
    camera = replace(camera, world2cam=camera.world2cam * [[roll], [roll], [1]])
    negated = replace(camera, world2cam=-camera.world2cam)
    assert negated.with_positive_depth([0, 5]) == camera.with_positive_depth([0, 5]) == camera


def test_the_grid_covers_the_ground_and_keeps_edge_labels_in_their_cell():
    grid = GroundGrid(Ground((-3, 9), (-9, 27.05)), 0.1)
    assert grid.shape == (361, 120)
    np.testing.assert_allclose(grid.centres()[2, 1], [-2.85, -8.75])
    steps = np.arange(480)
    columns = np.floor(grid.to_map(np.column_stack([steps * 0.025 - 3, steps]))[:, 0])
    np.testing.assert_array_equal(columns, steps // 4)
