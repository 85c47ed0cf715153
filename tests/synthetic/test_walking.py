from itertools import pairwise

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from bev_plugins.geometry import Ground
from bev_plugins.synthetic import walk

GROUND = Ground((-3, 9), (2, 12))


@pytest.mark.parametrize("ground", [GROUND, Ground((0, 3), (0, 2)), Ground((0, 1), (0, 20))])
def test_people_stay_inside_and_apart(ground):
    for crowd in walk(ground, range(200), fps=7, people=25, seed=1):
        assert ((crowd.positions >= ground.low) & (crowd.positions <= ground.high)).all()
        assert pdist(crowd.positions).min(initial=1) >= 0.6


def test_people_come_and_go_and_some_stand():
    crowds = walk(GROUND, range(0, 900, 5), fps=10, people=12, seed=0, first_id=100)
    assert (crowds[3].frame, crowds[3].time) == (15, 1.5)
    assert all(9 <= len(set(crowd.ids)) == len(crowd.ids) <= 12 for crowd in crowds)
    ids = np.concatenate([crowd.ids for crowd in crowds])
    assert ids.min() == 100 and len(set(ids)) > 36
    speeds = np.linalg.norm(np.concatenate([crowd.velocities for crowd in crowds]), axis=1)
    assert 0.8 < np.median(speeds) < 1.5
    assert 0.03 < (speeds < 0.1).mean() < 0.35


def test_velocities_describe_the_motion():
    for before, after in pairwise(walk(GROUND, range(100), fps=10, people=10, seed=2)):
        _, i, j = np.intersect1d(before.ids, after.ids, return_indices=True)
        np.testing.assert_allclose(
            (after.positions[j] - before.positions[i]) * 10, after.velocities[j], atol=1e-6
        )


def test_the_seed_decides_the_walk():
    first, again, other = (walk(GROUND, [0, 9], 2, 5, seed)[1].positions for seed in (0, 0, 1))
    assert np.array_equal(first, again) and not np.array_equal(first, other)


def test_nobody_and_no_frames():
    assert [crowd.positions.shape for crowd in walk(GROUND, [0, 1], 2, people=0, seed=0)] == [(0, 2)] * 2
    assert walk(GROUND, [], 2, people=3, seed=0) == []
