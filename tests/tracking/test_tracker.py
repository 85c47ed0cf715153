import doctest
import json
import pickle
import subprocess
import sys

import numpy as np
import pytest

from bev_plugins.evaluation.tracking import TrackedFrame, tracking_scores
from bev_plugins.geometry import Ground
from bev_plugins.synthetic import walk
from bev_plugins.tracking import PointTracker, kalman
from bev_plugins.tracking import tracker as module
from tests.helpers import people_by_frame


def ids_of_one_walker(tracker, pattern, fps):
    """Each frame's id; None where `pattern` has a dot and the walker is hidden."""
    found = [
        tracker.update([[1.3 * frame / fps, 0]] if mark == "x" else [], frame / fps).tolist()
        for frame, mark in enumerate(pattern)
    ]
    return [ids[0] if ids else None for ids in found]


def noisy_crowds(fps, seed, kept=1.0):
    rng = np.random.default_rng(seed)
    frames = [frame for frame in range(20 * fps) if rng.random() < kept]
    for crowd in walk(Ground((0, 20), (0, 15)), frames, fps, 10, seed):
        found = rng.permutation(crowd.positions[rng.random(len(crowd.ids)) > 0.03])
        yield crowd, found + rng.normal(0, 0.1, found.shape)


def test_the_example_runs():
    assert doctest.testmod(module) == (0, 3)


@pytest.mark.parametrize(("fps", "kept"), [(2, 1), (7, 1), (25, 1), (25, 0.2)])
def test_the_defaults_follow_a_crowd_at_any_even_or_uneven_rate(fps, kept):
    tracker = PointTracker()
    frames = [
        TrackedFrame(crowd.positions, crowd.ids, found, tracker.update(found, crowd.time), 1.0)
        for crowd, found in noisy_crowds(fps, 0, kept)
    ]
    scores = tracking_scores([frames])
    assert scores["MOTA"] > 88 and scores["IDF1"] > 85


@pytest.mark.parametrize("seed", range(3))
def test_origin_clock_and_order_of_detections_change_nothing(seed):
    near, far, pairs = PointTracker(), PointTracker(), set()
    for crowd, found in noisy_crowds(7, seed):
        ids = near.update(found, crowd.time)
        moved = far.update(found[::-1] + np.array([5e5, 9e6]), crowd.time + 1.7e9)[::-1]
        assert len(set(ids[ids > 0])) == (ids > 0).sum()
        pairs |= set(zip(ids, moved, strict=True))
    assert len(pairs) == len({a for a, _ in pairs}) == len({b for _, b in pairs})


def test_two_short_predictions_of_a_walker_equal_one_long():
    state = kalman.correct(
        *kalman.predict(*kalman.start(np.zeros((1, 2)), 0.2, 1), 1, 1), np.ones((1, 2)), 0.2
    )
    twice = kalman.predict(*kalman.predict(*state, 0.1, 0.5), 0.3, 0.5)
    np.testing.assert_allclose(twice, kalman.predict(*state, 0.4, 0.5))


def test_people_who_cross_while_hidden_keep_their_ids():
    tracker = PointTracker()
    for time in np.arange(-4, 3, 1 / 7):
        people = [] if abs(time) < 0.9 else [[1.3 * time, 0], [-1.3 * time, 0.2]]
        assert tracker.update(people, time).tolist() == [1, 2][: len(people)]


@pytest.mark.parametrize("fps", [2, 7, 25])
@pytest.mark.parametrize(("hidden", "last_id"), [(2, 1), (3, 2)])
def test_survival_is_in_seconds(fps, hidden, last_id):
    pattern = "x" * 2 * fps + "." * hidden * fps + "x" * fps
    assert ids_of_one_walker(PointTracker(), pattern, fps)[-1] == last_id


@pytest.mark.parametrize(("fps", "waits"), [(2, 1), (7, 1), (25, 6)])
def test_a_newcomer_waits_for_an_id_and_a_blip_uses_none(fps, waits):
    ids = ids_of_one_walker(PointTracker(), ".x" + "." * fps + "x" * 9, fps)
    assert ids[1] == -1 and ids[-9:] == [-1] * waits + [1] * (9 - waits)


def test_a_far_detection_starts_another_track():
    tracker = PointTracker()
    ids_of_one_walker(tracker, "xxxxxxx", 7)
    assert tracker.update([[1.3, 4]], 1).tolist() == [-1]


def test_the_more_confident_of_two_detections_continues_the_track():
    for scores, expected in (([0.9, 0.3], [1, -1]), ([0.3, 0.9], [-1, 1])):
        tracker = PointTracker()
        tracker.update([[0, 0]], 0, [0])
        assert tracker.update([[0.2, 0], [-0.2, 0]], 0.1, scores).tolist() == expected


def test_sorts_lifecycle():
    ids = ids_of_one_walker(PointTracker.sort(), "xxxxx.xxx..xxxx", 7)
    assert ids == [1, 1, 1, 1, 1, None, -1, -1, 1, None, None, -1, -1, -1, 2]
    with pytest.raises(TypeError, match="survival"):
        PointTracker.sort(survival=3)


def test_it_can_be_set_up_for_sprints_and_sharp_turns():
    tracker = PointTracker(noise=0.3, speed=4, agility=2)
    for time in np.arange(0, 10, 0.2):
        x = 9 * np.sin(time)
        assert tracker.update([[x, 0], [-x, 1.5]], time).tolist() == [1, 2]


def test_reset_starts_afresh():
    tracker = PointTracker()
    tracker.update([[0, 0], [3, 3]], 100)
    tracker.reset()
    assert tracker.update([[3, 3]], 0).tolist() == [1]


@pytest.mark.parametrize("make", [PointTracker, PointTracker.sort])
def test_its_state_does_not_grow(make):
    tracker, rng, sizes = make(), np.random.default_rng(0), []
    for frame in range(1000):
        tracker.update(rng.normal(0, 0.05, (5, 2)) + np.arange(5)[:, None] * 3 + frame // 10 * 50, frame / 2)
        sizes.append(len(pickle.dumps(tracker)))
    assert max(sizes[100:]) <= max(sizes[:100]) + 8


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([[0, 0], [np.nan, 0]], 2), "row 1"),
        (([0, 0], 2), r"\(N, 2\)"),
        (([[0, 0, 0]], 2), r"\(N, 2\)"),
        (([[0, 0]], 0.5), "reset"),
        (([[0, 0]], 1), "must increase"),
        (([[0, 0]], np.nan), "finite"),
        (([[0, 0]], 2, [1, 1]), "scores must have"),
        (([[0, 0]], 2, [np.nan]), "between 0 and 1"),
    ],
)
def test_a_bad_frame_is_refused_and_leaves_no_trace(arguments, message):
    tracker = PointTracker()
    tracker.update([[0, 0]], 1)
    before = pickle.dumps(tracker)
    with pytest.raises(ValueError, match=message):
        tracker.update(*arguments)
    assert pickle.dumps(tracker) == before


@pytest.mark.parametrize("name", ["noise", "speed", "agility", "survival", "confirmation"])
def test_bad_settings_are_refused(name):
    for value in (-1, np.nan, np.inf):
        with pytest.raises(ValueError, match=name):
            PointTracker(**{name: value})


def test_tracking_and_its_scores_import_nothing_heavy():
    program = "import sys, bev_plugins.evaluation.tracking; "
    program += "exit(bool({'torch', 'trackeval'} & set(sys.modules)))"
    subprocess.run([sys.executable, "-c", program], check=True)


def mvdet_scores(reference, tracker):
    detections, frames = people_by_frame(reference / "scores/detection/mvdet_demo/test-demo.txt"), []
    for frame in range(1800, 2000, 5):
        rows = json.loads(
            (reference / f"wildtrack-labels/annotations_positions/{frame:08d}.json").read_text()
        )
        people = np.array([divmod(row["positionID"], 480)[::-1] for row in rows]) * 0.025
        found, person_ids = detections[frame] * 0.025, np.array([row["personID"] for row in rows])
        frames.append(TrackedFrame(people, person_ids, found, tracker.update(found, frame / 10), 1.0))
    return tracking_scores([frames])


def test_the_defaults_on_mvdets_wildtrack_detections(reference):
    scores = mvdet_scores(reference, PointTracker())
    assert scores["IDF1"] > 91.5 and scores["MOTA"] > 88.9  # measured: 91.64 and 88.97; never tune on these


def test_hindsight_names_a_newcomers_first_detections_but_no_stray_one():
    frames = [([[0, 0]], 0.0, None), ([[0, 0], [5, 5], [9, 0]], 0.1, None)]
    frames += [([[5, 5], [0, 0]], time, None) for time in (0.2, 0.3)]
    online, later = ([ids.tolist() for ids in PointTracker().link(frames, flag)] for flag in (False, True))
    assert online == [[1], [1, -1, -1], [-1, 1], [2, 1]]
    assert later == [[1], [1, 2, -1], [2, 1], [2, 1]]
