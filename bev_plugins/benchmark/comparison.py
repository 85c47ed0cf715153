"""A config, its baseline and its export, timed one after another on the same work."""

import multiprocessing
import os
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from copy import deepcopy
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from mmengine import Config

from ..engine.config import load_config
from ..engine.dataset_wrappers import first_dataset_config
from ..models.precision import default_device, device_name, in_bfloat16
from . import trials
from .workload import Workload


def compare(
    cfg: Config, load: Workload, seconds: float, parts: set[str], export: str | None
) -> dict[str, Any]:
    """The figures that docs/speed.md lists. `parts` may hold "training" and "baseline"."""
    published = baseline_of(cfg)
    for each in (cfg, published):
        if export and "pose_net" in each.model:  # an export has its camera given, so all do the same work
            each.model.camera = "given"
    low = in_bfloat16(cfg.model.get("precision", "auto"), default_device())
    figures = {
        "config": Path(cfg.filename).stem,
        "device": device_name(),
        "precision": "bfloat16" if low else "float32",
        "cameras": len(load.cameras),
        "people": len(load.crowds[0].positions),
        **_time_model(cfg, load, seconds, "training" in parts, baseline=False),
    }
    around = trials.time_around_model(load, seconds / 10)
    figures["stages_ms"] = {
        "decode": around["decode"],
        **figures["stages_ms"],
        "tracking": around["tracking"],
    }
    if export:
        with TemporaryDirectory() as folder:
            path = Path(folder, "model.onnx")
            _alone(trials.export, cfg, load, path, export == "int8")
            figures["export"] = {"precision": export, **_alone(trials.time_export, cfg, load, path, seconds)}
    if "baseline" in parts:
        timed = _time_model(published, load, seconds, "training" in parts, baseline=True)
        figures["baseline"] = {"config": Path(published.filename).stem, "precision": "float32", **timed}
    return figures


def baseline_of(cfg: Config) -> Config:
    """The config that `published` names, or else this one. For other footage, at this input size."""
    if "published" not in cfg:
        return deepcopy(cfg)
    published, reader = load_config(cfg.published), first_dataset_config(cfg.test_dataloader)
    if first_dataset_config(published.test_dataloader)["type"] == reader["type"]:
        return published
    return load_config(cfg.published, {"dataset.input_size": reader["input_size"]})


def _time_model(cfg: Config, load: Workload, seconds: float, train: bool, baseline: bool) -> dict[str, Any]:
    alone = partial(_alone, small_pages=baseline)
    figures = alone(trials.time_prediction, cfg, load, seconds, baseline)
    return figures | (alone(trials.time_training, cfg, load, seconds, baseline) if train else {})


def _alone(work: Callable[..., Any], *arguments: Any, small_pages: bool = False) -> Any:
    """In a process of its own. With `small_pages` that has no huge pages, as by PyTorch's default."""
    start = partial(os.putenv, "THP_MEM_ALLOC_ENABLE", "0") if small_pages else None
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), start) as pool:
        return pool.submit(work, *arguments).result()
