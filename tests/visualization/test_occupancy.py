import numpy as np
import pytest

from bev_plugins.geometry import Ground
from bev_plugins.visualization.occupancy import Occupancy

GROUND = Ground((5e5, 5e5 + 12), (9e6, 9e6 + 8))  # drawn at 100 pixels a metre


@pytest.mark.parametrize(("y_down", "row"), [(False, 600), (True, 200)])
def test_the_longest_stay_is_the_brightest_place(y_down, row):
    occupancy = Occupancy(GROUND)
    occupancy.add(GROUND.low + np.array([[3, 2], [3, 2], [12, 8]]), 5)
    occupancy.add(GROUND.low + np.array([[9, 5]]), 4)
    occupancy.add(np.zeros((0, 2)), 100)
    assert occupancy.person_seconds.sum() == 19 and occupancy.person_seconds[-1, -1] == 5
    brightness = occupancy.draw(y_down)[:800, :1000].sum(2)
    assert np.argwhere(brightness == brightness.max()).mean(0) == pytest.approx((row, 300), abs=5)


def test_an_empty_ground_is_dark():
    assert Occupancy(GROUND).draw(False)[:800].max() <= 60
