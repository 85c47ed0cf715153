"""What opens as a live camera, and what is said of an address that does not."""

import socket
import threading
import traceback
from http.server import SimpleHTTPRequestHandler

import av
import numpy as np
import pytest

from bev_plugins.errors import InputError
from bev_plugins.footage import addresses
from bev_plugins.scene import SceneFile, read_scene
from tests.cameras import PASSWORD
from tests.footage.live.runs import Run
from tests.helpers import PATIENCE
from tests.recordings import number_of, scene_of, shown, write_video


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


@pytest.mark.parametrize("head", ["--next\r\n\r\n", "--next\r\nContent-Length: {}\r\n\r\n", "next\r\n", ""])
def test_multipart_jpegs_need_no_headers(tmp_path, stack, camera, head):
    (served := camera()).part_head = head
    run = Run(stack, tmp_path, {"a": served.url})
    assert len({number_of(run.showing("a").images["a"]) for _ in range(3)}) > 1


def test_a_web_page_is_no_camera(tmp_path, web):
    with pytest.raises(InputError, match="it gives no video"):
        read_scene(scene_of(tmp_path, {"a": web}))


@pytest.mark.parametrize("serves_ranges", [False, True])
def test_segments_may_be_ranges_of_one_file(tmp_path, web, monkeypatch, serves_ranges):
    def send_range(handler):
        first, last = map(int, handler.headers["Range"].removeprefix("bytes=").split("-"))
        handler.send_response(206)
        handler.end_headers()
        handler.wfile.write(b"".join(parts)[first : last + 1])

    parts = [b"other", write_video(tmp_path / "a.ts", 10).read_bytes(), b"other"]
    (tmp_path / "a.ts").write_bytes(b"".join(parts))
    listed = f"#EXTINF:1,\n#EXT-X-BYTERANGE:{len(parts[1])}@5\na.ts\n#EXT-X-ENDLIST\n"
    (tmp_path / "a.m3u8").write_text(f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n{listed}")
    if serves_ranges:
        send_file = SimpleHTTPRequestHandler.do_GET
        monkeypatch.setattr(
            SimpleHTTPRequestHandler, "do_GET", lambda h: (send_range if h.headers["Range"] else send_file)(h)
        )
    with addresses.open_container(addresses.Address("a", f"{web}/a.m3u8"), live=True) as container:
        numbers = [number_of(each.to_ndarray(format="rgb24")) for each in container.decode(video=0)]
    assert numbers == [*range(10)]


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
