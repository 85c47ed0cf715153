from dataclasses import replace

import numpy as np
import pytest

from bev_plugins.geometry import label_boxes
from bev_plugins.synthetic.broadcast import Broadcast
from bev_plugins.synthetic.gait import pose_runners


@pytest.fixture(scope="module")
def broadcast():
    return Broadcast(1, 750, (540, 960), 25)


def test_the_camera_follows_play_smoothly_from_the_stand(broadcast):
    cameras = [shot.camera for shot in broadcast.shots]
    x, y, z = cameras[0].centre
    assert abs(x) <= 6 and 54 <= y <= 79 and 12 <= z <= 25 and np.allclose(cameras[-1].centre, (x, y, z))
    axes = np.array([camera.world2cam[2, :3] for camera in cameras])
    assert np.ptp(axes[:, 0]) > 0.1 and abs(np.diff(axes, 2, 0)).max() < 1e-3
    assert np.ptp(np.log([camera.cam2img[0, 0] for camera in cameras])) > 0.1
    assert np.mean([shot.camera.project(shot.ball)[1] for shot in broadcast.shots]) > 0.8


def test_people_come_and_go_at_the_size_of_television(broadcast):
    boxes = np.stack([label_boxes(shot.camera, shot.crowd.positions) for shot in broadcast.shots[::5]])
    low, high = np.nanpercentile(2 * (boxes[..., 3] - boxes[..., 1]), [10, 90])
    assert 55 < low < high < 145
    changes = np.diff(np.isfinite(boxes[..., 0]).astype(int), axis=0)
    assert (changes > 0).sum() > 5 and (changes < 0).sum() > 5


def test_people_are_drawn_where_they_project(broadcast, monkeypatch):
    monkeypatch.setattr("bev_plugins.synthetic.broadcast.paint_shadows", lambda *_: None)
    shot = replace(broadcast.shots[300], ball=np.array([0, 500.0, 0]))
    away = np.full((23, 2), [0, 500.0])

    def picture(positions):
        return broadcast.render(replace(shot, crowd=replace(shot.crowd, positions=positions)))

    empty, boxes = picture(away), label_boxes(shot.camera, shot.crowd.positions)
    whole = np.flatnonzero((boxes > 30).all(1) & (boxes[:, 2:] < (930, 510)).all(1))
    assert len(whole) > 5
    for row in whole:
        positions = np.where(np.arange(23)[:, None] == row, shot.crowd.positions, away)
        v, u = np.nonzero((picture(positions) != empty).any(-1))
        left, top, right, bottom = boxes[row]
        errors = np.array([u.mean() - (left + right) / 2, v.min() - top, v.max() - bottom])
        assert abs(errors).max() < 0.16 * (bottom - top)


def test_a_sprinter_strides_farther_and_faster_than_a_walker(broadcast):
    def foot(speed):
        crowd = replace(
            broadcast.shots[0].crowd, positions=np.zeros((1, 2)), velocities=np.array([[speed, 0]])
        )
        poses = (
            pose_runners(broadcast.figures[:1], replace(crowd, time=t), np.array([speed * t]))
            for t in np.arange(0, 4, 0.04)
        )
        return np.array([bodies.centres[0, 0, 0] for bodies in poses])

    walk, sprint = foot(1.4), foot(8.5)
    assert np.ptp(sprint) > 1.5 * np.ptp(walk)
    assert np.diff(sprint > 0).sum() > 1.5 * np.diff(walk > 0).sum()
