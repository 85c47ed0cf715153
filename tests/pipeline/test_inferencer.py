from dataclasses import replace
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
import torch
from mmengine.structures import InstanceData
from scipy.spatial.distance import cdist

from bev_plugins import BEVInferencer
from bev_plugins.engine.checkpoint import read_checkpoint
from bev_plugins.errors import InputError
from bev_plugins.evaluation.detection import detection_scores
from bev_plugins.footage import Instant
from bev_plugins.geometry import Ground, bev_window
from bev_plugins.locating import Locator
from bev_plugins.people import People
from bev_plugins.pipeline import follow
from bev_plugins.registry import MODELS
from bev_plugins.scene import read_scene
from bev_plugins.structures import BEVDataSample
from bev_plugins.tracking import PointTracker
from tests.helpers import CHECKOUT

QUERY_MODEL = CHECKOUT / "tests/fixtures/query_v1.pth"


@pytest.fixture(scope="module")
def inferencer(model):
    return BEVInferencer(model)


@pytest.fixture(scope="module")
def images(site):
    return next(read_scene(site.path).instants([3])).images


def moda(results, site, shift=(0, 0)):
    pairs = [(site.crowds[people.frame].positions + shift, people.positions) for people in results]
    return detection_scores(pairs, 0.5)["MODA"]


def test_a_scene_is_tracked_and_the_order_of_its_cameras_changes_nothing(model, site):
    results = list(BEVInferencer(model, site.path).stream())
    assert [people.time for people in results] == pytest.approx(np.arange(12) / 5)
    assert moda(results, site) >= 80 and set(results[0].ids) & set(results[-1].ids)
    turned = BEVInferencer(model, site.edited(lambda scene: scene["cameras"].reverse()))
    for people, again in zip(results[:3], turned.stream(range(3)), strict=True):
        np.testing.assert_array_equal(people.positions, again.positions)


def test_files_arrays_and_any_order_agree(inferencer, images, site):
    people = inferencer(images)
    files = {name: sorted((site.path.parent / name).iterdir())[3] for name in ("C3", "C1", "C2")}
    deep = {name: image.astype(np.uint16) * 257 for name, image in images.items()}
    for pictures in (files, deep):
        np.testing.assert_array_equal(inferencer(pictures).positions, people.positions)
    assert people.ids is None and cdist(people.positions, site.crowds[3].positions).min(1).max() < 0.5
    assert len(people[0]) == 1 and people[people.scores > 1].positions.shape == (0, 2)
    assert people.draw().shape == people[:0].draw().shape and (people.draw() != people[:0].draw()).any()
    assert inferencer({name: image[..., 1] for name, image in images.items()}).images["C1"].shape == (
        96,
        160,
        3,
    )


def test_an_array_of_12_bits_gives_the_same_people(inferencer, images):
    deep = inferencer({name: image.astype(np.uint16) << 4 for name, image in images.items()})
    assert len(deep) and deep.positions.tolist() == inferencer(images).positions.tolist()


def test_a_scaled_picture_rescales_its_camera(inferencer, images):
    larger = inferencer(images | {"C2": cv2.resize(images["C2"], (333, 200), interpolation=cv2.INTER_CUBIC)})
    assert cdist(inferencer(images).positions, larger.positions).min(1).max() < 0.2
    assert larger.draw().shape == inferencer(images).draw().shape


def test_given_cameras_win_over_the_model_s(model, inferencer, images):
    shift, ground = np.array([5e5, 9e6]), inferencer.ground
    moving = np.eye(4)
    moving[:2, 3] = -shift
    cameras = [replace(camera, world2cam=camera.world2cam @ moving) for camera in inferencer.cameras]
    far = Ground(tuple(ground.x + shift[0]), tuple(ground.y + shift[1]))
    found = BEVInferencer(model, cameras=cameras, ground=far)(images)
    np.testing.assert_allclose(found.positions - shift, inferencer(images).positions, atol=0.01)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda image: {"c1": image}, "Did you mean 'C1'"),
        (lambda image: image, "matched by name"),
        (lambda image: [image] * 3, "matched by name"),
        (lambda image: {"C1": None}, "No camera has a picture"),
        (lambda image: {"C1": image[:, :100]}, "100 x 96, but its calibration is for 160 x 96"),
        (lambda image: {"C1": image / 255}, "uint8"),
        (lambda image: {"C1": image.transpose(2, 0, 1)}, r"\(H, W, 3\)"),
        (lambda image: {"C1": "absent.png"}, "absent.png"),
    ],
)
def test_bad_pictures_are_refused_with_the_cause(inferencer, images, make, message):
    with pytest.raises(InputError, match=message):
        inferencer(make(images["C1"]))


def test_a_camera_that_drops_out_is_reported_once(model, site, caplog):
    instants = read_scene(site.path).instants()
    feed = ((each.time, each.images | ({"C2": None} if each.frame > 1 else {})) for each in instants)
    results = list(BEVInferencer(model).track(feed))
    assert caplog.text.count("C2") == 1 and len(results) == 12 and moda(results, site) >= 50
    assert results[0].draw().shape == results[-1].draw().shape


def test_only_people_on_the_ground_or_a_hair_outside_are_reported(inferencer, images, monkeypatch):
    positions = np.array([[0, 3], [5.02, 3], [5.5, 3], [0, -40], [np.nan, 3]])
    sample = BEVDataSample(pred_instances=InstanceData(positions=positions, scores=np.linspace(0.9, 0.5, 5)))
    monkeypatch.setattr(inferencer.model, "predict", lambda batch: sample)
    assert inferencer(images).positions.tolist() == [[0, 3], [5, 3]]


def test_reading_stays_one_frame_ahead(model, site, monkeypatch):
    inferencer, prepared = BEVInferencer(model, site.path), []
    prepare = inferencer.model.prepare
    monkeypatch.setattr(inferencer.model, "prepare", lambda *given: prepared.append(1) or prepare(*given))
    stream = inferencer.locator.inner.stream(inferencer.scene.instants())
    assert not prepared
    next(stream)
    stream.close()  # waits for the reader
    assert len(prepared) == 2


def test_a_single_camera_model_takes_a_bare_image_and_needs_a_choice_among_several(site, images):
    with pytest.raises(InputError, match=r"C1, C2, C3.*--camera"):
        BEVInferencer(QUERY_MODEL, site.path)
    inferencer = BEVInferencer(QUERY_MODEL, site.path, cameras=["C2"], threshold=0)
    people = inferencer(images["C2"])
    assert len(people) and [camera.name for camera in people.cameras] == ["C2"]
    assert ((people.positions >= (-1, 2)) & (people.positions <= (5, 7))).all()
    np.testing.assert_array_equal(next(inferencer.stream([3])).positions, people.positions)


def test_a_camera_network_is_used_only_without_a_calibration(site, images, tmp_path):
    stored = read_checkpoint(QUERY_MODEL)
    stored["model"]["pose_net"] = dict(type="CameraPoseNet", conv_channels=[4, 4, 4])
    stored["state_dict"] = MODELS.build(stored["model"]).state_dict() | stored["state_dict"]
    torch.save(stored, tmp_path / "posed.pth")
    own = BEVInferencer(tmp_path / "posed.pth")
    people = own(np.zeros((192, 256, 3), np.uint8))
    assert people.cameras != own.cameras and people.ground == bev_window(people.cameras[0])
    given = BEVInferencer(tmp_path / "posed.pth", site.path, cameras=["C1"])
    assert given(images["C1"]).cameras == given.scene.cameras


def test_a_model_with_weights_for_each_camera_matches_them_by_name(site, tmp_path, caplog):
    stored = read_checkpoint(CHECKOUT / "tests/fixtures/dense_v1.pth")  # of the cameras C1 to C4
    stored["model"]["encoder"] = dict(type="ConvGroundNet", num_views=4, channels=4)
    torch.manual_seed(0)
    weights = MODELS.build(stored["model"]).state_dict() | {"chosen_threshold": torch.tensor(0.0)}
    torch.save(stored | {"state_dict": weights}, tmp_path / "fixed.pth")
    turned = site.edited(lambda scene: scene["cameras"].reverse())
    first, second = (
        next(BEVInferencer(tmp_path / "fixed.pth", path).stream()) for path in (site.path, turned)
    )
    assert len(first) and first.positions.tolist() == second.positions.tolist()
    assert caplog.text.count("'C4'") == 2  # once for each
    (empty := tmp_path / "empty").mkdir()
    BEVInferencer(tmp_path / "fixed.pth", site.edited(lambda s: s["cameras"][1].update(source=str(empty))))
    assert caplog.text.count("'C2'") == 1
    with pytest.raises(InputError, match="Did you mean 'C2'"):
        BEVInferencer(
            tmp_path / "fixed.pth", site.edited(lambda scene: scene["cameras"][1].update(name="C22"))
        )


class Walker(Locator):
    def locate(self, instant):
        return People([[0.5 * instant.time, 1 - 0.25 * instant.time]], [0.9])


def walk(tracker, unseen=()):
    images = {"C1": np.zeros((1, 1, 3), np.uint8)}
    instants = (Instant(n, n / 5, {} if n in unseen else images) for n in range(30))
    return list(follow(instants, Walker([], Ground((-5, 5), (-5, 5))), tracker))


def test_velocities_are_the_walker_s_and_unseen_instants_are_not_misses():
    results = walk(PointTracker.sort(), unseen=range(10, 15))  # SORT ends a track at its second miss
    assert [len(each) for each in results] == [1] * 10 + [0] * 5 + [1] * 15
    assert {track for each in results for track in each.ids} == {1}
    np.testing.assert_allclose(results[-1].velocities, [[0.5, -0.25]], atol=0.01)


def test_a_tracker_with_only_update_gives_no_velocities():
    last = walk(SimpleNamespace(update=lambda positions, time, scores: [7]))[-1]
    assert last.ids.tolist() == [7] and last.velocities.shape == (1, 2) and np.isnan(last.velocities).all()


def test_own_instants_stand_for_the_time_since_the_one_before_but_not_for_a_pause(site, images):
    inferencer = BEVInferencer("detector", site.path, detector=lambda image: [])
    results = inferencer.track((time, images) for time in (5, 5.2, 5.4, 5.7, 60))
    assert [each.duration for each in results] == pytest.approx([0, 0.2, 0.2, 0.3, 0.2])


def test_camera_names_are_not_ignored_beside_an_open_scene(site):
    with pytest.raises(InputError, match="open with other cameras"):
        BEVInferencer("detector", read_scene(site.path), cameras=["C1"])
    chosen = BEVInferencer("detector", read_scene(site.path, ["C1"]), cameras=["C1"])
    assert [camera.name for camera in chosen.cameras] == ["C1"]
