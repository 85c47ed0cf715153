import numpy as np
import pytest

from bev_plugins.geometry import Ground, GroundGrid, coverage, label_boxes
from bev_plugins.synthetic import ring_rig


@pytest.mark.parametrize("ground", [Ground((0, 8), (0, 8)), Ground((-3, 9), (-9, 27))])
@pytest.mark.parametrize("count", [1, 2, 3, 4, 7])
def test_the_ring_sees_everything_twice(ground, count):
    cameras = ring_rig(ground, count, (256, 448), seed=count)
    assert [camera.name for camera in cameras] == [f"C{k + 1}" for k in range(count)]
    assert all(3 <= camera.centre[2] <= 5 for camera in cameras)
    assert coverage(cameras, GroundGrid(ground, 0.25).centres()).min() >= min(2, count)


def test_people_are_large():
    ground = Ground((0, 8), (0, 8))
    for camera in ring_rig(ground, 4, (256, 448), seed=0):
        _, top, _, bottom = label_boxes(camera, np.array([ground.centre]))[0]
        assert bottom - top > 50
