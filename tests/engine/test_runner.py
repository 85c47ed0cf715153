import json
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import mmdet
import pytest
import torch
from mmengine import Config, DefaultScope
from mmengine.device import get_device
from mmengine.runner import Runner

from bev_plugins.engine import launch
from bev_plugins.engine.config import load_config
from bev_plugins.errors import InputError
from tests.helpers import CHECKOUT, run, weights
from tests.sites import write_site

SHORT = "--cfg-options", "dataset.indices=6"


def rates(folder):
    log = sorted(folder.glob("*/vis_data/scalars.json"))[-1]
    return [json.loads(line)["lr"] for line in log.read_text().splitlines()]


def test_a_killed_run_resumes_to_the_same_weights(config, tmp_path):
    command = [
        sys.executable,
        CHECKOUT / "tools/train.py",
        config,
        *SHORT,
        "train_cfg.max_epochs=12",
        "--work-dir",
    ]
    subprocess.run([*command, tmp_path / "whole"], check=True)
    with subprocess.Popen([*command, tmp_path / "killed"], stdout=subprocess.PIPE, text=True) as process:
        assert any("Saving checkpoint at 2 epochs" in line for line in process.stdout)
        process.kill()
    assert not (tmp_path / "killed/model.pth").exists()
    moved = (tmp_path / "killed").rename(tmp_path / "moved")
    subprocess.run([*command, moved, "--resume"], check=True)
    assert len(rates(moved)) < 12
    torch.testing.assert_close(
        weights(moved / "model.pth"), weights(tmp_path / "whole/model.pth"), rtol=0, atol=0
    )


def test_resuming_with_more_epochs_trains_them_at_a_real_rate(config, tmp_path):
    run("train", config, "--work-dir", tmp_path, *SHORT)
    run("train", config, "--work-dir", tmp_path, "--resume", *SHORT, "train_cfg.max_epochs=8")
    assert max(rates(tmp_path)) > 4e-3
    assert rates(tmp_path)[-1] < 1e-6
    assert len(list(tmp_path.glob("earlier/*/model.pth"))) == 1
    assert sorted(path.name for path in tmp_path.glob("*.pth")) == ["epoch_7.pth", "epoch_8.pth", "model.pth"]


def test_testing_and_resuming_keep_the_gate_that_the_weights_were_trained_with(config, trained, tmp_path):
    changed = tmp_path / "changed.py"
    changed.write_text(f"_base_ = {str(config)!r}\nmodel = dict(attention=dict(gate='released'))")
    unnamed = torch.load(trained / "model.pth")  # a file that leaves its gate to the default
    del unnamed["model"]["attention"]["gate"]
    torch.save(unnamed, tmp_path / "unnamed.pth")
    expected = launch.test(load_config(config, work_dir=tmp_path), trained / "model.pth")
    scores = launch.test(load_config(changed, work_dir=tmp_path), tmp_path / "unnamed.pth")
    assert scores["bev/MODP"] == expected["bev/MODP"] > 0
    options = "--cfg-options", "train_cfg.max_epochs=12"
    run("train", changed, "--work-dir", tmp_path, "--resume", trained / "epoch_12.pth", *options)
    assert torch.load(tmp_path / "model.pth")["model"]["attention"]["gate"] == "learned"


def test_resuming_needs_a_training_state_that_fits(config, trained, tmp_path, refusal):
    resume = "train", config, "--work-dir", tmp_path, "--resume"
    assert "no training state" in refusal(*resume, trained / "model.pth")
    assert "same frames, batch size" in refusal(*resume, trained / "epoch_11.pth", *SHORT)


def test_resume_with_nothing_to_resume_keeps_load_from(config, trained, tmp_path):
    options = f"load_from={trained / 'model.pth'}", "optim_wrapper.optimizer.lr=0"
    run("train", config, "--work-dir", tmp_path, "--resume", *SHORT, *options)
    key = "head.heatmap.weight"
    assert torch.equal(weights(tmp_path / "model.pth")[key], weights(trained / "model.pth")[key])


def test_load_from_warm_starts_a_changed_model_and_names_what_it_skipped(config, trained, tmp_path, refusal):
    source, changed = trained / "model.pth", ("model.encoder.channels=24", "model.encoder.dilations=[1]")
    options = f"load_from={source}", "optim_wrapper.optimizer.lr=0", "train_cfg.max_epochs=1"
    run("train", config, "--work-dir", tmp_path, *SHORT, *changed, *options)
    new, old = weights(tmp_path / "model.pth"), weights(source)
    assert torch.equal(new["backbone.layer2.0.conv1.weight"], old["backbone.layer2.0.conv1.weight"])
    (log,) = tmp_path.glob("*/*.log")
    skipped = log.read_text().partition("were skipped")[2]
    for key in (key for key in old if "num_batches" not in key):
        assert (key in skipped) == (key not in new or new[key].shape != old[key].shape)
    assert "another model's" in refusal("test", config, source, "--work-dir", tmp_path, *SHORT, *changed)


@pytest.mark.parametrize("own_scene", [False, True])
def test_mmdetections_own_tools_train_resume_and_draw(own_scene, config, tmp_path, monkeypatch):
    options = ["train_dataloader.dataset.indices=2", "test_dataloader.dataset.indices=2"]
    if own_scene:
        config = CHECKOUT / "configs/booster_shot_fast_scene.py"
        scene = write_site(tmp_path, cameras=2, frames=15, video=False).path
        options += [f"{split}_dataloader.dataset.data_root={scene}" for split in ("train", "test")]
        options += ["model.backbone.init_cfg=None"]

    def tool(name, *arguments):
        DefaultScope.get_instance(f"no scope for {name} {arguments}", scope_name="mmengine")
        common = "--work-dir", tmp_path, "--cfg-options", *options
        monkeypatch.setattr(sys, "argv", [name, *map(str, (config, *arguments[:-1], *common, arguments[-1]))])
        runpy.run_path(str(Path(mmdet.__file__).parent / ".mim/tools" / name), run_name="__main__")

    monkeypatch.setenv("LOCAL_RANK", "0")  # the tools would set it for good
    tool("train.py", "train_cfg.max_epochs=1")
    tool("train.py", "--resume", "train_cfg.max_epochs=2")
    assert len(rates(tmp_path)) == 1 and torch.load(tmp_path / "epoch_2.pth")["meta"]["iter"] == 4
    tool("test.py", tmp_path / "model.pth", "--show-dir", tmp_path / "shown", "model.score_threshold=0.3")
    assert torch.load(tmp_path / "model.pth")["input_size"] == [96, 160]
    assert len(list((tmp_path / "shown").glob("*.jpg"))) == 2
    assert "bev/MODA" in json.loads((tmp_path / "metrics.json").read_text())


def test_a_printed_config_is_the_same_config_with_no_base(config, tmp_path, capsys):
    options = {"model.head.sigma": 0.4, "dataset.indices": 3}
    run("print_config", config, "--cfg-options", *(f"{key}={value}" for key, value in options.items()))
    (path := tmp_path / "printed.py").write_text(capsys.readouterr().out)
    printed, original = load_config(path), load_config(config, options)
    assert "_base_" not in path.read_text() and printed.model.head.sigma == 0.4
    for key in ("model", "train_dataloader", "test_dataloader", "optim_wrapper", "default_hooks", "work_dir"):
        assert printed[key] == original[key]


@pytest.mark.parametrize(("style", "occupied"), [("ours", True), ("mmdet's", True), ("mmdet's", False)])
def test_a_named_checkpoint_is_the_one_that_is_resumed(style, occupied, config, trained, tmp_path):
    """MMDetection's tools turn `--resume X` into `resume=True load_from=X`."""
    if occupied:
        shutil.copy(trained / "epoch_12.pth", tmp_path / "epoch_3.pth")
    source, options = trained / "epoch_11.pth", ("--cfg-options", "train_cfg.max_epochs=12")
    resume = ("--resume", source) if style == "ours" else ("resume=True", f"load_from={source}")
    run("train", config, "--work-dir", tmp_path, *options, *resume)
    assert len(rates(tmp_path)) == 1
    assert not (tmp_path / "epoch_3.pth").exists()
    torch.testing.assert_close(
        weights(tmp_path / "model.pth"), weights(trained / "model.pth"), rtol=0, atol=0
    )


def test_resume_alone_prefers_the_folders_latest_to_load_from(config, trained, tmp_path, refusal):
    command = "train", config, "--work-dir", tmp_path, *SHORT, f"load_from={trained / 'epoch_11.pth'}"
    run(*command, "train_cfg.max_epochs=1", "--resume")
    run(*command, "--resume")
    assert len(rates(tmp_path)) == 1
    assert torch.load(tmp_path / "epoch_2.pth")["meta"]["iter"] == 12
    assert "not a file" in refusal(*command, "--resume", "")


@pytest.mark.parametrize("runner_type", ["mmdet.BEVRunner", "Runner"])
def test_the_model_stays_off_the_mps_device_that_mmengine_reports(runner_type, config, tmp_path, monkeypatch):
    monkeypatch.setattr("mmengine.device.utils.DEVICE", "mps")
    assert get_device() == "mps"
    options = {"dataset.indices": 1, "runner_type": runner_type, "resume": True}
    for epochs in (1, 2):
        cfg = load_config(config, options | {"train_cfg.max_epochs": epochs}, work_dir=tmp_path)
        assert {weight.device.type for weight in launch.train(cfg).model.parameters()} == {"cpu"}
    assert "bev/TP" in launch.test(cfg, tmp_path / "model.pth")


def test_a_second_run_keeps_the_first_ones_files(config, trained, tmp_path):
    folder = shutil.copytree(trained, tmp_path / "work")
    run("train", config, "--work-dir", folder, *SHORT)
    (archive,) = (folder / "earlier").iterdir()
    for name in ("model.pth", "epoch_12.pth"):
        assert (archive / name).read_bytes() == (trained / name).read_bytes()
    assert not (folder / "epoch_12.pth").exists()


def test_flags_scale_the_rate_and_turn_on_mixed_precision(config, tmp_path):
    options = "train_dataloader.batch_size=3", "model.precision=float32"
    run("train", config, "--work-dir", tmp_path, "--amp", "--auto-scale-lr", *SHORT, *options)
    checkpoint = torch.load(tmp_path / "epoch_2.pth")
    assert checkpoint["optimizer"]["param_groups"][0]["initial_lr"] == pytest.approx(3 * 5e-3)
    assert checkpoint["optimizer"]["param_groups"][0]["fused"]
    assert checkpoint["model"]["precision"] == "auto"


@pytest.mark.parametrize(("channels", "used"), [(24, "float32"), (32, "bfloat16")])
def test_a_cpu_trains_in_float32_where_its_bfloat16_gradient_is_wrong(channels, used, config, tmp_path):
    options = {"model.encoder.channels": channels, "model.precision": "bfloat16", "train_cfg.max_epochs": 1}
    model = launch.train(load_config(config, options | {"dataset.indices": 1}, work_dir=tmp_path)).model
    assert model.precision == used and all(weight.isfinite().all() for weight in model.parameters())


def test_compile_compiles_the_networks_and_keeps_the_weights_names(config, trained, tmp_path):
    graphs = []
    torch._dynamo.register_backend(lambda graph, inputs: graphs.append(graph) or graph, name="counting")
    options = {"compile": {"backend": "counting"}, "dataset.indices": 1, "model.score_threshold": 0.5}
    launch.train(load_config(config, options, work_dir=tmp_path))
    assert graphs
    assert weights(tmp_path / "model.pth").keys() == weights(trained / "model.pth").keys()


def stock_runner(config, folder, **options):
    cfg = Config.fromfile(config)
    cfg.merge_from_dict({"work_dir": str(folder), "train_dataloader.dataset.indices": 2, **options})
    return Runner.from_cfg(cfg)


def test_mmengines_own_runner_resumes_exactly_and_shares_our_checkpoints(config, tmp_path, capsys):
    mine = extended(config, tmp_path / "ema.py", "custom_hooks = [dict(type='EMAHook', momentum=0.1)]")
    whole, short = tmp_path / "whole", ("--cfg-options", "train_dataloader.dataset.indices=2")
    runner = stock_runner(mine, whole)
    runner.train()
    assert type(runner) is Runner
    stock_runner(mine, tmp_path / "stock", resume=True, load_from=str(whole / "epoch_1.pth")).train()
    assert "different from" not in capsys.readouterr().out
    run("train", mine, "--work-dir", tmp_path / "ours", "--resume", whole / "epoch_1.pth", *short)
    for name in ("stock", "ours"):
        resumed = weights(tmp_path / name / "model.pth")
        torch.testing.assert_close(resumed, weights(whole / "model.pth"), rtol=0, atol=0)
    run("test", mine, whole / "epoch_2.pth", "--work-dir", tmp_path / "scores")
    scores = json.loads((tmp_path / "scores/metrics.json").read_text())
    assert scores.items() <= runner.test().items() and "bev/MODA" in scores


def test_mmengines_own_runner_refuses_another_models_weights_except_to_start_from(config, trained, tmp_path):
    changed = {"model.encoder.channels": 24, "load_from": str(trained / "epoch_12.pth")}
    with pytest.raises(InputError, match=r"encoder\.channels=16"):
        stock_runner(config, tmp_path, **changed).test()
    with pytest.raises(InputError, match="same frames"):
        stock_runner(config, tmp_path, resume=True, load_from=changed["load_from"]).train()
    stock_runner(config, tmp_path, **changed, **{"train_cfg.max_epochs": 1}).train()
    assert torch.load(tmp_path / "model.pth")["model"]["encoder"]["channels"] == 24


@pytest.mark.parametrize("command", ["test", "train --resume", "attention"])
def test_a_command_reads_its_checkpoint_once(command, config, trained, tmp_path, monkeypatch):
    reads, load = [], torch.load
    monkeypatch.setattr(torch, "load", lambda path, **options: reads.append(path) or load(path, **options))
    name, *flags = command.split()
    options = "--cfg-options", "train_cfg.max_epochs=12", "test_dataloader.dataset.indices=1"
    run(name, config, *flags, trained / "epoch_12.pth", "--work-dir", tmp_path, *options)
    assert reads == [trained / "epoch_12.pth"]


def extended(config, path, text):
    path.write_text(config.read_text() + text)
    return path


def test_a_config_in_the_work_folder_is_left_alone(config, tmp_path):
    mine = extended(config, tmp_path / "mine.py", "# a note")
    run("train", mine, "--work-dir", tmp_path, *SHORT)
    run("test", mine, tmp_path / "model.pth", "--work-dir", tmp_path, *SHORT)
    assert mine.read_text().endswith("# a note")


def test_resuming_an_earlier_epoch_archives_the_later_ones(config, tmp_path):
    run("train", config, "--work-dir", tmp_path, *SHORT, "train_cfg.max_epochs=3")
    run("train", config, "--work-dir", tmp_path, "--resume", tmp_path / "epoch_2.pth", *SHORT)
    assert {path.name for path in tmp_path.glob("earlier/*/*")} == {"epoch_3.pth", "model.pth"}


def test_a_stock_schedule_is_not_resumed_at_another_length(config, tmp_path, refusal):
    text = "param_scheduler = [dict(type='OneCycleLR', eta_max=1e-3, by_epoch=False)]"
    command = "train", extended(config, tmp_path / "stock.py", text), "--work-dir", tmp_path
    run(*command, *SHORT)
    assert "same max_epochs" in refusal(*command, "--resume", *SHORT, "train_cfg.max_epochs=4")


def test_save_best_needs_held_out_frames(config, tmp_path, refusal):
    text = """
frames = dict(_base_.test_dataloader.dataset, **test_dataloader["dataset"])
val_dataloader = dict(_base_.test_dataloader, dataset=frames)
val_cfg, val_evaluator = dict(), dict(type="GroundMetric")
default_hooks = dict(checkpoint=dict(save_best="bev/MODA", rule="greater"))
"""
    command = "train", extended(config, tmp_path / "best.py", text), "--work-dir", tmp_path, *SHORT
    assert "test frames" in refusal(*command)
    run(*command, "val_dataloader.dataset.split=train", "val_dataloader.dataset.frames=100:")
    assert len(list(tmp_path.glob("best_*.pth"))) == 1


def test_averaged_weights_are_the_ones_saved_and_tested(config, tmp_path):
    mine = extended(config, tmp_path / "ema.py", "custom_hooks = [dict(type='EMAHook', momentum=0.1)]")
    run("train", mine, "--work-dir", tmp_path, *SHORT)
    run("test", mine, tmp_path / "model.pth", "--work-dir", tmp_path, *SHORT)
    last, key = torch.load(tmp_path / "epoch_2.pth"), "head.heatmap.weight"
    assert torch.equal(weights(tmp_path / "model.pth")[key], last["state_dict"][key])
    assert not torch.equal(last["state_dict"][key], last["ema_state_dict"][f"module.{key}"])


def test_data_root_reaches_inside_a_dataset_wrapper(config, tmp_path):
    text = """
inner = dict(_base_.train_dataloader.dataset)
train_dataloader = dict(dataset=dict(_delete_=True, type="RepeatDataset", times=2, dataset=inner))
"""
    cfg = load_config(extended(config, tmp_path / "twice.py", text), data_root="elsewhere")
    assert cfg.train_dataloader.dataset.dataset.data_root == "elsewhere"


def test_an_iteration_based_run_resumes_too(config, tmp_path):
    text = """
train_cfg = dict(_delete_=True, type="IterBasedTrainLoop", max_iters=2)
default_hooks = dict(checkpoint=dict(by_epoch=False, interval=2))
log_processor = dict(by_epoch=False)
"""
    command = "train", extended(config, tmp_path / "steps.py", text), "--work-dir", tmp_path
    run(*command, *SHORT)
    run(*command, "--resume", *SHORT, "train_cfg.max_iters=4")
    assert [path.name for path in tmp_path.glob("earlier/*/*")] == ["model.pth"]
    assert torch.load(tmp_path / "model.pth")["score_threshold"] is not None
    assert (tmp_path / "iter_4.pth").exists()
