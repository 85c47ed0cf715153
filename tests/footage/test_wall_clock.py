import time
from datetime import UTC, datetime, timedelta

import av
import pytest

from bev_plugins.errors import InputError
from bev_plugins.footage.wall_clock import LiveClock
from bev_plugins.images import write_image
from bev_plugins.scene import SceneFile
from tests.recordings import number_of, picture, write_video

NOON = datetime(2026, 5, 4, 12, tzinfo=UTC)


@pytest.fixture(autouse=True)
def two_hours_east(monkeypatch):
    monkeypatch.setenv("TZ", "WIN-1SUM,M3.5.0,M10.5.0/3")  # one hour in winter
    time.tzset()
    yield
    monkeypatch.undo()
    time.tzset()


def tagged(path, handler="", **tags):
    """A video of two seconds."""
    plain = write_video(path.with_name("plain.mp4"), 20)
    with (
        av.open(str(plain)) as source,
        av.open(str(path), "w", options={"movflags": "use_metadata_tags"} if len(tags) > 1 else {}) as copy,
    ):
        stream = copy.add_stream_from_template(source.streams.video[0])
        copy.metadata.update(tags)
        stream.metadata["handler_name"] = handler
        for packet in source.demux():
            if packet.size:
                packet.stream = stream
                copy.mux(packet)
    plain.unlink()
    return path


def footage_of(*sources, offsets=(0, 0, 0), **keys):
    cameras = [{"name": f"C{n}", "source": each, "offset": offsets[n]} for n, each in enumerate(sources)]
    return SceneFile(cameras=cameras, **keys).open_footage()


@pytest.mark.parametrize(
    ("name", "tags", "expected"),
    [
        ("a.mp4", {}, None),
        ("a.mp4", {"creation_time": "2026-05-04T12:00:00Z"}, "14:00:00+02:00"),
        ("a.mkv", {"creation_time": "2026-05-04T12:00:00Z"}, "14:00:00+02:00"),
        ("a.mkv", {"creation_time": "1970-01-01T00:00:12Z"}, None),
        ("a.mp4", {"creation_time": "2000-01-01T00:03:00Z"}, None),
        ("a.mp4", {"creation_time": "2026-05-04T12:00:00Z", "handler": "GoPro AVC"}, "12:00:00+02:00"),
        ("a.mp4", {"creation_time": "2026-05-04T12:00:00Z", "com.android.version": "14"}, "13:59:58+02:00"),
        (
            "a.mov",
            {
                "creation_time": "2026-06-01T00:00:00Z",
                "com.apple.quicktime.creationdate": "2026-05-04T08:00:00-0400",
            },
            "08:00:00-04:00",
        ),
        ("VID_20260504_115945.mp4", {}, "11:59:45+02:00"),
        ("20260504T115945Z.mp4", {}, "11:59:45+00:00"),
        ("20260504_115945.mp4", {"creation_time": "2026-05-04T12:00:00Z"}, "14:00:00+02:00"),
        ("19700101_000012.mp4", {}, None),
    ],
)
def test_a_video_s_start_is_in_its_tags_or_else_its_name(tmp_path, name, tags, expected):
    footage = footage_of(tagged(tmp_path / name, **tags))
    assert str(footage.start) == (f"2026-05-04 {expected}" if expected else "None")
    assert next(footage.instants({15})).clock == (expected and footage.start + timedelta(seconds=1.5))


def test_the_scene_s_start_wins_and_an_offset_counts(tmp_path):
    video = tagged(tmp_path / "a.mp4", creation_time="2026-05-04T12:00:00Z")
    assert str(footage_of(video, start="2027-01-05 09:30").start) == "2027-01-05 09:30:00+01:00"
    assert footage_of(video, tagged(tmp_path / "b.mp4"), offsets=(1, 0)).start == NOON - timedelta(seconds=1)


def test_dated_pictures_and_segments_keep_the_times_in_their_names(tmp_path):
    for second in (3, 4, 5):
        write_image(tmp_path / "a" / f"20260504_14000{second}.png", picture(second))
    (tmp_path / "b").mkdir()
    for second in (2, 6):
        write_video(tmp_path / "b" / f"20260504_14000{second}.mp4", 20)
    instants = footage_of(tmp_path / "a", tmp_path / "b").instants({0, 10, 40})
    assert [(each.clock - NOON).total_seconds() for each in instants] == [2, 3, 6]


def test_a_recording_runs_evenly_through_the_end_of_summer_time(tmp_path):
    change = datetime(2026, 10, 25, 1, tzinfo=UTC)
    for second in (-2, -1, 0, 1):
        write_image(tmp_path / "a" / f"{change.timestamp() + second:.0f}.png", picture(second + 2))
    write_image(tmp_path / "b" / "20261025_015959.png", picture(0))
    for keys in ({}, {"start": "2026-10-25 02:59:58 Europe/Berlin"}):
        instants = footage_of(tmp_path / "a", **keys).instants()
        assert [(each.clock - change).total_seconds() for each in instants] == [-2, -1, 0, 1]
    assert footage_of(tmp_path / "a", tmp_path / "b").spans == {"C0": (3599, 3602), "C1": (0, 0)}


@pytest.mark.parametrize("suffix", ["png", "mp4"])
@pytest.mark.parametrize(
    ("names", "first", "start"),
    [
        (["0329_015956", "0329_015958", "0329_030000"], "03-29 00:59:56", None),
        (["1025_025956", "1025_025958", "1025_020000"], "10-25 00:59:56", None),
        (["1025_025956", "1025_025958", "1025_030000"], "10-25 01:59:56", None),
        (["1025_015958", "1025_020000", "1025_020002"], "10-24 23:59:58", None),
        (["0329_015958", "0329_020000", "0329_020002"], "03-29 00:59:58", None),  # it keeps no summer time
        (["0329_015956", "0329_015958", "0329_030000"], "03-29 00:59:56", "2026-03-29 01:59:56+01:00"),
        (
            ["0308_015956", "0308_015958", "0308_030000"],
            "03-08 06:59:56",
            "2026-03-08 01:59:56 America/New_York",
        ),
    ],
)
def test_names_in_local_time_run_evenly_through_a_change_of_summer_time(
    tmp_path, suffix, names, first, start
):
    for number, name in enumerate(names):
        path = tmp_path / f"2026{name}.{suffix}"
        write_image(path, picture(number)) if suffix == "png" else write_video(path, 1, 1, first=number)
    saved = SceneFile(cameras=[{"name": "a", "source": tmp_path}], start=start).save(tmp_path)
    began = datetime.fromisoformat(f"2026-{first}Z")
    found = [
        (each.time, (each.clock - began).total_seconds(), number_of(each.images["a"]))
        for each in SceneFile.load(saved).open_footage().instants()
    ]
    assert found == [(0, 0, 0), (2, 2, 1), (4, 4, 2)]


def test_names_that_may_be_from_either_round_of_the_repeated_hour_are_refused(tmp_path):
    for name in ("0145", "0215", "0245", "0315"):
        write_image(tmp_path / f"20261025_{name}00.png", picture(0))
    with pytest.raises(InputError, match=r"021500.png to 20261025_024500.png .* came twice"):
        footage_of(tmp_path)
    assert footage_of(tmp_path, start="2026-10-25 01:45 Etc/GMT-1").spans == {"C0": (0, 5400)}


def test_live_seconds_follow_the_machine_s_clock_but_never_go_back():
    machine = {"wall": NOON.timestamp(), "steady": 50.0}
    clock, seconds = LiveClock(None, 0, lambda: machine["wall"], lambda: machine["steady"]), []
    for step in (0, 3600, -600, 0, 900, 200 * 86400):  # as by a suspend, and by NTP
        machine["wall"] += 10 + step
        machine["steady"] += 10
        seconds.append(clock.now())
        assert clock.wall_time(seconds[-1]).timestamp() == machine["wall"]
    assert seconds[:5] == [10, 3620, 3630, 3640, 3950]
    assert (clock.start, clock.wall_time(seconds[-1]).utcoffset()) == (NOON, timedelta(hours=1))


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        *(
            (each, "14:00:00+01:00")
            for each in (
                *("2027-03-01 14:00:00+01:00", "2027-03-01T14:00+0100", "2027-03-01 14:00:00 +1"),
                *("2027-03-01 14:00 UTC+1", "2027-03-01 14:00 Europe/Berlin", "20270301T140000+01"),
            )
        ),
        *(
            (each, "14:00:00")
            for each in (
                *("2027-3-1 14:00", "2027/03/01 2:00 PM", "01.03.2027 14:00", "1 March 2027, 14:00"),
                *(
                    "Mar 1, 2027 at 2:00:00 p.m.",
                    "20270301_140000",
                    "2027-03-01_14-00-00",
                    "2027:03:01 14:00:00",
                ),
            )
        ),
        ("2027-03-01 14:00-05", "14:00:00-05:00"),
        ("2027-03-01 14:00-05:00", "14:00:00-05:00"),
        ("2027-03-01t14:00:00.25z", "14:00:00.250000+00:00"),
        ("1803909600", "14:00:00+00:00"),
    ],
)
def test_start_is_read_as_typed_and_saved_again(tmp_path, typed, expected):
    text = f"start: {typed}  # by the gate's clock\ncameras: [{{name: a, source: a.mp4}}]\n"
    (tmp_path / "scene.yaml").write_text(text)
    scene = SceneFile.load(tmp_path)
    assert str(scene.start) == f"2027-03-01 {expected}"
    scene.fps = 5
    assert scene.save().read_text() == text + "fps: 5\n"
    assert str(SceneFile.load(SceneFile(**dict(scene)).save(tmp_path / "new.yaml")).start) == str(scene.start)
    scene.start = NOON
    assert scene.save().read_text().startswith("start: 2026-05-04 12:00:00+00:00  # by the gate's")


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("03/01/2027 14:00", "2027-01-03 or 2027-03-01"),
        ("2027-03-01 14:00 CST", "time zone"),
        ("2027-03-01 14:00+25:00", "time zone"),
        ("0027-03-01 14:00", "year 27"),
        *(
            (each, "not a date with a time")
            for each in ("2027-03-01", "14:00", "12", "2027-02-30 14:00", "2027-03-01 25:00")
        ),
    ],
)
def test_an_unclear_start_is_refused(typed, cause):
    with pytest.raises(InputError, match=cause):
        SceneFile(cameras=[{"name": "a", "source": "a.mp4"}], start=typed)
