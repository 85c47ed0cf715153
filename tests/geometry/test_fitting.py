import numpy as np
import pytest

from bev_plugins.geometry import fit_camera
from tests.broadcast import SIZE, broadcast_camera, seen_lines, seen_people

NOBODY = np.empty((0, 2))
GOAL = broadcast_camera(pan=32)


def miss(camera, truth):
    """The worst error on the ground in view, in metres."""
    pixels, positions = seen_people(truth, 100)
    return np.linalg.norm(camera.to_plane(pixels) - positions, axis=1).max()


@pytest.mark.parametrize("seed", range(5))
def test_noisy_pairs_with_outliers_and_gaps(seed):
    rng = np.random.default_rng(seed)
    pixels, positions = seen_people(GOAL, 20, seed)
    pixels += rng.normal(0, 0.2, pixels.shape)
    positions[:5] += rng.uniform(4, 20, (5, 2))
    positions[5] = np.nan
    camera = fit_camera("a", SIZE, pixels, positions)
    assert miss(camera, GOAL) < 0.5
    assert camera == fit_camera("a", SIZE, pixels, positions)


def test_weights_choose_between_two_stories():
    pixels, positions = seen_people(GOAL, 20)
    positions[8:] += 5
    camera = fit_camera("a", SIZE, pixels, positions, weights=np.repeat([1, 0], [8, 12]))
    assert miss(camera, GOAL) < 1e-3


def test_evidence_that_settles_nothing_gives_none():
    rng = np.random.default_rng(0)
    pixels, positions = seen_people(GOAL, 12)
    middle = GOAL.to_plane(np.array([160.0, 90]))
    assert fit_camera("a", SIZE, NOBODY, NOBODY) is None
    assert fit_camera("a", SIZE, pixels[:3], positions[:3]) is None
    assert fit_camera("a", SIZE, pixels, rng.permutation(positions)) is None
    for offsets in (np.linspace((-9, -5), (9, 5), 12), rng.uniform(-1, 1, (12, 2)), np.zeros((12, 2))):
        seen = GOAL.project_plane(middle + offsets)[0] + rng.normal(0, 0.2, (12, 2))
        assert fit_camera("a", SIZE, seen, middle + offsets) is None


def test_a_doubtful_fit_can_be_had_all_the_same():
    pixels = np.random.default_rng(0).uniform(100, 110, (12, 2))
    assert fit_camera("a", SIZE, pixels, GOAL.to_plane(pixels)) is None
    assert miss(fit_camera("a", SIZE, pixels, GOAL.to_plane(pixels), strict=False), GOAL) < 0.1


def test_lines_alone_even_with_one_misnamed():
    lines = seen_lines(GOAL)
    assert miss(fit_camera("a", SIZE, NOBODY, NOBODY, list(lines.values())), GOAL) < 0.01
    pixels, line = lines["Small rect. right top"]
    lines["Small rect. right top"] = pixels, line * (1, -1)
    assert miss(fit_camera("a", SIZE, NOBODY, NOBODY, list(lines.values())), GOAL) < 0.05


def test_the_centre_circle_needs_a_start():
    truth = broadcast_camera(pan=2, focal=3)
    lines = list(seen_lines(truth).values())
    assert fit_camera("a", SIZE, NOBODY, NOBODY, lines) is None
    camera = fit_camera("a", SIZE, NOBODY, NOBODY, lines, start=broadcast_camera(pan=4, focal=2.7))
    assert miss(camera, truth) < 0.05


def test_nonsense_raises_nothing():
    rng = np.random.default_rng(0)
    for _ in range(300):
        pixels, positions = rng.integers(0, 4, (2, 5, 2)) * [[[80.0]], [[10]]]
        camera = fit_camera("a", SIZE, pixels, positions, [(pixels[:2], np.array([[0.0, 0], [0, 9]]))])
        assert camera is None or camera.centre[2] >= 0
