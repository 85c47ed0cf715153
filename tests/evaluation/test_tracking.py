import json

import cv2
import numpy as np
import pytest

from bev_plugins.evaluation.tracking import TrackedFrame, tracking_scores
from bev_plugins.geometry import inside_regions

PERFECT = {"MOTA": 100, "IDF1": 100, "HOTA": 100, "IDSW": 0, "FP": 0, "FN": 0}


def frame(people, found, gate=1.0, ignored=False):
    """From {id: x}: everyone stands on the line y = 0."""
    sides = [
        (np.array([[x, 0.0] for x in s.values()]).reshape(-1, 2), np.array(list(s))) for s in (people, found)
    ]
    return TrackedFrame(*sides[0], *sides[1], gate, ignored)


def holds(scores, **expected):
    return {name: scores[name] for name in expected} == pytest.approx(expected)


def test_perfect_tracks_score_100_silently_whatever_their_ids(capsys):
    frames = [frame({7: t, 10**12: t + 5}, {0: t + 5, 3: t, -1: 50}) for t in range(4)] + [frame({}, {})]
    assert holds(tracking_scores([frames]), **PERFECT)
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize("seed", range(4))
def test_the_order_of_rows_and_the_choice_of_ids_change_nothing(seed):
    rng = np.random.default_rng(seed)
    sides = [
        [{id_: id_ + rng.normal(0, 0.6) for id_ in rng.permutation(6)[:5]} for _ in "pf"] for _ in range(8)
    ]
    renamed = [
        [{50 - id_: side[id_] for id_ in rng.permutation(list(side))} for side in each] for each in sides
    ]
    first, second = (tracking_scores([[frame(*each) for each in frames]]) for frames in (sides, renamed))
    assert 0 < first["HOTA"] < 100 and first == pytest.approx(second)


def test_a_switch_half_way():
    frames = [frame({1: 0}, {track: 0}) for track in (1, 1, 2, 2)]
    assert holds(tracking_scores([frames]), MOTA=75, IDF1=50, HOTA=100 * 0.5**0.5, IDSW=1)


def test_sequences_pool_their_counts_and_share_no_ids():
    sequences = [[frame({1: 0}, {1: 0})] * 4, [frame({1: 0}, {2: 0})] * 4, [frame({1: 0}, {})] * 2]
    scores = tracking_scores(iter(each) for each in [*sequences, [frame({}, {1: 0})], []])
    assert holds(scores, MOTA=70, IDF1=100 * 16 / 19, IDSW=0, TP=8, FP=1, FN=2)


def test_the_gate_is_inclusive_and_can_differ_by_person():
    assert holds(tracking_scores([[frame({1: 0.1}, {1: 0.1 + 0.2}, 0.2)]]), MOTA=100, IDF1=100)
    two = frame({1: 0, 2: 100}, {1: 10, 2: 110}, np.array([9, 11]))
    assert holds(tracking_scores([[two]]), TP=1, FP=1, FN=1)


def test_an_ignored_person_excuses_one_detection_and_is_never_missed():
    people, ignored = {1: 0, 2: 0.5, 3: 9}, np.array([False, True, True])
    assert holds(tracking_scores([[frame(people, {1: 0}, ignored=ignored)]]), **PERFECT)
    assert holds(tracking_scores([[frame(people, {1: 0, 2: 9, -1: 9}, ignored=ignored)]]), **PERFECT)
    assert holds(tracking_scores([[frame(people, {1: 0, 2: 9, 3: 9.1}, ignored=ignored)]]), TP=1, FP=1)


def test_regions_restrict_both_sides():
    boxes = [[(x - 1, -1), (x + 1, -1), (x + 1, 1), (x - 1, 1)] for x in (0, 10)]
    frames = [frame({1: 0, 2: 5, 3: 11}, {1: 0, 2: 20, 3: 11})]
    assert holds(tracking_scores([frames], boxes), **PERFECT, TP=2)


@pytest.mark.parametrize("seed", range(5))
def test_concave_regions_agree_with_opencv_even_far_from_the_origin(seed):
    rng = np.random.default_rng(seed)
    angles = np.linspace(0, 2 * np.pi, 9)[:-1] * (-1) ** seed
    corners = np.rint(rng.uniform(3, 9, (8, 1)) * np.column_stack([np.cos(angles), np.sin(angles)]))
    points = rng.integers(-9, 10, (300, 2)).astype(float)
    expected = [cv2.pointPolygonTest(corners.astype(np.float32), point, False) >= 0 for point in points]
    assert inside_regions(points / 8 + 9e6, [corners / 8 + 9e6]).tolist() == expected


def test_rates_are_undefined_with_nobody():
    for sequences in ([], [[]], [[frame({}, {1: 0})]]):
        assert holds(tracking_scores(sequences), MOTA=None, IDF1=None, HOTA=None)


def test_bad_input_is_refused():
    twins = TrackedFrame(np.zeros((2, 2)), np.array([1, 1]), np.zeros((0, 2)), np.zeros(0), 1)
    with pytest.raises(ValueError, match="Two people share an id"):
        tracking_scores([[twins]])
    with pytest.raises(ValueError, match="Each region"):
        inside_regions(np.zeros((1, 2)), [(0, 0), (1, 0), (1, 1)])


@pytest.mark.parametrize("result", ["test.txt", "sort_output.txt"])
def test_the_reference_foot_point_scores(reference, result):
    folder = reference / "scores/tracking"
    tables = [np.loadtxt(folder / "TUD-Campus" / name, delimiter=",") for name in ("gt.txt", result)]

    def feet(table, number):
        rows = table[table[:, 0] == number]
        return rows[:, 2:4] + rows[:, 4:6] * (0.5, 1), rows[:, 1].astype(int)

    frames = [TrackedFrame(*feet(tables[0], n), *feet(tables[1], n), 30) for n in np.unique(tables[0][:, 0])]
    expected = json.loads((folder / "expected_scores.json").read_text())["TUD-Campus"][result]
    expected = expected["foot_point_30px"]["trackeval"]
    rates = {name: 100 * expected[name] for name in ("MOTA", "IDF1", "HOTA")}
    counts = {name: expected[f"CLR_{name}"] for name in ("TP", "FP", "FN")}
    assert holds(tracking_scores([frames]), **rates, **counts, IDSW=expected["IDSW"])
