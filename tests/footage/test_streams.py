"""Against a camera that the test serves on the loopback interface."""

import threading
import traceback
from collections import defaultdict
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import cv2
import pytest

from bev_plugins.errors import InputError
from bev_plugins.footage import addresses, playback, stream
from bev_plugins.frames import FrameRanges
from bev_plugins.scene import read_scene
from tests.recordings import number_of, picture, scene_of, shown, write_video

SECRET = "hunter2"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        name = self.path.strip("/").partition("?")[0]
        if name == "silent":
            self.server.done.wait()
        elif name == "a.mkv":
            self.send_response(200)
            self.send_header("Content-Length", str(len(self.server.file)))
            self.end_headers()
            with suppress(OSError):
                self.wfile.write(self.server.file)
        elif name in self.server.live:
            self.send_response(200)
            self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=next")
            self.end_headers()
            with suppress(OSError):
                while name in self.server.live and not self.server.done.wait(0.01):
                    data = cv2.imencode(".jpg", picture(self.server.number))[1].tobytes()
                    head = b"--next\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % len(data)
                    self.wfile.write(head + data + b"\r\n")
                    self.server.sent[name].release()
        else:
            self.send_error(401)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(stream, "RETRY", 0.05)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.live, server.number, server.done = {"a", "b"}, 1, threading.Event()
        server.sent = defaultdict(lambda: threading.Semaphore(0))  # a count for each camera
        server.url = f"http://admin:{SECRET}@127.0.0.1:{server.server_port}/{{}}?token={SECRET}".format
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.done.set()
        server.shutdown()


def until(instants, wanted):
    """The first instant whose pictures' numbers are `wanted`."""
    for _, instant in zip(range(1000), instants, strict=False):
        if {name: number_of(image) for name, image in instant.images.items()} == wanted:
            return instant
    pytest.fail(f"{wanted} never came")


def test_live_cameras_drop_out_reconnect_and_end(tmp_path, server, caplog, capfd, monkeypatch):
    scene = read_scene(scene_of(tmp_path, {"a": server.url("a"), "b": server.url("b")}))
    assert scene.spans == {}
    with pytest.raises(InputError, match="live stream"):
        len(scene.frames)
    instants = scene.instants()
    first = until(instants, {"a": 1, "b": 1})
    server.number = 2
    server.sent.clear()
    assert all(server.sent["a"].acquire(timeout=30) for _ in range(41))  # at least 10 ms apart
    assert next(instants).frame >= first.frame + 9  # a slow caller loses frames, and does not lag
    server.live = {"a"}
    until(instants, {"a": 2})
    server.live, server.number = {"a", "b"}, 3
    until(instants, {"a": 3, "b": 3})
    assert sum("'b' has no picture" in message for message in caplog.messages) == 1
    server.live = set()
    monkeypatch.setattr(playback, "PATIENCE", 0.3)
    list(instants)
    assert "the footage ends" in caplog.text
    assert SECRET not in caplog.text + "".join(capfd.readouterr()) + repr(vars(scene))


def test_a_live_scene_stops_after_the_frames_asked_for(tmp_path, server):
    found = shown(read_scene(scene_of(tmp_path, {"a": server.url("a")})), FrameRanges.parse("0:6:2"))
    assert found
    assert set(found) <= {0, 2, 4}


def test_a_file_on_a_web_server_is_read_whole(tmp_path, server):
    server.file = write_video(tmp_path / "a.mkv", 80).read_bytes()
    scene = read_scene(scene_of(tmp_path, {"a": server.url("a.mkv"), "b": "a.mkv"}))
    assert shown(scene) == {n: {"a": n, "b": n} for n in range(80)}
    assert shown(scene, {70}) == {70: {"a": 70, "b": 70}}
    with pytest.raises(InputError, match="is a stream"):
        scene.image_paths([0])


def test_live_and_recorded_cameras_do_not_mix(tmp_path, server):
    write_video(tmp_path / "b.mp4", 3)
    with pytest.raises(InputError, match="'a' is live"):
        read_scene(scene_of(tmp_path, {"a": server.url("a"), "b": "b.mp4"}))


@pytest.mark.parametrize("scheme", ["http", "rtsp"])
@pytest.mark.parametrize("name", ["locked", "silent"])
def test_a_camera_that_fails_is_left_out_and_keeps_its_secret(
    tmp_path, server, scheme, name, caplog, capfd, monkeypatch
):
    monkeypatch.setattr(addresses, "TIMEOUT", 0.3)
    write_video(tmp_path / "b.mp4", 3)
    path = scene_of(tmp_path, {"a": server.url(name).replace("http", scheme), "b": "b.mp4"}, fps=10)
    with pytest.raises(InputError, match="Cannot open the stream of camera 'a'") as caught:
        read_scene(path)
    assert shown(read_scene(path, lenient=True)) == {n: {"b": n} for n in range(3)}
    assert len(caplog.messages) == 1
    told = "".join([*traceback.format_exception(caught.value), caplog.text, *capfd.readouterr()])
    assert SECRET not in told
