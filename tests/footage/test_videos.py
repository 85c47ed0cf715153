"""Whatever a plain decode gives, in any container, in sequence and at random."""

from pathlib import Path

import av
import numpy as np
import pytest

from bev_plugins.datasets import read_view_image
from bev_plugins.errors import InputError
from bev_plugins.footage import Source, open_footage
from bev_plugins.footage.clock import continuous, fit_clock
from tests.helpers import CHECKOUT
from tests.recordings import SIZE, number_of, picture, shown, write_video

ODD_FILES = sorted((CHECKOUT / "tests" / "fixtures" / "video").iterdir())


def opened(*paths, **options):
    return open_footage({Path(path).stem: Source((Path(path),)) for path in paths}, **options)


def assert_as_a_plain_decode(path, rate=25):
    with av.open(str(path)) as container:
        stream = max(
            container.streams.video, key=lambda each: each.codec_context.name not in ("mjpeg", "png")
        )
        plain = [frame.to_ndarray(format="rgb24") for frame in container.decode(stream)]
    footage = opened(path)
    instants = list(footage.instants())
    assert footage.fps == pytest.approx(rate, 0.001)
    assert [instant.frame for instant in instants] == list(footage.frames)
    assert np.array_equal([instant.images[path.stem] for instant in instants], plain)
    assert instants[-1].time - instants[0].time == pytest.approx((len(plain) - 1) / rate, abs=2.1 / rate)
    some = np.random.default_rng(0).permutation(len(plain))[:20]
    for index, paths in zip(some, footage.image_paths([footage.frames[i] for i in some]), strict=True):
        assert np.array_equal(read_view_image(paths[path.stem]), plain[index])
    stepped = [instant.images[path.stem] for instant in footage.instants(footage.frames[3::23])]
    assert np.array_equal(stepped, plain[3::23])


def remux(source, path, keep=lambda number: True, shift=0.0):
    with av.open(str(source)) as old, av.open(str(path), "w") as new:
        stream = new.add_stream_from_template(old.streams.video[0])
        for number, packet in enumerate(old.demux()):
            if packet.size and keep(number):
                ticks = round(shift / packet.time_base)
                packet.pts, packet.dts, packet.stream = packet.pts + ticks, packet.dts + ticks, stream
                new.mux(packet)
    return path


@pytest.mark.parametrize("path", ODD_FILES, ids=lambda path: path.name)
def test_odd_files_are_read_picture_for_picture(path, caplog):
    assert_as_a_plain_decode(path)
    assert not caplog.messages


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("a.asf", "libx264", {}),
        ("a.mpg", "libx264", {}),
        ("a.vob", "mpeg2video", {}),
        ("a.mp4", "libx264", {"x264-params": "intra-refresh=1:bframes=0:scenecut=0"}),
        ("a.avi", "libx264", {"x264-params": "intra-refresh=1:bframes=2:scenecut=0"}),
        ("a.hevc", "libx265", {"x265-params": "log-level=0:pools=none:b-adapt=0"}),
        ("a.webm", "libvpx-vp9", {"cpu-used": "8"}),
    ],
)
def test_other_containers_and_codecs(tmp_path, name, codec, options):
    assert_as_a_plain_decode(write_video(tmp_path / name, 120, 25, codec=codec, options=options))


@pytest.mark.parametrize("name", ["a.ts", "a.mpg"])
@pytest.mark.parametrize("lengths", [(80, 80), (25,) * 4, (3,) * 9, (70, 5, 7, 40), (8, 40, 8, 8, 40)])
def test_joined_files_run_on(tmp_path, lengths, name):
    path = tmp_path / name
    path.write_bytes(b"".join(write_video(path, length, 25).read_bytes() for length in lengths))
    assert_as_a_plain_decode(path)
    assert opened(path).frames == range(sum(lengths))


def test_random_timestamps_are_ignored(tmp_path):
    source, rng = write_video(tmp_path / "a.ts", 100, 25, options={"bf": "0"}), np.random.default_rng(0)
    with av.open(str(source)) as old, av.open(str(tmp_path / "random.ts"), "w") as new:
        stream = new.add_stream_from_template(old.streams.video[0])
        for packet in filter(lambda each: each.size, old.demux()):
            packet.pts, packet.stream = packet.dts + int(rng.integers(4 * 90000)), stream
            new.mux(packet)
    assert shown(opened(tmp_path / "random.ts")) == {n: {"random": n} for n in range(100)}


def assert_is_whole(folder, count):
    footage = open_footage({"a": Source((folder,))})
    assert (footage.fps, shown(footage)) == (25, {n: {"a": n} for n in range(count)})
    for frame, paths in zip(range(count)[::-9], footage.image_paths(range(count)[::-9]), strict=True):
        assert number_of(read_view_image(paths["a"])) == frame


@pytest.mark.parametrize("restarts", [False, True])
@pytest.mark.parametrize("name", ["it's part {}.ts", "it's part {}.mkv", "20260504_12000{}.mp4"])
def test_segments_split_between_keyframes_lose_no_picture(tmp_path, name, restarts):
    whole = write_video(tmp_path / "whole.ts", 100, 25, options={"g": "40"})
    (tmp_path / "a").mkdir()
    for part in range(4):
        path = tmp_path / "a" / name.format(part)
        remux(whole, path, lambda number, part=part: number // 25 == part, -part * restarts)
    assert_is_whole(tmp_path / "a", 100)


@pytest.mark.parametrize("suffix", ["ts", "h264", "mpg"])
def test_a_stream_split_at_any_byte_loses_no_picture(tmp_path, suffix):
    whole = write_video(tmp_path / f"whole.{suffix}", 100, 25, options={"g": "40"}).read_bytes()
    (tmp_path / "a").mkdir()
    for part, piece in enumerate(np.array_split(np.frombuffer(whole, np.uint8), 5)):
        piece.tofile(tmp_path / "a" / f"{part}.{suffix}")
    assert_is_whole(tmp_path / "a", 100)


@pytest.mark.parametrize("suffix", ["ts", "mkv", "mp4"])
def test_no_picture_is_built_on_a_clip_from_another_moment(tmp_path, suffix):
    whole = write_video(tmp_path / "whole.ts", 150, 25, options={"g": "20", "bf": "0", "sc_threshold": "0"})
    (tmp_path / "a").mkdir()
    for part, kept in enumerate((range(45), range(90, 150))):
        remux(whole, tmp_path / "a" / f"{part}.{suffix}", kept.__contains__, -kept.start / 25)
    pictures = shown(open_footage({"a": Source((tmp_path / "a",))})).values()
    assert [each["a"] for each in pictures] == [*range(45), *range(100, 150)]


@pytest.mark.parametrize("suffix", ["ts", "mp4"])
@pytest.mark.parametrize("later", [45, 85])
def test_pictures_tell_another_moment_where_the_keyframes_fit_by_chance(tmp_path, suffix, later):
    def walker(number):
        image = picture(0, (96, 160))
        image[55:90, number : number + 12] = 255
        return image

    with av.open(str(tmp_path / "whole.ts"), "w") as container:
        stream = container.add_stream("libx264", 25, {"g": "20", "bf": "0", "sc_threshold": "0"})
        stream.height, stream.width = 96, 160
        for frame in [*(av.VideoFrame.from_ndarray(walker(n), "rgb24") for n in range(130)), None]:
            container.mux(stream.encode(frame))
    (tmp_path / "a").mkdir()
    for part, kept in enumerate((range(45), range(later, 130))):
        remux(tmp_path / "whole.ts", tmp_path / "a" / f"{part}.{suffix}", kept.__contains__, -kept.start / 25)
    images = [each.images["a"] for each in open_footage({"a": Source((tmp_path / "a",))}).instants()]
    expected = [*range(45), *range(45 if later == 45 else 100, 130)]
    assert [int(np.argmax(image[70, :, 1] > 220)) for image in images] == expected


def test_names_that_may_be_dates_do_not_cut_videos_short(tmp_path):
    def folder(*names):
        (path := tmp_path / names[0]).mkdir()
        for name in names:
            write_video(path / f"{name}.mp4", 70, 1)
        return {"a": Source((path,))}

    with pytest.raises(InputError, match="may be dates, or times"):
        open_footage(folder("01-15-24", "01-16-24"))
    assert len(open_footage(folder("2024-01-15", "2024-01-16")).frames) == 140
    assert len(open_footage(folder("14-45-24", "14-46-24")).frames) == 130


def test_segments_that_lack_the_codec_s_headers_follow_the_first(tmp_path):
    options = {"x264-params": "keyint=25:scenecut=0:open-gop=1:b-adapt=0"}
    whole = write_video(tmp_path / "whole.mp4", 100, 25, options=options)
    (tmp_path / "a").mkdir()
    with av.open(str(whole)) as old, av.open(str(tmp_path / "a" / "%d.ts"), "w", "segment") as new:
        stream = new.add_stream_from_template(old.streams.video[0])
        for packet in filter(lambda each: each.size, old.demux()):
            packet.stream = stream
            new.mux(packet)
    assert_is_whole(tmp_path / "a", 100)


def test_bare_segments_keep_their_own_rates(tmp_path):
    for part, rate in enumerate((20, 10)):
        write_video(tmp_path / f"{part}.h264", 20, rate)
    assert list(open_footage({"a": Source((tmp_path,))}).frames) == [*range(20), *range(20, 60, 2)]


def test_no_picture_is_built_across_a_missing_segment(tmp_path):
    whole = write_video(tmp_path / "whole.ts", 100, 25, options={"g": "40", "bf": "0"})
    (tmp_path / "a").mkdir()
    for part in (0, 1, 3):
        remux(whole, tmp_path / "a" / f"{part}.ts", lambda number, part=part: number // 25 == part)
    footage = open_footage({"a": Source((tmp_path / "a",))})
    assert shown(footage) == {n: {"a": n} for n in (*range(50), *range(80, 100))}


def test_packets_that_hold_no_picture_are_no_frames(tmp_path):
    source, path = write_video(tmp_path / "a.mkv", 60, 25, options={"bf": "0"}), tmp_path / "padded.mkv"
    with av.open(str(source)) as old, av.open(str(path), "w") as new:
        stream = new.add_stream_from_template(old.streams.video[0])
        for packet in filter(lambda each: each.size, old.demux()):
            filler = av.Packet(b"\0\0\0\3\x0c\xff\x80")
            filler.pts = filler.dts = packet.pts + 20
            filler.time_base, filler.stream, packet.stream = packet.time_base, stream, stream
            new.mux([packet, filler])
    footage = opened(path)
    assert (footage.fps, footage.frames) == (25, range(60))
    assert shown(footage) == {n: {"padded": n} for n in range(60)}


def test_a_title_in_another_encoding_does_not_matter(tmp_path):
    path = write_video(tmp_path / "a.mkv", 3, title="cafe-name")
    path.write_bytes(path.read_bytes().replace(b"cafe-", b"caf\xe9-"))
    assert len(shown(opened(path))) == 3


def test_a_bare_stream_that_states_no_rate_needs_fps(tmp_path):
    path = write_video(tmp_path / "a.mjpeg", 6, codec="mjpeg")
    with pytest.raises(InputError, match=r"states no rate\. Add its 'fps'"):
        opened(path)
    assert [instant.time for instant in opened(path, fps=4).instants()] == [0, 0.25, 0.5, 0.75, 1, 1.25]


@pytest.mark.parametrize(("name", "first"), [("cut.ts", 5), ("cut.mkv", 12), ("cut.mp4", 12)])
def test_a_recording_cut_between_keyframes_stays_in_step(tmp_path, name, first):
    whole = write_video(tmp_path / "whole.ts", 60, options={"bf": "0"})
    cut = remux(whole, tmp_path / name, lambda number: number >= first, -0.5)
    found = shown(opened(cut))
    assert found == {number - 5: {"cut": number} for number in range(12, 60)}


def test_a_deep_video_keeps_its_brightness(tmp_path):
    levels = np.full((40, *SIZE), 400, np.uint16)
    levels[:, :8] = 4000
    levels[10:20, :8], levels[25, 0, 0] = 400, 65535  # a lamp goes off, and a pixel is hot
    with av.open(str(tmp_path / "a.mkv"), "w") as container:
        stream = container.add_stream("ffv1", 1, width=SIZE[1], height=SIZE[0], pix_fmt="gray16le")
        for each in [*(av.VideoFrame.from_ndarray(each, "gray16le") for each in levels), None]:
            container.mux(stream.encode(each))
    assert {int(each.images["a"][-1, -1, 0]) for each in opened(tmp_path / "a.mkv").instants()} == {25}


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.parametrize("stated", [0, 25, 90000])
def test_pictures_delivered_late_and_in_bursts_get_their_own_frames(seed, stated):
    rng = np.random.default_rng(seed)
    taken = np.arange(1500) / 25
    deliveries = np.cumsum(rng.uniform(0.5, 1.5, 4000) * rng.choice([0.03, 0.1, 0.4]))
    stamps = deliveries[np.searchsorted(deliveries, taken)] + np.arange(1500) * 1e-6
    times, rate = fit_clock(stamps, stated)
    assert rate == pytest.approx(25, 0.03)
    assert np.diff(times).min() > 0.999 / rate
    assert abs(times - taken).max() < 0.6


def test_bursts_and_restarts_together():
    stamps = np.tile((np.arange(100) + 5) // 10 * 0.4 + np.arange(100) * 1e-6, 5)
    times, rate = fit_clock(np.sort(continuous(stamps, stamps, 0.04)), 25)
    assert rate == pytest.approx(25, 0.02) and abs(times - np.arange(500) / 25).max() < 0.6


def test_timestamps_that_scatter_keep_the_stated_rate():
    taken = np.arange(1500) / 25
    stamps = taken + np.random.default_rng(0).uniform(0, 0.2, 1500)
    times, rate = fit_clock(np.sort(continuous(stamps, stamps, 0.04)), 25)
    assert rate == 25 and abs(times - taken).max() < 0.1


@pytest.mark.parametrize("rates", [(1, 25), (24, 25), (25, 25.1)])
def test_a_rate_that_changes_loses_no_picture_and_no_time(rates):
    stamps = np.cumsum(np.r_[0, np.repeat(np.reciprocal(rates, dtype=float), [9000, 5000])])
    times, rate = fit_clock(stamps, rates[0])
    assert np.diff(times).min() > 0.999 / rate
    assert abs(times - stamps).max() < 0.5
    assert rate <= 1.01 * rates[1]


def test_missing_and_stray_timestamps_are_filled_in_and_pauses_stay():
    true = np.r_[0:100, 5000:5100] / 25
    stamps = true.copy()
    stamps[[0, 7, 8, 99, 199]], stamps[[50, 150]] = np.nan, (9e4, -9e4)
    assert np.allclose(continuous(stamps, stamps, 1.0), true)


def test_a_cut_video_that_refreshes_in_stripes_starts_with_whole_pictures():
    assert_as_a_plain_decode(CHECKOUT / "tests" / "fixtures" / "intra-refresh-cut.ts")
