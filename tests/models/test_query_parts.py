from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
import torch

from bev_plugins.errors import InputError
from bev_plugins.geometry import Ground, TsaiLens, View, bev_window, pitched_camera
from bev_plugins.models import (
    BEVPointHead,
    ConditionalDecoder,
    GroundWarp,
    HungarianPointAssigner,
    ProposalDecoder,
    ProximitySuppression,
    TokenFusion,
    TransformerMapEncoder,
    WarpFusion,
)
from bev_plugins.models.decoders import PointTargets, Queries
from bev_plugins.models.ground_warp import ground_to_map, map_to_ground

FLIP = np.array([[-1.0, 0, 511], [0, 1, 0], [0, 0, 1]])
FEATURES = torch.zeros(1, 2, 24, 32)


def camera(height, pitch):
    return pitched_camera("c", (384, 512), (464.7, 468.1), height, np.radians(pitch))


def focal(score, label):
    return -0.25 * (1 - score) ** 2 * np.log(score) if label else -0.75 * score**2 * np.log(1 - score)


@pytest.mark.parametrize(("height", "pitch"), [(2.2, 10), (8, 35), (16, 65), (5, 90)])
def test_the_predicted_warp_is_the_calibrated_one_at_the_true_pitch(height, pitch):
    view = View.of(camera(height, pitch)).moved(FLIP)
    warp = GroundWarp((20, 28))
    given = warp.given(FEATURES.shape[2:], [view], [bev_window(view.camera)], FEATURES.device)
    with torch.autocast("cpu"):
        predicted = warp.predicted(
            FEATURES, [View.of(camera(3, 50)).moved(FLIP)], torch.tensor([pitch]).deg2rad()
        )
    torch.testing.assert_close(predicted.in_image, given.in_image, atol=1e-5, rtol=0)
    torch.testing.assert_close(predicted.on_map, given.on_map, atol=1e-5, rtol=0)
    horizon = 192 - 468.1 * np.tan(np.radians(pitch))
    assert not predicted.mapped[0, 0, : max(int(horizon / 16), 0)].any()


def test_a_flipped_view_has_a_flipped_map():
    view, ground = View.of(camera(8, 35)), Ground((6, 14), (-2, 3))
    features, warp = torch.rand(FEATURES.shape), GroundWarp((20, 28))
    plain, flipped = (
        warp.given(FEATURES.shape[2:], [each], [ground], FEATURES.device) for each in (view, view.moved(FLIP))
    )
    torch.testing.assert_close(
        flipped.to_map(features.flip(3)), plain.to_map(features).flip(3), atol=1e-4, rtol=0
    )
    person = np.array([[12.0, 2.0]])
    np.testing.assert_allclose(ground_to_map(person, ground, view), [[0.2, 0.25]])
    np.testing.assert_allclose(ground_to_map(person, ground, view.moved(FLIP)), [[0.8, 0.25]])
    np.testing.assert_allclose(map_to_ground(np.array([[0.8, 0.25]]), ground, view.moved(FLIP)), person)


def test_the_map_has_forward_up_and_the_warps_undo_each_other():
    view = View.of(replace(camera(8, 40), lens=TsaiLens(0.2)))
    warp = GroundWarp((80, 60)).given(FEATURES.shape[2:], [view], [Ground((6, 14), (-3, 3))], FEATURES.device)
    pixels = (
        torch.stack(torch.meshgrid(torch.arange(32.0), torch.arange(24.0), indexing="xy"))[None] * 16 + 7.5
    )
    on_map = warp.to_map(pixels)
    np.testing.assert_allclose(
        on_map[0, :, 10, 5], view.camera.project(np.array([12.95, 2.45, 0]))[0], atol=1e-3
    )
    inner = (warp.on_map.abs().amax(3) < 0.7)[:, None].expand_as(pixels)
    assert inner.sum() > 50
    torch.testing.assert_close(warp.to_image(on_map)[inner], pixels[inner], atol=0.1, rtol=0)


def test_fusion_starts_at_nothing_and_reaches_only_the_mapped_part_of_the_image():
    view = View.of(camera(8, 35))
    warp, encoded = (
        GroundWarp().given(FEATURES.shape[2:], [view], [bev_window(view.camera)], FEATURES.device),
        torch.rand(1, 2, 24, 32),
    )
    fusion = WarpFusion(2, 8)
    assert not fusion(encoded, warp).any()
    assert TokenFusion(2, 8, 24 * 32)(encoded, warp).equal(FEATURES)
    torch.nn.init.ones_(fusion.mlp[2].bias)
    assert fusion(encoded, warp)[0, 0, :, 16].tolist() == [0] * 7 + [1] * 17  # the window ends at row 104


@pytest.mark.parametrize("seed", range(10))
def test_the_assignment_has_the_least_cost(seed):
    rng = np.random.default_rng(seed)
    logits, points, people = rng.normal(size=5), rng.random((5, 2)), rng.random((3, 2))
    scores = 1 / (1 + np.exp(-logits))

    def cost(order):
        order = list(order)
        return (focal(scores, 1) - focal(scores, 0))[order].sum() + 2.5 * np.abs(points[order] - people).sum()

    best = min(permutations(range(5), 3), key=cost)
    assert cost(HungarianPointAssigner().assign(logits, points, people)) == pytest.approx(cost(best))


def test_more_people_than_queries_is_refused():
    with pytest.raises(InputError, match=r"3 people, but only 2 queries.*num_queries"):
        HungarianPointAssigner().assign(np.zeros(2), np.zeros((2, 2)), np.zeros((3, 2)))


@pytest.mark.parametrize(
    ("options", "partners"),
    [
        ({}, [1, 0, 2, 4, 3, 5, 6]),
        ({"pairs": 9, "max_distance": 1.5}, [1, 0, 2, 3, 4, 5, 6]),
        ({"pairs": 1, "min_score": 0}, [0, 1, 2, 3, 4, 6, 5]),
        ({"pairs": 1, "by": "feature"}, [4, 1, 2, 3, 0, 5, 6]),
        ({"min_score": 0.95}, list(range(7))),
    ],
)
def test_suppression_pairs_the_closest_confident_queries_once_each(options, partners):
    cells = np.column_stack([[0, 1, 2.2, 10, 12, 20, 20.1], np.zeros(7)])
    scores, features = np.array([0.9] * 5 + [0.1] * 2), np.eye(7)[[0, 1, 2, 3, 0, 5, 6]]
    assert ProximitySuppression(**options).partners(scores, cells, features).tolist() == partners


def head_losses(scores, points, people, ignore=None, **options):
    head = BEVPointHead(4, dict(type="HungarianPointAssigner"), dict(type="FocalLoss"), **options)
    prior = torch.tensor([scores]).logit().requires_grad_()
    queries = Queries(torch.zeros(2, 1, len(scores), 4), torch.tensor([points]), (10, 10), prior)
    people = np.array(people).reshape(-1, 2)
    return head.loss(queries, [PointTargets(people, np.array(ignore or [False] * len(people), bool))]), prior


def test_the_losses_are_eq_2_before_and_after_merging():
    scores, points = [0.8, 0.6, 0.1], [[0.4, 0.5], [0.5, 0.5], [0.9, 0.9]]
    losses, prior = head_losses(scores, points, [0.42, 0.53], suppression=dict(type="ProximitySuppression"))
    assert losses["score"].item() == pytest.approx(2 * (focal(0.8, 1) + focal(0.6, 0) + focal(0.1, 0)), 1e-4)
    assert losses["point"].item() == pytest.approx(2 * 2.5 * 0.05, 1e-4)
    assert losses["suppressed"].item() == pytest.approx(focal(0.7, 1) + focal(0.1, 0) + 2.5 * 0.06, 1e-4)
    losses["suppressed"].backward()
    assert (prior.grad[0, :2] < 0).all()


def test_the_control_counts_the_last_layer_twice_and_merges_nothing():
    control = dict(type="ProximitySuppression", pairs=0)
    losses, _ = head_losses([0.8, 0.6], [[0.4, 0.5], [0.5, 0.5]], [0.42, 0.53], suppression=control)
    assert losses["suppressed"].item() == pytest.approx((losses["score"] + losses["point"]).item() / 2)


def test_an_ignored_person_and_an_empty_image_cost_only_their_background():
    scores, points = [0.8, 0.1], [[0.4, 0.5], [0.9, 0.9]]
    ignored, _ = head_losses(scores, points, [0.42, 0.53], [True])
    empty, _ = head_losses(scores, points, [])
    assert ignored["score"].item() == pytest.approx(2 * focal(0.1, 0), 1e-4)
    assert empty["score"].item() == pytest.approx(2 * (focal(0.8, 0) + focal(0.1, 0)), 1e-4)
    assert ignored["point"] == empty["point"] == 0


def test_proposals_start_at_the_peaks_and_attend_around_them():
    decoder = ProposalDecoder(8, num_queries=2, window=(3, 1, 1))
    with torch.no_grad():
        decoder.heatmap.weight.fill_(1), decoder.offset.weight.zero_()
    memory = torch.zeros(1, 8, 10, 20)
    memory[0, 0, 5, 7], memory[0, 0, 5, 8], memory[0, 0, 0, 19] = 9, 8, 3
    queries = decoder(memory, with_attention=True)
    torch.testing.assert_close(queries.reference[0], torch.tensor([[7.5 / 20, 0.55], [19.5 / 20, 0.05]]))
    assert queries.attention[0, 0, 2:7, 6:9].sum().item() == pytest.approx(1)


def test_an_untrained_encoder_keeps_its_tokens_apart():
    def likeness(maps):
        unit = torch.nn.functional.normalize(maps[0].flatten(1), dim=0)
        return (unit.T @ unit).mean()

    torch.manual_seed(0)
    encoder, features = TransformerMapEncoder(64).eval(), torch.rand(1, 64, 6, 8)
    with torch.no_grad():
        assert likeness(encoder(features)) < likeness(encoder.projection(features)) + 0.05


def test_untrained_queries_attend_around_their_reference_points():
    torch.manual_seed(0)
    with torch.no_grad():
        queries = ConditionalDecoder(256, 30, 2).eval()(torch.randn(1, 256, 12, 16), with_attention=True)
    cells = (torch.cartesian_prod(torch.arange(12), torch.arange(16)).flip(1) + 0.5) / torch.tensor([16, 12])
    distances = torch.cdist(queries.reference[0], cells)
    assert (queries.attention[0].flatten(1) * distances).sum(1).mean() < 0.6 * distances.mean()
