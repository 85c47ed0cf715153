import json
from zipfile import ZipFile

import numpy as np
import pytest
from mmengine.evaluator import Evaluator
from mmengine.structures import InstanceData

from bev_plugins.datasets import MOTDataset, SoccerNetGSRDataset, SoccerNetTrackingDataset, TerraceDataset
from bev_plugins.errors import InputError
from bev_plugins.evaluation.tracking_metric import TrackingMetric
from bev_plugins.structures import BEVDataSample
from tests.broadcast import SIZE, broadcast_camera, gsr_labels, write_clip, write_tracking_clip
from tests.evaluation.single_camera import evaluate, result

CAMERAS = [broadcast_camera(30 + frame / 10) for frame in range(6)]
TRACK, GROUND = dict(type="TrackingMetric"), dict(type="GroundMetric")


def score_perfect(dataset, metrics, predicted=None):
    """Scores a model that finds everybody's feet. `predicted` gives its camera in each frame."""
    samples = []
    for index in reversed(range(len(dataset))):
        record = dataset.get_data_info(index)
        people, sample = record.pop("people", None), BEVDataSample(metainfo=record)
        found = dict(positions=np.empty((0, 2)), feet=np.empty((0, 2)))
        if people:
            sample.gt_instances = InstanceData(**people)
            found = dict(positions=people["positions"])
            if "feet" in people:
                found["feet"] = people["feet"][:, 0]
        if predicted:
            sample.pred_camera = predicted[record["frame"] - 1]
            found["positions"] = sample.pred_camera.to_plane(found["feet"])
        sample.pred_instances = InstanceData(**found, scores=np.ones(len(found["positions"])))
        samples.append(sample)
    evaluator = Evaluator(metrics)
    evaluator.dataset_meta = dataset.metainfo
    evaluator.process(samples)
    return evaluator.evaluate(len(samples))


@pytest.fixture(scope="module")
def gsr(tmp_path_factory):
    """Two labelled clips, in which one person once has no pitch position, and an unlabelled clip."""
    root = tmp_path_factory.mktemp("gsr")
    for number in (116, 117):
        labels = gsr_labels(CAMERAS, f"3{number}")
        labels["annotations"][0]["bbox_pitch"] = None
        write_clip(root / f"test/SNGS-{number}", CAMERAS, labels)
    write_clip(root / "challenge/SNGS-001", CAMERAS)
    return lambda cameras, split="test": SoccerNetGSRDataset(str(root), split, SIZE, cameras=cameras)


@pytest.mark.parametrize(
    ("cameras", "predicted", "suffixes"),
    [
        ("labels", None, ["_label_camera"]),
        ("labels", CAMERAS, ["", "_label_camera"]),
        ("cameras", None, [""]),
        ("cameras", CAMERAS, ["", "_true_camera"]),
    ],
)
def test_names_say_where_the_camera_came_from(gsr, cameras, predicted, suffixes):
    scores = score_perfect(gsr(cameras), [GROUND, dict(TRACK, regions="penalty_areas")], predicted)
    names = [
        f"{name}{suffix}" for suffix in suffixes for name in ("bev/MODA", "track/MOTA", "track/region_MOTA")
    ]
    expected = dict.fromkeys([*names, f"track/image_MOTA{suffixes[0]}"], 100)
    assert {name: value for name, value in scores.items() if "MOTA" in name or "MODA" in name} == expected
    assert scores[f"track/IDF1{suffixes[0]}"] == 100


def test_with_no_camera_only_a_predicted_one_gives_ground_scores(gsr):
    scores = score_perfect(gsr(None), [GROUND, TRACK, dict(type="PoseMetric")], CAMERAS)
    assert scores["track/MOTA"] > 98
    assert not [name for name in scores if "camera" in name or "pose" in name]


def test_a_wrong_camera_costs_on_the_ground_but_not_in_the_image(gsr):
    wrong = [broadcast_camera(31 + frame / 10) for frame in range(6)]
    scores = score_perfect(
        gsr("cameras"), [dict(TRACK, radius=0.5), dict(TRACK, radius=2.4, prefix="far")], wrong
    )
    assert scores["track/MOTA"] < 0
    assert scores["far/MOTA"] == scores["track/image_MOTA"] == scores["track/MOTA_true_camera"] == 100


def test_each_metric_has_its_own_files_and_every_clip_is_submitted(gsr, tmp_path):
    metrics = [dict(each, result_dir=str(tmp_path)) for each in (GROUND, TRACK, dict(TRACK, prefix="b"))]
    score_perfect(gsr("cameras"), metrics)
    folder = tmp_path / "results"
    ids = [
        np.loadtxt(folder / name / "SNGS-116.txt", delimiter=",")[:10, 1].tolist()
        for name in ("", "track", "b")
    ]
    assert ids == [[-1] * 10, list(range(1, 11)), list(range(1, 11))]
    text = (folder / "SoccerNetGS-test/track/data/SNGS-117.json").read_bytes()
    assert ZipFile(folder / "SoccerNetGS-test-track.zip").read("track/SNGS-117.json") == text
    last = json.loads(text)["predictions"][-1]
    assert (last["image_id"], last["track_id"], len(last["bbox_pitch"])) == ("3117000006", 10, 6)
    assert score_perfect(gsr(None, "challenge"), metrics, CAMERAS) == {}
    assert ZipFile(folder / "SoccerNetGS-challenge-b.zip").read("b/SNGS-001.json") == b'{"predictions": []}'


def test_a_stand_in_camera_gives_image_scores_only(tmp_path):
    write_tracking_clip(tmp_path / "test/SNMOT-116")
    metrics = [dict(each, result_dir=str(tmp_path)) for each in (GROUND, TRACK)]
    scores = score_perfect(SoccerNetTrackingDataset(str(tmp_path), "test", SIZE), metrics)
    assert scores == {f"track/image_{name}": 100 for name in ("MOTA", "IDF1", "HOTA")} | {
        "track/image_IDSW": 0
    }
    [path] = (tmp_path / "results").rglob("*.txt")
    assert path.read_text().splitlines()[0] == "1,1,66.00,80.00,0,0,1.0000,-1,-1,-1"


def test_identities_count_only_where_they_hold():
    samples = [result([[10, 0]], [[10, 0]], frame=frame) for frame in range(5)]
    for sample in samples:
        sample.set_metainfo(dict(time=sample.frame / 10))
        sample.gt_instances.ids = np.array([sample.frame % 2])
    assert evaluate(TRACK, samples) == {}
    assert [evaluate(TRACK, samples, identity_step=step)["track/IDF1"] for step in (1, 2)] == [60, 100]


@pytest.mark.parametrize(
    "options",
    [
        *(
            dict(tracker=each)
            for each in (dict(nose=1), dict(preset="deep"), dict(preset="sort", survival=1))
        ),
        *(dict(regions=each) for each in ("goal", [(0, 0), (1, 0), (1, 1)])),
        dict(radius=0),
    ],
)
def test_bad_options_are_refused_at_once(options):
    with pytest.raises(InputError, match=next(iter(options))):
        TrackingMetric(**options)


def test_real_labels_track_well(reference):
    pets = MOTDataset(str(reference / "pets09-s2l1"), "test", SIZE, first_test_frame=557, fps=7)
    scores = score_perfect(pets, TRACK)
    assert min(scores["track/MOTA"], scores["track/image_MOTA"]) > 98
    assert score_perfect(TerraceDataset(str(reference / "terrace"), "test", SIZE), TRACK)["track/MOTA"] > 70
