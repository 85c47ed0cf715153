import numpy as np
import pytest
import torch
from mmengine.structures import InstanceData

from bev_plugins.geometry import GroundGrid
from bev_plugins.models import HeatmapFocalLoss, HeatmapHead, ViewHead
from bev_plugins.models.heads.ground import greedy_nms
from bev_plugins.models.heads.peaks import Peaks
from bev_plugins.models.heads.view import feature_boxes
from bev_plugins.registry import MODELS
from tests.helpers import GROUND, random_batch

CPU = torch.device("cpu")
FOCAL = dict(type="HeatmapFocalLoss")


def test_targets_are_cut_gaussians_whose_overlaps_take_the_maximum():
    rng = np.random.default_rng(0)
    maps, points = rng.integers(0, 2, 12), rng.uniform(-3, 33, (12, 2))
    expected = np.zeros((2, 20, 30))
    for index, (x, y) in zip(maps, np.floor(points), strict=True):
        if 0 <= x < 30 and 0 <= y < 20:
            across, down = np.meshgrid(np.arange(30) - x, np.arange(20) - y)
            bump = np.exp(-(across**2 + down**2) / 12.5) * (np.maximum(abs(across), abs(down)) <= 7)
            expected[index] = np.maximum(expected[index], bump)
    np.testing.assert_allclose(Peaks(maps, points, (2, 20, 30)).heatmap(2.5, CPU), expected, atol=1e-6)


def test_the_focal_loss_is_mmdets():
    torch.manual_seed(0)
    logits = torch.randn(1, 9, 9)
    target = Peaks(np.zeros(2, int), np.array([[1, 1], [5.5, 6]]), logits.shape).heatmap(1, CPU)
    expected = MODELS.build(dict(type="GaussianFocalLoss"))(logits.sigmoid(), target, avg_factor=2)
    torch.testing.assert_close(HeatmapFocalLoss()(logits, target), expected)


@pytest.mark.parametrize("seed", range(5))
def test_nms_is_the_published_greedy_one(seed):
    rng = np.random.default_rng(seed)
    positions, scores = rng.integers(0, 100, (seed * 60, 2)), rng.random(seed * 60)
    kept = []
    for index in np.argsort(-scores):
        if all(np.square(positions[index] - positions[other]).sum() > 400 for other in kept):
            kept.append(index)
    assert greedy_nms(positions * 0.025, scores, 0.5).tolist() == kept


@pytest.mark.parametrize("offset_radius", [0, 2])
def test_maps_that_minimise_the_loss_decode_to_the_labels(offset_radius):
    torch.manual_seed(0)
    grid, positions = GroundGrid(GROUND, 0.1), np.array([[-0.97, 2.02], [0.44, 3.58], [2.96, 4.91]])
    head = HeatmapHead(3, FOCAL, offset_radius=offset_radius)
    with torch.no_grad():
        head.heatmap.weight[:, :, 0, 0], head.offset.weight[:, :, 0, 0] = torch.eye(3).split([1, 2])
    maps = torch.zeros(1, 3, *grid.shape, requires_grad=True)
    optimiser = torch.optim.Adam([maps])
    for rate in np.geomspace(0.5, 0.01, 100):
        optimiser.param_groups[0]["lr"] = rate
        optimiser.zero_grad()
        sum(head.loss(maps, [InstanceData(positions=positions)], [grid]).values()).backward()
        optimiser.step()
    logits, offsets = (output[0].detach() for output in head(maps))
    found = head.decode(logits.sigmoid().numpy(), offsets.numpy(), grid, 0.5).positions
    np.testing.assert_allclose(found[found[:, 0].argsort()], positions, atol=0.005)


def test_boxes_follow_a_flip_and_are_clipped_or_dropped():
    (sample,) = random_batch(views=[1])["data_samples"]
    flip = np.array([[-1.0, 0, 95], [0, 1, 0], [0, 0, 1]])
    sample.set_metainfo({"views": (sample.views[0].moved(flip),)})
    boxes = np.array([[10, 20, 30, 80], [93, 0, 120, 50], [np.nan] * 4])[:, None]
    sample.gt_instances = InstanceData(positions=np.zeros((3, 2)), boxes=boxes)
    np.testing.assert_allclose(feature_boxes(sample, (8, 12))[0] * 8 - 0.5, [[65, 20, 85, 63]])


def test_the_view_head_learns_feet_and_heads_from_positions_alone():
    torch.manual_seed(0)
    samples = random_batch(views=[2], people=[1])["data_samples"]
    head, features = ViewHead(8, FOCAL, ["foot", "head"]), torch.zeros(2, 8, 16, 24, requires_grad=True)
    optimiser = torch.optim.Adam([features], 0.3)
    for _ in range(60):
        optimiser.zero_grad()
        sum(head.loss(features, samples).values()).backward()
        optimiser.step()
    for view, heatmaps in zip(samples[0].views, head.heatmaps(features), strict=True):
        for heatmap, height in zip(heatmaps, [0, 1.75], strict=True):
            pixel = view.camera.project_plane(samples[0].gt_instances.positions[0], height)[0]
            assert int(heatmap.argmax()) // 24 == int((pixel[1] + 0.5) / 4)
