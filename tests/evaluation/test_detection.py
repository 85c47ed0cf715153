from itertools import permutations

import numpy as np
import pytest

from bev_plugins.evaluation.detection import Frame, choose_threshold, detection_scores, match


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


def test_the_threshold_is_low_in_the_gap_between_true_and_false_scores():
    people = np.array([[0.0, 0], [5, 0]])
    found = np.array([[9.0, 9], [0, 0], [5, 0]])
    assert choose_threshold([(Frame(people, found), np.array([0.195, 0.9, 0.405]))], 0.5) == 0.25


def test_an_ignored_person_is_no_miss_and_excuses_one_detection():
    people = np.array([[0.0, 0], [5, 0], [10, 0], [15, 0]])
    found = np.array([[0.0, 0.5], [5, 0], [5, 0.2]])
    scores = detection_scores([Frame(people, found, np.array([False, True, True, False]))], 1)
    assert scores == dict(MODA=0, MODP=50, precision=50, recall=50, TP=1, FP=1, FN=1)


def test_a_detection_nearer_to_an_ignored_person_is_not_another_s_hit():
    frame = Frame(np.array([[0.0, 0], [0.8, 0]]), np.array([[0.7, 0]]), np.array([False, True]))
    scores = detection_scores([frame], 1)
    assert (scores["TP"], scores["FP"], scores["FN"]) == (0, 0, 1)


def test_excused_detections_do_not_raise_the_threshold():
    people, found = np.array([[0.0, 0], [5, 0]]), np.array([[9.0, 9], [0, 0], [5, 0]])
    scores = np.array([0.605, 0.905, 0.605])
    assert choose_threshold([(Frame(people, found, np.array([False, True])), scores)], 0.5) > 0.6
    excused = Frame(people, found, np.array([False, True]), np.array([True, False, False]))
    assert choose_threshold([(excused, scores)], 0.5) == 0.26
