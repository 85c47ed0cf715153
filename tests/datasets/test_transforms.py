import cv2
import numpy as np
import pytest
import torch
from mmengine.runner import Runner

from bev_plugins.datasets import RenderedDataset, SeededSampler
from bev_plugins.datasets.transforms import RandomDropViews, RandomViewAffine, RandomViewColor, ResampleViews
from bev_plugins.geometry import Camera, apply_affine
from bev_plugins.structures import View

PIPELINE = [dict(type=name) for name in ("LoadViews", "RandomViewAffine", "ResampleViews", "PackViews")]


@pytest.mark.parametrize("seed", range(8))
def test_ori2input_follows_the_picture_through_one_resampling(seed, monkeypatch):
    sizes, spot = [(120, 200), (150, 150)], np.array([90.0, 70.0])
    images = []
    for height, width in sizes:
        distance2 = np.square(np.stack(np.meshgrid(range(width), range(height)), -1) - spot).sum(-1)
        images.append(
            np.repeat(128 + 127 * np.exp(-distance2 / 50)[..., None], 3, 2).round().astype(np.uint8)
        )
    views = tuple(View.of(Camera.looking_at("c", size, [0, 0, 3], [0, 5, 0], 1)) for size in sizes)
    calls, warp = [], cv2.warpAffine
    monkeypatch.setattr(cv2, "warpAffine", lambda *a, **k: calls.append(warp(*a, **k)))
    results = dict(images=images, views=views, input_size=(96, 128), rng=np.random.default_rng(seed))
    results = ResampleViews()(RandomViewAffine()(results))
    assert len(calls) == 2
    for image, view in zip(results["images"], results["views"], strict=True):
        moments = cv2.moments(image[..., 0] - 128.0)
        found = np.array([moments["m10"], moments["m01"]]) / moments["m00"]
        np.testing.assert_allclose(found, apply_affine(view.ori2input, spot), atol=0.05)
        assert abs(view.ori2input[0, 0]) == pytest.approx(view.ori2input[1, 1])


def test_a_dropped_view_takes_its_file_and_boxes_along():
    boxes = np.arange(3).reshape(1, 3, 1).repeat(4, 2)
    results = dict(
        views=(0, 1, 2), image_paths=(0, 1, 2), people={"boxes": boxes}, rng=np.random.default_rng(0)
    )
    for count in (2, 1, 1):
        results = RandomDropViews(1.0)(results)
        assert len(results["views"]) == count
        assert results["views"] == results["image_paths"] == tuple(results["people"]["boxes"][0, :, 0])


def test_colour_changes_differ_by_view_and_keep_the_order_of_levels():
    ramps = np.broadcast_to(np.arange(256, dtype=np.uint8)[:, None, None], (2, 256, 1, 3)).copy()
    changed = RandomViewColor()(dict(images=ramps, rng=np.random.default_rng(0)))["images"]
    assert (changed[0] != changed[1]).any()
    assert (np.diff(changed.astype(int), axis=1) >= 0).all()


def test_augmentation_depends_on_seed_and_epoch_but_not_on_workers(scene):
    dataset = RenderedDataset(str(scene), "train", (48, 80), PIPELINE, indices=3)

    def epoch(number, workers=0, seed=0):
        sampler = SeededSampler(dataset, shuffle=False, seed=seed)
        sampler.set_epoch(number)
        loader = Runner.build_dataloader(dict(dataset=dataset, sampler=sampler, num_workers=workers))
        return torch.stack([batch["inputs"][0] for batch in loader])

    assert torch.equal(epoch(1), epoch(1, workers=2))
    assert not torch.equal(epoch(0), epoch(1))
    assert not torch.equal(epoch(0), epoch(0, seed=1))
