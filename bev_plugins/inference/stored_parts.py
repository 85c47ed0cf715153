"""Building the model that a file describes, without trusting the file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mmengine.registry import DefaultScope

from ..errors import InputError
from ..registry import MODELS, TASK_UTILS

# Among upstream's other parts are some that download files or execute configs.
UPSTREAM = ("mmdet.", "mmengine.", "mmcv.")
PLAIN_LAYERS = (
    *(f"mmdet.models.{kind}." for kind in ("backbones", "necks", "layers", "losses")),
    "mmcv.cnn.",
)


def build_stored(model: Mapping[str, Any], path: Path) -> Any:
    """The detector, with random weights. Nothing is imported or downloaded."""
    vetted = _vetted(model, path)
    try:
        with DefaultScope.overwrite_default_scope("mmdet"):
            return MODELS.build(vetted)
    except (ArithmeticError, AssertionError, AttributeError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"{path} describes no working model ({error!r}). Copy it again.") from None


def _vetted(node: Any, path: Path) -> Any:
    if isinstance(node, list | tuple):
        return [_vetted(item, path) for item in node]
    if not isinstance(node, Mapping):
        return node
    if "type" in node and not _is_harmless(str(node["type"])):
        raise InputError(
            f"{path} needs the part '{node['type']}', which is not among the registered layers. "
            "If you trust it, import its module first, as with --import MODULE."
        )
    dropped = ("init_cfg", "pretrained", "_scope_")
    return {key: _vetted(value, path) for key, value in node.items() if key not in dropped}


def _is_harmless(name: str) -> bool:
    # By name alone: `MODELS.get` would import whatever a dotted name asks for.
    part = {**MODELS.root.module_dict, **TASK_UTILS.module_dict, **MODELS.module_dict}.get(
        name.removeprefix("mmdet.")
    )
    return part is not None and (
        part.__module__.startswith(PLAIN_LAYERS) or not part.__module__.startswith(UPSTREAM)
    )
