"""One of BEVCrowdLocator's two branches."""

from collections.abc import Sequence
from typing import Any

from mmengine.model import BaseModule
from torch import Tensor

from ...registry import MODELS
from ..decoders.queries import PointTargets
from ..wiring import Part, build_after


@MODELS.register_module()
class PointBranch(BaseModule):
    """encoder -> decoder -> head. The detector runs the encoder itself, to fuse the branches after it."""

    def __init__(
        self, in_channels: int, encoder: Part, decoder: Part, head: Part, init_cfg: Any = None
    ) -> None:
        super().__init__(init_cfg)
        self.encoder = MODELS.build(encoder, default_args={"in_channels": in_channels})
        self.decoder = build_after(self.encoder, decoder)
        self.head = build_after(self.decoder, head)

    def loss(self, memory: Tensor, targets: Sequence[PointTargets], name: str) -> dict[str, Tensor]:
        queries = self.decoder(memory)
        losses = self.head.loss(queries, targets) | self.decoder.loss(queries, targets)
        return {f"loss_{name}_{term}": loss for term, loss in losses.items()}

    def forward(self, memory: Tensor, with_attention: bool = False) -> tuple[Tensor, Tensor, Tensor | None]:
        """The last layer's (B, Q) logits, (B, Q, 2) points and, if asked, (B, Q, h, w) cross-attention."""
        queries = self.decoder(memory, with_attention)
        logits, points = self.head(queries, slice(-1, None))
        return logits[0], points[0], queries.attention
