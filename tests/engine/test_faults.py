"""A full disk, and two runs in one folder."""

import signal
from contextlib import contextmanager

import pytest

from bev_plugins.engine.hooks.threshold import ScoreThresholdHook
from bev_plugins.errors import InputError
from bev_plugins.files import growing_file, write_text
from tests.helpers import run

resource = pytest.importorskip("resource")
SHORT = "--cfg-options", "dataset.indices=2", "train_cfg.max_epochs=1"


@contextmanager
def room_for(size):
    """No file can grow past so many bytes."""
    assert signal.getsignal(signal.SIGXFSZ) == signal.SIG_IGN
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize(("size", "named"), [(2500, "work"), (200_000, "epoch_1.pth")])
def test_a_full_disk_stops_training_in_one_line(size, named, config, tmp_path, refusal):
    with room_for(size):
        message = refusal("train", config, "--work-dir", tmp_path / "work", *SHORT)
    assert f"{named}: File too large. Make room" in message
    assert not list(tmp_path.rglob("*.pth*"))


def test_a_full_disk_keeps_what_was_whole(tmp_path):
    write_text(tmp_path / "a.txt", "old")
    with room_for(10), growing_file(tmp_path / "b.txt", "head\n") as append:
        with pytest.raises(InputError, match=r"a\.txt"):
            write_text(tmp_path / "a.txt", "new" * 10)
        with pytest.raises(InputError, match=r"b\.txt"):
            append("a long row\n")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a.txt": "old", "b.txt": "head\n"}


def test_the_model_of_a_run_that_finished_meanwhile_is_kept(config, tmp_path, monkeypatch):
    monkeypatch.setattr(
        ScoreThresholdHook, "after_train", lambda *_: write_text(tmp_path / "model.pth", "first")
    )
    run("train", config, "--work-dir", tmp_path, *SHORT)
    assert [path.read_text() for path in tmp_path.glob("earlier/*/model.pth")] == ["first"]
