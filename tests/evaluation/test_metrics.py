import json

import numpy as np
import pytest

from bev_plugins.geometry import Lattice, with_pose
from tests.evaluation.single_camera import CAMERA, evaluate, result

METRIC = dict(type="GroundMetric")
TOO_HIGH = with_pose(CAMERA, 10, np.radians(35))


def counts(scores, suffix=""):
    return tuple(scores[f"bev/{name}{suffix}"] for name in ("TP", "FP", "FN"))


def test_with_area_only_nothing_beyond_the_area_counts():
    # A hit across the edge, a miss and a false alarm beyond it, and a find of somebody just beyond it.
    sample = result([[17.5, 0], [30, 0], [18, 5]], [[18, 0], [25, 5], [17.5, 5]])
    assert counts(evaluate(METRIC, [sample])) == (2, 1, 1)
    assert counts(evaluate(METRIC, [sample], area_only=True)) == (1, 0, 0)


def test_a_predicted_camera_is_scored_beside_the_true_one():
    people = [[10, 0], [12, 4], [8, -3]]
    scores = evaluate(METRIC, [result(people, people[:2], TOO_HIGH, ignore=[0, 0, 1])])
    assert (counts(scores), counts(scores, "_true_camera")) == ((0, 2, 2), (2, 0, 0))
    assert "bev/MODA_true_camera" not in evaluate(METRIC, [result(people, people)])


@pytest.mark.parametrize(("area_only", "false_alarms"), [(False, 1), (True, 0)])
def test_feet_above_the_true_horizon_match_nobody(area_only, false_alarms):
    sample = result([[10, 0]], [[10, 0], [11, 0]], TOO_HIGH)
    sample.pred_instances.feet[1] = 256, -500
    assert counts(evaluate(METRIC, [sample], area_only=area_only), "_true_camera") == (1, false_alarms, 0)


def test_two_radii_leave_one_motchallenge_file_a_sequence(tmp_path):
    metric = dict(METRIC, result_dir=str(tmp_path))
    samples = [
        result(None, [[9, -1]], frame=2),
        result([], [], sequence="../b"),
        result([[10, 0]], [[10.7, 0.25]]),
    ]
    scores = evaluate([metric, dict(metric, radius=0.5, prefix="bev@0.5m")], samples)
    assert (scores["bev/MODA"], scores["bev@0.5m/MODA"]) == (100, -100)
    assert {path.name: path.read_text() for path in tmp_path.rglob("*.txt")} == {
        "a.txt": "1,-1,-1,-1,-1,-1,0.7500,10.7000,0.2500,0\n2,-1,-1,-1,-1,-1,0.7500,9.0000,-1.0000,0\n",
        "..%2Fb.txt": "",
    }


def test_on_a_lattice_the_rounded_positions_are_scored_and_written(tmp_path):
    metric, samples = dict(METRIC, result_dir=str(tmp_path)), [result([[10, 0]], [[11.2, 0.1]])]
    assert counts(evaluate(metric, samples, lattice=Lattice((0, 0), 0.5))) == (1, 0, 0)
    assert [(tmp_path / name).read_text() for name in ("gt.txt", "test.txt")] == ["1 20 0\n", "1 22 0\n"]


def test_the_dump_has_the_predicted_camera_and_no_attention(tmp_path):
    sample = result([[10, 0]], [[10, 0]], TOO_HIGH)
    sample.pred_instances.attention = np.ones((1, 12, 16))
    evaluate(dict(type="DumpPositions", path=str(tmp_path / "out.json")), [sample])
    [record] = json.loads((tmp_path / "out.json").read_text())
    assert set(record) == {"sequence", "frame", "time", "positions", "scores", "feet", "people", "camera"}
    assert record["camera"] == TOO_HIGH.to_dict()
