"""Against cameras that the tests serve on the loopback interface."""

import gc
import socket
import threading
import time
import traceback
from contextlib import ExitStack, closing
from datetime import UTC, datetime, timedelta
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise

import av
import numpy as np
import pytest

from bev_plugins.errors import InputError
from bev_plugins.footage import addresses, live, pacing, stream
from bev_plugins.frames import FrameRanges
from bev_plugins.locating.locator import cameras_for
from bev_plugins.scene import SceneFile, read_scene
from bev_plugins.scene.known_sizes import load_known_sizes, save_known_sizes
from tests.cameras import PASSWORD, NetworkCamera
from tests.recordings import SIZE, number_of, picture, scene_of, shown, write_points, write_video

PATIENCE = 60  # seconds
COUNTING = [picture(number) for number in range(100)]


@pytest.fixture(autouse=True)
def hurry(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(stream, "RETRY", 0.02)
    monkeypatch.setattr(stream, "LOST_AFTER", 0.3)
    monkeypatch.setattr(stream, "STALL", 0.5)
    monkeypatch.setattr(live, "UNSEEN_INTERVAL", 0.05)
    monkeypatch.setattr(live, "CATCH_UP", 0)
    monkeypatch.setattr(pacing, "FIRST_SEGMENT", 0.1)


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def camera(stack):
    def start(protocol="mjpeg", pictures=COUNTING, rate=50, group=5):
        return stack.enter_context(NetworkCamera(protocol, pictures, rate, group=group))

    return start


@pytest.fixture
def web(tmp_path, stack):
    """The address of a server with the files of `tmp_path`."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=stack.enter_context(server).serve_forever, args=(0.01,), daemon=True).start()
    stack.callback(server.shutdown)
    return f"http://127.0.0.1:{server.server_port}"


class Run:
    """A scene's instants as `predict` gets them, and the events so far."""

    def __init__(self, stack, folder, urls, size=SIZE):
        self.scene, self.events = read_scene(scene_of(folder, urls, size), lenient=True), []
        self.instants = stack.enter_context(closing(self.scene.footage.instants(unseen=True)))

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE
        for instant in self.instants:
            self.events += instant.events
            if condition(instant):
                return instant
            assert time.monotonic() < deadline, self.events
        pytest.fail("The footage has ended.")

    def showing(self, *names):
        return self.until(lambda instant: set(instant.images) == set(names))

    def words(self, name):
        return [each.event for each in self.events if each.camera == name]


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def watcher_of(name):
    return next(each for each in threading.enumerate()[::-1] if each.name.endswith(f"camera '{name}'"))


@pytest.mark.parametrize("protocol", ["rtsp", "mjpeg", "hls"])
def test_a_late_camera_joins_and_outlives_an_outage_and_a_new_size(
    protocol, tmp_path, stack, camera, caplog, capfd, monkeypatch
):
    (served := camera(protocol)).stop()
    run = Run(stack, tmp_path, {"a": served.url})
    assert (run.scene.fps, run.scene.spans, run.scene.footage.start) == (25, {}, None)
    assert "refused" in run.showing().events[0].detail
    served.start()
    first = run.showing("a")
    assert run.words("a") == ["lost", "recovered"]
    assert first.clock == run.scene.footage.start + timedelta(seconds=first.time) and not first.origins
    (joined,), (known,) = cameras_for(first, run.scene.cameras), read_scene(tmp_path).cameras
    assert joined.to_dict() == known.to_dict()

    served.stop()
    run.showing()
    served.start()
    run.showing("a")
    served.show([picture(77)] * 5, (96, 128))
    last = run.until(
        lambda instant: (
            instant.images and number_of(instant.images["a"]) == 77 and "resized" in run.words("a")
        )
    )
    assert last.images["a"].shape == (*SIZE, 3)
    assert run.words("a")[:4] == ["lost", "recovered"] * 2 and run.words("a").count("resized") == 1
    assert "Traceback" not in (printed := "".join(capfd.readouterr()))
    assert [each.time for each in run.events] == sorted(each.time for each in run.events)
    assert all(f"{each.event}. {each.detail}" in caplog.text for each in run.events)
    assert PASSWORD not in caplog.text + printed + repr(vars(run.scene)) + str(run.events)


def test_a_slow_caller_loses_frames_but_no_events(tmp_path, stack, camera):
    one, other = camera(), camera()
    run = Run(stack, tmp_path, {"a": one.url, "b": other.url})
    first, watcher = run.showing("a", "b"), watcher_of("b")
    other.stop()
    wait_for(lambda: watcher._outage(time.monotonic()))
    other.start()
    wait_for(lambda: not watcher._outage(time.monotonic()))
    later = next(run.instants)
    assert later.frame >= first.frame + 7
    assert [each.event for each in later.events if each.camera == "b"][:2] == ["lost", "recovered"]


@pytest.mark.parametrize("protocol", ["rtsp", "mjpeg"])
def test_a_camera_that_hangs_is_connected_to_again(protocol, tmp_path, stack, camera, monkeypatch):
    served = camera(protocol)
    run = Run(stack, tmp_path, {"a": served.url})
    monkeypatch.setattr(addresses, "TIMEOUT", 0.5)
    run.showing("a")
    served.hung, before = True, served.connections
    run.until(lambda instant: served.connections > before and not instant.images)
    served.hung = False
    run.showing("a")
    assert run.words("a")[-2:] == ["lost", "recovered"]


def test_a_picture_from_before_a_hang_is_not_given_as_new(camera, monkeypatch):
    served, waits = camera("rtsp"), []
    address = addresses.Address("a", served.url)
    container = av.open(
        served.url, options={"rtsp_flags": "prefer_tcp", "fpsprobesize": "0"}, timeout=(30, 0.4)
    )
    monkeypatch.setattr(addresses, "TIMEOUT", 0.4)
    served.hung, last = True, time.monotonic()
    with container, pytest.raises(InputError, match="No picture"):
        for _ in stream._packets(address, container, threading.Event()):
            waits.append(time.monotonic() - last)
            last = time.monotonic()
    assert max(waits, default=0) < 0.4


def test_hls_plays_its_segments_picture_by_picture(tmp_path, stack, camera):
    served, numbers = camera("hls", rate=20, group=10), []
    run = Run(stack, tmp_path, {"a": served.url})
    run.until(
        lambda each: (
            numbers.extend(map(number_of, each.images.values())) or len({n % 10 for n in numbers}) > 7
        )
    )
    assert (np.diff(numbers) % 100 < 50).all()


def test_other_cameras_keep_in_step_with_hls(tmp_path, stack, camera):
    urls = {protocol: camera(protocol, rate=20, group=10).url for protocol in ("hls", "mjpeg")}

    def are_in_step(instant):  # a segment is ten pictures
        return len(instant.images) == 2 and np.ptp(list(map(number_of, instant.images.values()))) <= 2

    run = Run(stack, tmp_path, urls)
    assert len({run.until(are_in_step).frame for _ in range(10)}) == 10


def test_a_playlist_that_no_longer_grows_is_not_played(tmp_path, stack, camera, monkeypatch):
    served = camera("hls")
    served.hung = True
    run = Run(stack, tmp_path, {"a": served.url})
    monkeypatch.setattr(addresses, "TIMEOUT", 0.2)
    assert not next(run.instants).images


def test_a_slow_camera_is_not_lost_and_its_repeats_are_marked(tmp_path, stack, camera, monkeypatch):
    monkeypatch.setattr(stream, "STALL", PATIENCE)
    slow, fast, seen = camera(rate=2), camera(), []  # slower than LOST_AFTER
    run = Run(stack, tmp_path, {"slow": slow.url, "fast": fast.url})

    def has_enough(instant):
        if "slow" in instant.images:
            seen.append((number_of(instant.images["slow"]), "slow" in instant.repeated))
        return len(dict(seen)) > 2 and any(repeated for _, repeated in seen)

    run.until(has_enough)
    assert not run.words("slow")
    assert all(repeated == (number == before) for (before, _), (number, repeated) in pairwise(seen))


def test_a_run_that_carries_on_counts_on_even_if_the_clock_is_behind(tmp_path, camera):
    footage = read_scene(scene_of(tmp_path, {"a": camera().url})).footage
    with pytest.raises(InputError, match="live stream"):
        len(footage.frames)
    for hours, least in [(1, 90_000), (-1, 501)]:
        footage.start = start = datetime.now(UTC) - timedelta(hours=hours)
        before, instant = datetime.now(UTC), next(footage.instants(after=500))
        assert least <= instant.frame < least + 25 * PATIENCE and footage.start == start
        assert before - timedelta(seconds=0.1) < instant.clock < datetime.now(UTC) + timedelta(seconds=0.1)


def test_a_live_scene_stops_after_the_frames_asked_for_each_time(tmp_path, camera):
    scene = read_scene(scene_of(tmp_path, {"a": camera().url}))
    for _ in range(2):
        found = shown(scene, FrameRanges.parse("0:6:2"))
        assert found and set(found) <= {0, 2, 4}


def test_a_late_camera_that_its_calibration_does_not_fit_is_left_out(tmp_path, stack, camera):
    (served := camera()).stop()
    served.show(size=(64, 48))
    run = Run(stack, tmp_path, {"a": {"source": served.url, "calibrated_size": [640, 480]}}, (480, 640))
    served.start()
    run.until(lambda _: "other proportions" in str(run.events))
    served.show(size=(240, 320))
    assert run.showing("a").cameras["a"].size == (240, 320)


def test_a_size_is_known_again_until_the_calibration_changes(tmp_path, camera):
    served, file = camera(), tmp_path / "sizes.json"
    first = read_scene(scene_of(tmp_path, {"a": served.url}))
    save_known_sizes(file, first.known_sizes)
    served.show(size=(96, 128))
    again = read_scene(tmp_path, known_sizes=load_known_sizes(file))
    assert again.cameras[0].to_dict() == first.cameras[0].to_dict()
    instant = next(again.instants())
    assert instant.images["a"].shape[:2] == SIZE and instant.events[0].event == "resized"
    write_points(tmp_path / "points.csv", (96, 128))
    assert read_scene(tmp_path, known_sizes=load_known_sizes(file)).cameras[0].size == (96, 128)


def test_reconnecting_leaks_no_threads_or_containers(tmp_path, stack, camera, monkeypatch):
    served = camera()
    monkeypatch.setattr(stream, "RETRY", 0)
    monkeypatch.setattr(served, "_taken", lambda _: [(0, served._encoded[0])] * 3)  # and hangs up
    run = Run(stack, tmp_path, {"a": served.url})
    run.showing("a")
    threads, before = threading.active_count(), served.connections
    run.until(lambda _: served.connections > before + 200)
    watcher = watcher_of("a")
    run.instants.close()
    watcher.join(PATIENCE)
    wait_for(lambda: threading.active_count() < threads)
    gc.collect()
    assert sum(type(each) is av.container.InputContainer for each in gc.get_objects()) < 10


@pytest.mark.parametrize("typed", [0, "/dev/video0", "v4l2:///dev/video0"])
def test_a_webcam_is_a_live_source(typed, tmp_path, stack, monkeypatch):
    def synthetic(device, mode, form, **options):
        assert (device, form) == ("/dev/video0", "v4l2")
        return real_open(tmp_path / "raw.y4m")

    (tmp_path / "raw.y4m").write_bytes(
        b"YUV4MPEG2 W64 H48 F25:1 Cmono XCOLORRANGE=FULL\nFRAME\n" + b"\x64" * 64 * 48
    )
    real_open = av.open
    monkeypatch.setattr(av, "open", synthetic)
    assert np.allclose(Run(stack, tmp_path, {"a": typed}).showing("a").images["a"], 100, atol=2)
    assert SceneFile.load(SceneFile.load(tmp_path).save(tmp_path / "b.yaml")).sources()["a"].location.device


def test_a_folder_named_like_a_webcam_is_a_folder(tmp_path):
    write_video(tmp_path / "a.mp4", 2)
    (tmp_path / "0").mkdir()
    (tmp_path / "a.mp4").rename(tmp_path / "0" / "a.mp4")
    assert len(read_scene(scene_of(tmp_path, {"a": 0})).frames) == 2


def test_only_installed_protocols_are_offered(tmp_path, monkeypatch):
    monkeypatch.setattr(addresses, "SCHEMES", ("rtsp", "nosuch", "http"))
    assert addresses.installed_schemes.__wrapped__() == ("rtsp", "http")
    monkeypatch.undo()
    with pytest.raises(InputError, match=r"lacks its protocol.*one of rtsp, "):
        addresses.open_container(addresses.Address("a", "nosuch://127.0.0.1"))


def test_a_file_on_a_web_server_is_read_whole(tmp_path, web):
    write_video(tmp_path / "a.mkv", 80)
    scene = read_scene(scene_of(tmp_path, {"a": f"{web}/a.mkv", "b": "a.mkv"}))
    assert shown(scene) == {n: {"a": n, "b": n} for n in range(80)}
    assert shown(scene, {70}) == {70: {"a": 70, "b": 70}}
    with pytest.raises(InputError, match="is a stream"):
        scene.image_paths([0])


def test_a_fragmented_mp4_of_unknown_length_is_live(tmp_path, web, monkeypatch):
    path, options = write_video(tmp_path / "a.mp4", 40), {"movflags": "frag_keyframe+empty_moov"}
    with av.open(path) as whole, av.open(tmp_path / "b.mp4", "w", options=options) as fragmented:
        video = fragmented.add_stream_from_template(whole.streams.video[0])
        for packet in filter(lambda packet: packet.size, whole.demux()):
            packet.stream = video
            fragmented.mux(packet)
    monkeypatch.setattr(SimpleHTTPRequestHandler, "send_header", lambda *_: None)
    assert read_scene(scene_of(tmp_path, {"a": f"{web}/a.mp4"})).spans
    assert not read_scene(scene_of(tmp_path, {"a": f"{web}/b.mp4"})).spans


def test_bare_jpegs_open_without_waiting_for_a_megabyte(tmp_path, stack, web, monkeypatch):
    write_video(tmp_path / "a.mjpeg", 1, codec="mjpeg")
    one, done = (tmp_path / "a.mjpeg").read_bytes(), threading.Event()
    stack.callback(done.set)

    def send(_, source, output):
        output.write(one * (100_000 // len(one)))
        done.wait(PATIENCE)

    monkeypatch.setattr(SimpleHTTPRequestHandler, "copyfile", send)
    monkeypatch.setattr(SimpleHTTPRequestHandler, "send_header", lambda *_: None)
    (tmp_path / "live").touch()
    assert not read_scene(scene_of(tmp_path, {"a": f"{web}/live"})).spans


def test_an_ended_playlist_among_live_cameras_is_a_camera_that_is_off(tmp_path, stack, camera, web):
    write_video(tmp_path / "a.m3u8", 10)
    run = Run(stack, tmp_path, {"a": f"{web}/a.m3u8", "b": camera().url})
    run.showing("b")
    assert "finished recording" in run.events[0].detail


def test_live_and_recorded_cameras_do_not_mix(tmp_path, camera):
    write_video(tmp_path / "b.mp4", 3)
    with pytest.raises(InputError, match="'a' is live"):
        read_scene(scene_of(tmp_path, {"a": camera().url, "b": "b.mp4"}))


@pytest.mark.parametrize("protocol", ["mjpeg", "rtsp", "hls"])
@pytest.mark.parametrize("cause", ["401", "404", "no answer"])
def test_a_camera_that_fails_says_why_and_keeps_its_secret(
    tmp_path, stack, camera, protocol, cause, caplog, capfd, monkeypatch
):
    served = camera(protocol)
    url = served.url.replace(
        *{"401": (PASSWORD, PASSWORD + "x"), "404": ("/live", f"/{PASSWORD}")}.get(cause, ("", ""))
    )
    if cause == "no answer":
        monkeypatch.setattr(addresses, "TIMEOUT", 0.1)
        silent = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        url = url.replace(str(served.port), str(silent.getsockname()[1]))
    assert cause in Run(stack, tmp_path, {"a": url}).showing().events[0].detail
    caplog.clear()
    write_video(tmp_path / "b.mp4", 3)
    path = scene_of(tmp_path, {"a": url, "b": "b.mp4"}, fps=10)
    with pytest.raises(InputError, match=f"Cannot open the stream of camera 'a'.*{cause}") as caught:
        read_scene(path)
    assert shown(read_scene(path, lenient=True)) == {n: {"b": n} for n in range(3)}
    assert len(caplog.messages) == 1
    assert PASSWORD not in "".join(
        [*traceback.format_exception(caught.value), caplog.text, *capfd.readouterr()]
    )
