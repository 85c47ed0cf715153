"""Cameras that the tests serve on the loopback interface."""

import threading
from contextlib import ExitStack
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from bev_plugins.footage import live, pacing, stream
from tests.cameras import NetworkCamera
from tests.footage.live.runs import COUNTING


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
