"""When a playlist's pictures are played, and how pictures of a new size are framed."""

from contextlib import nullcontext
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from bev_plugins.footage import playlists
from bev_plugins.footage.framing import Framing
from bev_plugins.footage.pacing import LONGEST_DELAY, Schedule
from bev_plugins.scene import SceneFile
from tests.helpers import CHECKOUT


@pytest.mark.parametrize("seed", range(5))
def test_segments_play_evenly_and_the_lag_of_a_stall_is_made_up(seed):
    random, schedule = np.random.default_rng(seed), Schedule()
    taken = np.arange(3000) / 10
    arrivals = (taken // 2 + 1) * 2 + random.uniform(0, 0.3, 150).repeat(20)
    arrivals[(arrivals > 100) & (arrivals < 112)] = 112
    stamps = taken * random.uniform(0.999, 1.001) + 5000 * (taken > 50) - 9000 * (taken > 200)
    due = np.array([schedule.due(*each) for each in zip(stamps, arrivals, strict=True)])
    assert (due >= arrivals - 1e-9).all() and (due <= arrivals + LONGEST_DELAY).all()
    assert np.mean(abs(np.diff(due) - 0.1) < 0.01) > 0.98
    assert (due - taken)[(taken < 95) | (taken > 150)].max() < 2.4


@pytest.mark.parametrize("seed", range(5))
def test_a_late_segment_leaves_the_next_ones_in_step_with_other_cameras(seed):
    random, schedule = np.random.default_rng(seed), Schedule(lag=2.1)
    taken = np.arange(1000) / 10
    arrivals = (taken // 2 + 1) * 2 + random.uniform(0, 0.1, 50).repeat(20)
    arrivals[arrivals < 5] = 5
    arrivals[(arrivals > 20) & (arrivals < 27)] = 27
    sent = (taken < 60) | (taken >= 70)  # the camera hangs, so its stamps jump
    taken, arrivals = taken[sent], arrivals[sent]
    due = np.array([max(schedule.due(*each), each[1]) for each in zip(taken + 900, arrivals, strict=True)])
    in_time = (taken >= 6) & (arrivals - taken < 2.1)
    assert in_time.mean() > 0.8 and abs(due - taken - 2.1)[in_time].max() < 0.25


def test_a_live_playlist_is_given_again_once_it_has_grown(monkeypatch):
    def answer(request, *_):
        asked.append(request.full_url)
        text = f"#EXTM3U\r\n#EXTINF:6.0,\r\n{len(asked) // 4}.ts?token={len(asked)}\r\n"
        return nullcontext(SimpleNamespace(read=text.encode, url="http://127.0.0.1/moved/a.m3u8"))

    monkeypatch.setattr(playlists, "POLL", 0.001)
    asked, fetch = [], playlists.PlaylistFetcher(SimpleNamespace(open=answer), ("http",), 60)
    assert [fetch("http://me:pw@127.0.0.1/a.m3u8", 1, {}).read().split()[-1] for _ in range(2)] == [
        b"http://127.0.0.1/moved/0.ts?token=1",
        b"http://127.0.0.1/moved/1.ts?token=4",
    ]
    assert not fetch("file:///a.ts", 1, {}).read() and "leads away" in str(fetch.failure)
    assert asked == ["http://127.0.0.1/a.m3u8"] * 4


@pytest.fixture(scope="module")
def views():
    """Two pictures of one rendered camera with people elsewhere, and one of another."""
    first, *_, last = SceneFile.load(CHECKOUT / "data/example").open_footage().instants({0, 20})
    images = first.images["C1"], last.images["C1"], last.images["C2"]
    return [cv2.resize(each, (640, 360)) for each in images]


@pytest.mark.parametrize(
    ("way", "change"),
    [
        ("rescaled", lambda image: cv2.resize(image, (1280, 720))),
        ("rescaled", lambda image: cv2.resize(image, (704, 576))),
        ("rescaled", lambda image: cv2.resize(image, (640, 480))),
        ("padded", lambda image: cv2.resize(image[:, 80:560], (640, 480))),
        ("trimmed", lambda image: np.pad(image, ((60, 60), (0, 0), (0, 0)))),
    ],
)
def test_a_new_size_puts_each_thing_back_where_it_was(views, way, change):
    framing = Framing((360, 640))
    assert framing.fit(views[0], 0) is views[0]
    fitted = framing.fit(change(views[1]), 1)
    assert framing.way == way
    assert cv2.absdiff(fitted, views[1])[:, 85:555].mean() < 1.5


def test_other_proportions_are_not_used_until_they_show_the_same_view(views):
    framing = Framing((360, 640))
    framing.fit(views[0], 0)
    assert framing.fit(np.rot90(views[1]).copy(), 1) is None
    assert framing.fit(cv2.resize(views[2], (640, 480)), 2) is None
    assert framing.fit(cv2.resize(views[1], (640, 480)), 4) is not None
    assert Framing((360, 640)).fit(cv2.resize(views[1], (704, 576)), 0) is not None  # always squeezed
