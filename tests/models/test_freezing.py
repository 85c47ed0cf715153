from collections import OrderedDict

import pytest
import torch
from torch import nn

from bev_plugins.models.freezing import freezing
from bev_plugins.models.stacked_homography import OUTSIDE, FixedSampler, sample_planes


class Shortcut(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv, self.norm = nn.Conv2d(4, 4, 1), nn.BatchNorm2d(4)

    def forward(self, maps):
        return self.norm(inner := self.conv(maps)) + inner


def mixed():
    """Only `direct` is the sole reader of a convolution."""
    layers = OrderedDict(
        early=nn.BatchNorm2d(4), first=nn.Conv2d(4, 4, 3, bias=False), direct=nn.BatchNorm2d(4)
    )
    layers.update(
        second=nn.Conv2d(4, 4, 1), relu=nn.ReLU(inplace=True), late=nn.BatchNorm2d(4), own=Shortcut()
    )
    return nn.Sequential(layers)


@pytest.mark.parametrize("seed", range(3))
def test_only_norms_that_read_a_convolution_are_folded(seed):
    torch.manual_seed(seed)
    model, maps = mixed(), torch.randn(2, 4, 6, 6)
    model(3 * maps + 1)
    with torch.no_grad(), freezing(model.eval()):
        before = model(maps)
    assert [name for name, layer in model.named_modules() if isinstance(layer, nn.Identity)] == ["direct"]
    torch.testing.assert_close(model(maps), before)


def test_weights_take_the_precision_that_they_ran_in():
    low, high = nn.Linear(2, 2), nn.Linear(2, 2)
    with freezing(nn.Sequential(low, high)):
        with torch.autocast("cpu"):
            low(torch.ones(2)), high(torch.ones(2))
        high(torch.ones(2))
    assert (low.weight.dtype, high.weight.dtype) == (torch.bfloat16, torch.float32)


def test_the_sparse_sampler_equals_grid_sample_as_the_rig_changes():
    torch.manual_seed(0)
    sampler = FixedSampler()
    for views, planes in ((3, 4), (1, 1), (2, 2)):
        coordinates = 2.4 * torch.rand(views, planes, 9, 11, 2) - 1.2
        coordinates[coordinates.abs().amax(4) > 1] = OUTSIDE
        coordinates[1:2] = OUTSIDE  # a view that sees nothing
        for _ in range(2):
            features = torch.randn(views, planes * 3, 5, 7)
            torch.testing.assert_close(sampler(features, coordinates), sample_planes(features, coordinates))
