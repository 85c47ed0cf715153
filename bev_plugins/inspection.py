"""Looking into a config: its samples as the model gets them, and Figures 4 to 9 of Booster-SHOT's paper."""

import json
from collections import defaultdict
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
from mmengine import Config
from mmengine.dataset import pseudo_collate
from mmengine.registry import init_default_scope

from .datasets import SeededSampler
from .engine.checkpoint import check_same_model, read_checkpoint, with_kept_options
from .errors import InputError
from .evaluation.result_files import picture_name
from .files import write_text
from .frames import spread_evenly
from .images import write_image
from .locating.trained.loading import read_model
from .models.ham import HAMTrace, trace_ham
from .registry import DATASETS
from .visualization.attention import draw_maps, draw_selection
from .visualization.samples import draw_inputs


def draw_samples(cfg: Config, split: str, count: int, folder: Path) -> None:
    """Draws the first `count` samples of an epoch, with the ground grid and the labels."""
    init_default_scope(cfg.default_scope)
    dataset = DATASETS.build(cfg[f"{split}_dataloader"].dataset)
    indices = list(islice(SeededSampler(dataset, seed=cfg.randomness.seed), max(count, 0)))
    several = len({dataset.get_data_info(index)["sequence"] for index in indices}) > 1
    for index in indices:
        item = dataset[index]
        sample = item["data_samples"]
        picture = draw_inputs(item["inputs"].permute(0, 2, 3, 1).numpy(), sample)
        write_image(folder / picture_name(sample.sequence, sample.frame, several), picture)


def analyse_attention(cfg: Config, checkpoint: Path, folder: Path, count: int) -> None:
    """Draws `count` evenly spread test frames, and counts the chosen channels over all of them."""
    cfg, detector = _load_detector(cfg, checkpoint)
    dataset = DATASETS.build(cfg.test_dataloader.dataset)
    heights = detector.view_transformer.heights
    planes = [f"{height:g} m" for height in heights]
    drawn = spread_evenly(range(len(dataset)), count)
    several = len({dataset.get_data_info(index)["sequence"] for index in drawn}) > 1
    chooses = detector.attention.channel_gate and len(planes) > 1
    choices = defaultdict(list)
    for index in range(len(dataset)) if chooses else drawn:
        item = dataset[index]
        sample, trace = item["data_samples"], _trace(detector, item)
        if trace.chosen is not None:
            for view, chosen in zip(sample.views, trace.chosen, strict=True):
                choices[view.camera.name].append(chosen)
        if index in drawn:
            _draw(item, trace, planes, folder, picture_name(sample.sequence, sample.frame, several))
    if chooses:
        shares = {name: np.mean(frames, 0) for name, frames in choices.items()}
        write_image(folder / "selection.png", draw_selection(shares, planes))
        cameras = {name: share.round(4).tolist() for name, share in shares.items()}
        write_text(folder / "selection.json", json.dumps({"heights": heights, "shares": cameras}) + "\n")


def _load_detector(cfg: Config, checkpoint: Path) -> tuple[Config, Any]:
    init_default_scope(cfg.default_scope)
    if (cfg.model.get("attention") or {}).get("type") != "HAMNeck":
        raise InputError(f"{cfg.filename} has no HAMNeck to look into. Use a booster_shot or a _ham config.")
    stored = read_checkpoint(checkpoint)
    cfg = with_kept_options(cfg, stored)
    check_same_model(checkpoint, stored, cfg)
    return cfg, read_model(checkpoint, stored=stored).detector


@torch.no_grad()
def _trace(detector: Any, item: dict[str, Any]) -> HAMTrace:
    batch = detector.data_preprocessor(pseudo_collate([item]))
    features = detector.extract_feat(batch["inputs"]).float()
    content = detector.rig(batch["data_samples"], features.shape[2:], features.device)["content"]
    if detector.reducer:
        features = detector.reducer(features)
    return trace_ham(detector.attention, features, content, len(detector.view_transformer.heights))


def _draw(item: dict[str, Any], trace: HAMTrace, planes: list[str], folder: Path, name: str) -> None:
    images, views = item["inputs"].permute(0, 2, 3, 1).numpy(), item["data_samples"].views
    for kind, maps, titles in (
        ("features", trace.features, ["all channels"]),
        ("channels", trace.channels, planes),
        ("spatial", trace.spatial, planes),
    ):
        if maps is not None:
            write_image(folder / f"{kind}_{name}", draw_maps(images, views, maps, trace.content, titles))
