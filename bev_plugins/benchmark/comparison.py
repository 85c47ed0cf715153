"""A config, its baseline and its export, timed one after another on the same work."""

import multiprocessing
import os
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import torch
from mmengine import Config

from ..engine.config import load_config
from ..models.precision import has_bfloat16
from . import trials
from .workload import Workload, reader_of


def compare(
    cfg: Config, load: Workload, seconds: float, parts: set[str], export: str | None
) -> dict[str, Any]:
    """The figures that docs/speed.md lists. `parts` may hold "training" and "baseline"."""
    device = "cuda" if torch.cuda.is_available() else "cpu"
    in_bfloat16 = cfg.model.precision == "bfloat16" or (
        cfg.model.precision == "auto" and has_bfloat16(device)
    )
    figures = {
        "config": Path(cfg.filename).stem,
        "device": torch.cuda.get_device_name()
        if device == "cuda"
        else f"{torch.get_num_threads()} CPU threads",
        "precision": "bfloat16" if in_bfloat16 else "float32",
        "cameras": len(load.cameras),
        "people": len(load.crowds[0].positions),
        **_alone(trials.time_model, cfg, load, seconds, False, "training" in parts),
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
        published = baseline_of(cfg)
        with patch.dict(os.environ, THP_MEM_ALLOC_ENABLE="0"):  # as in a plain program
            timed = _alone(trials.time_model, published, load, seconds, True, "training" in parts)
        figures["baseline"] = {"config": Path(published.filename).stem, "precision": "float32", **timed}
    return figures


def baseline_of(cfg: Config) -> Config:
    """The config that `published` names, or else this one. For other footage, at this input size."""
    if "published" not in cfg:
        return cfg
    published, reader = load_config(cfg.published), reader_of(cfg)
    if reader_of(published)["type"] == reader["type"]:
        return published
    return load_config(cfg.published, {"dataset.input_size": reader["input_size"]})


def _alone(work: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()
