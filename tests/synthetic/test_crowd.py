import numpy as np

from bev_plugins.synthetic import follow


def test_follow_derives_velocities_by_identity():
    tracks = {
        10: ([7], [[2.0, 0]]),
        0: ([7, 3], [[0.0, 0], [5, 5]]),
        5: ([9, 3, 7], [[8.0, 8], [5, 4.5], [0.5, 0]]),
        15: ([], []),
    }
    crowds = follow(tracks, fps=10)
    assert [(crowd.frame, crowd.time) for crowd in crowds] == [(0, 0), (5, 0.5), (10, 1), (15, 1.5)]
    np.testing.assert_allclose(crowds[0].velocities, [[1, 0], [0, -1]])
    np.testing.assert_allclose(crowds[1].velocities, [[0, 0], [0, -1], [2, 0]])
    assert crowds[3].positions.shape == crowds[3].velocities.shape == (0, 2)
