"""Dated pictures, segments, pauses, and cameras that are missing or given twice."""

from pathlib import Path

import cv2
import numpy as np
import pytest

from bev_plugins.datasets import read_view_image
from bev_plugins.errors import InputError
from bev_plugins.footage import Source, open_footage
from bev_plugins.footage.file_names import named_times
from bev_plugins.frames import FrameRanges
from bev_plugins.images import write_image
from bev_plugins.scene import read_scene
from tests.recordings import SIZE, number_of, picture, scene_of, shown, write_video


def folder_of(folder, names):
    for number, name in enumerate(names):
        write_image(folder / f"{name}.png", picture(number))
    return Source((folder,))


def timeline(footage, name="a"):
    return [(round(i.time, 3), number_of(i.images[name])) for i in footage.instants() if name in i.images]


@pytest.mark.parametrize("fps", [None, 25])
@pytest.mark.parametrize(
    ("names", "seconds"),
    [
        (["20260504_000045", "20260504_000100", "20260504_000117"], [0, 15, 32]),
        (["20260504_115945_snap", "20260504_115946_snap", "20260504_120000_snap"], [0, 1, 15]),
        (["2026-05-04T23-59-59", "2026-05-05T00-00-01"], [0, 2]),
        (["Shot 2026-05-04 at 12.59.59 PM", "Shot 2026-05-04 at 1.00.02 PM"], [0, 3]),
        (["10.0.0.64_01_20260504115959800_T", "10.0.0.64_01_20260504120000000_T"], [0, 0.2]),
        (
            [f"{1 + n // 5}-2026050411595{n // 5 * 7}-0{n % 5}" for n in range(7)],
            [0, 0.2, 0.4, 0.6, 0.8, 7, 7.4],
        ),
        (["1777895985.200", "1777895985.400", "1777895986.000"], [0, 0.2, 0.8]),
        (["20260504_115945_000", "20260504_115945_200"], [0, 0.2]),
        ([f"20260504_1159{45 + n // 5}_{n % 5 * 200 + 10}" for n in range(6)], [0, 0.2, 0.4, 0.6, 0.8, 1]),
        (["1777895985.0", "1777895985.04", "1777895985.2", "1777895986.0"], [0, 0.04, 0.2, 1]),
        (["image26-05-04_11-59-59-00", "image26-05-04_12-00-01-00"], [0, 2]),
        (["260531_235959", "260601_000002"], [0, 3]),
        (["310526_235959", "010626_000002"], [0, 3]),
        (["04-05-2026_23-59-59", "05-05-2026_00-00-02"], [0, 3]),
        (["05042026_235959", "05052026_000002"], [0, 3]),
        (["2026-May-31_235959", "2026-Jun-01_000002"], [0, 3]),
        (["20260504_1159", "20260504_1200", "20260504_1205"], [0, 60, 360]),
        (["2026-05-04_00-00", "2026-05-04_00-01"], [0, 60]),
        (["115958", "115959", "120000"], [0, 1, 2]),
        (["cam2_000050", "cam2_000055", "cam2_000101"], [0, 5, 11]),
        (["95958", "95959", "100000"], [0, 1, 2]),
        (["085800", "085900", "090000"], [0, 60, 120]),
        (["1158", "1159", "1200"], [0, 60, 120]),
        (["cam02_09-59-45", "cam02_09-59-47"], [0, 2]),
        (["11h59m45s", "12h03m00s"], [0, 195]),
        (["095945_800", "095946_000", "095946_200"], [0, 0.2, 0.4]),
        (["115958800", "115959000", "120000000"], [0, 0.2, 1.2]),
        (["235958", "235959", "000000", "000001"], [0, 1, 2, 3]),
        (["18-00-00", "23-59-00", "00-01-00", "04-00-00", "07-00-00"], [0, 21540, 21660, 36000, 46800]),
        (["00-30-00", "07-00-00", "15-00-00", "23-00-00"], [0, 23400, 52200, 81000]),
        (
            [f"08{n * n // 3:02d}{n * 5:02d}" for n in range(2, 12)],
            [n * n // 3 * 60 + n * 5 - 70 for n in range(2, 12)],
        ),
    ],
)
def test_names_give_times(tmp_path, names, seconds, fps):
    footage = open_footage({"a": folder_of(tmp_path, names)}, fps)
    assert timeline(footage) == list(zip(seconds, range(len(names)), strict=True))


@pytest.mark.parametrize(
    "pattern",
    [
        *("20260504_{:06d}", "20260504_{:04d}", "260504_{:06d}", "04-05-2026_{:06d}"),
        *("20260504_115945_{:04d}", "VID_20260504_115945_{:06d}", "20260504_115945_{}"),
    ],
)
@pytest.mark.parametrize("frames", [range(3), range(62), range(0, 200, 50)])
def test_a_count_after_a_date_still_gives_frames(tmp_path, pattern, frames):
    footage = open_footage({"a": folder_of(tmp_path, map(pattern.format, frames))}, 25)
    assert (footage.fps, list(footage.frames)) == (25, list(frames))


@pytest.mark.parametrize("pattern", ["{:04d}", "{:06d}", "{:08d}", "cam2_{:06d}", "frame{}"])
def test_numbers_that_could_be_times_stay_frames(pattern):
    bursts = [start + n for start in range(0, 3000, 100) for n in range(10)]
    evenly = (
        range(start, start + count * step, step)
        for start in (0, 1, 1200, 12000)
        for count in (1, 3, 40, 99)
        for step in (1, 5, 25, 50, 100)
    )
    for frames in (bursts, [5, 10, 100], *evenly):
        assert named_times([Path(pattern.format(frame)) for frame in frames], 25) is None, frames


def test_a_count_after_a_time_stays_frames():
    assert named_times([Path(f"150432_{frame:03d}") for frame in (25, 50, 75)], 25) is None


def test_cameras_named_by_time_alone_share_one_clock_through_midnight(tmp_path):
    names = {"a": ["235958", "235959", "000000"], "b": ["00-00-00", "00-00-01"], "c": ["20260504_235959"]}
    sources = {name: folder_of(tmp_path / name, each) for name, each in names.items()}
    footage = open_footage(sources)
    assert footage.spans == {"a": (0, 2), "b": (2, 3), "c": (1, 1)}
    assert f"{footage.start:%F %T}" == "2026-05-04 23:59:58"
    del sources["c"]
    footage = open_footage(sources)
    assert (footage.spans, footage.start) == ({"a": (0, 2), "b": (2, 3)}, None)
    assert list(open_footage({"a": folder_of(tmp_path / "d", ["115945", "115950"])}).frames) == [0, 5]


def test_dated_cameras_share_one_clock(tmp_path):
    early = folder_of(tmp_path / "a", [f"20260504_1200{second}" for second in (10, 20, 30)])
    late = folder_of(tmp_path / "b", [f"20260504_1200{second}" for second in (20, 30)])
    assert shown(open_footage({"a": early, "b": late})) == {
        0: {"a": 0},
        10: {"a": 1, "b": 0},
        20: {"a": 2, "b": 1},
    }
    assert list(open_footage({"a": early, "b": late}, names=["b"]).frames) == [10, 20]


def test_a_deep_folder_keeps_its_brightness(tmp_path):
    for number, brightest in enumerate([400, 4000, 400]):
        levels = np.full(SIZE, 400, np.uint16)
        levels[:8], levels[9, 9 + number] = brightest, 65535
        cv2.imwrite(str(tmp_path / f"{number}.png"), levels)
    footage = open_footage({"a": Source((tmp_path,))}, 1)
    assert [instant.images["a"][-1, -1, 0] for instant in footage.instants()] == [25] * 3
    assert [read_view_image(each["a"])[-1, -1, 0] for each in footage.image_paths([0, 1, 2])] == [25] * 3


@pytest.mark.parametrize(
    ("names", "starts", "source"),
    [
        (["part2.mp4", "part9.mp4", "part10.mp4"], [0, 20, 40], "a"),
        (["x.mp4", "b.mkv", "m.avi"], [0, 20, 40], ["a/x.mp4", "a/b.mkv", "a/m.avi"]),
        (["20260504_115958.mp4", "20260504_120000.mp4", "20260504_121000.mp4"], [0, 20, 6020], "a"),
        (["20260504_120000.mp4", "20260504_120003.mp4", "20260504_120006.mp4"], [0, 30, 60], "a"),
        (["31-01-2026_235958.mp4", "01-02-2026_000000.mp4", "01-02-2026_000009.mp4"], [0, 20, 110], "a"),
        (
            [f"Rec_20260504_1200{end}.mp4" for end in ("00_1A468F9", "02_BC11E0", "09_77311")],
            [0, 20, 90],
            "a",
        ),
        (["235958.mp4", "000000.mp4", "000009.mp4"], [0, 20, 110], "a"),
        ([f"11.09.0{n}-11.09.0{n + 2}[R][0@0][0].mp4" for n in (0, 2, 7)], [0, 20, 70], "a"),
        ([f"20260614_11{n}.mp4" for n in ("09", "14", "19")], [0, 3000, 6000], "a"),
        ([f"2026-06-14_11-{n}.mp4" for n in ("09", "10", "19")], [0, 20, 6000], "a"),
        ([f"20260614_00{n}.mp4" for n in (12, 13, 14)], [0, 20, 40], "a"),
        ([f"23-05-0{n}.mp4" for n in (1, 2, 3)], [0, 20, 40], "a"),
        ([f"GH0{n}0042.mp4" for n in (1, 2, 3)], [0, 20, 40], "a"),
        ([f"20260504_00000{n}.mp4" for n in (1, 2, 3)], [0, 20, 40], "a"),
        ([f"20260504_120000_00{n}.mp4" for n in (1, 2, 3)], [0, 20, 40], "a"),
    ],
)
def test_segments_are_one_recording(tmp_path, names, starts, source):
    (tmp_path / "a").mkdir()
    for index, name in enumerate(names):
        write_video(tmp_path / "a" / name, 20, first=20 * index)
    write_image(tmp_path / "a" / "thumbnail1.jpg", picture(0))
    scene = read_scene(scene_of(tmp_path, {"a": {"source": source}}))
    frames = [start + n for start in starts for n in range(20)]
    assert shown(scene) == {frame: {"a": number} for number, frame in enumerate(frames)}
    assert [number_of(read_view_image(each["a"])) for each in scene.image_paths(frames[::7])] == [
        *range(0, 60, 7)
    ]


def test_segments_whose_clock_runs_on_keep_the_gap_of_a_missing_one(tmp_path):
    for index in (0, 2):
        write_video(tmp_path / f"{index}.ts", times=100 + 2 * index + np.arange(20) / 10)
    assert list(open_footage({"a": Source((tmp_path,))}).frames) == [*range(20), *range(40, 60)]


def test_overlapping_unfinished_and_foreign_segments(tmp_path, caplog):
    write_video(tmp_path / "20260504_120000.mp4", 50)
    write_video(tmp_path / "20260504_120003.mp4", 50, first=30)
    (tmp_path / "20260504_120008.mp4").write_bytes(b"still being written")
    assert shown(open_footage({"a": Source((tmp_path,))})) == {n: {"a": n} for n in range(80)}
    assert "120008" in caplog.text
    write_video(tmp_path / "gate_20260504_120000.mp4", 50)
    with pytest.raises(InputError, match="two series"):
        open_footage({"a": Source((tmp_path,))})


def test_two_cameras_of_one_moment_are_no_segments(tmp_path):
    for camera in (1, 2):
        write_video(tmp_path / f"ch{camera}_20260504_120000.mp4", 30)
    with pytest.raises(InputError, match="same time"):
        open_footage({"a": Source((tmp_path,))})


@pytest.mark.parametrize("name", ["cam{}_00{}.mp4", "20260504_11594{1}_ch0{0}.png"])
def test_files_that_name_two_cameras_are_not_joined(tmp_path, name):
    for camera, number in np.ndindex(2, 2):
        (tmp_path / name.format(camera, number)).touch()
    with pytest.raises(InputError, match="several cameras"):
        open_footage({"a": Source((tmp_path,))})


@pytest.mark.parametrize(("frames", "seconds"), [(":", 6.1), ("::5", 6.1), ("0:10,15010:", 3.0)])
def test_pauses_are_not_time_spent(tmp_path, frames, seconds):
    times = np.r_[0:30, 6000, 15000:15030] / 10
    footage = open_footage({"a": Source((write_video(tmp_path / "a.mkv", times=times),))})
    spent = sum(instant.duration for instant in footage.instants(FrameRanges.parse(frames)))
    assert spent == pytest.approx(seconds, abs=0.45)


@pytest.mark.parametrize(("minutes", "seconds"), [([0, 1, 2, 3, 30, 31], 301), ([0, 1, 4, 13, 30, 55], 6)])
def test_only_a_regular_interval_is_a_time_lapse(tmp_path, minutes, seconds):
    footage = open_footage({"a": folder_of(tmp_path, [f"20260504_12{minute:02d}00" for minute in minutes])})
    assert sum(instant.duration for instant in footage.instants()) == seconds


def test_losing_the_fastest_camera_renumbers_nothing(tmp_path):
    write_video(tmp_path / "slow.mp4", 10, 10)
    write_video(tmp_path / "fast.mp4", 30, 30)
    sources = {"slow": "slow.mp4", "fast": "fast.mp4"}
    before = shown(read_scene(scene_of(tmp_path, sources), ["slow"]))
    (tmp_path / "fast.mp4").write_bytes(b"broken")
    for names in (None, ["slow"]):
        with pytest.raises(InputError, match=r"'fast' may set the clock.*'fps'"):
            read_scene(scene_of(tmp_path, sources), names, lenient=True)
        assert shown(read_scene(scene_of(tmp_path, sources, fps=30), names, lenient=True)) == before


def test_a_mistyped_path_is_an_error_even_where_a_lost_camera_is_not(tmp_path):
    write_video(tmp_path / "a.mp4", 3)
    with pytest.raises(InputError, match=r"'b'.*bb.mp4 is missing"):
        read_scene(scene_of(tmp_path, {"a": "a.mp4", "b": "bb.mp4"}, fps=10), lenient=True)


@pytest.mark.parametrize("again", ["a.mp4", "./sub/../a.mp4", "link.mp4", {"source": ["b.mp4", "a.mp4"]}])
def test_one_source_given_twice_is_refused(tmp_path, again):
    (tmp_path / "sub").mkdir()
    (tmp_path / "link.mp4").symlink_to(write_video(tmp_path / "a.mp4", 3))
    with pytest.raises(InputError, match="'a' and 'b' have the same source"):
        read_scene(scene_of(tmp_path, {"a": "a.mp4", "b": again}))


def test_a_missing_numbered_segment_is_refused_unless_the_rest_are_listed(tmp_path):
    paths = tuple(write_video(tmp_path / f"part{number}.mp4", 5) for number in (0, 1, 3, 4))
    with pytest.raises(InputError, match=r"missing after .*part1"):
        open_footage({"a": Source((tmp_path,))})
    assert open_footage({"a": Source(paths)}).frames == range(20)
