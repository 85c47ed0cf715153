from dataclasses import replace

import numpy as np
import pytest

from bev_plugins.evaluation.detection import match
from bev_plugins.geometry import Camera, Ground
from bev_plugins.locating.boxes.consistency import Consistency
from bev_plugins.locating.boxes.fusion import fuse
from bev_plugins.locating.boxes.locator import detection_size
from bev_plugins.synthetic import ring_rig, walk
from tests.locating.mock_boxes import noisy_boxes

GROUND = Ground((0.0, 10.0), (0.0, 10.0))
CAMERAS = ring_rig(GROUND, 4, (360, 640), seed=0)
HIGH = Camera.looking_at("high", (480, 640), (0, -6, 5), (0, 2, 0), 1.1)
CROWDS = [crowd.positions for crowd in walk(GROUND, range(0, 40, 5), 1, 8, seed=0)]


def views_of(positions, cameras=CAMERAS, stature=1.75, seed=0, noise=0.01):
    rng = np.random.default_rng(seed)
    return {camera.name: noisy_boxes(camera, positions, stature, rng, noise) for camera in cameras}


def assert_found(found, positions, radius):
    assert len(found) == len(positions) == len(match(positions, found.positions, radius).people)


@pytest.mark.parametrize("stature", [1.3, 1.75, 2.1])
def test_stature_and_places_come_from_the_boxes_alone(stature):
    frames = [views_of(positions, stature=stature, seed=seed) for seed, positions in enumerate(CROWDS)]
    consistency = Consistency(GROUND)
    for views in frames:
        consistency.add_boxes(CAMERAS, views)
    measured = consistency.stature
    assert measured == pytest.approx(stature, rel=0.05)
    for views, positions in zip(frames, CROWDS, strict=True):
        assert_found(fuse(CAMERAS, views, measured), positions, 0.12)


def test_the_other_views_overrule_missed_false_and_doubled_boxes():
    for positions in CROWDS:
        views = views_of(positions)
        first, second, third, _ = views
        views[first] = views[first][1:]
        views[second] = np.vstack(
            [views[second], noisy_boxes(CAMERAS[1], np.array([[5.0, 5.0]]), 1.75, np.random.default_rng(0))]
        )
        views[third] = np.vstack([views[third], views[third][:2] + (2, 1, 2, 1, -0.1)])
        assert_found(fuse(CAMERAS, views, 1.75), positions, 0.2)


def test_doubled_boxes_make_no_ghost_but_companions_are_two():
    one, two = np.array([[5.0, 5.0]]), np.array([[5.0, 5.0], [5.45, 5.0]])
    views, beside = views_of(one, noise=0), views_of(one + (0.33, 0), noise=0)
    for name in ("C1", "C2"):
        views[name] = np.vstack([views[name], beside[name] * (1, 1, 1, 1, 0.85)])
    assert_found(fuse(CAMERAS, views, 1.75), one, 0.1)
    assert_found(fuse(CAMERAS, views_of(two), 1.75), two, 0.1)


def test_a_camera_that_watches_elsewhere_changes_no_score():
    elsewhere = Camera.looking_at("elsewhere", (480, 640), (0, -60, 5), (0, -68, 0), 1.1)
    views = views_of(CROWDS[0] - (5, 0), [HIGH]) | views_of(np.array([[0.0, -68.0]]), [elsewhere])
    alone, both = fuse([HIGH], views, 1.75), fuse([HIGH, elsewhere], views, 1.75)
    np.testing.assert_allclose(np.sort(both.scores[both.positions[:, 1] > -30]), np.sort(alone.scores))


def test_a_camera_counts_against_somebody_only_as_far_as_it_has_seen_people():
    camera, place, consistency = CAMERAS[0], np.array([[5.0, 5.0]]), Consistency(GROUND)
    away = (place - camera.centre[:2]) / np.linalg.norm(place - camera.centre[:2])
    views = views_of(place, CAMERAS[1:2], noise=0) | {camera.name: np.empty((0, 5))}
    views["C2"][:, 4] = 0.93

    def found():
        consistency.add_boxes(CAMERAS[:2], views)
        return len(fuse(CAMERAS, views, 1.75, walls=consistency.walls))

    assert not any(found() for _ in range(20))  # it may be a poster
    for metres in np.linspace(-1.2, 1.2, 9):  # somebody walks past, and this camera misses them too
        walker = views_of(place + metres * away[:, ::-1] * (1, -1), CAMERAS[1:2], noise=0)
        consistency.add_boxes(CAMERAS[:2], views | walker)
    assert found() == 1
    for metres in (1, 2, 3):
        consistency.add_boxes(CAMERAS[:2], views_of(place + metres * away, noise=0))
    assert found() == 0


def test_somebody_who_was_just_there_needs_less_evidence():
    place = np.array([[5.0, 5.0]])
    views = {name: boxes * (1, 1, 1, 1, 0.3) for name, boxes in views_of(place, noise=0).items()}
    views["C1"][:, 4], views["C4"] = 0.6, np.empty((0, 5))
    scores = [
        fuse(CAMERAS, views, 1.75, *earlier).scores.sum()
        for earlier in [(place + 3, 0.2), (), (place, 60.0), (place + 0.2, 0.2)]
    ]
    assert scores[0] < scores[1] == scores[2] < scores[3]


def test_feet_hidden_in_every_view():
    positions = CROWDS[0][:4]
    views = views_of(positions)
    for boxes in views.values():
        boxes[:, 3] -= 0.3 * (boxes[:, 3] - boxes[:, 1])
    assert_found(fuse(CAMERAS, views, 1.75), positions, 0.2)


def test_one_camera_places_whole_and_cut_boxes():
    positions = np.array([[1.0, 3.0], [-2.0, 5.0], [0.0, -3.0]])
    views = views_of(positions, [HIGH], noise=0)
    assert views["high"][2, 3] == 479.5 and not HIGH.project_plane(positions)[1][2]
    assert_found(fuse([HIGH], views, 1.75), positions, 0.3)


def test_one_camera_trusts_the_feet_of_a_child_and_not_a_doubtful_box():
    positions = np.array([[1.0, 3.0]])
    views = views_of(positions, [HIGH], stature=1.2, noise=0)
    assert_found(fuse([HIGH], views, 1.75), positions, 0.5)
    views["high"][:, 4] = 0.55
    assert len(fuse([HIGH], views, 1.75)) == 0


def test_a_camera_without_a_picture_does_not_count_against_anybody():
    views = views_of(CROWDS[0], CAMERAS[:1])
    assert len(fuse(CAMERAS, views, 1.75)) == len(views[CAMERAS[0].name]) > 0
    empty = {camera.name: np.empty((0, 5)) for camera in CAMERAS}
    assert fuse(CAMERAS, empty, 1.75).positions.shape == (0, 2)
    (consistency := Consistency(GROUND)).add_boxes(CAMERAS, empty)
    assert consistency.stature == 1.75


def test_survey_coordinates_and_the_order_of_cameras_change_nothing():
    origin = np.array([500_000.0, 5_400_000.0, 0])
    moved = [
        replace(camera, world2cam=camera.world2cam - np.outer(camera.world2cam[:, :3] @ origin, [0, 0, 0, 1]))
        for camera in CAMERAS[::-1]
    ]
    views = views_of(CROWDS[1])
    assert_found(fuse(moved, views, 1.75), fuse(CAMERAS, views, 1.75).positions + origin[:2], 1e-3)


def test_pictures_are_enlarged_for_distant_people():
    near, far = (Camera.looking_at("", (600, 800), (5, -back, 5), (5, 5, 0), 1.0) for back in (2, 40))
    assert detection_size(near, GROUND)[0] < 700 < detection_size(far, GROUND)[0] < 900
