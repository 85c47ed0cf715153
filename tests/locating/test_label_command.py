import json
import shutil

import numpy as np
import pytest

from bev_plugins.cli import main
from bev_plugins.datasets import SceneDataset
from bev_plugins.datasets.transforms import LoadViews, PackViews
from bev_plugins.geometry import Ground
from bev_plugins.images import read_image
from bev_plugins.labelling import frames_to_label
from bev_plugins.locating.boxes import detectors
from bev_plugins.scene import read_scene
from bev_plugins.scene.labels import read_scene_labels
from tests.helpers import people_by_frame, run
from tests.locating.mock_boxes import MockDetector
from tests.sites import write_site

FRAMES, CAMERAS = 12, 3


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    return write_site(tmp_path_factory.mktemp("sité 1"), CAMERAS, FRAMES, fps=0.5, video=False)


@pytest.fixture
def detector(site, monkeypatch):
    mock = MockDetector(site, read_scene(site.path))
    monkeypatch.setattr(detectors, "load_detector", lambda source: mock)
    return mock


@pytest.fixture
def out(tmp_path):
    return tmp_path / "new folder" / "labels.csv"


def test_labels_match_the_truth_and_empty_frames_stay_distinct(site, detector, out, capsys):
    detector.boxes[:CAMERAS] = [np.empty((0, 5))] * CAMERAS
    run("label", site.path, "--out", out, "--frames", "0:9", "--count", 5)
    assert "model-labelled" in capsys.readouterr().out
    labels = people_by_frame(out)
    assert list(labels) == [0, 2, 4, 6, 8] and labels[0].shape == (0, 2)
    assert read_image(out.with_name("labels.review.jpg")).std() > 10
    run(
        "evaluate", site.path.with_name("people.csv"), out, "--threshold", 0.2, "--frames", "result", "--json"
    )
    scores = json.loads(capsys.readouterr().out)
    assert [scores[f"bev/{name}"] for name in ("TP", "FP", "FN")] == [12, 0, 3]


def test_an_interrupted_run_resumes_to_the_same_file(site, detector, out):
    detector.fail_at = 10
    assert main(["label", str(site.path), "--out", str(out), "--count", "6"]) == 130
    assert not out.parent.exists()
    detector.fail_at = None
    run("label", site.path, "--out", out, "--count", 6)
    assert detector.calls == 6 * CAMERAS
    run("label", site.path, "--out", out.with_name("fresh.csv"), "--count", 6)
    assert out.read_text() == out.with_name("fresh.csv").read_text()


def test_labels_are_never_lost(site, detector, tmp_path, refusal):
    scene = shutil.copytree(site.path.parent, tmp_path / "copy") / site.path.name
    labels = scene.with_name("people.csv")
    original = labels.read_bytes()
    assert "--overwrite" in refusal("label", scene)
    assert "is a folder" in refusal("label", scene, "--out", tmp_path, "--overwrite")
    assert detector.calls == 0 and labels.read_bytes() == original
    for count in (2, 3):
        run("label", scene, "--overwrite", "--count", count)
    assert labels.with_name("people.old1.csv").read_bytes() == original
    assert [len(people_by_frame(labels.with_stem(stem))) for stem in ("people.old2", "people")] == [2, 3]
    records = sorted(path.name for path in scene.parent.glob("*.cameras.json"))
    assert records == ["people.cameras.json", "people.old2.cameras.json"]


def test_a_contradicted_calibration_is_refused_and_correcting_it_detects_nothing_again(
    site, detector, out, refusal
):
    def swap(scene):
        scene["cameras"][0]["calibration"] = scene["cameras"][1]["calibration"]

    def shrink(scene):
        for camera in scene["cameras"]:
            camera["unit"] = "ft"

    assert "tall" in refusal("label", site.edited(shrink), "--out", out)
    assert "confirm only" in refusal("label", site.edited(swap), "--out", out)
    assert not out.exists()
    calls = detector.calls
    run("label", site.path, "--out", out)
    assert detector.calls == calls and len(people_by_frame(out)) == FRAMES


def test_only_people_on_the_ground_are_written(site, detector, out):
    run("label", site.edited(lambda scene: scene["ground"].update(x=[-1, 2])), "--out", out)
    written = np.concatenate(list(people_by_frame(out).values()))
    truth = np.concatenate([crowd.positions for crowd in site.crowds])
    assert written[:, 0].max() <= 2
    assert (truth[:, 0] < 1.9).sum() <= len(written) <= (truth[:, 0] < 2.1).sum() < len(truth)


@pytest.fixture
def labelled(site, detector, out):
    """Labels the site's left half. The result reads those labels after an edit of the whole site."""
    half = site.edited(lambda scene: scene["ground"].update(x=[-1, 2]))
    run("label", half, "--out", out, "--frames", "2:12:4")

    def after(change):
        path = site.edited(lambda scene: (scene.update(labels=str(out)), change(scene)))
        return read_scene(path, checked=False)

    return after


def offsets(*seconds):
    return lambda scene: [each.update(offset=s) for each, s in zip(scene["cameras"], seconds, strict=True)]


def test_a_widened_ground_reaches_the_model_as_unlabelled(labelled, caplog):
    scene = labelled(lambda scene: None)
    dataset = SceneDataset(str(scene.path), "train", (96, 160), [LoadViews(), PackViews()])
    sample = dataset[0]["data_samples"]
    assert (sample.ground.x, sample.labelled_ground) == ((-1, 5), Ground((-1, 2), (2, 7)))
    assert "50% of the ground" in caplog.text


def test_labels_are_refused_once_every_clock_or_every_calibration_has_moved(labelled, out):
    def in_feet(count):
        return lambda scene: [camera.update(unit="ft") for camera in scene["cameras"][:count]]

    def faults(change):
        return "".join(read_scene_labels(labelled(change)).faults)

    assert not faults(offsets(0, 2, -2)) and not faults(in_feet(2))
    assert "moved the footage by 2.0 s" in faults(offsets(2, 2, 4))
    assert "calibration has moved people" in faults(in_feet(3))
    record = out.with_name("labels.cameras.json")
    for damaged in ("", "[1]", "{}x", '[{"camera": {}}]'):
        record.write_text(damaged)
        assert "labels.cameras.json beside it is damaged" in faults(in_feet(0))
    record.unlink()
    assert not faults(in_feet(3))


def test_footage_that_was_cut_and_given_an_offset_keeps_its_labels(labelled, site, tmp_path):
    def cut(scene):
        for camera in scene["cameras"]:
            (folder := tmp_path / camera["name"]).mkdir()
            for number, picture in enumerate(sorted(site.path.with_name(camera["source"]).iterdir())[2:]):
                shutil.copy(picture, folder / f"{number}.png")
            camera.update(source=str(folder), offset=4)

    labels = read_scene_labels(labelled(cut))
    assert not labels.faults and list(labels.positions) == [2, 6, 10]


def test_bad_options_and_empty_footage_are_refused(site, detector, out, refusal):
    assert "--count" in refusal("label", site.path, "--out", out, "--count", 0)
    assert "from 0 to 11" in refusal("label", site.path, "--out", out, "--frames", "50:60")
    detector.boxes = [np.empty((0, 5))] * len(detector.boxes)
    assert "nobody" in refusal("label", site.path, "--out", out, "--count", 2)
    assert not out.exists()


def test_long_footage_is_sampled_evenly(site):
    for names, count in ((None, 300), (["C1"], 550)):
        scene = read_scene(site.path, names)
        scene.footage.frames = range(90_000)
        frames = frames_to_label(scene, None, None)
        assert (len(frames), frames[0], frames[-1]) == (count, 0, 89_999)
        assert np.ptp(np.diff(frames)) <= 1
