"""`model.pth` and training checkpoints: tensors and plain data only. docs/formats.md lists the keys."""

import inspect
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from mmengine import Config
from mmengine.hooks import EMAHook
from mmengine.model import is_model_wrapper
from mmengine.runner import Runner

from ..errors import InputError
from ..files import replacing
from ..models.weights import read_weights_file
from ..registry import MODELS
from .config_check import dataset_readers

FORMAT_VERSION = 1

# Model options that leave the meaning of the weights alone.
FREE_OPTIONS = {
    *(
        "init_cfg",
        "precision",
        "score_threshold",
        "nms_radius",
        "norm_eval",
        "frozen_stages",
        "with_cp",
        "zero_init_residual",
    ),
    *("view_head", "loss_heatmap", "sigma", "offset_radius", "prior_logit", "assigner", "suppression"),
    *("loss_score", "point_weight", "plain_last_layer", "pitch_weight", "height_weight", "true_pose_epochs"),
    *("dropout", "num_queries", "camera"),
}


def detector_of(runner: Runner) -> Any:
    return runner.model.module if is_model_wrapper(runner.model) else runner.model


def describe_model(runner: Runner) -> dict[str, Any]:
    """The content of `model.pth`."""
    detector, dataset = detector_of(runner), runner.train_dataloader.dataset
    record = dataset.get_data_info(0)
    cameras = dataset.metainfo.get("cameras") or [view.camera for view in record["views"]]
    return {
        "format_version": FORMAT_VERSION,
        "state_dict": detector.state_dict(),
        "model": runner.cfg.model,
        "score_threshold": None if detector.needs_threshold else detector.score_threshold,
        "input_size": dataset.metainfo["input_size"],
        "cameras": [camera.to_dict() for camera in cameras],
        "ground": asdict(record["ground"]),
    }


def write_checkpoint(path: Path, content: Mapping[str, Any]) -> None:
    with replacing(path) as draft, draft.open("wb") as file:
        torch.save(_plain(content), file)


def read_checkpoint(path: Path) -> dict[str, Any]:
    checkpoint = read_weights_file(path)
    version = checkpoint.get("format_version")
    if not isinstance(version, int) or not all(
        isinstance(checkpoint.get(key), dict) for key in ("state_dict", "model")
    ):
        raise InputError(f"{path} holds another model's weights. Give a file that `bev-plugins train` wrote.")
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path} has format {version}, newer than this bev_plugins reads. Upgrade the package."
        )
    return checkpoint


def numbered_checkpoints(folder: Path, unit: str) -> dict[int, Path]:
    """The folder's `UNIT_N.pth` files, by N."""
    numbers = {path: path.stem.removeprefix(f"{unit}_") for path in folder.glob(f"{unit}_*.pth")}
    return {int(number): path for path, number in numbers.items() if number.isdecimal()}


def check_same_model(path: Path, checkpoint: Mapping[str, Any], cfg: Config) -> None:
    """Weights can fit a model that they were not trained in, as with other plane heights."""
    trained, configured = (dict(_options(model, "model")) for model in (checkpoint["model"], cfg.model))
    reader, *_ = dataset_readers(cfg.train_dataloader.dataset).values()
    trained["dataset.input_size"] = checkpoint.get("input_size")
    configured["dataset.input_size"] = _plain(reader.get("input_size"))
    for key in trained | configured:
        if trained.get(key) != configured.get(key):
            then, now = (str(options.get(key)).replace(" ", "") for options in (trained, configured))
            raise InputError(
                f"{path} holds another model's weights: it was trained with {key}={then}, not {now}. "
                "Use its own config, or add that to --cfg-options."
            )


def _options(node: Any, path: str) -> Iterator[tuple[str, Any]]:
    """Each dotted option that matters, with the defaults of those that a part was not given."""
    if not isinstance(node, Mapping):
        yield path, _plain(node)
        return
    # By name alone: `MODELS.get` would import whatever a file's dotted type asks for.
    part = MODELS.module_dict.get(str(node.get("type")))
    parameters = inspect.signature(part).parameters.values() if part else ()
    defaults = {each.name: each.default for each in parameters if each.default is not each.empty}
    for key, value in {**defaults, **node}.items():
        if key not in FREE_OPTIONS:
            yield from _options(value, f"{path}.{key}")


@contextmanager
def averaged_weights(runner: Runner) -> Iterator[None]:
    """Puts an `EMAHook`'s weights, which are the ones to keep, into the model for a while."""
    swaps = [hook._swap_ema_parameters for hook in runner.hooks if isinstance(hook, EMAHook)]
    with ExitStack() as stack:
        for swap in swaps:
            swap()
            stack.callback(swap)
        yield


def _plain(value: Any) -> Any:
    """As `weights_only` loading accepts it. Methods, which some schedulers keep, are left out."""
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items() if not callable(item)}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    return value.detach().cpu() if isinstance(value, torch.Tensor) else value
