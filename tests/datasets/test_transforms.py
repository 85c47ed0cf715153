import cv2
import numpy as np
import pytest
import torch
from mmengine.runner import Runner

from bev_plugins.datasets import RenderedDataset, SeededSampler
from bev_plugins.datasets.transforms import (
    RandomDropViews,
    RandomFeetNoise,
    RandomViewAffine,
    RandomViewColor,
    ResampleViews,
)
from bev_plugins.errors import InputError
from bev_plugins.geometry import Camera, View, apply_affine, pitched_camera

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


def test_a_dropped_view_takes_its_file_and_labels_along():
    boxes = np.arange(3).reshape(1, 3, 1).repeat(4, 2)
    people = {"boxes": boxes, "feet": boxes[..., :2], "heads": boxes[..., :2]}
    results = dict(views=(0, 1, 2), image_paths=(0, 1, 2), people=people, rng=np.random.default_rng(0))
    for count in (2, 1, 1):
        results = RandomDropViews(1.0)(results)
        assert len(results["views"]) == count
        for key in people:
            assert results["views"] == results["image_paths"] == tuple(results["people"][key][0, :, 0])


def test_feet_noise_belongs_to_the_frame_and_keeps_people_on_the_ground():
    camera = pitched_camera("c", (384, 512), (400, 400), 5, np.arctan(0.25))  # the horizon is row 92
    feet = np.repeat([[[200.0, 300]], [[200, 93]]], 500, 0)
    people = {"feet": feet, "positions": camera.to_plane(feet[:, 0])}
    record = dict(views=(View.of(camera),), sequence="a", frame=3, people=people)
    noisy, again, *others = (
        RandomFeetNoise(4)(record | change)["people"] for change in ({}, {}, {"frame": 4}, {"sequence": "b"})
    )
    assert (feet[:500] == [200, 300]).all()
    np.testing.assert_allclose(noisy["feet"][:500, 0].std(0), 4, rtol=0.1)
    np.testing.assert_allclose(camera.project_plane(noisy["positions"])[0], noisy["feet"][:, 0])
    assert np.isfinite(noisy["positions"]).all()
    np.testing.assert_array_equal(noisy["feet"], again["feet"])
    assert all((other["feet"][:500] != noisy["feet"][:500]).all() for other in others)
    with pytest.raises(InputError, match="needs one camera"):
        RandomFeetNoise(4)(record | {"views": record["views"] * 2})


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
