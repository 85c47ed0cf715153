"""Nothing is learnt as empty, or scored, off the labelled ground."""

import numpy as np
import pytest
import torch
from mmengine.structures import InstanceData

from bev_plugins.engine.config import load_config
from bev_plugins.evaluation.detection import detection_scores
from bev_plugins.evaluation.samples import frame_of
from bev_plugins.geometry import Camera, Ground, View, apply_affine
from bev_plugins.models import BEVPointHead
from bev_plugins.models.decoders import PointTargets, Queries
from bev_plugins.models.losses import unlabelled_in_view
from bev_plugins.registry import MODELS
from bev_plugins.structures import BEVDataSample
from tests.helpers import GROUND, random_batch
from tests.models.test_methods import narrow

LABELLED = Ground((-1.0, 1.1), GROUND.y)
PEOPLE = np.array([[0.1, 3.1], [2.6, 4.1]])  # the second was added beyond the labelled ground
NOBODY = PEOPLE[:0]


def sample_of(labelled, people=NOBODY):
    return BEVDataSample(metainfo={"labelled_ground": labelled}, gt_instances=InstanceData(positions=people))


def batch_of(views, people=PEOPLE, labelled=LABELLED):
    batch = random_batch([views], [0])
    batch["data_samples"][0].gt_instances = InstanceData(positions=people)
    if labelled:
        batch["data_samples"][0].set_metainfo({"labelled_ground": labelled})
    return batch


def gradients(model, batch, *layers):
    """Of the whole loss, at the first output of each layer; and all that the layer gave."""
    outputs = {}
    for layer in layers:
        layer.register_forward_hook(lambda layer, _, output: outputs.update({layer: output}))
    loss = model.parse_losses(model(**model.data_preprocessor(batch), mode="loss"))[0]
    given = [outputs[layer] for layer in layers]
    found = torch.autograd.grad(loss, [each[0] if isinstance(each, tuple) else each for each in given])
    return [each.float().numpy() for each in found], given


def single_camera_model():
    torch.manual_seed(0)
    return MODELS.build(load_config("bev_crowd_locator_fast_scene", {"model.backbone.init_cfg": None}).model)


def cell_centres(view, size):
    return view.resized(size).original_pixels()


@pytest.mark.parametrize("name", ["booster_shot_fast_terrace", "mvdet_terrace"])
def test_the_ground_map_learns_only_labelled_cells_and_people(name):
    model = narrow(name, cell=0.25)
    ((gradient,),), _ = gradients(model, batch_of(4), model.head)
    expected = np.zeros((12, 16), bool)
    expected[:, :8] = True  # the ninth column reaches from x = 1 to 1.25
    expected[8, 14] = True
    assert np.array_equal(gradient != 0, expected)


@pytest.mark.parametrize("name", ["booster_shot_fast_terrace", "mvdet_terrace"])
def test_a_ground_that_is_all_labelled_is_learnt_to_its_edges(name):
    model = narrow(name, cell=0.35)  # the last cells overhang
    losses = [model(**model.data_preprocessor(batch_of(4, labelled=g)), mode="loss") for g in (GROUND, None)]
    term = next(iter(losses[0]))
    assert losses[0][term] == losses[1][term]


@pytest.mark.parametrize(("name", "layer"), [("booster_shot_terrace", "heatmaps"), ("mvdet_terrace", "maps")])
def test_the_views_learn_no_feet_off_the_labelled_ground(name, layer):
    model, batch = narrow(name), batch_of(4, NOBODY)
    (gradient,), _ = gradients(model, batch, getattr(model.view_head, layer))
    for feet, view in zip(gradient[:, 0], batch["data_samples"][0].views, strict=True):
        positions = view.camera.to_plane(cell_centres(view, feet.shape))
        outside = np.isfinite(positions).all(2) & ~LABELLED.contains(positions)
        assert outside.sum() > 20 and not feet[outside].any()
    assert np.count_nonzero(gradient[:, 0]) > 4


def test_neither_branch_of_one_camera_learns_background_off_the_labelled_ground():
    model, batch = single_camera_model(), batch_of(1, NOBODY)
    (view,) = batch["data_samples"][0].views
    branches = model.image_branch, model.bev_branch
    layers = [layer for each in branches for layer in (each.decoder.heatmap, each.head)]
    (image_map, image_scores, bev_map, bev_scores), outputs = gradients(model, batch, *layers)

    outside = ~LABELLED.contains(view.camera.to_plane(cell_centres(view, (8, 12))))
    on_ground = np.isfinite(view.camera.to_plane(cell_centres(view, (8, 12)))).all(2)
    assert image_map.any() and not image_map[0, 0][outside & on_ground].any()
    feet = view.camera.to_plane(outputs[1][1][-1, 0].detach().numpy() * (96, 64) - 0.5)
    off = np.isfinite(feet).all(1) & ~LABELLED.contains(feet)
    assert off.sum() > 20 and image_scores[-1].any() and not image_scores[-1, 0, off].any()

    # The map's 48 rows run from x = 3 down to -1, so row 22 holds x = 1.1.
    assert not bev_map[0, 0, :23].any() and bev_map[0, 0, 23:].all()
    rows = outputs[3][1][0, 0, :, 1].detach().numpy() * 48
    assert (rows < 23).any() and np.array_equal(bev_scores[0, 0] != 0, rows >= 23)


def test_a_confident_query_on_unlabelled_ground_does_not_take_a_nearer_querys_person():
    head = BEVPointHead(4, dict(type="HungarianPointAssigner"), dict(type="FocalLoss"))
    prior = torch.tensor([[-1.0, 9.0]], requires_grad=True)
    queries = Queries(torch.zeros(1, 1, 2, 4), torch.tensor([[[0.3, 0.5], [0.7, 0.5]]]), (1, 2), prior)
    targets = PointTargets(np.array([[0.32, 0.5]]), np.array([False]), np.array([[False, True]]))
    losses = head.loss(queries, [targets])
    losses["score"].backward()
    assert losses["point"].item() == pytest.approx(2.5 * 0.02, 1e-3)
    assert prior.grad[0, 0] < 0 and prior.grad[0, 1] == 0


def test_no_feet_off_the_labelled_ground_fall_in_a_cell_that_is_learnt_as_empty():
    rng, sample = np.random.default_rng(0), sample_of(LABELLED)
    for _ in range(20):
        camera = Camera.looking_at("", (240, 320), (*rng.uniform(-6, -3, 2), rng.uniform(2, 6)), (0, 3, 0), 1)
        zoom = rng.uniform(0.7, 1.5)
        move = np.array([[-zoom, 0, 160 * (1 + zoom)], [0, zoom, 120 * (1 - zoom)], [0, 0, 1]])
        view, people = View.of(camera).moved(move), rng.uniform((-3, 0), (4, 8), (3000, 2))
        unlabelled = unlabelled_in_view(sample, view, (30, 40), 0.0)
        pixels, seen = camera.project_plane(people)
        cells = np.floor((apply_affine(move, pixels) + 0.5) / 8)
        seen &= ((cells >= 0) & (cells < (40, 30))).all(1)
        flags = unlabelled[tuple(cells[seen].astype(int).T[::-1])]
        assert flags[~LABELLED.contains(people[seen])].all()
        assert not flags.all()


def test_the_sky_and_the_padding_are_background():
    camera = Camera.looking_at("", (64, 64), (0, -9, 2), (0, 0, 2), 1)  # level: the horizon is at row 31.5
    sample = sample_of(Ground((50, 51), (0, 1)))
    unlabelled = unlabelled_in_view(sample, View.of(camera).moved(np.eye(3), (64, 96)), (8, 12), 0.0)
    assert unlabelled[4:, :8].all() and not unlabelled[:3].any() and not unlabelled[:, 9:].any()


@pytest.mark.parametrize(
    ("size", "rows", "columns"), [((100, 100), (55, 91), (54, 66)), ((10, 5), (5, 10), (3, 4))]
)
def test_a_labelled_persons_body_is_background_wherever_it_reaches(size, rows, columns):
    """100 pixels a metre at the person, who spans columns 271 to 331 of 500, and rows 276 to 451."""
    camera = Camera.looking_at("", (500, 500), (0, -5, 2.01), (0, 0, 2.01), 2 * np.arctan(0.5))
    ground, view = Ground((50, 51), (0, 1)), View.of(camera)
    empty, occupied = (
        unlabelled_in_view(sample_of(ground, people), view, size, 0.0)
        for people in (NOBODY, np.array([[0.51, 0.0], [0.0, -9.0]]))  # the second is behind the camera
    )
    expected = np.zeros(size, bool)
    expected[slice(*rows), slice(*columns)] = True
    assert np.array_equal(empty & ~occupied, expected)


def test_a_sample_with_no_labelled_ground_is_learnt_everywhere():
    model = single_camera_model()
    layers = model.image_branch.decoder.heatmap, model.bev_branch.decoder.heatmap
    assert all(each.all() for each in gradients(model, batch_of(1, labelled=None), *layers)[0])


def test_only_the_labelled_ground_is_scored():
    sample = batch_of(1)["data_samples"][0].to_dict()
    found = np.array([[0.1, 3.2], [0.5, 4.5], [2.0, 3.0]])
    scores = detection_scores([frame_of(sample, found, area_only=True)], 0.5)
    assert (scores["TP"], scores["FP"], scores["FN"]) == (1, 1, 0)
