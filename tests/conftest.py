import os
import signal
from pathlib import Path

import pytest
from mmengine.registry import init_default_scope

import bev_plugins.parts  # noqa: F401
from bev_plugins.cli import main
from bev_plugins.geometry import Ground
from bev_plugins.synthetic import Renderer, ring_rig, walk, write_wildtrack_layout
from tests.helpers import TINY_CONFIG


@pytest.fixture(autouse=True)
def mmdet_scope():
    init_default_scope("mmdet")


@pytest.fixture(autouse=True, scope="session")
def heeded_hangups():
    """The program respects nohup, under which the tests themselves may have been started."""
    signal.signal(signal.SIGHUP, signal.SIG_DFL)


@pytest.fixture(autouse=True)
def box_cache(tmp_path_factory, monkeypatch):
    """Each test starts with no stored boxes."""
    monkeypatch.setenv("BEV_PLUGINS_CACHE", str(folder := tmp_path_factory.mktemp("cache")))
    return folder


@pytest.fixture(scope="session")
def reference():
    if not os.environ.get("BEV_REFERENCE_DATA"):
        pytest.skip("BEV_REFERENCE_DATA is not set")
    return Path(os.environ["BEV_REFERENCE_DATA"])


@pytest.fixture(scope="session")
def scene(tmp_path_factory):
    """Three small cameras: 40 training frames, then 7 test frames with other people. Some are empty."""
    root = tmp_path_factory.mktemp("scène with spaces")
    ground = Ground((-1.0, 5.0), (2.0, 7.0))
    crowds = walk(ground, range(0, 195, 5), 1, 3, seed=0) + walk(ground, [195, 200], 1, 0, seed=0)
    crowds += walk(ground, range(205, 235, 5), 1, 3, seed=1, first_id=1000)
    write_wildtrack_layout(root, Renderer(ring_rig(ground, 3, (96, 160), 0), ground, 0), crowds, 1, 200)
    return root


@pytest.fixture(scope="session")
def config(scene, tmp_path_factory):
    """A user's config: the fast design, shrunk, on `scene`."""
    path = tmp_path_factory.mktemp("config") / "tiny.py"
    path.write_text(TINY_CONFIG.format(root=str(scene)))
    return path


@pytest.fixture(scope="session")
def trained(config, tmp_path_factory):
    """The work folder of a finished run."""
    folder = tmp_path_factory.mktemp("trained")
    assert (
        main(["train", str(config), "--work-dir", str(folder), "--cfg-options", "train_cfg.max_epochs=12"])
        == 0
    )
    return folder


@pytest.fixture
def refusal(capsys):
    """Runs the program, expects it to stop on bad input, and returns its one-line message."""

    def run(*arguments):
        assert main(list(map(str, arguments))) == 1
        printed = capsys.readouterr().err
        assert "Traceback" not in printed
        message = printed.strip().splitlines()[-1]
        assert message.startswith("error: ")
        return message

    return run
