"""Scenes around other tools' files. Each folder's expected.txt has world points and their pixels."""

import re
import shutil

import numpy as np
import pytest
import yaml

from bev_plugins.errors import InputError
from bev_plugins.geometry import Conventions
from bev_plugins.images import write_image
from bev_plugins.scene import SceneFile, read_scene
from tests.helpers import CHECKOUT

CASES = CHECKOUT / "tests/fixtures/calibration"
FILE_TO_OURS = {"zdown-chessboard": lambda x, y, z: (x, y, -z), "y-vertical": lambda x, y, z: (x, z, -y)}


def scene_of(case, folder, **keys):
    shutil.copytree(CASES / case, folder, dirs_exist_ok=True)
    scene = yaml.safe_load((folder / "scene.yaml").read_text())
    for camera in scene["cameras"]:
        write_image(folder / camera["source"] / "0.png", np.zeros((360, 640, 3), np.uint8))
        camera.update(keys)
    (folder / "scene.yaml").write_text(yaml.safe_dump(scene))
    return folder / "scene.yaml"


@pytest.mark.parametrize("case", sorted(path.name for path in CASES.iterdir()))
def test_each_case_projects_as_expected(tmp_path, case):
    scene = read_scene(scene_of(case, tmp_path, **(dict(up="-y") if case == "y-vertical" else {})))
    sections = re.split(r"Camera \w+:", (tmp_path / "expected.txt").read_text())[-len(scene.cameras) :]
    for camera, section in zip(scene.cameras, sections, strict=True):
        rows = np.array(
            [f"{a},{b}".split(",") for a, b in re.findall(r"  \((.*)\) -> \((.*)\)", section)], float
        )
        points = np.column_stack(FILE_TO_OURS.get(case, lambda *axes: axes)(*rows[:, :3].T))
        within = 1 if case == "pairs-outside-picture" else 0.01
        np.testing.assert_allclose(camera.project(points)[0], rows[:, 3:], atol=within)


def test_a_vertical_y_is_asked_for_and_no_perspective_is_a_warning(tmp_path, caplog):
    with pytest.raises(InputError, match=r"vertical axis seems to be y.*'up: -y'.*2\.2 m up"):
        read_scene(scene_of("y-vertical", tmp_path / "a"))
    read_scene(scene_of("pairs-without-perspective", tmp_path / "b"))
    assert "no perspective" in caplog.text and "unit" not in caplog.text


def test_the_keys_are_read_as_people_type_them(tmp_path):
    keys = dict(up="+Y", pose="Camera-to-World", pixel_origin="center", calibration_name="00", mirrored="Yes")
    for size in ([1920, 1080], "1920x1080", "1920 X 1080"):
        path = scene_of("rig-toml", tmp_path, calibrated_size=size, **keys)
        entry = SceneFile.load(path).cameras[0]
        expected = Conventions("00", (1080, 1920), "y", "camera_to_world", pixel_origin="centre")
        assert entry.conventions() == expected and entry.mirrored


@pytest.mark.parametrize(
    ("case", "keys", "message"),
    [
        ("rig-toml", dict(up="down"), "up is one of z, -z, y, -y"),
        ("rig-toml", dict(calibrated_size=[1920]), "a width and a height"),
        ("rig-toml", dict(calibrated_size=[0.5, 0.5]), "a width and a height"),
        ("rig-toml", dict(calibration_name="top"), "no camera 'top', only left, right"),
        ("pairs-outside-picture", dict(up="y"), "'up' is for 'calibration'"),
    ],
)
def test_a_bad_key_is_refused(tmp_path, case, keys, message):
    with pytest.raises(InputError, match=message):
        read_scene(scene_of(case, tmp_path, **keys))


@pytest.mark.parametrize(
    "ground", [dict(x=[-5, 3], y=[-4, 8]), dict(x=[-10, 10], y=[-10, 10]), dict(x=[0, 5], y=[0, 5])]
)
def test_a_real_projection_whose_pixels_count_from_the_middle(reference, tmp_path, ground):
    file = reference / "shop/camInfo.yml"
    write_image(tmp_path / "a/0.png", np.zeros((1080, 1920, 3), np.uint8))
    camera = dict(name="a", source="a", calibration=str(file), unit="cm")
    (tmp_path / "scene.yaml").write_text(yaml.safe_dump(dict(ground=ground, fps=1, cameras=[camera])))
    mapped = np.reshape(yaml.safe_load(file.read_text())["projectionMatrix_3x4"], (3, 4)) @ [100, 200, 170, 1]
    pixel, seen = read_scene(tmp_path).cameras[0].project(np.array([1, 2, 1.7]))
    assert seen
    np.testing.assert_allclose(pixel, mapped[:2] / mapped[2] + (960, 540))
