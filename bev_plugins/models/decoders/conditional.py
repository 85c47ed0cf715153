"""Learned standing-point queries, as published."""

from contextlib import nullcontext
from typing import Any

import torch
from torch import Tensor, nn

from ...registry import MODELS
from ..encoders.transformer import layer_options, sine_positions, tokens, xavier_matrices
from ..precision import full_precision
from .queries import PointDecoder, Queries

from mmdet.models.layers import ConditionalDetrTransformerDecoder  # isort: skip


@MODELS.register_module()
class ConditionalDecoder(PointDecoder):
    """Conditional DETR's decoder. MMDetection's layers fix `in_channels` at 256."""

    def __init__(
        self,
        in_channels: int,
        num_queries: int = 500,
        num_layers: int = 6,
        num_heads: int = 8,
        hidden: int = 2048,
    ) -> None:
        super().__init__()
        self.out_channels = in_channels
        self.embedding = nn.Embedding(num_queries, in_channels)
        layer = layer_options(in_channels, num_heads, hidden)
        layer["cross_attn_cfg"] = {**layer["self_attn_cfg"], "cross_attn": True}
        self.transformer = ConditionalDetrTransformerDecoder(num_layers, layer)
        xavier_matrices(self.transformer)

    def forward(self, memory: Tensor, with_attention: bool = False) -> Queries:
        positions = self.embedding.weight.expand(len(memory), -1, -1)
        dropout, weights = self.transformer.layers[-1].cross_attn.attn_drop, []

        def record(layer: nn.Module, inputs: Any, heads: Tensor) -> None:
            """The layer does not return its (B * heads, Q, h * w) weights, but they pass its dropout."""
            weights.append(heads.unflatten(0, (len(memory), -1)).mean(1).unflatten(2, memory.shape[2:]))

        with dropout.register_forward_hook(record) if with_attention else nullcontext():
            hidden, _ = self.transformer(
                torch.zeros_like(positions), tokens(memory), positions, sine_positions(memory)
            )
        with full_precision(memory.device):  # its own reference points may be bfloat16, which is pixels out
            reference = self.transformer.ref_point_head(positions).sigmoid()
        return Queries(hidden, reference, memory.shape[2:], attention=weights[0] if weights else None)
