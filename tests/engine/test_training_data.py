"""Training on joined datasets, and which frames choose the score threshold."""

import json
import shutil
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from bev_plugins.engine.config import load_config
from bev_plugins.engine.launch import train
from bev_plugins.geometry import Ground
from bev_plugins.synthetic import ring_rig, walk
from tests.helpers import run, weights
from tests.sites import write_scene, write_site

GROUND = Ground((-1.0, 5.0), (2.0, 7.0))
JOINED = """
steps = [dict(type=name) for name in ("LoadViews", "RandomViewAffine", "ResampleViews", "PackViews")]
site = dict(type="SceneDataset", split="train", input_size=(48, 80), pipeline=steps)
sites = [dict(site, data_root={!r}), dict(site, data_root={!r})]
train_dataloader = test_dataloader = dict(dataset=dict(_delete_=True, type="ConcatDataset", datasets=sites))
del steps, site, sites
"""


def noise_renderer(rig_seed):
    """Each seed has a ground of another size, and other cameras."""
    ground, count = Ground((-1.0, 5.0 + rig_seed), GROUND.y), 3 - rig_seed
    images = np.random.default_rng(rig_seed).integers(0, 256, (count, 48, 80, 3), np.uint8)
    return SimpleNamespace(
        cameras=ring_rig(ground, count, (48, 80), rig_seed), ground=ground, render=lambda _: images
    )


def joined_config(config, folder, rig_seeds):
    roots = [
        str(
            write_scene(
                folder / f"site{k}", noise_renderer(seed), walk(GROUND, range(3), 1, 3, seed=k), 1, None
            )
        )
        for k, seed in enumerate(rig_seeds)
    ]
    (folder / "joined.py").write_text(config.read_text() + JOINED.format(*roots))
    return folder / "joined.py"


def test_two_sites_train_one_model_and_resume_exactly(config, tmp_path, refusal):
    joined, whole, resumed = joined_config(config, tmp_path, (0, 1)), tmp_path / "whole", tmp_path / "resumed"
    run("train", joined, "--work-dir", whole)
    stored = torch.load(whole / "model.pth")
    assert torch.load(whole / "epoch_2.pth")["meta"]["iter"] == 8
    assert (stored["input_size"], stored["fixed_cameras"]) == ([48, 80], False)
    assert 0.05 <= stored["score_threshold"] <= 0.95
    run("train", joined, "--work-dir", resumed, "--resume", whole / "epoch_1.pth")
    torch.testing.assert_close(weights(resumed / "model.pth"), stored["state_dict"], rtol=0, atol=0)
    assert "each on its own" in refusal("test", joined, whole / "model.pth", "--work-dir", whole)


def test_sites_of_different_sizes_share_batches_and_a_validation(config, tmp_path, refusal):
    joined, mine = joined_config(config, tmp_path, (0, 1)), tmp_path / "mine.py"
    mine.write_text(f"_base_ = [{str(joined)!r}, '_base_/validation.py']")
    options = "train_dataloader.batch_size=2", "val_dataloader.batch_size=2", "validation.held_out=0.5"
    command = "train", mine, "--work-dir", tmp_path, "--cfg-options", *options
    run(*command)
    assert torch.load(tmp_path / "epoch_2.pth")["meta"]["iter"] == 2
    last = json.loads(next(tmp_path.glob("*/vis_data/scalars.json")).read_text().splitlines()[-1])
    assert last["bev/TP"] + last["bev/FN"] == 6
    assert "several folders" in refusal(*command, "--data-root", tmp_path / "site0")
    assert "same input_size" in refusal(*command, "train_dataloader.dataset.datasets.0.input_size=[32,64]")


def test_another_dataset_is_tested_at_the_size_that_the_model_was_trained_at(config, trained, tmp_path):
    site = write_site(tmp_path / "site", cameras=2, frames=4, size=(48, 80), video=False)
    other = tmp_path / "other.py"
    other.write_text(f"""
_base_ = {str(config)!r}
from_scene = dict(samples=10)
model = dict(view_transformer=dict(cell="auto"))
train_dataloader = test_dataloader = dict(dataset=dict(type="SceneDataset", input_size="auto"))
""")
    run("test", other, trained / "model.pth", "--data-root", site.path, "--work-dir", tmp_path / "scene")
    loaders = "train_dataloader = test_dataloader = dict(dataset=dict(input_size=(64, 64)))"
    other.write_text(f"_base_ = {str(config)!r}\n{loaders}")
    run("test", other, trained / "model.pth", "--work-dir", tmp_path / "benchmark")
    for name in ("scene", "benchmark"):
        used = load_config(next((tmp_path / name).glob("*/config.py")))
        assert (*used.test_dataloader.dataset.input_size, used.model.view_transformer.cell) == (96, 160, 0.2)
        assert "bev/MODA" in json.loads((tmp_path / name / "metrics.json").read_text())


def test_two_recordings_of_one_site_keep_its_cameras(config, tmp_path):
    train(
        load_config(joined_config(config, tmp_path, (0, 0)), {"train_cfg.max_epochs": 1}, work_dir=tmp_path)
    )
    assert torch.load(tmp_path / "model.pth")["fixed_cameras"]


def other_dataset(scene, folder, moved_camera=False):
    """The same site with other labels."""
    shutil.copytree(scene, folder)
    (folder / "annotations_positions/00000100.json").write_text("[]")
    site = json.loads((folder / "site.json").read_text())
    site["cameras"][0]["world2cam"][0][3] += moved_camera
    (folder / "site.json").write_text(json.dumps(site))
    return folder


def chosen_threshold(folder):
    (line,) = (
        line for line in next(folder.glob("*/*.log")).read_text().splitlines() if "Score threshold" in line
    )
    return line.partition("Score threshold")[2]


def test_an_early_checkpoint_takes_no_threshold_from_another_dataset(
    config, scene, trained, tmp_path, refusal
):
    other, test = other_dataset(scene, tmp_path / "other"), ("test", config, trained / "epoch_11.pth")
    option = f"test_dataloader.dataset.data_root={other}"
    assert "test_dataloader.dataset.data_root" in refusal(*test, "--work-dir", tmp_path, "--data-root", other)
    run(*test, "--work-dir", tmp_path / "own", "--data-root", shutil.copytree(scene, tmp_path / "moved"))
    run(*test, "--work-dir", tmp_path / "apart", "--cfg-options", option)
    assert chosen_threshold(tmp_path / "apart") == chosen_threshold(tmp_path / "own")
    run(*test, "--work-dir", tmp_path, "--data-root", other, "--cfg-options", "model.score_threshold=0.3")
    assert "bev/MODA" in json.loads((tmp_path / "metrics.json").read_text())


@pytest.mark.parametrize("same_site", [True, False])
def test_a_checkpoint_with_no_digest_of_its_labels_is_judged_by_its_cameras(
    same_site, config, scene, trained, tmp_path, refusal
):
    stored = torch.load(trained / "epoch_11.pth")
    stored.pop("labels_digest", None)
    torch.save(stored, tmp_path / "old.pth")
    test = "test", config, tmp_path / "old.pth", "--work-dir", tmp_path
    if same_site:
        run(*test)
        assert "training frames" in chosen_threshold(tmp_path)
    else:
        assert "other frames" in refusal(*test, "--data-root", other_dataset(scene, tmp_path / "other", True))
