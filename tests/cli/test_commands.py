import json
import shutil

import numpy as np
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from bev_plugins import demo
from bev_plugins.images import read_image
from bev_plugins.registry import MODELS
from tests.helpers import run


def metrics(folder):
    return json.loads((folder / "metrics.json").read_text())


def test_a_trained_model_finds_unseen_people_and_its_files_agree(config, trained, tmp_path, capsys):
    options = "--work-dir", tmp_path, "--out", tmp_path / "all.json", "--show-dir", tmp_path / "shown"
    run("test", config, trained / "model.pth", *options)
    assert metrics(tmp_path)["bev/MODA"] >= 70
    capsys.readouterr()
    run("evaluate", tmp_path / "gt.txt", tmp_path / "test.txt", "--frames", "200:", "--json")
    assert json.loads(capsys.readouterr().out) == pytest.approx(
        {k: v for k, v in metrics(tmp_path).items() if "bev/" in k}
    )
    assert [record["frame"] for record in json.loads((tmp_path / "all.json").read_text())] == list(
        range(200, 235, 5)
    )
    assert len(list((tmp_path / "shown").iterdir())) == 7


def test_model_pth_is_plain_data_that_rebuilds_the_model(trained):
    saved = torch.load(trained / "model.pth", weights_only=True)
    model = MODELS.build(saved["model"])
    model.load_state_dict(saved["state_dict"])
    assert not model.needs_threshold
    assert model.score_threshold == saved["score_threshold"]
    assert (saved["format_version"], saved["input_size"], len(saved["cameras"])) == (1, [96, 160], 3)


def test_training_logs_for_tensorboard_and_shows_the_time_left(trained):
    (events,) = trained.glob("*/vis_data/events.*")
    losses = [event.value for event in EventAccumulator(str(events)).Reload().Scalars("loss")]
    assert losses[-1] < losses[0] / 2
    assert "eta: 0:" in next(trained.glob("*/*.log")).read_text()


def test_training_never_opens_a_test_frame(config, scene, tmp_path):
    root = shutil.copytree(scene, tmp_path / "copy")
    for path in root.rglob("000002*"):
        path.write_text("spoilt")
    run(
        "train",
        config,
        "--data-root",
        root,
        "--work-dir",
        tmp_path,
        "--cfg-options",
        "train_cfg.max_epochs=1",
    )
    assert torch.load(tmp_path / "model.pth")["score_threshold"] is not None


def test_an_earlier_epoch_gets_a_threshold_and_a_given_one_wins(config, trained, tmp_path):
    assert torch.load(trained / "epoch_11.pth")["score_threshold"] is None
    run("test", config, trained / "epoch_11.pth", "--work-dir", tmp_path)
    assert "chosen on 40 training frames" in next(tmp_path.glob("*/*.log")).read_text()
    run(
        "test",
        config,
        trained / "model.pth",
        "--work-dir",
        tmp_path,
        "--cfg-options",
        "model.score_threshold=0.9999",
    )
    assert metrics(tmp_path)["bev/recall"] == 0


def test_browse_dataset_draws_augmented_samples(config, tmp_path):
    for seed in (0, 1):
        options = "--cfg-options", f"randomness.seed={seed}", "dataset.indices=2"
        run("browse_dataset", config, "--output-dir", tmp_path / str(seed), *options)
    assert len(list(tmp_path.rglob("*.jpg"))) == 4
    assert not np.array_equal(*(read_image(path) for path in tmp_path.glob("*/00000000.jpg")))


def test_the_demo_runs_with_no_download_and_names_its_picture(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(demo, "TRAIN_FRAMES", 2)
    monkeypatch.setattr(demo, "TEST_FRAMES", 1)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", None)
    run("demo", "--work-dir", tmp_path)
    assert str(tmp_path / "pictures/00000002.jpg") in capsys.readouterr().out
    assert "bev/MODA" in metrics(tmp_path)
    assert (tmp_path / "model.pth").exists()
