"""Running an ONNX file that `bev-plugins export` wrote. docs/formats.md describes it."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor

from ...errors import InputError, require_extra
from ...geometry import Camera
from ...models.detectors.base import Rig
from .predictor import Predictor

METADATA_KEY = "bev_plugins"
CHECKSUM_KEY, BLANK_CHECKSUM = "sha256", "the checksum goes here".ljust(64, ".")
ONNX_FORMAT_VERSION = 1
AGAIN = "Export it again with --scene, or predict with its model.pth."
SESSION_OPTIONS = {
    "session.intra_op.allow_spinning": "0",  # the decoders need the cores
    "session.x64quantprecision": "1",  # a file whose weights use all 8 bits would overflow without VNNI
}


def sealed(content: bytes) -> bytes:
    """A file's bytes, with their own digest in place of `BLANK_CHECKSUM`."""
    return content.replace(BLANK_CHECKSUM.encode(), hashlib.sha256(content).hexdigest().encode())


class OnnxNetwork:
    """The file's graph on ONNX Runtime, and its `description`."""

    def __init__(self, path: Path) -> None:
        runtime = require_extra("onnxruntime", "onnx")
        options = runtime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = torch.get_num_threads(), 4
        for key, value in SESSION_OPTIONS.items():
            options.add_session_config_entry(key, value)
        self.path, content = path, path.read_bytes()
        broken = InputError(f"{path} is not a whole file from `bev-plugins export`. Export again.")
        try:
            self.session = runtime.InferenceSession(content, options, ["CPUExecutionProvider"])
            metadata = self.session.get_modelmeta().custom_metadata_map
            self.description = json.loads(metadata[METADATA_KEY])
            version = int(self.description["format_version"])
        except Exception:  # the runtime's errors share no base class
            raise broken from None
        if version > ONNX_FORMAT_VERSION:
            raise InputError(
                f"{path} has format {version}, newer than this bev_plugins. Upgrade the package."
            )
        checksum = metadata.get(CHECKSUM_KEY)
        altered = checksum and sealed(content.replace(checksum.encode(), BLANK_CHECKSUM.encode())) != content
        if altered or not self._is_described():
            raise broken
        self.shapes = {each.name: each.shape for each in self.session.get_overridable_initializers()}

    def _is_described(self) -> bool:
        match self.description:
            case {
                "model": {},
                "score_threshold": float(),
                "feature_size": [int(), int()],
                "input_size": size,
            }:
                return any(each.shape[1:3] == size for each in self.session.get_inputs())
        return False

    def __call__(self, images: Tensor, rig: Rig) -> Sequence[Tensor]:
        if any(list(rig[name].shape) != shape for name, shape in self.shapes.items()):
            raise InputError(f"{self.path} was exported for a ground of another size. {AGAIN}")
        feed = {"images": images.numpy(), **{name: rig[name].numpy() for name in self.shapes}}
        return [torch.from_numpy(output) for output in self.session.run(None, feed)]


class ExportedPredictor(Predictor):
    """Follows a new calibration, and fewer cameras. The sizes of its graph are fixed."""

    @property
    def fewest_views(self) -> int:
        return len(self.cameras)

    def arrange(self, cameras: Sequence[Camera]) -> tuple[Camera, ...]:
        arranged = super().arrange(cameras)
        if len(arranged) > len(self.cameras):
            raise InputError(
                f"{self.name} was exported for {len(self.cameras)} cameras, not {len(arranged)}. {AGAIN}"
            )
        return arranged
