import json

import numpy as np
import pytest
import torch
from mmengine import Config

from bev_plugins.datasets import RenderedDataset
from bev_plugins.engine.config import config_text, load_config
from bev_plugins.engine.dataset_wrappers import unwrapped
from bev_plugins.registry import DATASETS, RUNNERS
from tests.helpers import CHECKOUT, run


@pytest.fixture
def validated(config, tmp_path):
    path = tmp_path / "validated.py"
    path.write_text(f"_base_ = [{str(config)!r}, '_base_/validation.py']")
    return path


def frames(dataset):
    return [record["frame"] for each in unwrapped(dataset) for record in each.data_list]


def test_the_three_splits_share_no_frame_whichever_frames_are_chosen(scene):
    rng = np.random.default_rng(0)
    for share in rng.uniform(0.05, 0.5, 5):
        train, val, test = (
            frames(RenderedDataset(str(scene), split, (96, 160), held_out=share))
            for split in ("train", "val", "test")
        )
        assert train + val + test == list(range(0, 235, 5))
        assert abs(len(val) - 40 * share) <= 0.5 and test[0] == 200
        stop = rng.integers(val[0] + 1, 200)
        chosen = RenderedDataset(str(scene), "val", (96, 160), frames=f"50:{stop}", held_out=share)
        assert frames(chosen) == [frame for frame in val if frame < stop]


def test_the_base_keeps_the_best_epoch_which_test_scores_the_same(validated, trained, tmp_path):
    options = "--work-dir", tmp_path, "--cfg-options", "train_dataloader.dataset.frames=165:"
    run("train", validated, *options, f"load_from={trained / 'model.pth'}", "optim_wrapper.optimizer.lr=1e-3")
    (log,), (best,) = tmp_path.glob("*/vis_data/scalars.json"), tmp_path.glob("best_bev_MODA_epoch_*.pth")
    scores = [row for row in map(json.loads, log.read_text().splitlines()) if "bev/MODA" in row]
    wanted = max(scores, key=lambda row: row["bev/MODA"])
    assert len(scores) == 2 and wanted["bev/TP"] > 0
    assert torch.load(best)["meta"]["iter"] == 3 * wanted["step"]  # frames 165, 170 and 175
    last = torch.load(tmp_path / "model.pth")
    assert last["backgrounds"] and all(
        torch.load(best)[key] == last[key] for key in ("backgrounds", "darkest")
    )
    run("test", validated, best, *options, "test_dataloader.dataset.split=val")
    tested = json.loads((tmp_path / "metrics.json").read_text())
    assert tested["bev/TP"] + tested["bev/FN"] == wanted["bev/TP"] + wanted["bev/FN"]
    assert tested["bev/MODP"] == pytest.approx(wanted["bev/MODP"], abs=5)  # the frozen model rounds otherwise


def test_the_base_works_by_its_path_and_in_a_printed_config(config, validated, tmp_path):
    (printed := tmp_path / "printed.py").write_text(config_text(load_config(validated)))
    validated.write_text(f"_base_ = [{str(config)!r}, {str(CHECKOUT / 'configs/_base_/validation.py')!r}]")
    for path in (printed, validated):
        cfg = Config.fromfile(path)
        cfg.work_dir = str(tmp_path)
        used = RUNNERS.build(cfg).cfg
        assert frames(DATASETS.build(used.val_dataloader.dataset)) == [180, 185, 190, 195]
        assert frames(DATASETS.build(used.train_dataloader.dataset))[-1] == 175
        assert used.default_hooks.checkpoint.save_best == "bev/MODA"


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("val_dataloader.dataset.split=train", "both have"),
        ("val_dataloader.dataset.split=test", "test frames"),
        ("validation.held_out=10", "a share"),
        ("validation.held_out=0.001", "no frame left for validation"),
        ("validation.share=0.2", "held_out"),
        ("validation.save_best=MODA", "bev/MODA"),
    ],
)
def test_a_validation_that_cannot_work_is_refused(option, cause, validated, tmp_path, refusal):
    options = "--cfg-options", "train_dataloader.dataset.indices=1", option
    assert cause in refusal("train", validated, "--work-dir", tmp_path, *options)


def test_the_option_alone_names_the_base(config, refusal):
    assert "_base_/validation.py" in refusal(
        "print_config", config, "--cfg-options", "validation.held_out=0.2"
    )
