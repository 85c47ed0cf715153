"""A recording's faults are left out from their start, and a model knows the views that it was trained on."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from bev_plugins import BEVInferencer
from bev_plugins.engine.scenery import Scenery
from bev_plugins.errors import InputError
from bev_plugins.footage import Source, open_footage
from bev_plugins.footage.thumbnails import edges, thumbnail
from bev_plugins.geometry import View
from bev_plugins.health import MonitoredLocator, backlog
from bev_plugins.images import read_image, write_image
from bev_plugins.locating.locator import Checks
from tests.health.footage import (
    CAMERAS,
    FPS,
    Oracle,
    backgrounds,
    detector,
    events,
    footage,
    held,
    noisy,
    shifted,
    spoilt,
    swapped,
    walkers,
)


def recorded(instants, folder):
    for each in instants:
        for name, image in each.images.items():
            write_image(folder / name / f"{each.frame}.png", image)
    return open_footage({name: Source((folder / name,)) for name in each.images}, FPS)


@pytest.mark.parametrize(
    ("word", "change", "budget"),
    [("moved", shifted(0.1), 1e9), ("moved", shifted(0.1), 4e5), ("frozen", held(), 0)],
)
def test_no_result_rests_on_a_bad_picture_however_few_fit_in_memory(
    tmp_path, monkeypatch, word, change, budget
):
    monkeypatch.setattr(backlog, "MOST_BYTES", budget)
    instants = list(spoilt(footage(10, cameras=2), change, start=4))
    files, oracle = recorded(instants, tmp_path), Oracle(cameras=CAMERAS[:2])
    results = [each for each, _ in MonitoredLocator(oracle, files).stream(files.instants())]
    start = 4.4 if word == "frozen" else 4.0  # the picture that freezes is still true
    assert [event[:3] for each in results for event in each.events] == [(start, "C2", word)]
    for given, result in zip(instants, results, strict=True):
        assert oracle.given[given.time] == sorted(result.images) == ["C1", "C2"][: 1 + (given.time < start)]
        np.testing.assert_array_equal(result.images["C1"], given.images["C1"])


def test_the_opening_is_judged_first_and_the_state_is_that_of_the_result(tmp_path):
    files = recorded(spoilt(footage(6, cameras=3), shifted(0.1)), tmp_path)
    locator = MonitoredLocator(detector(3), files)
    for instant, people in locator.stream(files.instants()):
        assert sorted(instant.images) == sorted(people.views) == ["C1", "C3"]
        assert locator.learnt["then"] == instant.time


def test_a_stop_among_waiting_results_does_not_date_a_fault_early(tmp_path):
    instants = spoilt(footage(14, cameras=2), held(), "C1", start=4, end=6)  # in doubt, but never faulty
    files = recorded(spoilt(instants, shifted(0.1), start=6), tmp_path)
    first, second = (MonitoredLocator(Oracle(cameras=CAMERAS[:2]), files) for _ in range(2))
    stopped = next(each for each, _ in first.stream(files.instants()) if each.time > 4.5)
    assert first.health.faults and not stopped.events
    second.restore(first.state())
    assert 5.5 < events(second, files.instants(after=stopped.frame))["C2 moved"] <= 6


def test_pictures_that_are_not_from_a_recording_never_wait(tmp_path):
    locator = MonitoredLocator(Oracle(cameras=CAMERAS[:2]), recorded(footage(0.4, cameras=2), tmp_path))
    details = []
    for instant, _ in locator.stream(spoilt(footage(8, cameras=2), shifted(0.1), start=4)):
        assert max(locator.inner.given) == instant.time
        details += [event.detail for event in instant.events]
    assert len(details) == 1 and "may have begun at 3.6 s" in details[0]


class Frames(list):
    get_data_info = list.__getitem__


def trained_on(instants, folder):
    """A lone camera's locator, with the scenery as a file would store it."""
    paths = recorded(instants, folder).image_paths(range(10))
    frames = Frames({"views": [View.of(CAMERAS[0])], "image_paths": [each["C1"]]} for each in paths)
    scenery = Scenery.from_stored(Scenery.of([frames], True).to_stored(), folder)

    class Trained(Oracle):
        darkest = scenery.darkest

        def background(self, camera):
            return scenery.backgrounds.get(camera.fingerprint)

    return lambda camera=CAMERAS[0]: Trained(cameras=[camera])


def test_only_a_clear_shift_from_the_training_view_counts(tmp_path):
    model = trained_on(footage(4, cameras=1), tmp_path)
    found = events(model(), spoilt(footage(10, cameras=1), shifted(0.1), "C1", end=5))
    assert list(found) == ["C1 moved", "unseen", "C1 recovered", "seen"] and found["C1 moved"] < 3
    hidden = spoilt(footage(10, cameras=1), lambda image, time: backgrounds(1)["C3"], "C1", 4, 8)
    assert "C1 recovered" not in events(model(), spoilt(hidden, shifted(0.1), "C1"))
    anew = replace(CAMERAS[0], cam2img=CAMERAS[0].cam2img + 24 * np.eye(3, k=2))
    assert not events(model(anew), spoilt(footage(5, cameras=1), shifted(0.1), "C1"))
    for winter in (shifted(0.015), lambda image, time: noisy(backgrounds(1)["C3"], time)):
        assert not events(model(), spoilt(footage(7, cameras=1), winter, "C1"))


def test_a_model_knows_that_two_cameras_have_each_other_s_views():
    class Trained(Oracle):
        def background(self, camera):
            return edges(thumbnail(backgrounds()[camera.name]))

        def cross_check(self, instant, names):  # as for cameras that face each other, they agree
            places = walkers(instant.time)
            return dict.fromkeys(names, Checks(places, np.ones(len(places), bool)))

    assert not events(Trained(cameras=CAMERAS[:2]), footage(6, cameras=2))
    instants = [*swapped(footage(30, cameras=2)), *footage(36, cameras=2, start=30)]
    found = events(Trained(cameras=CAMERAS[:2]), instants)
    assert max(found["C1 mismatched"], found["C2 mismatched"]) < 5 and found["seen"] > 30


def test_a_model_that_was_trained_in_the_dark_works_in_it(tmp_path):
    def dimmed(gain):
        return spoilt(footage(4, cameras=1), lambda image, time: noisy(image, time, gain, 1), "C1")

    by_day, by_night = trained_on(dimmed(1), tmp_path / "day"), trained_on(dimmed(0.2), tmp_path / "night")
    assert "C1 dark" in events(by_day(), dimmed(0.2))
    assert not events(by_night(), dimmed(0.2))
    assert "C1 dark" in events(by_night(), dimmed(0.08))


def test_training_stores_the_views(trained, scene, tmp_path):
    def first_events(path):
        image = np.roll(read_image(scene / "Image_subsets/C1/00000100.png"), 16, 1)
        results = BEVInferencer(path, cameras="C1").track((time, noisy(image, time)) for time in range(4))
        return [event.event for each in results for event in each.events][:1]

    assert first_events(trained / "model.pth") == ["moved"]
    stored = torch.load(trained / "model.pth")
    torch.save(stored | {"backgrounds": {"a": "AAAA"}}, tmp_path / "damaged.pth")
    with pytest.raises(InputError, match=r"damaged\.pth does not describe"):
        first_events(tmp_path / "damaged.pth")
