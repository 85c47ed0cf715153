from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch

from bev_plugins.datasets.transforms import RandomViewAffine
from bev_plugins.geometry import Camera, Ground, OpenCVLens, TsaiLens, View, apply_affine, inside_image
from bev_plugins.models import StackedHomography
from bev_plugins.models.stacked_homography import content_mask

GROUND = Ground((-4, 4), (-6, 9))
CAMERA = Camera.looking_at("c", (1080, 1920), [0, -2, 2.5], [0, 8, 0.5], 1.3)
MAP = (45, 80)


def warp(transformer, features, view):
    return transformer(features, *transformer.locate((view,), GROUND, features.device))


def pixel_ramps(view):
    """Features that hold the original pixel which each of them shows."""
    centres = np.stack(np.meshgrid(np.arange(MAP[1]), np.arange(MAP[0])), -1)
    in_input = (centres + 0.5) * np.divide(view.size, MAP)[::-1] - 0.5
    return torch.tensor(apply_affine(np.linalg.inv(view.ori2input), in_input)).float().permute(2, 0, 1)


@pytest.mark.parametrize("autocast", [False, True])
@pytest.mark.parametrize("lens", [OpenCVLens(), OpenCVLens(-0.2, 0.05), TsaiLens(0.2)])
@pytest.mark.parametrize("seed", range(3))
def test_each_cell_reads_its_own_pixel_under_augmentation_and_autocast(seed, lens, autocast):
    camera = replace(CAMERA, lens=lens)
    (view,) = RandomViewAffine()(dict(views=[View.of(camera)], rng=np.random.default_rng(seed)))["views"]
    transformer = StackedHomography(4, [0, 1.2])
    with torch.autocast("cpu", enabled=autocast):
        maps, _ = warp(transformer, pixel_ramps(view).repeat(1, 2, 1, 1), view)
    for read, height in zip(maps[0].split(2), [0, 1.2], strict=True):
        pixels, seen = camera.project_plane(transformer.grid(GROUND).centres(), height)
        well_inside = seen & inside_image(apply_affine(view.ori2input, pixels) - 13, (1054, 1894))
        read = read.permute(1, 2, 0).numpy()
        assert well_inside.sum() > 1000
        np.testing.assert_allclose(read[well_inside], pixels[well_inside], atol=0.01)
        assert not read[~seen].any()


def test_without_distortion_it_is_the_papers_homography():
    features = torch.rand(1, 1, *MAP, generator=torch.Generator().manual_seed(0))
    maps, visible = warp(StackedHomography(1, [0.3]), features, View.of(CAMERA))
    theta = CAMERA.resized(MAP).cam2img @ CAMERA.world2cam
    plane2image = np.column_stack([theta[:, 0], theta[:, 1], theta[:, 3] + 0.3 * theta[:, 2]])
    cell2plane = np.array([[0.1, 0, -3.95], [0, 0.1, -5.95], [0, 0, 1]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    expected = cv2.warpPerspective(features[0, 0].numpy(), plane2image @ cell2plane, (80, 150), flags=flags)
    np.testing.assert_allclose(maps[visible], expected[visible[0, 0]], atol=0.04)
    assert not visible[0, 0, :35].any()  # behind the camera


def test_a_rig_is_projected_once_whatever_the_augmentation(monkeypatch):
    calls, project = [], Camera.project
    monkeypatch.setattr(Camera, "project", lambda *arguments: calls.append(1) or project(*arguments))
    transformer, features = StackedHomography(1, [0]), torch.ones(1, 1, *MAP, requires_grad=True)
    for size in (MAP, (90, 160)):
        view = View.of(replace(CAMERA, name="once")).resized(size)
        with torch.inference_mode():
            warp(transformer, features, view)
        warp(transformer, features, view)[0].sum().backward()
    assert len(calls) == 1


def test_padding_is_masked():
    view = View.of(CAMERA).moved(np.eye(3), (2160, 1920))
    assert content_mask((view,), (4, 2), torch.device("cpu"))[0, 0, :, 0].tolist() == [
        True,
        True,
        False,
        False,
    ]
    features = torch.zeros(1, 1, 90, 80)
    features[..., 46:, :] = 1
    assert not warp(StackedHomography(1, [0]), features, view)[0].any()
