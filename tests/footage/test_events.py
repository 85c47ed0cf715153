"""What recordings and unsteady cameras report."""

import numpy as np
import pytest

from bev_plugins.footage.changes import Changes
from bev_plugins.footage.video import Video
from bev_plugins.scene import read_scene
from tests.recordings import scene_of, write_video


def told(instants):
    return [(round(time, 2), name, word) for each in instants for time, name, word, _ in each.events]


@pytest.fixture
def triggered(tmp_path):
    """Both cameras pause from 2 s to 60 s, and one has a short gap before."""
    times = np.r_[0:20, 600:620]
    write_video(tmp_path / "a.mkv", times=times / 10)
    write_video(tmp_path / "b.mkv", times=np.delete(times, range(6, 10)) / 10)
    return read_scene(scene_of(tmp_path, {"a": "a.mkv", "b": "b.mkv"})).footage


GAP = [(0.7, "b", "lost"), (0.9, "b", "recovered")]  # a picture stands in for its neighbours
PAUSE = [(2.0, "a", "lost"), (2.0, "b", "lost"), (60.0, "a", "recovered"), (60.0, "b", "recovered")]


@pytest.mark.parametrize("rate", [None, 1])
@pytest.mark.parametrize("unseen", [False, True])
def test_gaps_and_pauses_are_told_whichever_instants_are_taken(triggered, rate, unseen):
    instants = list(triggered.instants(rate=rate, unseen=unseen))
    assert told(instants) == GAP + PAUSE
    assert all(event.time <= each.time for each in instants for event in each.events)
    assert [(each.time, each.duration) for each in instants if not each.images] == [
        (second, 0) for second in range(2, 12)
    ] * unseen


def test_only_the_gaps_of_the_chosen_stretch_are_told(triggered):
    assert told(triggered.instants(range(15), unseen=True)) == GAP
    assert told(triggered.instants(range(8, 12))) == [(0.8, "b", "lost"), GAP[1]]
    assert told(triggered.instants(range(605, 700), unseen=True)) == []


@pytest.mark.parametrize("after", [0, 7, 19, 30, 600, 619])
def test_carrying_on_gives_exactly_the_rest_and_decodes_nothing_else(triggered, after, monkeypatch):
    def summary(each):
        return each.frame, each.duration, each.events, each.origins

    whole, asked, read = list(triggered.instants(unseen=True)), [], Video.read
    monkeypatch.setattr(Video, "read", lambda video, indices: asked.extend(indices) or read(video, indices))
    rest = list(triggered.instants(after=after, unseen=True))
    assert list(map(summary, rest)) == [summary(each) for each in whole if each.frame > after]
    assert len(asked) == sum(len(each.images) for each in rest)


def test_a_slow_recording_is_not_lost_between_its_pictures(tmp_path):
    write_video(tmp_path / "fast.mp4", 40, 10)
    write_video(tmp_path / "slow.mp4", 4, 1)
    instants = list(read_scene(scene_of(tmp_path, {"fast": "fast.mp4", "slow": "slow.mp4"})).instants())
    assert told(instants) == []
    assert [each.frame for each in instants if "slow" in each.images.keys() - each.repeated] == [0, 8, 18, 28]
    assert not any("fast" in each.repeated for each in instants)
    assert {each.origins["slow"].time for each in instants if "slow" in each.images} == {0, 1, 2, 3}


def test_a_camera_that_flaps_stays_lost_until_it_is_steady():
    changes = Changes(brief=30)
    for second in range(4000):
        if second < 3600 and second % 10 < 5:
            changes.missing(second, "a", "Gone.")
        else:
            changes.present(second, "a")
    events = changes.take()
    assert [each.event for each in events] == ["lost", "recovered"] * 5
    assert "keeps dropping out" in events[-2].detail and "355 more times" in events[-1].detail
    assert events[-1].time == 3595 + 60 and not changes.take()


def test_long_outages_are_always_told():
    changes = Changes(brief=30)
    for second in range(0, 1000, 50):
        changes.missing(second, "a", "Gone.")
        changes.present(second + 40, "a")
    assert [each.event for each in changes.take()] == ["lost", "recovered"] * 20
