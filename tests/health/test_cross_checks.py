"""Faults that only the other cameras or the locator's scores show, and what is done about them."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from bev_plugins.engine.scenery import Scenery
from bev_plugins.errors import InputError
from bev_plugins.evaluation.detection import match
from bev_plugins.geometry import Camera
from bev_plugins.health import MonitoredLocator
from bev_plugins.health.agreement import Agreement
from bev_plugins.labelling import Labeller
from bev_plugins.locating.boxes.corrections import Corrections
from bev_plugins.locating.boxes.detectors import load_detector
from bev_plugins.locating.boxes.locator import BoxLocator
from bev_plugins.locating.locator import Checks
from bev_plugins.locating.trained.locator import TrainedLocator
from bev_plugins.locating.trained.plausibility import leave_each_out
from bev_plugins.people import People
from tests.health.footage import (
    CAMERAS,
    GROUND,
    Oracle,
    backgrounds,
    detector,
    events,
    find_blocks,
    footage,
    held,
    nobody,
    noisy,
    shifted,
    spoilt,
    swapped,
    walkers,
)
from tests.locating.mock_boxes import noisy_boxes


class Model(TrainedLocator):
    """A trained locator's judgement, around scores that a test gives for each instant."""

    def __init__(self, score, people=walkers, cameras=CAMERAS, trained_with=CAMERAS):
        self.cameras, self.ground, self.score, self.runs = tuple(cameras), GROUND, score, 0
        self.model = SimpleNamespace(name="a.pth", threshold=0.3, cameras=trained_with, fixed_cameras=True)
        self.model.scenery = Scenery()
        self.oracle = Oracle(people)

    stream = Oracle.stream

    def locate(self, instant):
        self.runs += 1
        found = self.oracle.locate(instant)
        return replace(found, scores=np.full(len(found), self.score(instant)))


def test_a_camera_that_was_wrong_from_the_start_is_left_out_until_it_is_put_back():
    found = events(detector(3), spoilt(footage(24, cameras=3), shifted(0.1), end=12))
    assert list(found) == ["C2 mismatched", "C2 recovered"]
    assert found["C2 mismatched"] < 10 and found["C2 recovered"] > 12


def test_a_camera_that_shows_an_empty_room_instead_is_left_out():
    def empty(image, time):
        return noisy(backgrounds(1)["C1"], time)

    assert list(events(detector(3), spoilt(footage(8, cameras=3), empty))) == ["C2 mismatched"]


def test_two_swapped_sources_are_left_out_and_the_rest_find_everyone():
    *before, (last, people) = MonitoredLocator(detector()).stream(swapped(footage(14)))
    assert sorted(event.camera for each, _ in before for event in each.events) == ["C1", "C2"]
    assert sorted(last.images) == ["C3", "C4"]
    assert np.linalg.norm(walkers(last.time)[:, None] - people.positions, axis=-1).min(1).max() < 0.4


def test_two_cameras_that_disagree_stop_a_new_run_but_not_one_that_has_worked():
    with pytest.raises(InputError, match=r"confirm only.*may also lie with.*bev-plugins check"):
        events(detector(2), swapped(footage(30, cameras=2)))
    found = events(detector(2), swapped(footage(24, cameras=2), start=8))
    assert list(found) == ["C1 mismatched", "C2 mismatched", "unseen"]


def test_swapped_sources_need_no_time_to_rule_out_walls():
    with pytest.raises(InputError, match="confirm only"):
        events(detector(2), swapped(footage(3, cameras=2)))


def test_two_cameras_show_a_sideways_knock_from_the_first_frame():
    with pytest.raises(InputError, match="may also lie with"):
        events(detector(2), spoilt(footage(20, cameras=2), shifted(0.1)))


def test_cameras_in_adjoining_rooms_raise_no_alarm_and_find_everyone():
    first, second = CAMERAS[0], CAMERAS[2]
    across = (first.centre - second.centre)[:2] / np.linalg.norm(first.centre - second.centre)

    def room(side):  # two walkers, at least 0.4 m from a wall through the middle
        def people(time):
            depth, along = (walkers(time + side)[:2] - 3.5).T * [[0.3], [0.7]]
            return 3.5 + np.outer(side * (1.3 + depth), across) + np.outer(along, across[::-1] * (1, -1))

        return people

    instants = (
        replace(a, images={"C1": a.images["C1"], "C3": b.images["C3"]})
        for a, b in zip(footage(24, room(1), 3, fps=2), footage(24, room(-1), 3, fps=2), strict=True)
    )
    locator, found = BoxLocator([first, second], GROUND, load_detector(find_blocks)), []
    for instant, people in MonitoredLocator(locator).stream(instants):
        assert not instant.events
        everyone = np.vstack([room(side)(instant.time) for side in (1, -1)])
        found.append(len(match(everyone, people.positions, 0.5).people))
    assert min(found[:8]) >= 3 and np.mean(found) > 3.6


def test_crowds_on_both_sides_of_a_partition_seldom_seem_to_need_a_correction():
    cameras = [Camera.looking_at(n, (360, 640), (x, 0, 3), (4, 4, 0.8), 1.5) for n, x in (("A", 0), ("B", 8))]
    rng, corrections, tally = np.random.default_rng(0), Corrections(), Agreement()
    for time in range(15):
        rooms = [rng.uniform((x, 2), (x + 2.2, 6), (8, 2)) for x in (1.5, 4.3)]
        boxes = {
            each.name: noisy_boxes(each, own, 1.75, rng) for each, own in zip(cameras, rooms, strict=True)
        }
        assert not corrections.needed(cameras, "AB", boxes, 1.75) or time == 0
        by_chance = Checks(np.vstack(rooms), np.zeros(16, bool))
        tally.add(Checks(np.empty((0, 2)), np.empty(0), rooms[0]) if time % 3 else by_chance, time)
    assert tally.verdict(final=True) is None


def test_a_camera_is_not_confirmed_by_what_it_showed_before_a_knock():
    instants = spoilt(footage(9, cameras=3), shifted(0.1), start=2.8)
    events = [
        each for instant, _ in MonitoredLocator(detector(3)).stream(instants) for each in instant.events
    ]
    assert [each.event for each in events] == ["moved"]


def test_checks_cost_nothing_once_the_cameras_are_confirmed():
    model, runs = Model(lambda instant: 0.9), []
    for instant, _ in MonitoredLocator(model).stream(footage(20)):
        assert not instant.events
        runs.append(model.runs)
    assert runs[4] > 10 and set(np.diff(runs[25:])) == {1}


@pytest.mark.parametrize("start", [0, 15])
def test_a_camera_that_lowers_the_scores_is_found_by_leaving_each_out(start):
    model = Model(lambda instant: 0.6 if "C3" in instant.images and instant.time >= start else 0.9)
    found = events(model, footage(start + 30))
    assert list(found) == ["C3 mismatched"] and found["C3 mismatched"] > start


@pytest.mark.parametrize(("aside", "contradicted"), [(0.0, False), (1.5, True)])
def test_a_camera_may_remove_only_the_people_on_the_other_s_line_of_sight(aside, contradicted):
    person = np.array([3.5, 3.5])
    x, y = (person - CAMERAS[0].centre[:2]) / np.linalg.norm(person - CAMERAS[0].centre[:2])
    extra = person + np.array([x, y]) + aside * np.array([-y, x])

    class Echoing(Oracle):
        def locate(self, instant):
            found = [person] if "C2" in instant.images else [person, extra]
            return People(np.array(found), np.full(len(found), 0.9))

    checks = leave_each_out(Echoing(cameras=CAMERAS[:2]), next(footage(1, cameras=2)), ["C2"], 0.3)
    assert checks["C2"].confirmed.tolist() == [True] + [False] * contradicted


def test_low_scores_stop_only_another_site_s_model_and_only_if_it_never_fitted():
    def lone(score, people=walkers):
        return Model(lambda instant: score(instant.time), people, CAMERAS[:1], CAMERAS[1:])

    def ghosts(time):
        return np.random.default_rng(round(time * 10)).uniform(1, 6, (3, 2))

    with pytest.raises(InputError, match=r"a\.pth .* only 0\.40.*other cameras"):
        events(lone(lambda time: 0.4), footage(30, cameras=1))
    empty = spoilt(footage(30, nobody, 1), lambda image, time: image ^ np.uint8(round(time * 2.5) % 2), "C1")
    assert not events(lone(lambda time: 0.4, ghosts), empty)
    passing = lone(lambda time: 0.4 if 15 < time < 45 else 0.9)
    assert list(events(passing, footage(70, cameras=1))) == ["misfit", "recovered"]
    assert list(events(Model(lambda _: 0.4, cameras=CAMERAS[:1]), footage(30, cameras=1))) == ["misfit"]


def labelled_times(instants):
    labeller = Labeller(Oracle(cameras=CAMERAS[:2]))
    return [people.time for people in labeller.sound(list(labeller.stream(instants)))]


@pytest.mark.parametrize("change", [shifted(0.1), held()], ids=["moved", "frozen"])
def test_no_label_is_made_while_a_picture_is_wrong_even_before_it_is_named(change):
    times = labelled_times(spoilt(footage(300, cameras=2, fps=0.1), change, start=100, end=200))
    assert not [time for time in times if 100 <= time < 200] and {0, 80, 240, 290} <= {*times}


def test_labels_do_without_a_black_camera_but_not_without_all():
    def dark(names):
        return spoilt(footage(4, cameras=2), lambda image, time: 0 * image, names)

    assert len(labelled_times(dark("C2"))) == 10
    with pytest.raises(InputError, match="black or too dark"):
        labelled_times(dark("C1 C2"))
    with pytest.raises(InputError, match="'C2' is frozen"):
        labelled_times(spoilt(footage(12, cameras=2), held()))
