"""Decoders of standing-point queries. Points are (x, y) from 0 to 1 across the decoder's map."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from mmcv.cnn.bricks.transformer import FFN
from torch import Tensor, nn
from torch.nn import functional

from ..registry import MODELS
from .encoders import layer_options, sine_positions, tokens, xavier_matrices, zero_weights
from .heads.peaks import OutputConv, Peaks
from .losses import HeatmapFocalLoss, without_unlabelled
from .precision import full_precision

from mmdet.models.layers import ConditionalDetrTransformerDecoder  # isort: skip

SHORT_WAVES, FOCUS = 18, 8  # channels of each axis's position code, and the gain of their projection


@dataclass(frozen=True)
class Queries:
    """Decoded queries.

    Attributes:
        hidden: (L, B, Q, C), the output of each layer.
        reference: (B, Q, 2) float32 points that the head moves.
        map_size: (h, w) of the map that was decoded.
        prior: (B, Q) logits that the head adds to, if the queries were proposed with scores.
        attention: (B, Q, h, w) cross-attention of the last layer, if it was asked for.
        proposals: What the decoder needs for a loss of its own.
    """

    hidden: Tensor
    reference: Tensor
    map_size: tuple[int, ...]
    prior: Tensor | None = None
    attention: Tensor | None = None
    proposals: tuple[Tensor, ...] = ()


@dataclass(frozen=True)
class PointTargets:
    """What one sample's queries learn.

    Attributes:
        points: (N, 2) people.
        ignore: (N,), whose query has no loss.
        unlabelled: (h, w) cells of the map in which a query that matches nobody has no loss either.
    """

    points: np.ndarray
    ignore: np.ndarray
    unlabelled: np.ndarray = field(default_factory=lambda: np.zeros((1, 1), bool))

    def is_unlabelled(self, points: np.ndarray) -> np.ndarray:
        """(Q,) for (Q, 2) points. One that is off the map goes by the nearest cell."""
        size = np.array(self.unlabelled.shape[::-1])
        columns, rows = np.nan_to_num(points * size).clip(0, size - 1).astype(np.int64).T
        return self.unlabelled[rows, columns]


class PointDecoder(nn.Module):
    out_channels: int

    def forward(self, memory: Tensor, with_attention: bool = False) -> Queries:
        """Decodes a (B, C, h, w) map."""
        raise NotImplementedError

    def loss(self, queries: Queries, targets: Sequence[PointTargets]) -> dict[str, Tensor]:
        """The decoder's own terms."""
        return {}


@MODELS.register_module()
class ConditionalDecoder(PointDecoder):
    """Conditional DETR's decoder, with learned queries. MMDetection fixes `in_channels` at 256."""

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
        for each in self.transformer.layers:
            zero_weights(each.self_attn.out_proj, each.ffn.layers[1])
        self._look_nearby()

    @torch.no_grad()
    def _look_nearby(self) -> None:
        """Starts each query's attention around its reference point, which is slow to learn.

        Queries and keys get the same projection of the position code's shortest waves.
        """
        channels = self.out_channels
        is_short = torch.arange(channels) % (channels // 2) < SHORT_WAVES
        for each in self.transformer.layers:
            each.cross_attn.kpos_proj.weight *= FOCUS * is_short
            each.cross_attn.qpos_sine_proj.weight.copy_(each.cross_attn.kpos_proj.weight)
        scale = self.transformer.query_scale.layers[-1]
        zero_weights(scale)
        scale.bias.fill_(1)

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


class LocalDecoderLayer(nn.Module):
    """Self-attention among nearby queries, cross-attention to a window of the map, and a feed-forward net."""

    def __init__(self, channels: int, num_heads: int, window_cells: int) -> None:
        super().__init__()
        self.num_heads = num_heads
        self.among = nn.MultiheadAttention(channels, num_heads, batch_first=True)
        self.query, self.output = (nn.Linear(channels, channels) for _ in range(2))
        self.key, self.value = (nn.Linear(channels, channels, bias=False) for _ in range(2))
        # What each place in the window adds to the attention, and to what is read.
        self.place_logits = nn.Parameter(torch.randn(num_heads, window_cells))
        self.place_values = nn.Parameter(torch.randn(window_cells, channels) / 2)
        self.feed_forward = FFN(channels, 2 * channels)
        self.norms = nn.ModuleList(nn.LayerNorm(channels) for _ in range(3))

    def forward(self, queries: Tensor, nearness: Tensor, windows: Tensor) -> tuple[Tensor, Tensor]:
        """(B, Q, C) queries and (B, Q, K) attention, from (B * heads, Q, Q) logits, (B, Q, K, C) windows."""
        gathered = self.among(queries, queries, queries, attn_mask=nearness, need_weights=False)[0]
        queries = self.norms[0](queries + gathered)
        # The key and value projections are applied to each query's heads, which are far fewer than the cells.
        heads = self.query(queries).unflatten(2, (self.num_heads, -1))
        keys, values = (layer.weight.unflatten(0, (self.num_heads, -1)) for layer in (self.key, self.value))
        logits = torch.einsum("bqhd,hdc->bqhc", heads, keys) @ windows.transpose(2, 3) / heads.shape[3] ** 0.5
        attention = (logits + self.place_logits).softmax(3)
        read = torch.einsum("bqhc,hdc->bqhd", attention @ windows + attention @ self.place_values, values)
        queries = self.norms[1](queries + self.output(read.flatten(2)))
        return self.norms[2](self.feed_forward(queries)), attention.mean(2)


@MODELS.register_module()
class ProposalDecoder(PointDecoder):
    """Starts a query at each of the best peaks of a heatmap, and refines it from its surroundings.

    Such queries learn far sooner than learned ones.

    Args:
        window: How many cells a query sees (above, below, to either side).
    """

    sigma = 0.8  # of the heatmap's Gaussians, in cells
    place_steps: Tensor
    reach: Tensor

    def __init__(
        self,
        in_channels: int,
        num_queries: int = 100,
        num_layers: int = 2,
        num_heads: int = 4,
        window: tuple[int, int, int] = (6, 2, 2),
    ) -> None:
        super().__init__()
        self.out_channels, self.num_queries = in_channels, num_queries
        above, below, side = window
        steps = torch.cartesian_prod(torch.arange(-side, side + 1), torch.arange(-above, below + 1))
        self.register_buffer("place_steps", steps, persistent=False)
        self.register_buffer("reach", 2.0 ** torch.arange(num_heads).view(-1, 1, 1), persistent=False)
        self.heatmap = OutputConv(in_channels, 1, bias=-4.6)
        self.offset = OutputConv(in_channels, 2, bias=0.5)
        self.start = nn.Sequential(nn.Linear(in_channels + 1, in_channels), nn.LayerNorm(in_channels))
        self.layers = nn.ModuleList(
            LocalDecoderLayer(in_channels, num_heads, len(steps)) for _ in range(num_layers)
        )
        self.loss_heatmap = HeatmapFocalLoss()

    def forward(self, memory: Tensor, with_attention: bool = False) -> Queries:
        batch, _, height, width = memory.shape
        size = torch.stack([self.place_steps.new_full((), side) for side in (width, height)])
        logits, offsets = self.heatmap(memory)[:, 0], self.offset(memory)
        with torch.no_grad():
            peaks = logits == functional.max_pool2d(logits, 3, 1, 1)
            # Cells beside a peak come last, and start out as background.
            ranking = torch.where(peaks, logits, logits - 1e3).flatten(1)
            prior, index = ranking.topk(min(self.num_queries, height * width))
            prior = prior.clamp(min=-10)
            cells = torch.stack([index % width, index // width], 2)
            points = cells + _gather(offsets, index)
            distance = (points[:, :, None] - points[:, None]).norm(dim=3)
            nearness = (-distance[:, None] / self.reach).flatten(0, 1)
            places = torch.minimum((cells[:, :, None] + self.place_steps).clamp(min=0), size - 1)
            places = places[..., 1] * width + places[..., 0]
        windows = _gather(memory, places)
        queries, hidden = self.start(torch.cat([_gather(memory, index), prior[..., None].sigmoid()], 2)), []
        for layer in self.layers:
            queries, weights = layer(queries, nearness, windows)
            hidden.append(queries)
        attention = None
        if with_attention:
            attention = weights.new_zeros(*index.shape, height * width).scatter_add(2, places, weights)
            attention = attention.view(batch, -1, height, width)
        return Queries(
            torch.stack(hidden), points / size, (height, width), prior, attention, (logits, offsets)
        )

    def loss(self, queries: Queries, targets: Sequence[PointTargets]) -> dict[str, Tensor]:
        logits, offsets = queries.proposals
        peaks = Peaks.of([each.points * queries.map_size[::-1] for each in targets], logits.shape)
        heatmap = peaks.heatmap(self.sigma, logits.device)
        logits = without_unlabelled(logits, heatmap, np.stack([each.unlabelled for each in targets]))
        return {
            "proposal": self.loss_heatmap(logits, heatmap),
            "proposal_offset": peaks.offset_loss(offsets, radius=1),
        }


def _gather(maps: Tensor, index: Tensor) -> Tensor:
    """(B, ..., C) from (B, C, h, w) maps at (B, ...) flat indices."""
    cells = tokens(maps)
    first = torch.arange(len(maps), device=maps.device).view(-1, *[1] * (index.dim() - 1)) * cells.shape[1]
    return cells.flatten(0, 1).index_select(0, (first + index).flatten()).view(*index.shape, -1)
