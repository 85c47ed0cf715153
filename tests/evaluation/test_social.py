import json

import numpy as np
import pytest

from bev_plugins.errors import InputError
from bev_plugins.evaluation.social import (
    BEVMap,
    chamfer,
    density_map,
    density_peaks,
    local_risk,
    social_scores,
)
from bev_plugins.geometry import Camera, View, pitched_camera, with_pose
from tests.evaluation.single_camera import CAMERA, evaluate, result

METRIC = dict(type="SocialDistanceMetric")
GROUPS = np.array([[10.0, 1], [10.6, 1.3], [14, -4], [7, 3]])


def test_scores_agree_with_bev_net(reference):
    golden = json.loads((reference / "scores/social-distance.json").read_text())
    for case in golden["metric_cases"]:
        given, expected, sides = case["input"], case["expected"], []
        if given["pred_scale_uses_width"]:  # a slip in BEV-Net's network, not part of its protocol
            continue
        for side in ("gt", "pred"):
            pose = given[f"{side}_camera"]
            camera = pitched_camera(
                "", (384, 512), (pose["fu"], pose["fv"]), pose["height_m"], pose["pitch_rad"]
            )
            sides.append(BEVMap(camera.to_plane(np.reshape(given[f"{side}_feet_uv"], (-1, 2))), camera))
            peaks = np.reshape(expected[side]["peaks_world_xy"], (-1, 2))
            np.testing.assert_allclose(sides[-1].peaks, peaks, atol=1e-4, err_msg=case["name"])
            assert sides[-1].risky.sum() == expected[side]["mask_pixels"]
            assert sides[-1].global_risk == pytest.approx(expected[side]["global_risk"], rel=1e-4)
        scores = social_scores(*sides)
        assert scores["chamfer"] == pytest.approx(expected["chamfer_m"], abs=1e-4)
        assert scores["risk_iou"] == pytest.approx(100 * expected["iou"], abs=1e-3)
        assert scores["global_risk_mse"] == pytest.approx(expected["global_risk_squared_error"], rel=1e-3)
        raw = (np.reshape(expected[side]["world_xy"], (-1, 2)) for side in ("gt", "pred"))
        assert chamfer(*raw) == pytest.approx(expected["chamfer_on_raw_world_points_m"], abs=1e-4)


def test_chamfer_adds_both_directions_and_puts_an_empty_side_at_the_origin():
    one, two, nobody = np.array([[3.0, 4]]), np.array([[3.0, 5], [3, 7]]), np.empty((0, 2))
    assert (chamfer(one, two), chamfer(one, nobody), chamfer(nobody, nobody)) == (1 + 2, 5 + 5, 0)


def test_close_people_merge_into_one_peak_or_two_tied_ones():
    points = np.array([[20.9, 20], [26, 20], [60, 20], [65, 20], [60.5, 20.5], [np.nan, 0], [100, 20]])
    density = density_map(points, (40, 100))
    assert density.sum() == pytest.approx(4)
    assert density_peaks(density).tolist() == [[23, 20], [62, 20], [63, 20]]


def test_local_risk_counts_the_people_within_one_and_a_half_metres():
    density = density_map(np.array([[100.0, 20], [160, 20]]), (40, 300))
    np.testing.assert_allclose(
        local_risk(density, 0.03)[20, [30, 80, 130, 180, 230]], [0, 1, 2, 1, 0], atol=1e-6
    )
    np.testing.assert_allclose(local_risk(density, 1e-7), 2)


def test_frames_are_averaged_and_only_the_window_counts():
    pair = GROUPS[:2]
    samples = [
        result([*pair, [40, 0]], [*pair, [10, 20]]),
        result(pair, [], frame=2),
        result([], [], frame=3),
    ]
    scores = evaluate(METRIC, [*samples, result(None, pair, frame=4)])
    lost = np.hypot(*pair.T).mean() + np.hypot(*pair[0])
    area = np.prod(samples[0].ground.high - samples[0].ground.low)
    assert scores == {
        "social/chamfer": pytest.approx(lost / 3, abs=0.03),
        "social/point_chamfer": pytest.approx(lost / 3),
        "social/risk_iou": pytest.approx(200 / 3),
        "social/global_risk_mse": pytest.approx((2 / area) ** 2 / 3, rel=0.01),
    }


def test_the_order_of_people_and_of_frames_changes_nothing():
    rng = np.random.default_rng(0)
    crowds = GROUPS[0] + rng.uniform(-2, 2, (3, 2, 8, 2))
    samples = [result(*sides, frame=k) for k, sides in enumerate(crowds)]
    shuffled = [result(*map(rng.permutation, sides), frame=k) for k, sides in enumerate(crowds)]
    scores = evaluate(METRIC, samples)
    assert 0 < scores["social/risk_iou"] < 100 and evaluate(METRIC, shuffled[::-1]) == pytest.approx(scores)


def test_pose_error_shows_only_under_the_predicted_camera():
    samples = [
        result(GROUPS, GROUPS, with_pose(CAMERA, height, np.radians(pitch)), frame=pitch)
        for height, pitch in ((9, 32), (7.5, 36))
    ]
    scores = evaluate(dict(METRIC, reference_pose=(9, np.radians(32))), samples)
    errors = evaluate(dict(type="PoseMetric"), samples)
    assert (errors["pose/height_error"], errors["pose/pitch_error"]) == pytest.approx((0.75, 2))
    assert scores["social/chamfer"] > 1 and scores["social/risk_iou"] < 90
    assert (scores["social/chamfer_true_camera"], scores["social/risk_iou_true_camera"]) == (0, 100)
    under_first = evaluate(METRIC, samples[:1])["social/chamfer"]
    assert scores["social/chamfer_reference_camera"] == pytest.approx(under_first)


def test_occluded_chamfer_is_a_mean_over_occluded_people_in_the_window():
    samples = [
        result([[10, 0], [10, 3], [15, 0], [30, 0]], [[10, 1], [7, 7]], occluded=[1, 1, 0, 1]),
        result([[6, 0]], [], frame=2, occluded=[1]),
        result([[6, 0]], [], frame=3, occluded=[0]),
    ]
    assert evaluate(METRIC, samples)["social/occluded_chamfer"] == pytest.approx((1 + 2 + 6) / 3)


def test_feet_above_the_horizon_leave_every_score_finite():
    sample = result(GROUPS, GROUPS[:1], CAMERA, occluded=[1, 0, 0, 0])
    sample.pred_instances.feet[0] = 256, -500
    scores = evaluate(dict(METRIC, reference_pose=(3, 0.1)), [sample])
    assert len(scores) == 11 and np.isfinite(list(scores.values())).all()


def test_another_kind_of_camera_and_a_pitch_in_degrees_are_refused():
    sample = result(GROUPS, GROUPS)
    sample.set_metainfo(
        dict(views=(View.of(Camera.looking_at("gate", (384, 512), (3, 3, 5), (9, 0, 0), 1)),))
    )
    with pytest.raises(InputError, match="camera gate"):
        evaluate(METRIC, [sample])
    with pytest.raises(InputError, match="radians"):
        evaluate(dict(METRIC, reference_pose=(8, 35)), [])
