import json

import cv2
import numpy as np
import pytest

from bev_plugins.errors import InputError
from bev_plugins.geometry import camera_from_soccernet, camera_to_soccernet, read_soccernet_camera

DATA = dict(
    pan_degrees=20,
    tilt_degrees=75,
    roll_degrees=1,
    position_meters=[2, 60, -15],
    x_focal_length=1500,
    y_focal_length=1510,
    principal_point=[480, 270],
    radial_distortion=[0.1, 0.02, 0.003, 0.04, 0.005, 0.006],
    tangential_distortion=[0.001, 0.002],
    thin_prism_distortion=[0, 0, 0, 0],
)


def test_it_projects_as_soccernet_defines_with_z_up_and_at_any_size():
    pan, tilt, roll = (cv2.Rodrigues(np.radians(v))[0] for v in ([0, 0, 20], [75, 0, 0], [0, 0, 1]))
    points = np.array([[20.0, 5, 0], [30, 12, 2.44]])
    local = (points * (1, 1, -1) - DATA["position_meters"]) @ pan @ tilt @ roll
    intrinsics = np.array([[3000.0, 0, 959.5], [0, 3020, 539.5], [0, 0, 1]])
    lens = np.array([0.1, 0.02, 0.001, 0.002, 0.003, 0.04, 0.005, 0.006])
    expected = cv2.projectPoints(local, np.zeros(3), np.zeros(3), intrinsics, lens)[0][:, 0]
    np.testing.assert_allclose(camera_from_soccernet(DATA, "a", (1080, 1920)).project(points)[0], expected)


def test_it_is_written_as_it_was_read():
    written = camera_to_soccernet(camera_from_soccernet(DATA, "a", (540, 960)))
    assert written == {key: pytest.approx(value) for key, value in DATA.items()}


@pytest.mark.parametrize(
    "change", [dict(thin_prism_distortion=[0, 1, 0, 0]), dict(pan_degrees=None), dict(position_meters=[1])]
)
def test_a_bad_file_and_its_key_are_named(tmp_path, change):
    (tmp_path / "c.json").write_text(json.dumps(DATA | change))
    with pytest.raises(InputError, match=f"c.json.*{next(iter(change))}"):
        read_soccernet_camera(tmp_path / "c.json", "a", (540, 960))
