"""`model.pth` and training checkpoints: tensors and plain data only. docs/formats.md lists the keys."""

import inspect
import io
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from mmengine import Config
from mmengine.logging import print_log

from ..datasets.multiview import MultiviewDataset
from ..errors import InputError
from ..files import replacing
from ..geometry import Camera, Ground
from ..models.weights import read_weights_file
from ..registry import DATASETS, MODELS
from .dataset_wrappers import first_dataset_config, full_keys, option_at

FORMAT_VERSION = 1
# Model options that leave the meaning of the weights alone.
FREE_OPTIONS = {
    *("init_cfg", "precision", "score_threshold", "nms_radius"),
    *("norm_eval", "frozen_stages", "with_cp", "zero_init_residual", "pretrained", "drop_path_rate"),
    *("view_head", "loss_heatmap", "sigma", "offset_radius", "prior_logit", "assigner", "suppression"),
    *("loss_score", "point_weight", "plain_last_layer", "pitch_weight", "height_weight", "true_pose_epochs"),
    *("dropout", "num_queries", "camera"),
}
# Options that testing and resuming take from the weights' file, whatever the config file says.
KEPT_OPTIONS = (
    *("model.attention.gate", "model.view_transformer.warp"),
    *("model.head.place_in_cell", "dataset.antialias", "dataset.input_size"),
)


def describe_site(
    input_size: Sequence[int], cameras: Sequence[Camera], ground: Ground, antialias: bool
) -> dict[str, Any]:
    """What a `model.pth` and an ONNX export both store of the footage that they were made for."""
    return {
        "input_size": input_size,
        "antialias": antialias,
        "cameras": [each.to_dict() for each in cameras],
        "ground": asdict(ground),
    }


def write_checkpoint(path: Path, content: Mapping[str, Any]) -> None:
    saved = io.BytesIO()  # straight into a file, PyTorch would hide a full disk behind an error of its own
    torch.save(as_plain_data(content), saved)
    with replacing(path) as draft:
        draft.write_bytes(saved.getbuffer())


def read_checkpoint(path: Path) -> dict[str, Any]:
    checkpoint = read_weights_file(path)
    require_our_format(checkpoint, path)
    if not _is_intact(path):
        raise InputError(f"{path} is damaged: its checksums do not match. Copy it again.")
    return checkpoint


def require_our_format(checkpoint: Mapping[str, Any], path: object) -> None:
    version = checkpoint.get("format_version")
    if not isinstance(version, int) or not all(
        isinstance(checkpoint.get(key), dict) for key in ("state_dict", "model")
    ):
        raise InputError(f"{path} holds another model's weights. Give a file that `bev-plugins train` wrote.")
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path} has format {version}, newer than this bev_plugins reads. Upgrade the package."
        )


def _is_intact(path: Path) -> bool:
    """PyTorch writes a checksum for each tensor, but never reads it."""
    try:
        with zipfile.ZipFile(path) as archive:
            return archive.testzip() is None
    except Exception:  # a damaged header can raise anything
        return False


def numbered_checkpoints(folder: Path, unit: str) -> dict[int, Path]:
    """The folder's `UNIT_N.pth` files, by N."""
    numbers = {path: path.stem.removeprefix(f"{unit}_") for path in folder.glob(f"{unit}_*.pth")}
    return {int(number): path for path, number in numbers.items() if number.isdecimal()}


def as_plain_data(value: Any) -> Any:
    """As `weights_only` loading accepts it. Methods, which some schedulers keep, are left out."""
    if isinstance(value, type):  # a part given by its class
        return value.__name__
    if isinstance(value, Mapping):
        return {
            key: as_plain_data(item)
            for key, item in value.items()
            if isinstance(item, type) or not callable(item)
        }
    if isinstance(value, list | tuple):
        return [as_plain_data(item) for item in value]
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    return value.detach().cpu() if isinstance(value, torch.Tensor) else value


def with_kept_options(cfg: Config, checkpoint: Mapping[str, Any]) -> Config:
    """A copy with the checkpoint's `KEPT_OPTIONS`, except those that were given beside the config file.

    What the config leaves to the scene stays as it was trained, whichever scene this is.
    The authors' weights also get the authors' precision and rounding, and so their scores.
    """
    trained, configured = _trained_and_configured(checkpoint, cfg)
    shared = set(KEPT_OPTIONS) & trained.keys() & configured.keys()
    kept = {key: trained[key] for key in shared if trained[key] != configured[key]}
    for key in cfg.get("auto_options", ()):
        kept[key] = option_at(checkpoint, "input_size" if key.endswith("input_size") else key)
    if "converted_from" in checkpoint:
        kept["model.precision"] = "float32"
        if issubclass(DATASETS.get(first_dataset_config(cfg.test_dataloader)["type"]), MultiviewDataset):
            kept["dataset.round_down"] = True
    cfg = deepcopy(cfg)
    for key, value in kept.items():
        for full_key in set(full_keys(cfg, key)) - set(cfg.get("given_options", ())):
            if value is not None and value != as_plain_data(option_at(cfg, full_key)):
                print_log(f"The checkpoint sets {full_key}={value}.", "current")
                cfg.merge_from_dict({full_key: value})
    return cfg


def check_same_model(path: object, checkpoint: Mapping[str, Any], cfg: Config) -> None:
    """Weights can fit a model that they were not trained in, as with other plane heights."""
    trained, configured = _trained_and_configured(checkpoint, cfg)
    for key in trained | configured:
        if trained.get(key) != configured.get(key):
            then, now = (str(options.get(key)).replace(" ", "") for options in (trained, configured))
            raise InputError(
                f"{path} holds another model's weights: it was trained with {key}={then}, not {now}. "
                "Use its own config, or add that to --cfg-options."
            )


def _trained_and_configured(checkpoint: Mapping[str, Any], cfg: Config) -> tuple[dict[str, Any], ...]:
    trained, configured = (dict(_options(model, "model")) for model in (checkpoint["model"], cfg.model))
    reader = first_dataset_config(cfg.train_dataloader)
    trained["dataset.input_size"] = checkpoint.get("input_size")
    configured["dataset.input_size"] = as_plain_data(reader.get("input_size"))
    trained["dataset.antialias"] = checkpoint.get("antialias", False)
    configured["dataset.antialias"] = reader.get("antialias", False)
    return trained, configured


def _options(node: Any, path: str) -> Iterator[tuple[str, Any]]:
    """Each dotted option that matters, with the defaults of those that a part was not given."""
    if not isinstance(node, Mapping):
        yield path, as_plain_data(node)
        return
    # By name alone: `MODELS.get` would import whatever a file's dotted type asks for.
    part = MODELS.module_dict.get(str(node.get("type")))
    parameters = inspect.signature(part).parameters.values() if part else ()
    defaults = {each.name: each.default for each in parameters if each.default is not each.empty}
    for key, value in {**defaults, **node}.items():
        if key not in FREE_OPTIONS:
            yield from _options(value, f"{path}.{key}")
