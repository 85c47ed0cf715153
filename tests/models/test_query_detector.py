import json
from copy import deepcopy

import numpy as np
import pytest
import torch
from mmengine.dataset import pseudo_collate
from mmengine.optim import build_optim_wrapper
from scipy.spatial.distance import cdist

from bev_plugins.engine.config import load_config, shipped_configs
from bev_plugins.errors import InputError
from bev_plugins.evaluation.detection import match
from bev_plugins.evaluation.samples import true_camera_positions
from bev_plugins.geometry import Ground, View, apply_affine, with_pose
from bev_plugins.models.detectors.point_branch import image_targets, map_targets, place_image_points
from bev_plugins.registry import DATASETS, MODELS
from bev_plugins.synthetic import write_cityuhk_layout
from tests.helpers import random_batch, run, weights, weights_without_gradient

PUBLISHED = "bev_crowd_locator_cityuhk"
FAST = "bev_crowd_locator_fast_cityuhk"
SHALLOW = {
    "model.backbone.depth": 18,
    "model.backbone.base_channels": 16,
    "model.backbone.init_cfg": None,
    "model.pose_net.backbone.depth": 11,
    "model.pose_net.backbone.init_cfg": None,
    "dataset.input_size": [96, 128],
} | {
    f"model.{branch}_branch.{part}.{key}": value
    for branch in ("image", "bev")
    for part in ("encoder", "decoder")
    for key, value in {
        "num_layers": 2,
        "hidden": 64,
        **({"num_queries": 90} if part == "decoder" else {}),
    }.items()
}


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    root = tmp_path_factory.mktemp("cityuhk")
    write_cityuhk_layout(root, scenes=3, images_per_scene=3, seed=0)
    return root


def prepare(name, photos, **options):
    """The config's model, shrunk if it is the published one, and a batch of two training images."""
    torch.manual_seed(0)
    np.random.seed(0)
    shrunk = {"dataset.input_size": [96, 128]} if "fast" in name else SHALLOW
    absent = [part for part in ("bev_branch", "pose_net") if not load_config(name).model.get(part)]
    shrunk = {key: value for key, value in shrunk.items() if key.split(".")[1] not in absent}
    cfg = load_config(name, shrunk | {f"model.{key}": value for key, value in options.items()}, photos)
    loader = (
        load_config(FAST, {"dataset.input_size": [96, 128]}, photos)
        if name.endswith(("pets", "scene", "rendered")) or "soccernet" in name
        else cfg
    ).train_dataloader
    dataset = DATASETS.build(loader.dataset)
    return cfg, MODELS.build(cfg.model), pseudo_collate([dataset[0], dataset[1]])


def predict(model, batch):
    with torch.no_grad():
        return model.eval().test_step(deepcopy(batch))


def test_the_published_model_has_the_papers_size():
    with torch.device("meta"):
        model = MODELS.build(load_config(PUBLISHED).model)
    assert sum(parameter.numel() for parameter in model.parameters()) == pytest.approx(80.8e6, abs=0.05e6)


@pytest.mark.parametrize("name", [name for name in shipped_configs() if name.startswith("bev_crowd_locator")])
def test_every_config_trains_and_predicts_also_on_an_empty_image(name, photos):
    cfg, model, batch = prepare(
        name, photos, score_threshold=0.0, camera="given" if "soccer" in name else "predicted"
    )
    empty = batch["data_samples"][1]
    empty.gt_instances = empty.gt_instances[:0]
    with torch.no_grad():
        losses = model(**model.data_preprocessor(batch), mode="loss")
    # As published, Conditional DETR's first layer multiplies these by queries that are all zero.
    exempt = [f"layers.0.self_attn.{part}_proj.weight" for part in ("qcontent", "kcontent", "v")]
    exempt += ["move.layers.2.bias"]  # the signs of a few L1 errors can cancel
    exempt += ["pose_net.offsets.weight", "pose_net.offsets.bias"]  # these photos show no pitch
    assert not weights_without_gradient(model, batch, cfg.optim_wrapper, tuple(exempt))
    assert ("loss_image_suppressed" in losses) == bool(cfg.model.image_branch.head.suppression)
    for sample in predict(model, batch):
        found = sample.pred_instances
        assert len(found) and np.isfinite(found.positions).all()
        assert (np.diff(found.scores) <= 0).all()


@pytest.mark.parametrize("name", [PUBLISHED, FAST])
def test_the_image_loss_reaches_the_pitch_through_the_warp_and_the_bev_encoder_through_the_fusion(
    name, photos
):
    _, model, batch = prepare(name, photos, true_pose_epochs=0)
    torch.nn.init.normal_(model.fusion.mlp[2].weight, std=0.1)  # as after its first step
    model(**model.data_preprocessor(batch), mode="loss")["loss_image_score"].backward()
    assert model.pose_net.pitch[-1].bias.grad.any()
    assert not model.pose_net.height[-1].bias.grad.any()
    assert next(model.bev_branch.encoder.parameters()).grad.any()  # the layer farthest from the loss
    assert all(weight.grad is None for weight in model.bev_branch.decoder.parameters())


@pytest.mark.parametrize("name", [PUBLISHED, FAST])
def test_prediction_uses_no_label_no_true_pose_and_no_bev_decoder(name, photos):
    _, model, batch = prepare(name, photos, score_threshold=0.0)
    torch.nn.init.normal_(model.fusion.mlp[2].weight, std=0.1)
    expected = predict(model, batch)
    for sample in batch["data_samples"]:
        (view,) = sample.views
        blind = View(with_pose(view.camera, 99, 1.5), view.size, view.ori2input)
        sample.set_metainfo({"views": (blind,), "ground": Ground((0, 1), (0, 1))})
        del sample.gt_instances
    model.bev_branch.decoder, model.keep_attention = None, True
    for before, after in zip(expected, predict(model, batch), strict=True):
        np.testing.assert_array_equal(before.pred_instances.positions, after.pred_instances.positions)
        np.testing.assert_allclose(after.pred_instances.attention.sum((1, 2)), 1, atol=0.02)


def test_targets_leave_out_feet_below_the_frame_and_come_back_to_their_positions(photos):
    sample = prepare(FAST, photos)[2]["data_samples"][0]
    (view,) = sample.views
    people = sample.gt_instances[:2]
    people.feet = np.array([[[200, 300.0]], [[200, 400]]])
    people.positions = view.camera.to_plane(people.feet[:, 0])
    sample.gt_instances = people
    points = image_targets(sample, "feet", (12, 16)).points
    np.testing.assert_allclose(points * (128, 96) - 0.5, apply_affine(view.ori2input, people.feet[0]))
    np.testing.assert_allclose(place_image_points(points, view, view.camera, "feet"), people.positions[:1])
    assert len(map_targets(sample, (48, 64)).points) == 1


def test_points_above_the_horizon_and_a_full_set_of_queries_are_reported(photos, monkeypatch):
    _, model, batch = prepare(FAST, photos)
    torch.nn.init.constant_(model.pose_net.pitch[-1].bias, -50)
    torch.nn.init.constant_(model.image_branch.head.score.bias, 50)
    said = []
    monkeypatch.setattr("bev_plugins.models.detectors.query.print_log", lambda text, *rest: said.append(text))
    found = predict(model, batch)[0].pred_instances
    assert 0 < len(found) < 192
    assert np.isfinite(found.positions).all()
    assert "Raise num_queries" in said[0]
    assert f"{192 - len(found)} points are above the horizon" in said[1]


def test_several_cameras_are_refused(photos):
    with pytest.raises(InputError, match="one camera, but the frame has 3"):
        predict(prepare(FAST, photos)[1], random_batch())


def test_the_fast_model_learns_an_image(photos):
    options = {"pose_net": None, "backbone.frozen_stages": -1, "score_threshold": 0.5}
    cfg, model, batch = prepare(FAST, photos, **options)
    batch = {key: values[:1] for key, values in batch.items()}
    (sample,) = batch["data_samples"]
    people = sample.gt_instances[:3]
    people.feet = np.array([[[100, 300.0]], [[250, 200]], [[400, 330]]])
    people.positions = sample.views[0].camera.to_plane(people.feet[:, 0])
    sample.gt_instances = people
    optimiser = build_optim_wrapper(model, cfg.optim_wrapper)
    for rate in np.geomspace(3e-3, 2e-4, 80):
        optimiser.param_groups[0]["lr"] = rate
        model.train_step(batch, optimiser)
    found = predict(model, batch)[0].pred_instances.feet
    assert len(found) == len(match(people.feet[:, 0], found, 10).people) == 3


def test_the_pose_net_trains_alone_then_jointly_on_cityuhks_layout(photos, tmp_path):
    def options(values):
        short = {"train_cfg.max_epochs": 1, "dataset.indices": 2, "dataset.input_size": [64, 96]}
        pairs = (f"{key}={value}".replace(" ", "") for key, value in (values | short).items())
        return "--data-root", photos, "--work-dir", tmp_path, "--cfg-options", *pairs

    alone = options({key: value for key, value in SHALLOW.items() if "pose_net" in key})
    run("train", "camera_pose_cityuhk", *alone)
    run("test", "camera_pose_cityuhk", tmp_path / "model.pth", *alone)
    assert json.loads((tmp_path / "metrics.json").read_text()).keys() == {
        "pose/height_error",
        "pose/pitch_error",
    }

    pose = (tmp_path / "model.pth").rename(tmp_path / "pose.pth")
    start = {"type": "PretrainedBackbone", "checkpoint": pose, "prefix": "pose_net"}
    joint = options(SHALLOW | {f"model.pose_net.init_cfg.{key}": value for key, value in start.items()})
    run("train", PUBLISHED, *joint)
    run("test", PUBLISHED, tmp_path / "model.pth", "--show-dir", tmp_path / "shown", *joint)
    key = "pose_net.backbone.features.0.weight"
    torch.testing.assert_close(weights(tmp_path / "model.pth")[key], weights(pose)[key], atol=2e-4, rtol=0)
    wanted = {
        "bev/MODA",
        "social/chamfer",
        "social/chamfer_true_camera",
        "social/risk_iou",
        "pose/pitch_error",
    }
    assert wanted <= json.loads((tmp_path / "metrics.json").read_text()).keys()
    assert len(list((tmp_path / "shown").iterdir())) == 2


def test_heads_are_placed_again_as_heads_by_the_true_camera(photos):
    _, model, batch = prepare(FAST, photos, output="heads", score_threshold=0.0, bev_branch=None)
    predicted = predict(model, batch)[0]
    model.predicts_camera = False
    given = predict(model, batch)[0].pred_instances.positions
    again = true_camera_positions(predicted.to_dict())
    assert cdist(again[np.isfinite(again).all(1)], given).min(1).max() < 1e-6


def test_browsing_several_scenes_keeps_every_picture(photos, tmp_path):
    run("browse_dataset", FAST, "--data-root", photos, "--count", 6, "--output-dir", tmp_path)
    assert len(list(tmp_path.iterdir())) == 6
