import json

import numpy as np
import pytest

from bev_plugins.geometry import bev_window, height_and_pitch, pitched_camera, with_pose

SIZE, FOCAL = (384, 512), (465.0, 470.0)
POSES = [(2.2, np.radians(10)), (8, np.radians(35)), (16, np.radians(65)), (5, np.pi / 2)]


@pytest.mark.parametrize(("height", "pitch"), POSES)
def test_pixels_meet_the_ground_where_trigonometry_says(height, pitch):
    u, v = np.random.default_rng(0).uniform(0, SIZE[::-1], (50, 2)).T
    tilt = np.arctan((v - 192) / FOCAL[1])
    dip = np.where(pitch + tilt > 0, pitch + tilt, np.nan)  # NaN above the horizon
    depth = height / np.sin(dip) * np.cos(tilt)
    expected = np.column_stack([height / np.tan(dip), depth * (256 - u) / FOCAL[0]])
    camera = pitched_camera("mast", SIZE, FOCAL, height, pitch)
    np.testing.assert_allclose(camera.to_plane(np.column_stack([u, v])), expected, atol=1e-9)


@pytest.mark.parametrize("pose", POSES)
def test_a_new_pose_reads_back_and_keeps_the_lens(pose):
    camera = with_pose(pitched_camera("mast", SIZE, FOCAL, 3, 0.3), *pose)
    assert camera == pitched_camera("mast", SIZE, FOCAL, *pose)
    assert height_and_pitch(camera) == pytest.approx(pose)


@pytest.mark.parametrize("pose", POSES)
def test_the_window_is_centred_on_the_axis_and_starts_at_the_bottom_edge(pose):
    camera = pitched_camera("mast", SIZE, FOCAL, *pose)
    window = bev_window(camera)
    pixels, _ = camera.project_plane(np.array([window.centre, [window.x[0], 0]]))
    np.testing.assert_allclose(pixels, [[256, 192], [256, 384]])
    assert np.divide(*(window.high - window.low)) == pytest.approx(384 / 512)


def test_geometry_agrees_with_bev_net(reference):
    for case in json.loads((reference / "scores/social-distance.json").read_text())["geometry_cases"]:
        given, expected = case["input"], case["expected"]
        pose, size = given["camera"], given["size_hw"]
        camera = pitched_camera("", size, (pose["fu"], pose["fv"]), pose["height_m"], pose["pitch_rad"])
        positions = camera.to_plane(np.array(given["image_uv"]), given["plane_height_m"])
        np.testing.assert_allclose(positions, expected["world_xy"], atol=1e-9)
        window = bev_window(camera)
        np.testing.assert_allclose(window.centre, expected["bev_center_xy"], atol=1e-9)
        np.testing.assert_allclose((window.high - window.low) / size, expected["bev_scale"])
