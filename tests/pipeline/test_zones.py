import pickle

import numpy as np
import pytest

from bev_plugins.analysis.zones import ZoneVisits


def visits_of(story):
    """Two letters a second, for one track: inside, outside or hidden."""
    follower, ended = ZoneVisits(), []
    for step, letter in enumerate(story):
        seen = letter != "h"
        ended += follower.update(np.array([7] * seen), np.array([letter == "i"] * seen), step / 2)
    return [(visit.entered, visit.left) for visit in ended + follower.finish()]


@pytest.mark.parametrize(
    ("story", "visits"),
    [
        ("ooo", []),
        ("oiiioooo", [(0.5, 1.5)]),
        ("iioii", [(0, 2)]),
        ("iioooii", [(0, 0.5), (2.5, 3)]),
        ("iihhhhii", [(0, 3.5)]),
        ("iihhhhhii", [(0, 0.5), (3.5, 4)]),
    ],
)
def test_a_visit_outlasts_jitter_and_short_occlusion(story, visits):
    assert visits_of(story) == visits


def test_unconfirmed_people_make_no_visit_and_ended_ones_are_forgotten():
    follower, sizes, ended = ZoneVisits(), [], []
    for second in range(200):
        ended += follower.update(np.array([second + 1, -1]), np.ones(2, bool), float(second))
        sizes.append(len(pickle.dumps(follower)))
    assert [visit.track for visit in ended + follower.finish()] == list(range(1, 201))
    assert sizes[-1] == sizes[10]
