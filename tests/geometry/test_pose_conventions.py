"""Which way a pose runs is inferred from the camera that it gives, or else asked."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from bev_plugins.errors import InputError
from bev_plugins.geometry import Camera, Ground
from bev_plugins.scene import read_scene
from tests.geometry.calibration_files import SIZE, K, text
from tests.recordings import scene_of, write_video


def random_pose(rng):
    """A camera within 15 m of the area that faces it, with a few degrees of roll."""
    centre = np.append(rng.uniform(-8, 14, 2), rng.uniform(2, 7))
    pose = Camera.looking_at("a", SIZE, centre, (*rng.uniform(1, 5, 2), 0), 1).world2cam
    return np.vstack([Rotation.from_euler("z", rng.normal(0, 0.04)).as_matrix() @ pose, [0, 0, 0, 1]])


def as_quaternion(pose):
    return dict(rotation=Rotation.from_matrix(pose[:3, :3]).as_quat(), translation=pose[:3, 3])


WRITERS = {
    "pose": lambda pose: dict(pose=pose),
    "inverse": lambda pose: dict(pose=np.linalg.inv(pose)),
    "OpenGL": lambda pose: dict(transform_matrix=np.linalg.inv(pose) * [1, -1, -1, 1]),
    "quaternion": lambda pose: as_quaternion(np.linalg.inv(pose)),
    "position": lambda pose: dict(rotation=pose[:3, :3].T, position=np.linalg.inv(pose)[:3, 3]),
    "z down": lambda pose: dict(R=pose[:3, :3] * [1, 1, -1], T=pose[:3, 3]),
    "y up": lambda pose: dict(R=pose[:3, [0, 2, 1]], T=pose[:3, 3]),
    "homography": lambda pose: dict(K=None, H=np.linalg.inv(K @ pose[:3, [0, 1, 3]])),
}


@pytest.mark.parametrize("writer", WRITERS)
def test_what_is_inferred_is_right(calibrate, writer):
    rng, asked = np.random.default_rng(0), 0
    for _ in range(12):
        pose = random_pose(rng)
        found = calibrate(dict(K=K) | WRITERS[writer](pose))
        if found.fault:
            asked += 1
        else:
            np.testing.assert_allclose(
                found.camera.world2cam, pose[:3], atol=0.3 if writer == "homography" else 1e-6
            )
    assert asked == 12 if writer == "y up" else asked <= 6


def test_no_other_pose_passes_for_opencv_s_under_r_and_t(calibrate):
    rng, asked = np.random.default_rng(1), 0
    for _ in range(25):
        pose = random_pose(rng) @ [[1, 0, 0, 4], [0, 1, 0, 3], [0, 0, 1, 0], [0, 0, 0, 1]]
        rotation, centre, ground = pose[:3, :3], np.linalg.inv(pose)[:3, 3], Ground((-4, 4), (-3, 3))
        for written, key in ((rotation.T, "camera_to_world"), (rotation, "rotation_and_centre")):
            found = calibrate(dict(K=K, R=written, T=centre), ground=ground)
            assert f"pose: {key}" in (found.fault or found.pose_question)
        found = calibrate(dict(K=K, R=rotation, T=pose[:3, 3]), ground=ground)
        assert not found.fault
        asked += not found.shows_pose
    assert asked <= 4


def test_a_pose_with_two_readings_is_settled_by_another_camera_or_by_its_key(tmp_path, caplog):
    def scene(sources):
        cameras = {
            name: dict(source=f"{name}.mp4", points=None, calibration=f"{name}.json") for name in sources
        }
        return scene_of(tmp_path, {name: cameras[name] | keys for name, keys in sources.items()})

    for name, centre in dict(above=(0.2, -0.3, 5), aside=(-6, 8, 4)).items():
        camera = Camera.looking_at(
            name, (48, 64), centre, (0.3, 0.5, 0) if name == "above" else (3, 3, 0), 1.6
        )
        rotation, offset = camera.world2cam[:, :3], camera.world2cam[:, 3]
        (tmp_path / f"{name}.json").write_text(text(dict(K=camera.cam2img, R=rotation, T=offset)))
        write_video(tmp_path / f"{name}.mp4", 2)
    settled = (dict(above={}, aside={}), dict(above=dict(pose="world_to_camera")))
    for sources in (*settled, dict(above={})):
        np.testing.assert_allclose(read_scene(scene(sources), ["above"]).cameras[0].centre, (0.2, -0.3, 5))
        assert ("'pose: world_to_camera' if it is at (0.2, -0.3)" in caplog.text) == (sources not in settled)

    # With no camera matrix the layout is another tool's, whose T may be the camera's centre.
    above = Camera.looking_at("above", (48, 64), (0.2, -0.3, 5), (0.3, 0.5, 0), 1.6)
    lens = dict(zip(("fx", "cx", "fy", "cy"), above.cam2img.flat[[0, 2, 4, 5]], strict=True))
    (tmp_path / "above.json").write_text(text(lens | dict(R=above.world2cam[:, :3], T=above.world2cam[:, 3])))
    with pytest.raises(InputError, match=r"'pose: world_to_camera' if it is at \(0.2, -0.3\)"):
        read_scene(scene(dict(above={})))
    for sources in settled:
        np.testing.assert_allclose(read_scene(scene(sources), ["above"]).cameras[0].centre, (0.2, -0.3, 5))


def test_an_overhead_camera_may_face_any_way(calibrate):
    down = Camera.looking_at("a", SIZE, (4, 3, 5), (4.3, 2.5, 0), 1)
    for roll in range(0, 360, 45):
        true = replace(
            down, world2cam=Rotation.from_euler("z", roll, degrees=True).as_matrix() @ down.world2cam
        )
        found = calibrate(dict(K=K, R=true.world2cam[:, :3], T=true.world2cam[:, 3]))
        np.testing.assert_array_equal(found.checked_camera().world2cam, true.world2cam)
