"""Against cameras that the test serves over TLS, on the loopback interface."""

import base64
import ssl
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import trustme

from bev_plugins.errors import InputError
from bev_plugins.footage import Address, Source, addresses, open_footage
from bev_plugins.scene import read_scene
from tests.recordings import scene_of, shown, write_video

PLAYLIST = b"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\na.ts\n#EXT-X-ENDLIST\n"


class Camera(ThreadingHTTPServer):
    """Shows `certificates` in turn, the last for ever. `heard` has those under which it was asked."""

    def finish_request(self, request, address):
        certificate = self.certificates.pop(0) if self.certificates[1:] else self.certificates[0]
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        certificate.configure_cert(context)
        with suppress(OSError), context.wrap_socket(request, server_side=True) as secure:
            secure.certificate = certificate
            Handler(secure, address, self)


class Handler(BaseHTTPRequestHandler):
    def handle(self):
        if self.rfile.peek(1):
            self.server.heard.append(self.request.certificate)
            if self.rfile.peek(3)[:3] == b"GET":
                super().handle()

    def do_GET(self):
        allowed = self.headers["Authorization"] == "Basic " + base64.b64encode(b"admin:hunter2").decode()
        body = (PLAYLIST if self.path.endswith("m3u8") else self.server.video) * allowed
        self.send_response(200 if allowed else 401)
        self.send_header("WWW-Authenticate", 'Basic realm="camera"')
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@pytest.fixture(scope="module")
def authority():
    return trustme.CA()


@pytest.fixture
def camera(tmp_path, authority, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(addresses, "TIMEOUT", 3.0)
    with Camera(("127.0.0.1", 0), Handler) as server:
        server.own, server.heard = authority.issue_cert("factory.invalid"), []
        server.certificates, server.pem = [server.own], tmp_path / "camera.pem"
        server.own.cert_chain_pems[0].write_to_path(server.pem)
        server.video = write_video(tmp_path / "a.ts", 10).read_bytes()
        server.url = f"{{}}://admin:hunter2@127.0.0.1:{server.server_port}/{{}}".format
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def connect(url, certificate=None):
    return open_footage({"a": Source(Address("a", url, certificate))})


@pytest.mark.parametrize("scheme", ["https", "rtsps", "rtmps"])
def test_an_unknown_certificate_gets_no_password(camera, scheme):
    with pytest.raises(InputError, match=r"certificate is not trusted.*'certificate'") as caught:
        connect(camera.url(scheme, "a.ts"))
    assert not camera.heard
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize("name", ["a.ts", "a.m3u8"])
def test_a_camera_with_its_own_certificate(camera, tmp_path, name):
    path = scene_of(tmp_path, {"a": {"source": camera.url("https", name), "certificate": "camera.pem"}})
    assert shown(read_scene(path)) == {n: {"a": n} for n in range(10)}


def test_an_authority_vouches_only_for_the_name_that_it_signed(camera, authority, tmp_path, monkeypatch):
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    with pytest.raises(InputError):
        connect(camera.url("https", "a.ts"), tmp_path / "authority.pem")
    assert not camera.heard
    camera.certificates = [authority.issue_cert("127.0.0.1")]
    assert len(connect(camera.url("https", "a.ts"), tmp_path / "authority.pem").frames) == 10
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
    assert len(connect(camera.url("https", "a.m3u8")).frames) == 10


@pytest.mark.parametrize(
    ("scheme", "name", "connections"),
    [("https", "a.ts", 3), ("https", "a.m3u8", 7), ("rtsps", "a", 2), ("rtmps", "a/b", 2)],
)
def test_every_connection_is_checked(camera, scheme, name, connections):
    other = trustme.CA().issue_cert("factory.invalid")
    for honest in range(1, connections + 1):
        camera.certificates, camera.heard = [camera.own] * honest + [other], []
        with pytest.raises(InputError):
            connect(camera.url(scheme, name), camera.pem)
        assert set(camera.heard) == ({camera.own} if honest > 1 else set())
