import threading
import tracemalloc

import av
import cv2
import numpy as np
import pytest

from bev_plugins.datasets import read_view_image
from bev_plugins.errors import InputError
from bev_plugins.footage import packets as listing
from bev_plugins.footage import video
from bev_plugins.images import write_image
from bev_plugins.scene import read_scene
from tests.recordings import SIZE, number_of, picture, scene_of, shown, write_points, write_video
from tests.sites import write_site


def write_folder(folder, frames, name="{}.png"):
    for frame in frames:
        write_image(folder / name.format(frame), picture(frame))


def test_a_rendered_site_reads_back(tmp_path):
    site = write_site(tmp_path / "mon été", cameras=2, frames=3)
    scene = read_scene(site.path.parent)
    assert (scene.ground, scene.fps, list(scene.frames)) == (site.renderer.ground, 5, [0, 1, 2])
    assert scene.labels == site.path.with_name("people.csv")
    (instant,) = scene.instants({2})
    assert instant.time == 0.4
    spots = site.crowds[2].positions
    for read, true, image in zip(
        scene.cameras, site.renderer.cameras, site.renderer.render(site.crowds[2]), strict=True
    ):
        assert np.allclose(read.project_plane(spots)[0], true.project_plane(spots)[0])
        assert abs(instant.images[read.name] - image.astype(int)).mean() < 5


@pytest.mark.parametrize(
    ("name", "codec", "rate"),
    [
        ("a.mp4", "libx264", 25),
        ("a.mkv", "libx264", 30),
        ("a.ts", "libx264", 25),
        ("a.avi", "libx264", 25),
        ("open groups.avi", "libx264", 25),
        ("open groups.mp4", "libx264", 25),
        ("a.flv", "libx264", 30),
        ("a.mov", "mpeg4", 10),
        ("a.avi", "mpeg4", 25),
        ("a.avi", "mjpeg", 7),
        ("a.mpg", "mpeg2video", 25),
    ],
)
def test_in_order_skipping_and_at_random_give_the_same_pictures(tmp_path, name, codec, rate):
    write_video(tmp_path / name, 90, rate, codec=codec)
    scene = read_scene(scene_of(tmp_path, {"a": name}))
    assert (scene.fps, scene.frames) == (rate, range(90))
    images = [instant.images["a"] for instant in scene.instants()]
    assert list(map(number_of, images)) == list(range(90))
    some = [1, 2, 11, 47, 48, 86, 89]
    for frame, instant in zip(some, scene.instants(some), strict=True):
        assert instant.frame == frame
        assert np.array_equal(instant.images["a"], images[frame])
    for image, paths in zip(images, scene.image_paths(scene.frames), strict=True):
        assert np.array_equal(read_view_image(paths["a"]), image)


def test_far_frames_are_reached_by_seeking(tmp_path, monkeypatch):
    write_video(tmp_path / "a.mp4", 250)
    scene, read, packets = read_scene(scene_of(tmp_path, {"a": "a.mp4"})), [], listing.packets
    monkeypatch.setattr(listing, "packets", lambda file: (read.append(1) or each for each in packets(file)))
    assert shown(scene, {3, 120, 240}) == {n: {"a": n} for n in (3, 120, 240)}
    assert len(read) < 60


def test_cameras_are_aligned_by_time_in_any_order(tmp_path):
    write_video(tmp_path / "fast.mp4", 60, 30)
    write_video(tmp_path / "slow.mkv", 20, 10, size=(96, 128))
    write_points(tmp_path / "large.csv", (96, 128))
    sources = {"slow": {"source": "slow.mkv", "offset": 0.5, "points": "large.csv"}, "fast": "fast.mp4"}
    scene = read_scene(scene_of(tmp_path, sources))
    found = shown(scene)
    assert scene.fps == 30
    assert scene.spans["slow"] == pytest.approx((0.5, 2.4))
    assert [camera.size for camera in scene.cameras] == [SIZE, (96, 128)]
    assert (found[0], found[30], found[32]) == ({"fast": 0}, {"fast": 30, "slow": 5}, {"fast": 32, "slow": 6})
    assert found[72] == {"slow": 19}
    assert shown(read_scene(scene.path, ["slow"]))[30] == {"slow": 5}
    assert shown(read_scene(scene_of(tmp_path, dict(reversed(sources.items()))))) == found


@pytest.mark.parametrize("offset", [0.05, -0.25, 0.3])
def test_an_offset_neither_repeats_nor_skips_pictures(tmp_path, offset):
    write_video(tmp_path / "a.mp4", 40)
    found = shown(read_scene(scene_of(tmp_path, {"a": {"source": "a.mp4", "offset": offset}})))
    assert set(np.diff(list(found))) == set(np.diff([each["a"] for each in found.values()])) == {1}
    assert min(found) >= 0
    assert all(abs(frame / 10 - offset - each["a"] / 10) < 0.051 for frame, each in found.items())


def test_a_variable_rate_and_a_late_start_follow_the_clock(tmp_path):
    frames = np.r_[0:20, 35:50, 50:60:2]
    jitter = np.r_[0, np.random.default_rng(0).uniform(-0.01, 0.01, len(frames) - 1)]
    write_video(tmp_path / "a.mkv", times=100 + frames / 10 + jitter)
    scene = read_scene(scene_of(tmp_path, {"a": "a.mkv"}))
    assert shown(scene) == {frame: {"a": number} for number, frame in enumerate(frames)}


@pytest.mark.parametrize("degrees", [90, 180, -90])
@pytest.mark.parametrize("mirrored", [False, True])
def test_a_turned_video_is_read_as_a_player_shows_it(tmp_path, degrees, mirrored):
    write_video(tmp_path / "plain.mp4", 2)
    write_video(tmp_path / "turned.mp4", 2, turn=(degrees, mirrored))
    plain, turned = (read_view_image(f"{tmp_path / name}.mp4#frame=1") for name in ("plain", "turned"))
    assert np.array_equal(turned, np.rot90(plain, degrees // 90)[:, :: -1 if mirrored else 1])
    assert video.open_video(tmp_path / "turned.mp4").size == turned.shape[:2]


def test_a_camera_that_ends_or_is_damaged_is_reported(tmp_path, caplog):
    write_video(tmp_path / "short.mp4", 5)
    write_folder(tmp_path / "images", range(40))
    for frame in (0, 7):
        (tmp_path / "images" / f"{frame}.png").write_bytes(b"cut")
    path = write_video(tmp_path / "hurt.mp4", 40)
    with av.open(str(path)) as container:
        start, length = [(packet.pos, packet.size) for packet in container.demux()][13]
    data = bytearray(path.read_bytes())
    data[start : start + length] = b"\xff" * length
    path.write_bytes(data)
    (tmp_path / "gone.mp4").touch()
    sources = {"short": "short.mp4", "images": "images", "hurt": "hurt.mp4", "gone": "gone.mp4"}
    with pytest.raises(InputError, match=r"'gone'.*whole video"):
        read_scene(scene_of(tmp_path, sources, fps=10))
    scene = read_scene(tmp_path, lenient=True)
    found = shown(scene)
    having = {name: [frame for frame in found if name in found[frame]] for name in sources}
    assert all(number == frame for frame in found for number in found[frame].values())
    assert having["short"] == list(range(5))
    assert having["images"] == [frame for frame in range(40) if frame not in (0, 7)]
    assert having["hurt"] == [*range(13), *range(24, 40)]
    caplog.clear()
    assert [event[:3] for instant in scene.instants() for event in instant.events] == [
        (0, "gone", "lost"),
        *[(0, "images", "lost"), (0.1, "images", "recovered")],
        (0.5, "short", "ended"),
        *[(0.7, "images", "lost"), (0.8, "images", "recovered")],
        *[(1.3, "hurt", "lost"), (2.4, "hurt", "recovered")],
    ]
    assert len(caplog.messages) == 7  # 'gone' was logged on opening


def test_a_cut_off_video_gives_what_it_has(tmp_path):
    path = write_video(tmp_path / "a.mkv", 100)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    found = shown(read_scene(scene_of(tmp_path, {"a": "a.mkv"})))
    assert 40 < len(found) < 80
    assert all(each == {"a": frame} for frame, each in found.items())


def test_unusable_videos_are_refused_with_the_cause(tmp_path):
    (tmp_path / "empty.mp4").touch()
    write_image(tmp_path / "wide" / "0.png", np.zeros((2, 9000, 3), np.uint8))
    causes = {"empty.mp4": "whole", "wide": "8192"}
    for name, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            read_scene(scene_of(tmp_path, {"a": name}, fps=5), lenient=True)


@pytest.mark.parametrize("name", ["{:05d}.JPG", "frame_{}.png", "cam2_{:03d}_1080p.png"])
def test_file_names_give_frame_numbers_among_strays(tmp_path, name):
    write_folder(tmp_path / "a", [5, 10, 100], name)
    for stray in (".DS_Store", "._" + name.format(5), "Thumbs.db", "background.png", "5 copy.png"):
        (tmp_path / "a" / stray).write_text("stray")
    scene = read_scene(scene_of(tmp_path, {"a": "a"}, fps=25))
    assert shown(scene) == {n: {"a": n} for n in (5, 10, 100)}
    assert [instant.time for instant in scene.instants()] == [0.2, 0.4, 4]


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        (["1.png", "01.jpg"], "same frame"),
        (["left_1.png", "right_1.png"], "two series"),
        (["c1_1.png", "c2_1.png", "c1_2.png"], "several cameras"),
        (["1-1.png", "2-2.png"], "no frame number or time"),
        (["115945.png", "115946.png"], "times of day, or frame numbers"),
        ([f"c{n % 2}_20240102_11595{n}.png" for n in range(4)], "several cameras"),
        (["view.png"], "no numbered images"),
    ],
)
def test_names_that_give_no_frame_are_refused(tmp_path, names, cause):
    for name in names:
        write_image(tmp_path / "a" / name, picture(0))
    with pytest.raises(InputError, match=cause):
        read_scene(scene_of(tmp_path, {"a": "a"}, fps=25))


def test_grey_deep_and_resized_images(tmp_path, caplog):
    write_image(tmp_path / "a" / "3.png", picture(3, (96, 128)))
    cv2.imwrite(str(tmp_path / "a" / "1.png"), picture(1)[..., 0])
    cv2.imwrite(str(tmp_path / "a" / "2.tif"), picture(2).astype(np.uint16) * 257)
    assert shown(read_scene(scene_of(tmp_path, {"a": "a"}, fps=1))) == {1: {"a": 1}, 2: {"a": 2}}
    assert "128 x 96" in caplog.text


@pytest.mark.parametrize("bits", [8, 10, 12, 14, 16])
def test_a_sensor_that_fills_only_the_low_bits_gives_the_same_picture(tmp_path, bits):
    grey = picture(5)[..., 0]
    levels = grey.astype(np.uint16) << (bits - 8)
    (tmp_path / "a").mkdir()
    cv2.imwrite(str(tmp_path / "a" / "0.png"), levels)
    with av.open(str(tmp_path / "b.mkv"), "w") as container:
        stream = container.add_stream("ffv1", 1, width=grey.shape[1], height=len(grey), pix_fmt="gray16le")
        container.mux([*stream.encode(av.VideoFrame.from_ndarray(levels, "gray16le")), *stream.encode()])
    (instant,) = read_scene(scene_of(tmp_path, {"a": "a", "b": "b.mkv"}, fps=1)).instants()
    assert (instant.images["a"] == grey[..., None]).all() and (instant.images["b"] == grey[..., None]).all()


def test_memory_is_flat_and_threads_end_with_the_reading(tmp_path):
    write_video(tmp_path / "a.mp4", 250, size=(96, 128))
    (tmp_path / "b.mp4").write_bytes((tmp_path / "a.mp4").read_bytes())
    scene = read_scene(scene_of(tmp_path, {"a": "a.mp4", "b": "b.mp4"}, (96, 128)))
    threads, instants = threading.active_count(), scene.instants()
    tracemalloc.start()
    for _ in range(200):
        next(instants)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    instants.close()
    assert peak < 20 * 96 * 128 * 3
    assert threading.active_count() <= threads
