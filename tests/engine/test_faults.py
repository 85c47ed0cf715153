"""A full disk, and two runs in one folder."""

import signal
from contextlib import contextmanager

import pytest
import torch

from bev_plugins.engine.config import load_config
from bev_plugins.engine.hooks.training import ScoreThresholdHook
from bev_plugins.engine.launch import train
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


def test_resuming_deletes_no_file_that_the_checkpoint_names(config, trained, tmp_path):
    """MMEngine removes the earlier best checkpoint, which may be another run's, or any file at all."""
    other = tmp_path / "best_elsewhere.pth"
    other.touch()
    stored = torch.load(trained / "epoch_11.pth", weights_only=True)
    stored["runtime_info"]["best_ckpt"] = str(other)
    torch.save(stored, tmp_path / "epoch_11.pth")
    cfg = load_config(config, {"train_cfg.max_epochs": 12}, work_dir=tmp_path / "work")
    cfg.default_hooks.checkpoint.update(save_best="bev/MODA", rule="greater")
    cfg.update(val_cfg={}, val_dataloader=cfg.test_dataloader, val_evaluator=cfg.test_evaluator[0])
    cfg.resume = str(tmp_path / "epoch_11.pth")
    train(cfg)
    assert list((tmp_path / "work").glob("best_*.pth")) and other.exists()
