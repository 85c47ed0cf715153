"""`model.pth` and training checkpoints: tensors and plain data only. docs/formats.md lists the keys."""

import io
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ..errors import InputError
from ..files import replacing
from ..models.weights import read_weights_file

FORMAT_VERSION = 1


def write_checkpoint(path: Path, content: Mapping[str, Any]) -> None:
    saved = io.BytesIO()  # straight into a file, PyTorch would hide a full disk behind an error of its own
    torch.save(plain(content), saved)
    with replacing(path) as draft:
        draft.write_bytes(saved.getbuffer())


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
    if not _is_intact(path):
        raise InputError(f"{path} is damaged: its checksums do not match. Copy it again.")
    return checkpoint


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


def plain(value: Any) -> Any:
    """As `weights_only` loading accepts it. Methods, which some schedulers keep, are left out."""
    if isinstance(value, type):  # a part given by its class
        return value.__name__
    if isinstance(value, Mapping):
        return {
            key: plain(item) for key, item in value.items() if isinstance(item, type) or not callable(item)
        }
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    return value.detach().cpu() if isinstance(value, torch.Tensor) else value
