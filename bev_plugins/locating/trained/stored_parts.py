"""Building the model that a file describes, without trusting the file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mmengine.model import BaseModel
from mmengine.registry import DefaultScope, Registry

from ...errors import InputError
from ...registry import MODELS, TASK_UTILS

# Among upstream's other parts are some that download files or execute configs.
UPSTREAM = ("mmdet.", "mmengine.", "mmcv.")
HARMLESS_LAYERS = (
    *(f"mmdet.models.{kind}." for kind in ("backbones", "necks", "layers", "losses")),
    "mmcv.cnn.",
)
DROPPED = ("init_cfg", "pretrained", "_scope_")
# Options that a file may still name. They only ever affected training.
RETIRED = {
    "ConditionalDecoder": ("dropout",),
    "HeatmapFocalLoss": ("alpha", "beta"),
    "OccupancyHead": ("sigma",),
    "OccupancyViewHead": ("sigma",),
    "ProposalDecoder": ("sigma",),
    "ShadowTransformer": ("dropout",),
    "TransformerMapEncoder": ("dropout",),
    "ViewHead": ("sigma", "loss_weight"),
}
SCOPE = "bev_plugins"


class _ClosedRegistry(Registry):
    """MMEngine's own registry imports any name that it does not have."""

    def get(self, key: str) -> Any:
        return _registered().get(key.removeprefix("mmdet."))


# While SCOPE is the default, every look-up goes to these, also those inside MMCV's layers.
for parent in (MODELS, TASK_UTILS):
    _ClosedRegistry(parent.name, parent=parent, scope=SCOPE)


def build_stored(model: Mapping[str, Any], path: Path) -> Any:
    """The detector, with random weights. Nothing is imported or downloaded."""
    vetted = _vetted(model, path)
    try:
        with DefaultScope.overwrite_default_scope(SCOPE):
            detector = MODELS.build(vetted)
    except InputError:
        raise
    except Exception as error:  # a constructor can raise anything
        raise InputError(f"{path} describes no working model ({error!r}). Copy it again.") from None
    if not isinstance(detector, BaseModel):
        raise InputError(f"{path} describes no detector. Give a file that `bev-plugins train` wrote.")
    return detector


def _vetted(node: Any, path: Path) -> Any:
    if isinstance(node, Mapping):
        if "type" in node:
            _require_harmless(str(node["type"]), path)
        dropped = (*DROPPED, *RETIRED.get(str(node.get("type")), ()))
        return {_vetted(key, path): _vetted(value, path) for key, value in node.items() if key not in dropped}
    if isinstance(node, list | tuple):
        return [_vetted(item, path) for item in node]
    if isinstance(node, str):
        # Layers look up other options too, as ConvModule does its `padding_mode`, and call what they find.
        if "." in node or node in _registered():
            _require_harmless(node, path)
    elif not isinstance(node, int | float | None):
        raise InputError(f"{path} describes its model with more than plain data. Train it again.")
    return node


def _registered() -> dict[str, Any]:
    """By name alone: `MODELS.get` would import whatever a dotted name asks for."""
    return {**MODELS.root.module_dict, **TASK_UTILS.module_dict, **MODELS.module_dict}


def _require_harmless(name: str, path: Path) -> None:
    part = _registered().get(name.removeprefix("mmdet."))
    if part is None or (
        part.__module__.startswith(UPSTREAM) and not part.__module__.startswith(HARMLESS_LAYERS)
    ):
        raise InputError(
            f"{path} needs the part {name!r}, which is not among the registered layers. "
            "If you trust it, import its module first, as with --import MODULE."
        )
