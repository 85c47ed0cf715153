"""Whether a checkpoint was trained in the model that a config describes."""

import inspect
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from mmengine import Config

from ..errors import InputError
from ..registry import MODELS
from .checkpoint import plain
from .dataset_wrappers import first_dataset_config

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


def check_same_model(path: Path, checkpoint: Mapping[str, Any], cfg: Config) -> None:
    """Weights can fit a model that they were not trained in, as with other plane heights."""
    trained, configured = (dict(_options(model, "model")) for model in (checkpoint["model"], cfg.model))
    reader = first_dataset_config(cfg.train_dataloader)
    trained["dataset.input_size"] = checkpoint.get("input_size")
    configured["dataset.input_size"] = plain(reader.get("input_size"))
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
        yield path, plain(node)
        return
    # By name alone: `MODELS.get` would import whatever a file's dotted type asks for.
    part = MODELS.module_dict.get(str(node.get("type")))
    parameters = inspect.signature(part).parameters.values() if part else ()
    defaults = {each.name: each.default for each in parameters if each.default is not each.empty}
    for key, value in {**defaults, **node}.items():
        if key not in FREE_OPTIONS:
            yield from _options(value, f"{path}.{key}")
