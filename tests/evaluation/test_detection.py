from itertools import permutations

import numpy as np
import pytest

from bev_plugins.evaluation.detection import detection_scores, match
from bev_plugins.evaluation.threshold import choose_threshold


@pytest.mark.parametrize("seed", range(30))
def test_matching_takes_the_most_pairs_then_the_least_distance(seed):
    rng = np.random.default_rng(seed)
    people, found = rng.integers(0, 50, (4, 2)), rng.integers(0, 50, (5, 2))
    options = []
    for order in permutations(range(5), 4):
        distances = np.linalg.norm(people - found[list(order)], axis=1)
        options.append((-(distances <= 20).sum(), distances[distances <= 20].sum()))
    matches = match(people, found, 20)
    assert (-len(matches.people), matches.distances.sum()) == pytest.approx(min(options))
    shuffled = rng.permutation(people), rng.permutation(found)
    assert detection_scores([shuffled], 20) == pytest.approx(detection_scores([(people, found)], 20))


def test_the_threshold_is_the_middle_of_the_gap_between_true_and_false_scores():
    people = np.array([[0.0, 0], [5, 0]])
    found = np.array([[9.0, 9], [0, 0], [5, 0]])
    assert choose_threshold([(people, found, np.array([0.195, 0.9, 0.405]))], 0.5) == 0.3
