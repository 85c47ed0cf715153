"""Weights saved by the code of MVDet, SHOT, MVDeTr and Booster-SHOT, in the terms of `DenseBEVDetector`."""

import re
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn

from .ground_nets import ShadowTransformer
from .heads.ground import HeatmapHead

# The start of a name there, and here. The planes' own layers get one name, and become a grouped convolution.
RENAMES = {
    r"base(?:_pt\d)?\.0": "backbone.conv1",
    r"base(?:_pt\d)?\.1": "backbone.bn1",
    **{rf"base(?:_pt\d)?\.{stage + 3}": f"backbone.layer{stage}" for stage in (1, 2, 3, 4)},
    "bottleneck": "neck.laterals",
    "img_classifier": "view_head.maps",
    r"img_heatmap\.0": "view_head.heatmaps",
    r"img_offset\.0": "view_head.offsets",
    r"img_wh\.0": "view_head.size",
    "feat_down": "reducer",
    "depth_classifier": "attention.logits",
    r"cutoff\.channel_attn\.mlp\.1": "attention.channel_gate.mlp.0",
    r"cutoff\.channel_attn\.mlp\.3": "attention.channel_gate.mlp.2",
    r"spatial_attn\.\d+\.spatial\.conv1": "attention.spatial_gates.convs.0",
    r"spatial_attn\.\d+\.spatial\.conv2": "attention.spatial_gates.convs.1",
    r"feat_before_merge\.\d+|feat_before_concat": "view_transformer.plane_conv",
    r"map_classifier\.4": "head.occupancy",
    **{rf"(?:map_classifier|world_feat\.world_feat)\.{2 * k}": f"encoder.joint.{k}.0" for k in range(3)},
    r"world_feat\.downsample": "encoder.per_view",
    r"world_feat\.lvl_embedding": "encoder.camera_codes",
    r"world_feat\.encoder\.(layers\.\d+)\.self_attn": r"encoder.\1.attention",
    r"world_feat\.encoder\.(layers\.\d+)\.linear1": r"encoder.\1.feed_forward.layers.0.0",
    r"world_feat\.encoder\.(layers\.\d+)\.linear2": r"encoder.\1.feed_forward.layers.1",
    r"world_feat\.encoder\.(layers\.\d+)\.norm1": r"encoder.\1.norms.0",
    r"world_feat\.encoder\.(layers\.\d+)\.norm2": r"encoder.\1.norms.1",
    r"world_feat\.merge_linear": "encoder.merge",
    r"world_feat\.upsample\.1": "encoder.output.0",
    r"world_heatmap\.0": "head.heatmap",
    r"world_offset\.0": "head.offset",
}
# SHOT's constants, and gates that Booster-SHOT creates but never calls.
UNUSED = ("trans_img.", "trans_map.", "coord_map", "channel_attn.")


def renamed(theirs: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """A name that is none of theirs stays as it is."""
    groups = defaultdict(list)
    for name in sorted(theirs, key=lambda name: (len(name), name)):  # plane 10 comes after plane 9
        if not name.startswith(UNUSED):
            groups[_our_name(name)].append(theirs[name])
    ours = {name: torch.cat(group) if group[1:] else group[0] for name, group in groups.items()}
    if "encoder.camera_codes" in ours:
        ours["encoder.camera_codes"] = ours["encoder.camera_codes"][:, None]
    if "view_head.maps.2.weight" in ours:  # they have heads before feet
        ours["view_head.maps.2.weight"] = ours["view_head.maps.2.weight"].flip(0)
    return ours


def _our_name(name: str) -> str:
    for theirs, ours in RENAMES.items():
        if match := re.match(rf"(?:{theirs})\b", name):
            return match.expand(ours) + name[match.end() :]
    return name


@torch.no_grad()
def transpose_ground(detector: Any) -> None:
    """Rewrites weights that were trained on maps with rows along x, for ours with rows along y."""
    for part in (detector.view_transformer, detector.encoder, detector.head):
        for layer in part.modules():
            if isinstance(layer, nn.Conv2d):
                layer.weight.copy_(layer.weight.mT.clone())
    if isinstance(detector.head, HeatmapHead):
        _swap_halves(*detector.head.offset.parameters())
    if isinstance(detector.encoder, ShadowTransformer):
        _transpose_attention(detector.encoder)
    else:
        _swap_halves(detector.encoder.joint[0][0].weight[:, -2:], dim=1)  # the coordinate maps


def _transpose_attention(encoder: Any) -> None:
    """The halves of the position code change places, and so must the channels that it is added to."""
    _swap_halves(*encoder.per_view.parameters())
    _swap_halves(encoder.camera_codes, dim=2)
    for layer in encoder.layers:
        attention, ((widen, *_), narrow, _) = layer.attention, layer.feed_forward.layers
        readers = attention.sampling_offsets, attention.attention_weights, attention.value_proj, widen
        _swap_halves(*(reader.weight for reader in readers), dim=1)
        for writer in (attention.output_proj, narrow, layer.norms):
            _swap_halves(*writer.parameters())
        _swap_halves(*(each.unflatten(0, (-1, 2)) for each in attention.sampling_offsets.parameters()), dim=1)
    _swap_halves(encoder.merge[0].weight.unflatten(1, (encoder.num_views, -1)), dim=2)


def _swap_halves(*tensors: Tensor, dim: int = 0) -> None:
    for tensor in tensors:
        tensor.copy_(tensor.roll(tensor.shape[dim] // 2, dim))
