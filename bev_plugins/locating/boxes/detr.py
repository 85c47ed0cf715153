"""People's boxes from DETR (Carion et al., 2020) with a ResNet-50, as Hugging Face stores it."""

import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import torch
from mmcv.cnn import fuse_conv_bn
from torch import Tensor, nn

from ...errors import InputError
from ...models.detectors.base import IMAGENET_MEAN, IMAGENET_STD
from ...models.encoders import layer_options, sine_positions, tokens
from ...models.precision import default_device, has_bfloat16
from ...models.weights import load_strictly, read_weights_file
from .conventions import LOWEST_SCORE

from mmdet.models.backbones import ResNet  # isort: skip
from mmdet.models.layers import MLP, DetrTransformerDecoder, DetrTransformerEncoder  # isort: skip

PERSON = 1  # COCO's class number
MEAN, DEVIATION = np.array([IMAGENET_MEAN, IMAGENET_STD], np.float32)

# From Hugging Face's names to those of MMDetection's layers, applied in this order.
RENAMES = (
    (r"^model\.(backbone\.)conv_encoder\.model\.|^model\.", r"\1"),
    (r"self_attn_layer_norm", "norms.0"),
    (r"encoder_attn_layer_norm|(?<=^encoder\.layers\.\d\.)final_layer_norm", "norms.1"),
    (r"final_layer_norm", "norms.2"),
    (r"self_attn\.", "self_attn.attn."),
    (r"encoder_attn\.", "cross_attn.attn."),
    (r"fc1", "ffn.layers.0.0"),
    (r"fc2", "ffn.layers.1"),
    (r"decoder\.layernorm", "decoder.post_norm"),
)


class PersonDetector(nn.Module):
    """Runs on the GPU if there is one, and in bfloat16 where the hardware has it."""

    def __init__(self, path: Path, device: str | None = None) -> None:
        super().__init__()
        layer = layer_options(256, num_heads=8, hidden=2048, dropout=0)
        both = {**layer, "cross_attn_cfg": layer["self_attn_cfg"]}
        self.backbone = ResNet(depth=50, out_indices=(3,))
        self.input_projection = nn.Conv2d(2048, 256, 1)
        self.encoder = DetrTransformerEncoder(6, layer)
        self.decoder = DetrTransformerDecoder(6, both, return_intermediate=False)
        self.query_position_embeddings = nn.Embedding(100, 256)
        self.class_labels_classifier = nn.Linear(256, 92)
        self.bbox_predictor = MLP(256, 256, 4, 3)
        try:
            load_strictly(self, _renamed(read_weights_file(path)), path)
        except InputError, KeyError:
            raise InputError(
                f"{path} is damaged, or is not DETR with a ResNet-50 and COCO's classes. Give any other "
                "model as its Hugging Face folder, as an ONNX file or as a function."
            ) from None
        self.eval().requires_grad_(False)
        fuse_conv_bn(self.backbone)
        self.device = torch.device(device or default_device())
        self.to(self.device)
        # The backbone is most of the work. The rest stays in float32, as boxes need the precision.
        self.dtype = torch.bfloat16 if has_bfloat16(self.device.type) else torch.float32
        self.backbone.to(dtype=self.dtype, memory_format=torch.channels_last)

    @torch.inference_mode()
    def forward(self, image: np.ndarray) -> np.ndarray:
        """(N, 5) left, top, right, bottom as fractions of an (H, W, 3) RGB image, and score."""
        pixels = torch.from_numpy((image[None] - MEAN) / DEVIATION).to(self.device, self.dtype)
        maps = self.input_projection(self.backbone(pixels.permute(0, 3, 1, 2))[0].float())
        places, queries = sine_positions(maps), self.query_position_embeddings.weight[None]
        memory = self.encoder(tokens(maps), places, None)
        found = self.decoder(torch.zeros_like(queries), memory, memory, queries, places, None)[0, 0]
        scores = self.class_labels_classifier(found).softmax(1)[:, PERSON, None]
        centres, sizes = self.bbox_predictor(found).sigmoid().chunk(2, 1)
        boxes = torch.cat([centres - sizes / 2, centres + sizes / 2, scores], 1)
        return boxes[scores[:, 0] > LOWEST_SCORE].double().cpu().numpy()


def _renamed(weights: Mapping[str, Tensor]) -> dict[str, Tensor]:
    renamed = {}
    for key, value in weights.items():
        for old, new in RENAMES:
            key = re.sub(old, new, str(key))
        renamed[key] = value
    for key in [key for key in renamed if ".q_proj." in key]:
        parts = [renamed.pop(key.replace("q_proj", f"{part}_proj")) for part in "qkv"]
        renamed[key.replace("q_proj.", "in_proj_")] = torch.cat(parts)
    return renamed
