"""`predict detector`, its stored boxes, and the stages that a user can replace."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pytest

from bev_plugins import BEVInferencer, inferencer
from bev_plugins.cli import main
from bev_plugins.errors import InputError
from bev_plugins.evaluation.detection import match
from bev_plugins.footage import Origin
from bev_plugins.health import backlog
from bev_plugins.locating.boxes import detectors
from bev_plugins.locating.boxes.store import BoxStore
from bev_plugins.locating.boxes.walls import Walls
from bev_plugins.people import read_people
from bev_plugins.scene import read_scene
from tests.helpers import people_by_frame, run
from tests.locating.mock_boxes import MockDetector
from tests.sites import write_site

FRAMES, CAMERAS = 30, 3


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    site = write_site(tmp_path_factory.mktemp("site"), CAMERAS, FRAMES, fps=10)
    site.edited(lambda scene: scene.update(zones={"all": [[-1, 2], [5, 2], [5, 7], [-1, 7]]}), site.path.name)
    return site


@pytest.fixture
def detector(site, monkeypatch):
    mock = MockDetector(site, read_scene(site.path))
    for module in (detectors, inferencer):
        monkeypatch.setattr(module, "load_detector", lambda *_: mock)
    return mock


@pytest.mark.parametrize(("options", "step"), [((), 2), (("--rate", 2), 5), (("--rate", 1000), 1)])
def test_people_are_tracked_at_the_rate_with_no_training(site, detector, tmp_path, capsys, options, step):
    run("predict", "detector", site.path, "--out", tmp_path, "--zones", "--video", "--heatmap", *options)
    assert list(people_by_frame(tmp_path / "people.csv")) == list(range(0, FRAMES, step))
    assert detector.calls == CAMERAS * FRAMES // step
    capsys.readouterr()
    truth, found = site.path.with_name("people.csv"), tmp_path / "people.csv"
    run("evaluate", truth, found, "--threshold", 0.3, "--frames", "result", "--json")
    scores = json.loads(capsys.readouterr().out)
    assert min(value for name, value in scores.items() if name.endswith(("MODA", "IDF1"))) > 90
    person_seconds = float((tmp_path / "zones.csv").read_text().splitlines()[1].split(",")[4])
    assert person_seconds == pytest.approx(3 * (FRAMES - step + 1) / 10, rel=0.05)


def test_label_is_the_same_locator_and_detects_nothing_again(site, detector, tmp_path):
    run("predict", "detector", site.path, "--out", tmp_path)
    calls, moved = detector.calls, shutil.copytree(site.path.parent, tmp_path / "moved")
    run("label", moved, "--out", tmp_path / "labels.csv", "--count", FRAMES // 2)
    run("label", moved, "--out", tmp_path / "few.csv", "--count", 4)
    assert detector.calls == calls
    predicted, labelled = (read_people(tmp_path / name).positions for name in ("people.csv", "labels.csv"))
    assert np.array_equal(predicted, labelled)


def test_a_run_that_carries_on_gives_the_rows_of_an_unbroken_one(site, detector, tmp_path, monkeypatch):
    monkeypatch.setattr(backlog, "LONGEST", 0.3)  # else all of so short a clip would wait for its verdict
    command, state = ["predict", "detector", str(site.path), "--out"], tmp_path / "out/.state/locator.npz"

    def stopped_after(frames):
        detector.fail_at = CAMERAS * frames + 1
        assert main([*command, str(tmp_path / "out")]) == 130
        return state.read_bytes()

    older, _ = stopped_after(3), stopped_after(6)
    state.write_bytes(older)  # as a kill leaves it
    stopped_after(9)
    state.unlink()
    detector.fail_at = None
    for name in ("out", "whole"):
        run(*command, tmp_path / name)
    assert (tmp_path / "out/people.csv").read_text() == (tmp_path / "whole/people.csv").read_text()
    assert detector.calls == CAMERAS * FRAMES // 2


def test_walls_that_are_carried_on_hide_at_once(site):
    camera, missed, walls, restored = (
        read_scene(site.path).cameras[0],
        np.linspace([0.5, 5.0], [3.5, 5.0], 12),  # a walk
        Walls(),
        Walls(),
    )
    walls.note(camera, np.empty((0, 2)), missed)
    restored.marks = walls.marks
    assert walls.hide(camera, missed[3:-3]).all() and restored.hide(camera, missed[3:-3]).all()


def test_stored_boxes_outlast_a_new_offset(site, detector):
    list(BEVInferencer("detector", site.path).stream(rate=10))
    later = site.edited(lambda scene: [camera.update(offset=0.7) for camera in scene["cameras"]])
    assert next(BEVInferencer("detector", later).stream()).time == 0.7
    assert detector.calls == CAMERAS * FRAMES


def test_stored_boxes_serve_only_the_same_pixels_and_weights(detector, box_cache):
    def calls_after(size=(96, 160), origin=Origin("north", 0.2)):  # noqa: B008
        BoxStore(detector).boxes(image, size, origin)
        return detector.calls

    image = np.zeros((96, 160, 3), np.uint8)
    assert [calls_after(), calls_after(), calls_after((100, 170)), calls_after((192, 320))] == [1, 1, 1, 2]
    image[50, 50, 0] = 1
    assert calls_after() == 3
    detector.fingerprint = "other"
    assert [calls_after(), calls_after(origin=None), calls_after(origin=None)] == [4, 5, 6]
    (box_cache / "boxes.sqlite").write_text("damaged " * 100)
    with pytest.raises(InputError, match=r"boxes\.sqlite.*Delete it"):
        calls_after()


def test_one_camera_one_instant_and_the_scene_s_tracker(site, detector):
    single = BEVInferencer("detector", site.path, cameras=["C1"])
    (instant,) = single.scene.instants([0])
    found = single(instant.images["C1"])
    assert found.ids is None and len(match(site.crowds[0].positions, found.positions, 0.3).people) >= 2
    assert found[:1].draw().shape == found.draw().shape and not hasattr(found.people, "images")
    forgetful = site.edited(lambda scene: scene.update(tracker={"survival": 0.1}))
    ids = [[*BEVInferencer("detector", path).stream()][-1].ids for path in (site.path, forgetful)]
    assert ids[0].min() > 0 > ids[1].max()


def test_a_contradicted_calibration_stops_it(site, detector, tmp_path, refusal):
    def swap(scene):
        first, second, _ = scene["cameras"]
        first["source"], second["source"] = second["source"], first["source"]

    for _ in range(2):  # carrying on does not get round it
        assert "calibration" in refusal("predict", "detector", site.edited(swap), "--out", tmp_path)
    assert (tmp_path / "UNFINISHED.txt").exists()
    assert "rate is 0" in refusal("predict", "detector", site.path, "--out", tmp_path / "a", "--rate", 0)
    assert "uses no detector" in refusal("predict", "a.pth", site.path, "--out", tmp_path, "--detector", "b")


def test_a_user_s_function_needs_no_torch(site, tmp_path):
    program = "import sys; from bev_plugins import BEVInferencer as B; "
    program += "found = list(B('detector', sys.argv[1], detector=lambda image: []).stream()); "
    program += "sys.exit(len(found) != 15 or 'torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", program, site.path], check=True)


def test_the_real_detector_finds_rendered_people(site):
    found = next(BEVInferencer("detector", site.path).stream([0])).positions
    assert len(found) == len(match(site.crowds[0].positions, found, 0.3).people) == 3
