import numpy as np
import pytest

from bev_plugins.geometry.pitch import PITCH_AREA
from bev_plugins.synthetic.football import STEP, simulate_play


@pytest.fixture(scope="module")
def positions():
    """(passages, steps, people, 2)"""
    return np.stack([simulate_play(30, np.random.default_rng(seed)).positions for seed in range(10)])


def test_people_jog_and_sprint_within_human_limits(positions):
    speeds, accelerations = (np.linalg.norm(np.diff(positions, n, 1), axis=-1) / STEP**n for n in (1, 2))
    assert 1.5 < np.median(speeds) < 4 and speeds.max((1, 2)).min() > 7.5 and 9 < speeds.max() < 9.7
    assert accelerations.max() < 7
    assert (abs(positions) < PITCH_AREA.high).all()


def test_marking_is_close_but_people_seldom_touch(positions):
    gaps = np.linalg.norm(positions[:, :, :10, None] - positions[:, :, None, 10:20], axis=-1).min(-1)
    assert (gaps < 1.5).mean() > 0.15 and (gaps < 0.4).mean() < 0.005


def test_many_passages_crowd_a_goal_mouth(positions):
    in_box = ((abs(positions[..., 0]) > 36) & (abs(positions[..., 1]) < 20)).sum(-1)
    assert 0.3 <= (in_box.max(1) >= 14).mean() <= 0.9
