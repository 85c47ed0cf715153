"""From a checkpoint of the original authors' code to a `model.pth` that computes the same."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any, NamedTuple

import torch
from mmengine import Config
from mmengine.registry import init_default_scope
from torch import Tensor

from ..datasets.rigs import known_rig
from ..errors import InputError
from ..geometry import Camera, Ground
from ..models.authors_weights import renamed, transpose_ground
from ..models.weights import differences, load_strictly, read_weights_file
from ..registry import DATASETS, MODELS
from .checkpoint import FORMAT_VERSION, describe_site, write_checkpoint
from .config import shipped_configs
from .dataset_wrappers import first_dataset_config
from .running_model import cameras_of


class Method(NamedTuple):
    """One of the authors' models.

    Attributes:
        config: The start of its configs' names.
        marks: Weights that tell it from the methods after it.
        threshold: The authors' own.
    """

    name: str
    config: str
    marks: tuple[str, ...]
    threshold: float


OCCUPANCY, OFFSETS, TRANSFORMER = "head.occupancy.weight", "head.offset.weight", "encoder.camera_codes"
SOFT_SELECTION, HAM = "attention.logits.0.weight", "attention.spatial_gates.convs.0.weight"
METHODS = (
    Method("SHOT", "shot", (OCCUPANCY, SOFT_SELECTION), 0.4),
    Method("MVDet", "mvdet", (OCCUPANCY,), 0.4),
    Method("Booster-SHOT + Tr", "booster_shot_tr", (HAM, TRANSFORMER), 0.5),
    Method("Booster-SHOT", "booster_shot", (HAM,), 0.5),
    Method("Booster-SHOT without attention", "booster_shot_no_attention", (SOFT_SELECTION,), 0.5),
    Method("MVDeTr", "mvdetr", (OFFSETS,), 0.6),
)
DATASETS_BY_CAMERAS = {7: "wildtrack", 6: "multiviewx", 4: "terrace"}


def convert(path: Path, cfg: Config, out: Path, align_corners: bool = False) -> str:
    """Writes `out`, and returns the method's name.

    The file has only weights. The config must give the input size, the cell and the planes' heights.

    Args:
        align_corners: Whether the kornia that trained it did so in its warp.
    """
    init_default_scope(cfg.default_scope)
    weights, method = _read(path)
    model = _as_released(cfg.model, align_corners)
    detector = MODELS.build(model)
    if getattr(detector, "view_head", None) is None:
        weights = {name: value for name, value in weights.items() if not name.startswith("view_head.")}
    weights["chosen_threshold"] = torch.tensor(method.threshold)
    if faults := differences(detector, weights):
        raise InputError(_advice(path, cfg, method, weights, faults[0]))
    load_strictly(detector, weights, path)
    reader = first_dataset_config(cfg.test_dataloader)
    if reader["type"] == "WildtrackDataset":
        transpose_ground(detector)
    cameras, ground = _site(reader, cfg)
    if len(cameras) != detector.encoder.num_views:
        raise InputError(_advice(path, cfg, method, weights, f"the dataset has {len(cameras)}"))
    content = {
        "format_version": FORMAT_VERSION,
        "converted_from": method.name,
        "state_dict": detector.state_dict(),
        "model": model,
        "score_threshold": detector.score_threshold,
        # MVDet and SHOT shrink their images with Pillow.
        **describe_site(reader["input_size"], cameras, ground, antialias=OCCUPANCY in weights),
    }
    write_checkpoint(out, content)
    return method.name


def _read(path: Path) -> tuple[dict[str, Tensor], Method]:
    theirs = read_weights_file(path)
    if "format_version" in theirs:
        raise InputError(f"{path} is already a bev_plugins model. Give it to `test` or `predict` as it is.")
    if all(isinstance(name, str) and isinstance(value, Tensor) for name, value in theirs.items()):
        weights = renamed(theirs)
        for method in METHODS:
            if all(mark in weights and mark not in theirs for mark in method.marks):
                return weights, method
    raise InputError(
        f"{path} is not a checkpoint of MVDet, SHOT, MVDeTr or Booster-SHOT. "
        "Give the MultiviewDetector.pth that their code saves."
    )


def _as_released(model: Any, align_corners: bool) -> Any:
    """The model's config, with the conventions of the authors' code."""
    model = deepcopy(model)
    model.precision = "float32"
    if model.get("view_transformer"):
        model.view_transformer.warp = "released_aligned" if align_corners else "released"
    if (model.get("attention") or {}).get("type") == "HAMNeck":
        model.attention.gate = "released"
    if (model.get("head") or {}).get("type") == "OccupancyHead":
        model.head.place_in_cell = 0.0
    return model


def _site(reader: Mapping[str, Any], cfg: Config) -> tuple[Sequence[Camera], Ground]:
    """A benchmark's is known without its files, unless the user named a folder."""
    named = any(key.endswith(".data_root") for key in cfg.get("given_options", ()))
    if not named and not Path(reader["data_root"]).exists() and (rig := known_rig(reader["type"])):
        return rig
    dataset = DATASETS.build(reader)
    return cameras_of(dataset), dataset.get_data_info(0)["ground"]


def _advice(path: Path, cfg: Config, method: Method, weights: Mapping[str, Tensor], fault: str) -> str:
    """Why the weights do not fit, and which config they are for."""
    cameras, given = _count_cameras(weights), Path(cfg.filename).stem
    held = f"{path} holds {method.name} for {cameras} cameras"
    named = [f"{method.config}_{DATASETS_BY_CAMERAS.get(cameras)}", method.config]
    fitting = next((name for name in named if name in shipped_configs()), None)
    if fitting is None:
        return f"{held}. Build a config on {named[-1]}_terrace, with model.encoder.num_views={cameras}."
    if fitting != given:
        return f"{held}, which does not fit {given}. Use the config {fitting}."
    return f"{held}, but not as {given} has it: {fault}. Give the settings that it had with --cfg-options."


def _count_cameras(weights: Mapping[str, Tensor]) -> int:
    if TRANSFORMER in weights:
        return len(weights[TRANSFORMER])
    # The first joint layer reads two coordinate maps, and each camera's channels from the last of these.
    before = ("backbone.layer4.1.bn2.bias", "reducer.2.bias", "encoder.per_view.0.bias")
    widths = [512, *(len(weights[name]) for name in before if name in weights)]
    joint = weights.get("encoder.joint.0.0.weight")
    return 0 if joint is None else joint.shape[1] // widths[-1]
