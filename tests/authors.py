"""The four published models, narrowed and written out step by step, with the authors' weight names."""

import numpy as np
import torch
from torch.nn import functional

from bev_plugins.models import DilatedResNet

WIDTH = 32
STAGES = {"conv1": 0, "bn1": 1, "layer1": 4, "layer2": 5, "layer3": 6, "layer4": 7}


class AuthorsModel:
    """Each layer draws random weights when it runs, and leaves them in `weights`.

    `corners` are the (rows, columns, 2) metres of the map's cells, in the authors' orientation.
    """

    def __init__(self, cameras, corners, align_corners=False):
        self.cameras, self.corners, self.align_corners = cameras, corners, align_corners
        self.weights = {}

    def mvdet(self, images):
        return self.wide_net(self.warp(self.upsampled(images), 0))

    def shot(self, images):
        features = self.conv(self.upsampled(images), "feat_down.0", WIDTH, 3, 2).relu()
        features = self.conv(features, "feat_down.2", WIDTH, 3, 2)
        hidden = self.conv(features, "depth_classifier.0", 64).relu()
        shares = self.conv(hidden, "depth_classifier.2", 5, bias=False).softmax(1)
        self.draw("trans_img.1.weight", 2, 2, 21, 21)
        planes = [self.warp(features * shares[:, [k]], 0.1 * k * (k + 1) / 2) for k in range(5)]
        return self.wide_net(
            sum(self.conv(x, f"feat_before_merge.{k}", WIDTH, 3) for k, x in enumerate(planes))
        )

    def mvdetr(self, images):
        maps = self.conv(self.warp(self.bottleneck(images), 0), "world_feat.downsample.0", WIDTH, 3, stride=2)
        views, _, height, width = maps.shape
        rows, columns = torch.meshgrid(torch.arange(height), torch.arange(width), indexing="ij")
        periods = 10000 ** (torch.arange(0, WIDTH // 2, 2) / (WIDTH // 2))
        angles = torch.stack([(rows + 1) / height, (columns + 1) / width], 2)[..., None] * 2 * np.pi / periods
        codes = torch.stack([angles.sin(), angles.cos()], 4).flatten(2)
        codes = codes + self.draw("world_feat.lvl_embedding", views, WIDTH)[:, None, None]
        x, centres = maps.relu().permute(0, 2, 3, 1), torch.stack([columns, rows], 2) + 0.5
        for name in (f"world_feat.encoder.layers.{k}" for k in range(3)):
            x = self.norm(x + self.attend(x, codes, centres, f"{name}.self_attn"), f"{name}.norm1")
            hidden = self.linear(x, f"{name}.linear1", 512).relu()
            x = self.norm(x + self.linear(hidden, f"{name}.linear2", WIDTH), f"{name}.norm2")
        return self.heads(
            self.conv(x.permute(0, 3, 1, 2).flatten(0, 1)[None], "world_feat.merge_linear.0", WIDTH)
        )

    def booster_shot(self, images):
        features, planes = self.bottleneck(images), []
        pooled = torch.stack([features.mean((2, 3)), features.amax((2, 3))])
        hidden = self.linear(pooled, "cutoff.channel_attn.mlp.1", WIDTH // 16).relu()
        scores = self.linear(hidden, "cutoff.channel_attn.mlp.3", 4 * WIDTH).sum(0).unflatten(1, (-1, 4))
        for k, picks in enumerate(scores.softmax(2).topk(WIDTH // 4, 1).indices.unbind(2)):
            self.draw(f"channel_attn.{k}.mlp.1.weight", 2, 8)
            chosen = torch.stack([view[each] for view, each in zip(features, picks, strict=True)])
            gate = torch.stack([chosen.amax(1), chosen.mean(1)], 1)
            for layer, channels in (("conv1", 64), ("conv2", 1)):
                gate = self.conv(gate, f"spatial_attn.{k}.spatial.{layer}", channels, 7, bias=False)
            planes.append(self.warp(chosen * gate.sigmoid(), 0.1 * k))
        maps = self.conv(torch.cat(planes, 1), "feat_before_concat", WIDTH, 3, groups=4)
        x = self.joined(self.conv(maps, "world_feat.downsample.0", WIDTH, 3, stride=2).relu())
        for k in range(3):
            x = self.conv(x, f"world_feat.world_feat.{2 * k}", WIDTH, 3, 2**k).relu()
        return self.heads(x)

    def backbone(self, images, prefixes):
        resnet = DilatedResNet(base_channels=4, zero_init_residual=False)
        resnet.eval()
        for name, value in resnet.state_dict().items():
            stage, _, rest = name.partition(".")
            self.weights[f"{prefixes[stage == 'layer4']}.{STAGES[stage]}.{rest}"] = value
        return resnet(images)[0]

    def upsampled(self, images):
        features = self.backbone(images, ("base_pt1", "base_pt2"))
        self.conv(self.conv(features, "img_classifier.0", 64), "img_classifier.2", 2, bias=False)
        return functional.interpolate(features, scale_factor=3, mode="bilinear")

    def bottleneck(self, images):
        features = self.conv(self.backbone(images, ("base", "base")), "bottleneck.0", WIDTH)
        for name, channels in (("heatmap", 1), ("offset", 2), ("wh", 2)):
            self.conv(features, f"img_{name}.0", channels)
        return features

    def warp(self, features, height):
        """As kornia does it, with a bare homography."""
        points = np.concatenate([self.corners, np.full_like(self.corners, (height, 1))], 2)
        seen = np.stack([points @ (each.cam2img @ each.world2cam).T for each in self.cameras])
        size = np.array(features.shape[:1:-1])
        index = seen[..., :2] / seen[..., 2:] * size / self.cameras[0].size[::-1]
        grid = torch.from_numpy(2 * index / (size - 1) - 1).float()
        return functional.grid_sample(features, grid, align_corners=self.align_corners)

    def attend(self, x, codes, centres, name):
        views, height, width, _ = x.shape
        offsets = self.linear(x + codes, f"{name}.sampling_offsets", 64 * views).unflatten(
            3, (8, views, 4, 2)
        )
        shares = self.linear(x + codes, f"{name}.attention_weights", 32 * views).unflatten(3, (8, -1))
        values = self.linear(x, f"{name}.value_proj", WIDTH).unflatten(3, (8, -1)).permute(0, 3, 4, 1, 2)
        grids = 2 * (centres[:, :, None, None, None] + offsets) / torch.tensor([width, height]) - 1
        grids = grids.flatten(0, 2).permute(2, 1, 0, 3, 4)  # by view read, head, token and point
        read = [
            functional.grid_sample(*pair, align_corners=False) for pair in zip(values, grids, strict=True)
        ]
        gathered = torch.einsum("hctp,thp->thc", torch.cat(read, 3), shares.softmax(4).flatten(0, 2))
        return self.linear(gathered.reshape(x.shape), f"{name}.output_proj", WIDTH)

    def joined(self, maps):
        down, across = torch.meshgrid(*(torch.linspace(-1, 1, n) for n in maps.shape[2:]), indexing="ij")
        return torch.cat([maps.flatten(0, 1), across[None], down[None]])[None]

    def wide_net(self, maps):
        """(rows, columns) outputs, and their (2, rows, columns) offsets: a person is at the cell's corner."""
        x = self.conv(self.joined(maps), "map_classifier.0", WIDTH, 3).relu()
        x = self.conv(x, "map_classifier.2", WIDTH, 3, 2).relu()
        x = self.conv(x, "map_classifier.4", 1, 3, 4, bias=False)[0, 0]
        return x, torch.zeros(2, *x.shape)

    def heads(self, x):
        x = functional.interpolate(x.relu(), self.corners.shape[:2], mode="bilinear")
        x = self.conv(x, "world_feat.upsample.1", WIDTH, 3).relu()
        return self.conv(x, "world_heatmap.0", 1)[0, 0], self.conv(x, "world_offset.0", 2)[0]

    def conv(self, x, name, channels, size=1, dilation=1, stride=1, groups=1, bias=True):
        weight = self.draw(f"{name}.weight", channels, x.shape[1] // groups, size, size)
        shift = self.draw(f"{name}.bias", channels) if bias else None
        return functional.conv2d(x, weight, shift, stride, dilation * (size // 2), dilation, groups)

    def linear(self, x, name, channels):
        return x @ self.draw(f"{name}.weight", channels, x.shape[-1]).T + self.draw(f"{name}.bias", channels)

    def norm(self, x, name):
        return functional.layer_norm(
            x, [WIDTH], *(self.draw(f"{name}.{n}", WIDTH) for n in ("weight", "bias"))
        )

    def draw(self, name, *shape):
        self.weights[name] = torch.randn(shape) * (2 / np.prod(shape[1:]) if shape[1:] else 0.1) ** 0.5
        return self.weights[name]
