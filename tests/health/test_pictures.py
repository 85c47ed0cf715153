"""Faults that a camera's own pictures show, and the ordinary things that must not be taken for them."""

import io
from dataclasses import replace

import av
import cv2
import numpy as np
import pytest

from bev_plugins.footage import CameraEvent
from bev_plugins.footage.thumbnails import thumbnail
from bev_plugins.health import MonitoredLocator
from bev_plugins.health.background import Background
from bev_plugins.synthetic import Renderer, walk
from tests.health.footage import (
    CAMERAS,
    COLOURS,
    GROUND,
    SIZE,
    Oracle,
    backgrounds,
    captioned,
    events,
    footage,
    held,
    nobody,
    noisy,
    shifted,
    spoilt,
    walkers,
)


def black(image, time):
    return captioned(noisy(np.full_like(image, 12), time), time)


def elsewhere(image, time):
    return noisy(cv2.flip(backgrounds(1)["C3"], 0), time)


def other_footage(image, time):
    return cv2.circle(elsewhere(image, time), (round(10 * time), 70), 12, (0, 0, 0), -1)


def lone(people=walkers):
    return Oracle(people, CAMERAS[:1])


def through_codec(instants, name):
    instants, file = list(instants), io.BytesIO()
    with av.open(file, "w", "mp4") as video:
        stream = video.add_stream("libx264", 3, {"crf": "28", "g": "8"}, width=SIZE[1], height=SIZE[0])
        for each in instants:
            video.mux(stream.encode(av.VideoFrame.from_ndarray(each.images[name], "rgb24")))
        video.mux(stream.encode())
    with av.open(io.BytesIO(file.getvalue())) as video:
        for each, frame in zip(instants, video.decode(), strict=True):
            yield replace(each, images=each.images | {name: frame.to_ndarray(format="rgb24")})


@pytest.mark.parametrize(
    ("word", "change"),
    [
        ("black", black),
        ("black", lambda image, time: np.full_like(image, (0, 0, 255))),
        ("dark", lambda image, time: noisy(image, time, 0.07, 1)),
        ("moved", shifted(0.1)),
        ("moved", shifted(0, -0.1)),
        ("moved", shifted(0.03, 0.03, 5)),
        ("mismatched", other_footage),
    ],
)
def test_a_fault_is_named_left_out_and_its_end_noticed(word, change):
    oracle = Oracle(cameras=CAMERAS[:2])
    found = events(oracle, spoilt(footage(18, cameras=2), change, start=4, end=12))
    assert list(found) == [f"C2 {word}", "C2 recovered"]
    named, back = found.values()
    assert 4 <= named < 10 and 12 <= back < 16
    assert all(("C2" in names) != (named <= time < back) for time, names in oracle.given.items())


@pytest.mark.parametrize("start", [0, 4])
@pytest.mark.parametrize("cameras", [1, 2])
def test_a_frozen_picture_is_known_through_a_codec_and_under_a_running_clock(start, cameras):
    frozen = spoilt(spoilt(footage(16, cameras=cameras), held(), "C1", start, 14), captioned, "C1")
    oracle = Oracle(lambda t: walkers(start if cameras == 1 and t > start else t), CAMERAS[:cameras])
    found = events(oracle, through_codec(frozen, "C1"))
    assert start < found.pop("C1 frozen") < start + 8 and found.pop("C1 recovered") == 14
    assert list(found) == (["unseen", "seen"] if cameras == 1 else [])


def test_no_black_frame_is_taken_for_an_empty_one_at_any_frame_rate():
    instants = spoilt(footage(2, cameras=1, fps=25), black, "C1", 0.27, 0.6)
    seen = {each.frame: people.seen for each, people in MonitoredLocator(lone()).stream(instants)}
    assert all(seen[frame] for frame in (*range(7), 49)) and not any(seen[frame] for frame in range(7, 15))


def test_the_site_is_unseen_whatever_the_cause_and_a_fault_outlasts_a_reconnection():
    instants = list(spoilt(footage(4, cameras=1), black, "C1", 0.8))
    instants[4] = replace(instants[4], images={}, events=(CameraEvent(1.6, "C1", "lost"),))
    instants[5] = replace(instants[5], events=(CameraEvent(2.0, "C1", "recovered"),))
    instants[0] = replace(instants[0], images={})
    words = [event.event for each, _ in MonitoredLocator(lone()).stream(instants) for event in each.events]
    assert words == ["unseen", "seen", "black", "unseen", "lost", "recovered", "black"]


def infrared(image, time):
    lamp = cv2.getGaussianKernel(SIZE[0], 60) * cv2.getGaussianKernel(SIZE[1], 80).T
    return noisy((255 - image[..., [1, 1, 1]]) * (lamp / lamp.max())[..., None], time)


def shadows(image, time):
    rows, columns = np.mgrid[: SIZE[0], : SIZE[1]]
    return noisy(image * np.where(np.sin((rows + columns) / 15 + time) > 0, 0.4, 1)[..., None], time)


def lorry(image, time):
    side, width = elsewhere(image, time), round(0.6 * SIZE[1])
    return np.hstack([np.roll(side, 15 * (time > 9), 1)[:, :width], image[:, width:]])


@pytest.mark.parametrize(
    "change",
    [
        lambda image, time: noisy(image, time, 0.25),
        lambda image, time: noisy(image, time, 1 + 0.7 * np.sin(time)),
        lambda image, time: shifted(0.015 * np.sin(7 * time), 0.015 * np.cos(5 * time))(image, time),
        lambda image, time: cv2.resize(image, None, fx=2.5, fy=2.5),
        infrared,
        shadows,
        lorry,
    ],
    ids=["dimmed", "exposure", "wind", "resolution", "infrared", "shadows", "lorry"],
)
def test_ordinary_changes_raise_no_alarm(change):
    assert not events(lone(), spoilt(footage(16, cameras=1), change, "C1", 4))


@pytest.mark.parametrize("change", [lambda image, time: shifted(0.3 - 0.1 * time)(image, time), elsewhere])
def test_a_camera_that_is_still_being_set_down_has_no_view_to_lose(change):
    assert not events(lone(), spoilt(footage(8, cameras=1), change, "C1", end=2))


def sits_down(time):
    return np.array([[2 + 3 * (1 - np.exp(-time)), 3.0]])


def swaying(image, time):
    """The person's colour changes by a few levels here and there, and nothing else does."""
    person = (image == COLOURS[0]).all(-1) & (np.random.default_rng(round(time * 5)).random(SIZE) < 0.1)
    return image - np.uint8(40) * person[..., None] * np.uint8([1, 0, 0])


def poster(time):
    return np.array([[3.0, 3.0]])


def test_stillness_is_no_fault():
    assert not events(Oracle(nobody), footage(20, nobody))
    assert not events(lone(sits_down), spoilt(footage(20, sits_down, 1, fps=5), swaying, "C1"))
    assert not events(lone(poster), spoilt(footage(20, poster, 1), noisy, "C1"))
    assert not events(Oracle(), (replace(each, images=slow(each)) for each in footage(20, cameras=2)))


def test_a_lone_camera_that_freezes_on_a_standing_person_is_named_each_time():
    def people(time):  # they are gone whenever the picture comes back
        return sits_down(time % 16)[: int(time % 16 < 14)]

    results = MonitoredLocator(lone(people)).stream(through_codec(footage(30, people, 1), "C1"))
    first, second = (event.time for each, _ in results for event in each.events if event.event == "frozen")
    assert 7 < first < 14 and 23 < second < 30


def test_somebody_who_stands_behind_a_wall_freezes_no_camera():
    instants = spoilt(footage(12, poster, 2), lambda image, time: backgrounds()["C2"])
    assert not events(Oracle(poster, CAMERAS[:2]), spoilt(instants, noisy, "C1"))


def test_a_crowd_that_hides_the_view_does_not_wear_its_background_away():
    background, view = Background(), backgrounds()["C1"]
    for look in range(80):
        background.look(thumbnail(view), np.array([[0, 0, 160, 120]])[: int(look > 10)])
    assert background.look(thumbnail(elsewhere(view, 0)), np.empty((0, 4), int)).view == "other"


def test_people_who_stand_on_a_featureless_floor_are_not_its_background():
    def people(time):  # they wait, and then all go the same way
        return walkers(0) + [min(max(time - 5, 0), 1), 0]

    def bare(image, time):
        person = np.any([(image == colour).all(-1) for colour in COLOURS], 0)
        return noisy(
            np.where(person[..., None], image, np.linspace(90, 130, SIZE[1])[:, None]), time, spread=1
        )

    assert not events(lone(people), spoilt(footage(14, people, 1), bare, "C1"))


def slow(instant):
    """C2 takes a picture every 4 s."""
    old = next(footage(instant.time + 1, cameras=2, start=instant.time // 4 * 4))
    return instant.images | {"C2": old.images["C2"]}


def test_rendered_people_who_stand_and_leave_raise_no_alarm():
    cameras = [each.resized((72, 120)) for each in CAMERAS[:2]]
    renderer, crowds = Renderer(cameras, GROUND, 0), walk(GROUND, range(60), 2, 1, seed=3)
    instants = (
        replace(each, images=dict(zip(("C1", "C2"), renderer.render(crowds[each.frame]), strict=True)))
        for each in footage(30, nobody, 0, fps=2)
    )
    assert not events(Oracle(lambda time: crowds[round(2 * time)].positions, cameras), instants)


def test_a_poster_in_a_noiseless_picture_misleads_only_once():
    def people(time):
        return np.vstack([poster(time), walkers(time)[: int(10 < time < 14)]])

    found = events(lone(people), footage(30, people, 1))
    assert found["C1 recovered"] == found["seen"] == 10.4


def test_walkers_behind_a_wall_mislead_only_once():
    def people(time):
        return np.array([[3.5 + 2.5 * np.sin(time), 3.2]])

    def wall(image, time):
        return cv2.circle(backgrounds()["C2"].copy(), (120, 70), 15 * (time >= 10), (0, 0, 0), -1)

    found = events(Oracle(people, CAMERAS[:2]), spoilt(footage(30, people, 2), wall))
    assert found["C2 recovered"] == 10


def test_a_camera_that_creeps_is_noticed_but_one_that_is_meant_to_move_is_not():
    def creeping():
        return spoilt(footage(90, nobody, 1, fps=1), lambda x, time: shifted(time / 1200)(x, time), "C1")

    assert 36 < events(lone(nobody), creeping())["C1 moved"] < 70
    (following := lone(nobody)).fixed_cameras = False
    assert not events(following, spoilt(footage(12, nobody, 1), elsewhere, "C1", 3))


def test_a_knock_is_remembered_until_the_camera_is_put_back_or_calibrated_again(tmp_path):
    def restarted(camera=CAMERAS[0]):
        locator = MonitoredLocator(Oracle(cameras=[camera]))
        with np.load(tmp_path / "state.npz") as state:
            locator.restore(state)
        return locator

    def knocked(start, end=np.inf):
        return spoilt(footage(start + 10, cameras=1, start=start), shifted(0.1), "C1", 4, end)

    first = MonitoredLocator(lone())
    assert "C1 moved" in events(first, knocked(0))
    np.savez(tmp_path / "state.npz", **first.state())
    assert not any(people.seen for _, people in restarted(CAMERAS[0].resized((288, 480))).stream(knocked(20)))
    assert list(events(restarted(), knocked(20, end=24))) == ["C1 recovered", "seen"]
    anew = replace(CAMERAS[0], cam2img=CAMERAS[0].cam2img + 24 * np.eye(3, k=2))
    assert events(restarted(anew), knocked(20)) == {"C1 recovered": 20, "seen": 20}
    lens = replace(CAMERAS[0].lens, k1=-0.05)
    assert events(restarted(replace(CAMERAS[0], lens=lens)), knocked(20)) == {"C1 recovered": 20, "seen": 20}
    matrices = np.append(CAMERAS[0].resized((1, 1)).cam2img, CAMERAS[0].world2cam)  # as older folders have it
    np.savez(tmp_path / "state.npz", **first.state() | {"C1:calibration": matrices})
    assert not any(people.seen for _, people in restarted().stream(knocked(20)))
    assert not events(first, knocked(20)), "a stream that was not restored starts afresh"


def test_a_late_camera_s_knock_is_remembered_under_its_own_calibration():
    stand_in = replace(CAMERAS[0], cam2img=CAMERAS[0].cam2img + 24 * np.eye(3, k=2))
    first, again = (MonitoredLocator(Oracle(cameras=[each])) for each in (stand_in, CAMERAS[0]))
    knocked = spoilt(footage(10, cameras=1), shifted(0.1), "C1", 4)
    assert "C1 moved" in events(first, (replace(each, cameras={"C1": CAMERAS[0]}) for each in knocked))
    again.restore(first.state())
    assert again.health.left_out == {"C1"}


@pytest.mark.parametrize("clip", ["room/room.mp4", "pets09-s2l2/view1.mp4", "terrace-video/C1.mp4"])
def test_real_footage_raises_no_alarm(reference, clip):
    with av.open(reference / clip) as video:
        blank, step = next(footage(1, nobody, 0)), int(float(video.streams.video[0].average_rate))
        frames = (frame for index, frame in enumerate(video.decode(video=0)) if index % step == 0)
        instants = (replace(blank, time=f.time, images={"C1": f.to_ndarray(format="rgb24")}) for f in frames)
        assert not events(lone(nobody), instants)
