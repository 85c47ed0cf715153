import numpy as np
import pytest
import torch
from mmcv.ops import MultiScaleDeformableAttention
from mmengine.structures import InstanceData
from scipy.signal import convolve2d
from torch.nn import functional

from bev_plugins.errors import InputError
from bev_plugins.geometry import GroundGrid
from bev_plugins.models import (
    HAMNeck,
    OccupancyHead,
    OccupancyViewHead,
    ShadowTransformer,
    SoftSelection,
    StackedHomography,
    WideGroundNet,
)
from bev_plugins.models.ground_nets import ShadowAttention
from bev_plugins.models.ham import trace_ham
from tests.helpers import GROUND, random_batch

CPU = torch.device("cpu")


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def everywhere(features):
    return torch.ones_like(features[:, :1], dtype=torch.bool)


def blurred(counts, variance, radius):
    """As MVDet makes its targets."""
    steps = np.arange(-radius, radius + 1) ** 2
    return convolve2d(counts, np.exp(-(steps + steps[:, None]) / (2 * variance)), "same")


def test_shot_weighs_warps_and_convolves_each_plane_and_sums_them():
    (sample,), heights = random_batch([2])["data_samples"], [0.0, 0.3, 1.0]
    features, selection = torch.randn(2, 4, 8, 12), SoftSelection(4, 3)
    stacked = StackedHomography(12, heights, plane_conv=True, sum_planes=True)

    def warp(transformer, maps):
        return transformer(maps, *transformer.locate(sample.views, GROUND, CPU))[0]

    shares, conv = selection.logits(features).softmax(1).split(1, 1), stacked.plane_conv
    expected = sum(
        functional.conv2d(warp(StackedHomography(4, [height]), features * share), weight, bias, padding=1)
        for height, share, weight, bias in zip(
            heights, shares, conv.weight.chunk(3), conv.bias.chunk(3), strict=True
        )
    )
    torch.testing.assert_close(warp(stacked, selection(features, everywhere(features))), expected)


def test_the_wide_net_reads_the_views_in_order_and_then_columns_and_rows():
    net, maps = WideGroundNet(3, num_views=2, channels=8), torch.randn(2, 3, 5, 7)
    across, down = torch.linspace(-1, 1, 7).expand(1, 5, 7), torch.linspace(-1, 1, 5)[:, None].expand(1, 5, 7)
    torch.testing.assert_close(net([(maps, None)]), net.joint(torch.cat([*maps, across, down])[None]))


def test_the_occupancy_loss_is_the_error_from_blurred_counts():
    grid, positions = GroundGrid(GROUND, 0.1), np.array([[-0.97, 2.02], [0.44, 3.58], [0.65, 3.51], [9, 9]])
    head, features, counts = OccupancyHead(2), torch.randn(1, 2, *grid.shape), np.zeros(grid.shape)
    counts[[0, 15, 15], [0, 14, 16]] = 1
    expected = np.square(head(features)[0][0].detach().numpy() - blurred(counts, 5, 20)).mean()
    (loss,) = head.loss(features, [InstanceData(positions=positions)], [grid]).values()
    assert loss.item() == pytest.approx(expected, rel=1e-5)


def test_occupancy_above_one_still_peaks_at_the_centre_of_the_right_cell():
    grid, head = GroundGrid(GROUND, 0.1), OccupancyHead(1)
    counts = np.zeros(grid.shape)
    counts[15, 14] = 3
    outputs = torch.from_numpy(blurred(counts, 5, 20) - 0.1).float()
    scores, offsets = head.scores(outputs), head(outputs[None, None])[1][0]
    assert 0 <= scores.min() < scores.max() < 1
    assert torch.equal(scores > 0.4, outputs > 0.4)
    found = head.decode(scores.numpy(), offsets.numpy(), grid, 0.4)
    np.testing.assert_allclose(found.positions, [[0.45, 3.55]])


@pytest.mark.parametrize(
    ("options", "peak", "weight"), [({}, 1, 1), (dict(peak=0.1, sum_views=True), 0.1, 2)]
)
def test_the_view_loss_is_the_error_from_blurred_feet_and_heads(options, peak, weight):
    samples = random_batch([2])["data_samples"]
    boxes = np.array([[[10, 9, 26, 50], [np.nan] * 4]])
    samples[0].gt_instances = InstanceData(positions=np.zeros((1, 2)), boxes=boxes)
    head, features = OccupancyViewHead(3, **options), torch.randn(2, 3, 16, 24)
    counts = np.zeros((4, 16, 24))
    counts[[0, 1], [12, 2], 4] = peak
    target = np.reshape([blurred(each, 2.5, 10) for each in counts], (2, 2, 16, 24))
    expected = weight * np.square(head.maps(features).detach().numpy() - target).mean()
    assert head.loss(features, samples)["loss_views"].item() == pytest.approx(expected, rel=1e-5)


def test_shadow_attention_is_mmcvs_with_each_tokens_centre_as_its_reference():
    layer = ShadowAttention(16, num_levels=3, batch_first=True).eval()
    for linear in (layer.sampling_offsets, layer.attention_weights):
        torch.nn.init.normal_(linear.weight, std=0.3)
    values, codes = torch.randn(2, 3 * 4 * 5, 16), torch.randn(3 * 4 * 5, 16)
    centres = torch.tensor([[(x + 0.5) / 5, (y + 0.5) / 4] for y in range(4) for x in range(5)] * 3)
    expected = MultiScaleDeformableAttention.forward(
        layer,
        values,
        query_pos=codes,
        reference_points=centres[None, :, None].expand(2, -1, 3, -1),
        spatial_shapes=torch.tensor([[4, 5]] * 3),
    )
    torch.testing.assert_close(layer(values, codes, 4, 5), expected)


def test_the_shadow_transformer_keeps_the_samples_of_a_batch_apart():
    net = ShadowTransformer(4, num_views=3, channels=16).eval()
    samples = [(maps, None) for maps in torch.randn(3, 3, 4, 7, 9)]
    torch.testing.assert_close(net(samples), torch.cat([net([sample]) for sample in samples]))
    with pytest.raises(InputError, match="takes 3 cameras, but this frame has 2"):
        net([(torch.randn(2, 4, 7, 9), None)])


@pytest.mark.parametrize(
    ("left_out", "constant_along"), [("with_spatial_gate", (2, 3)), ("with_channel_gate", 1)]
)
def test_one_gate_alone_weighs_only_channels_or_only_pixels(left_out, constant_along):
    features = torch.randn(2, 32, 6, 9)
    weights = HAMNeck(32, 1, **{left_out: False})(features, everywhere(features)) / features
    assert weights.std(constant_along).max() < 1e-6 < 1e-3 < weights.std()


def test_the_trace_shows_what_ham_passes_on():
    ham, features = HAMNeck(32, 4, gate="released"), torch.randn(2, 32, 6, 9)
    trace = trace_ham(ham, features, everywhere(features), 4)
    output = ham(features, everywhere(features)).detach().unflatten(1, (4, 8))
    np.testing.assert_allclose(trace.channels * trace.spatial, output.mean(2), atol=1e-6)
    np.testing.assert_allclose(trace.channels[1, 2], features[1, trace.chosen[1, 2]].mean(0), atol=1e-6)
