"""Standing-point queries proposed from the map, which learn far sooner than learned ones."""

from collections.abc import Sequence

import numpy as np
import torch
from mmcv.cnn.bricks.transformer import FFN
from torch import Tensor, nn
from torch.nn import functional

from ...registry import MODELS
from ..encoders.transformer import tokens
from ..heads.peaks import OutputConv, Peaks
from ..losses.heatmap import HeatmapFocalLoss
from ..losses.unlabelled import without_unlabelled
from .queries import PointDecoder, PointTargets, Queries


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
        told = self.among(queries, queries, queries, attn_mask=nearness, need_weights=False)[0]
        queries = self.norms[0](queries + told)
        # The key and value projections are applied to each query's heads, which are far fewer than the cells.
        asked = self.query(queries).unflatten(2, (self.num_heads, -1))
        keys, values = (layer.weight.unflatten(0, (self.num_heads, -1)) for layer in (self.key, self.value))
        logits = torch.einsum("bqhd,hdc->bqhc", asked, keys) @ windows.transpose(2, 3) / asked.shape[3] ** 0.5
        attention = (logits + self.place_logits).softmax(3)
        read = torch.einsum("bqhc,hdc->bqhd", attention @ windows + attention @ self.place_values, values)
        queries = self.norms[1](queries + self.output(read.flatten(2)))
        return self.norms[2](self.feed_forward(queries)), attention.mean(2)


@MODELS.register_module()
class ProposalDecoder(PointDecoder):
    """Starts a query at each of the best peaks of a heatmap, and refines it from its surroundings.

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
