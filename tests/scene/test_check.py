import json
import re
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from bev_plugins.cli import main
from bev_plugins.errors import InputError
from bev_plugins.geometry import Calibration, Camera, Ground, PointPairs, camera_fault, read_calibration
from bev_plugins.images import read_image
from bev_plugins.scene import read_scene
from bev_plugins.visualization.calibration import MISS, PAIR, POLE, draw_calibration, draw_from_above
from tests.sites import GROUND, write_site

NONE = np.empty((0, 2))


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    return write_site(tmp_path_factory.mktemp("site à"), frames=12, video=False)


@pytest.fixture
def check(site, tmp_path, capsys):
    """Checks the site with the first camera's keys, and the scene's, changed. Gives the status and text."""

    def run(camera=(), **keys):
        def change(scene):
            scene.update(keys)
            scene["cameras"][0].update(camera)
            if "points" in camera:
                del scene["cameras"][0]["calibration"]

        status = main(["check", str(site.edited(change)), "--out", str(tmp_path / "out")])
        return status, "".join(capsys.readouterr())

    return run


def calibration(path, camera):
    pose = camera.world2cam
    path.write_text(
        json.dumps(dict(K=camera.cam2img.tolist(), R=pose[:, :3].tolist(), T=pose[:, 3].tolist()))
    )
    return dict(calibration=str(path))


def points(path, camera, count=8, swap=False):
    positions = np.random.default_rng(0).uniform(GROUND.low, GROUND.high, (50, 2))
    pixels, seen = camera.project_plane(positions)
    rows = np.column_stack([pixels, positions[:, :: -1 if swap else 1]])[seen][:count]
    np.savetxt(path, rows, "%.3f", ",", header="u,v,x,y", comments="")
    return dict(points=str(path))


def test_a_sound_site_passes_with_three_pictures_and_no_torch(site, tmp_path):
    program = "import sys, bev_plugins.cli as c; exit(c.main(sys.argv[1:]) or 'torch' in sys.modules)"
    command = [sys.executable, "-c", program, "check", site.path, "--out", tmp_path]
    printed = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    assert "No fault" in printed and "warning" not in printed
    assert all(read_image(tmp_path / name).std() > 10 for name in ("views.jpg", "ground.jpg", "coverage.png"))


def test_the_wrong_unit_is_drawn_by_check_and_refused_by_everything_else(site, check, tmp_path):
    camera = site.renderer.cameras[0]
    in_cm = calibration(tmp_path / "c.json", replace(camera, world2cam=camera.world2cam * [1, 1, 1, 100]))
    status, text = check(in_cm)
    assert status == 1 and "fault: Camera 'C1'" in text and "'unit: cm'" in text
    assert (tmp_path / "out/views.jpg").exists()
    with pytest.raises(InputError, match="unit: cm"):
        read_scene(site.path.with_name("edited.yaml"))
    assert check(in_cm | dict(unit="cm"))[0] == 0


@pytest.mark.parametrize(
    ("centre", "target", "cause"),
    [
        ((2, -2, -3), (2, 4, 0), "under the ground"),
        ((2, -2, 3), (2, -9, 0), "faces away"),
        ((-9, -2, 3), (-9, 9, 0), "next to none"),
        ((2, -60, 30), (2, 4, 0), "pixels tall"),
    ],
)
def test_a_misplaced_camera_is_a_fault(site, check, tmp_path, centre, target, cause):
    camera = Camera.looking_at(
        "C1", site.renderer.cameras[0].size, centre, target, 1.3 if centre[2] > 9 else 0.8
    )
    status, text = check(calibration(tmp_path / "c.json", camera))
    assert status == 1 and cause in text


def test_pairs_are_reported_and_swapped_axes_show_against_the_other_cameras(site, check, tmp_path):
    camera, path = site.renderer.cameras[0], tmp_path / "p.csv"
    status, text = check(points(path, camera))
    assert status == 0 and "8 pairs fit within" in text and "warning" not in text
    assert "too few for a wrong one to show" in check(points(path, camera, 5))[1]
    status, text = check(points(path, camera, swap=True))
    assert status == 1 and "camera 'C1' is the mirror image" in text


def test_a_mirrored_axis_stops_every_command_unless_the_footage_is_mirrored(site, check, tmp_path):
    swapped, path = (
        points(tmp_path / "p.csv", site.renderer.cameras[0], swap=True),
        site.path.with_name("edited.yaml"),
    )
    assert check(swapped)[0] == 1
    for options in ({}, dict(lenient=True), dict(names=["C1", "C3"])):
        with pytest.raises(InputError, match=r"mirror image.*'mirrored: true'"):
            read_scene(path, **options)
    assert len(read_scene(path, ["C2", "C3"]).cameras) == 2
    assert check(swapped | dict(mirrored=True))[0] == 0 and len(read_scene(path).cameras) == 3


def test_refused_pairs_are_still_drawn_with_their_misses(site, check, tmp_path):
    keys, camera = points(tmp_path / "p.csv", site.renderer.cameras[0], 10), site.renderer.cameras[0]
    rows = np.loadtxt(tmp_path / "p.csv", delimiter=",", skiprows=1)
    rows[2, 0] += 30
    np.savetxt(tmp_path / "p.csv", rows)
    status, text = check(keys)
    assert status == 1 and re.search(r"worst first: 3 by (29\.9|30\.[01]) px", text) and "pair 3 (" in text
    assert (tmp_path / "out/views.jpg").exists()
    np.savetxt(tmp_path / "p.csv", rows[:3])
    status, text = check(cameras=[dict(name="C1", source="C1") | keys])
    assert status == 1 and "C1: no camera fits" in text and "3 places" in text
    assert read_image(tmp_path / "out/views.jpg").shape[:2] == (6 * camera.size[0], 6 * camera.size[1])


def test_a_miss_is_a_line_from_the_pixel_even_outside_the_picture():
    pairs = PointPairs(np.array([[-70.0, 300]]), np.zeros((1, 2)), np.array([[200.0, 300]]))
    panel = draw_calibration(
        np.zeros((540, 960, 3), np.uint8), "a", Calibration(None, "!", pairs=pairs), GROUND, NONE
    )
    assert panel.shape[:2] == (540, 1060) and tuple(panel[300, 30]) == PAIR
    assert (panel[300, 40:300] == MISS).all() and not panel[300, 310:].any()


def test_fewer_cameras_make_no_fault_of_a_sound_scene(site, caplog):
    def relay(scene):
        for index, camera in enumerate(scene["cameras"]):
            camera["offset"] = 2.0 * index

    path = site.edited(relay)
    assert len(read_scene(path).cameras) == 3 and "never all run at once" in caplog.text
    assert len(read_scene(path, ["C1", "C3"]).cameras) == 2
    with pytest.raises(InputError, match="never all run at once"):
        read_scene(site.edited(lambda scene: scene["cameras"][0].update(offset=60)))
    wide = site.edited(lambda scene: scene.update(ground=dict(x=[-40, 40], y=[-40, 40])))
    caplog.clear()
    assert len(read_scene(wide, ["C1"]).cameras) == 1 and "No camera sees" not in caplog.text


def test_an_unseen_area(check):
    status, text = check(
        ground=dict(x=[-40, 40], y=[-40, 40]), cameras=[dict(name="a", source="C1", calibration="C1.yml")]
    )
    assert status == 0 and "warning: No camera sees" in text


def test_recordings_that_differ_or_never_meet(site, check, tmp_path):
    shutil.copytree(site.path.parent / "C1", tmp_path / "short")
    for path in sorted((tmp_path / "short").iterdir())[3:]:
        path.unlink()
    status, text = check(dict(source=str(tmp_path / "short")))
    assert status == 0 and "different lengths: 'C1' 0.0 to 0.4 s" in text
    status, text = check(dict(offset=60))
    assert status == 1 and "never all run at once" in text and "no picture." not in text


@pytest.mark.parametrize(("row", "cause"), [("3,200,450", "outside the area"), ("99,2,4", "such as 99")])
def test_labels_that_miss_the_area_or_the_footage(check, tmp_path, row, cause):
    (tmp_path / "l.csv").write_text(f"frame,x,y\n{row}\n")
    status, text = check(labels=str(tmp_path / "l.csv"))
    assert status == 1 and cause in text


def test_a_pole_stands_where_a_person_would_and_marks_land_on_their_place():
    ground = Ground((0.5, 1.5), (0.5, 1.5))  # one pole, at (1, 1)
    camera = Camera.looking_at("a", (540, 960), (1, -4, 1.75), (1, 1, 1.75), 2 * np.arctan(1))
    image = np.zeros((540, 960, 3), np.uint8)
    panel = draw_calibration(image, "a", Calibration(camera), ground, NONE)
    rows = np.flatnonzero((panel[:, 470:490, 0] > POLE[0] / 2).any(1))
    assert abs(rows.min() + 4 - 269.5) <= 1.5 and abs(rows.max() - 2 - 269.5 - 480 * 1.75 / 5) <= 1.5
    image[438:, 480:] = 255  # the ground to the right of the pole, and nearer
    above = draw_from_above([image], [camera], ground)
    assert above[320:, 320:].min() == 255 and above[30:280].max() == above[30:, :280].max() == 0


@pytest.mark.parametrize(
    ("folder", "kinds", "unit", "ground"),
    [
        ("wildtrack-labels", ("intrinsic_original", "extrinsic"), 0.01, Ground((-3, 9), (-9, 27))),
        ("multiviewx-demo", ("intrinsic", "extrinsic"), None, Ground((0, 25), (0, 16))),
        ("multiviewx-release-rig", ("intrinsic", "extrinsic"), None, Ground((0, 25), (0, 16))),
    ],
)
def test_real_rigs_raise_no_alarm(reference, folder, kinds, unit, ground):
    files = [sorted((reference / folder / "calibrations" / kind).glob("*.xml")) for kind in kinds]
    cameras = [read_calibration("a", (1080, 1920), paths, unit) for paths in zip(*files, strict=True)]
    assert len(cameras) >= 6 and not any(camera_fault(camera, ground) for camera in cameras)
