import os
import shutil

import pytest
import torch


@pytest.fixture
def copy(scene, tmp_path):
    return shutil.copytree(scene, tmp_path / "copy")


@pytest.fixture
def train(refusal, config, tmp_path):
    return lambda *arguments: refusal("train", config, "--work-dir", tmp_path / "work", *arguments)


@pytest.fixture
def score(refusal, config, tmp_path):
    return lambda *arguments: refusal("test", config, *arguments, "--work-dir", tmp_path / "work")


def test_a_missing_camera_or_image(train, copy):
    (copy / "Image_subsets/C3/00000015.png").unlink()
    assert "C3 has no image of frame 15" in train("--data-root", copy)
    shutil.rmtree(copy / "Image_subsets/C2")
    assert "C2 is missing" in train("--data-root", copy)
    assert "--data-root" in train("--data-root", copy / "nowhere")


@pytest.mark.parametrize("workers", [0, 1])
@pytest.mark.parametrize("kept", [0, 2000])
def test_an_unreadable_image(train, copy, workers, kept, monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda process: range(8))
    path = copy / "Image_subsets/C2/00000005.png"
    path.write_bytes(path.read_bytes()[:kept])
    options = "--cfg-options", f"train_dataloader.num_workers={workers}", "dataset.indices=2"
    assert train("--data-root", copy, *options).startswith(f"error: {path} is not a readable image")


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("train_cfg.max_epoch=1", "Did you mean 'max_epochs'"),
        ("trian_cfg.max_epochs=1", "Did you mean 'train_cfg'"),
        ("model.atention.gate=released", "Did you mean 'attention'"),
        ("model.attention.gate=lerned", "'learned' or 'released'"),
        ("model.attention.type=HamNeck", "Did you mean 'HAMNeck'"),
        ("model.backbone.banana=1", "model.backbone.banana does not exist"),
        ("optim_wrapper.optimizer.learning_rate=1", "learning_rate does not exist"),
        ("train_dataloader.batchsize=2", "Did you mean 'batch_size'"),
        ("dataset.inputsize=[64,64]", "Did you mean 'input_size'"),
        ("train_dataloader.dataset.pipeline.3.flop=0", "Did you mean 'flip'"),
        ("train_dataloader.dataset.pipeline.9.flip=0", "no '9'"),
        ("default_hooks.checkpoint.intervall=2", "Did you mean 'interval'"),
        ("default_hooks.chekpoint.interval=2", "no such hook"),
        ("randomness.sead=1", "Did you mean 'seed'"),
        ("train_cfg.max_epochs=many", "a number"),
        ("model.score_threshold=50", "from 0 to below 1"),
        ("train_cfg.max_epochs=1.5", "whole number"),
        ("train_dataloader.batch_size=0", "1 or more"),
        ("model.attention.top_k=abc", "whole number"),
        ("model.backbone.depth=19", "Cannot build model"),
        ("optim_wrapper.optimizer.lr=-1", "Cannot build optim_wrapper"),
        ("optim_wrapper.clip_grad.max_nrom=1", "Did you mean 'max_norm'"),
        ("test_evaluator.0.radius=abc", "a number"),
        ("default_hooks.checkpoint.save_best=bev/MODA", "greater or less"),
        ("data_root=/x", "--data-root"),
        ("train_cfg.max_epochs", "KEY=VALUE"),
    ],
)
def test_a_misspelt_option(train, option, message):
    assert message in train("--cfg-options", option)


def test_a_bad_config(refusal, config, tmp_path):
    assert "Did you mean 'booster_shot_terrace'" in refusal("train", "booster_shot_terace")
    path = tmp_path / "mine.py"
    path.write_text(config.read_text() + "\nrate = 0.1\nmodel['head']['sigmas'] = 1")
    assert "only a variable" in refusal("train", path, "--cfg-options", "rate=1")
    assert "Did you mean 'sigma'" in refusal("train", path)
    path.write_text(config.read_text() + "\ntrain_dataloder = dict(batch_size=2)")
    assert "Did you mean 'train_dataloader'" in refusal("train", path)
    path.write_text("model = dict(")
    assert "mine.py is not a working config" in refusal("train", path)


def test_another_models_weights(score, trained, tmp_path):
    model = trained / "model.pth"
    assert "trained with model.attention.gate=learned" in score(
        model, "--cfg-options", "model.attention.gate=released"
    )
    for option in (
        "model.attention.top_k=4",
        "model.data_preprocessor.mean=[0,0,0]",
        "dataset.input_size=[64,64]",
    ):
        assert f"trained with {option.partition('=')[0]}=" in score(model, "--cfg-options", option)
    torch.save(torch.load(model) | {"state_dict": {}}, tmp_path / "empty.pth")
    assert "it has no" in score(tmp_path / "empty.pth")
    torch.save({"state_dict": {"fc.weight": torch.zeros(1)}}, tmp_path / "other.pth")
    assert "other.pth holds another model's weights" in score(tmp_path / "other.pth")
    torch.save(torch.load(model) | {"format_version": 99}, tmp_path / "newer.pth")
    assert "Upgrade" in score(tmp_path / "newer.pth")
    (tmp_path / "cut.pth").write_bytes(model.read_bytes()[:5000])
    assert "cut.pth is damaged" in score(tmp_path / "cut.pth")


def test_a_checkpoint_runs_no_code(score, tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    torch.save({"state_dict": MakesAFolder()}, tmp_path / "model.pth")
    assert "more than tensors" in score(tmp_path / "model.pth")
    assert not (tmp_path / "ran").exists()


def test_a_diverging_run_stops_and_saves_nothing(train, tmp_path):
    assert "not finite in epoch 1, step" in train("--cfg-options", "optim_wrapper.optimizer.lr=1e30")
    assert not list(tmp_path.rglob("*.pth"))


def test_show_without_a_display(score, trained, monkeypatch):
    monkeypatch.setattr("sys.platform", "linux")
    monkeypatch.setenv("DISPLAY", "")
    monkeypatch.setenv("WAYLAND_DISPLAY", "")
    assert "--show-dir" in score(trained / "model.pth", "--show")
