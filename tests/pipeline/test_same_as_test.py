"""`test` and `predict` give the same positions."""

import json

import numpy as np
import pytest
import torch

from bev_plugins import BEVInferencer
from bev_plugins.engine.checkpoint import read_checkpoint
from bev_plugins.people import read_people
from tests.helpers import CHECKOUT, run

CONFIG = """
_base_ = {base!r}
model = {model!r}
dataset = dict(type="SceneDataset", data_root={scene!r}, input_size={size!r}, camera={camera!r})
train_dataloader = test_dataloader = dict(num_workers=0, dataset=dict(dataset, split="train", indices=3))
train_cfg = dict(type="EpochBasedTrainLoop", max_epochs=1)
optim_wrapper = dict(type="OptimWrapper", optimizer=dict(type="Adam"))
test_evaluator = [dict(type="GroundMetric")]
"""


@pytest.mark.parametrize(("method", "camera"), [("dense", None), ("query", "C2")])
def test_the_positions_are_the_same_to_the_last_bit(method, camera, site, tmp_path, capsys):
    # bfloat16 shows any difference in the layers, and threshold 0 gives points beyond the ground.
    stored = read_checkpoint(CHECKOUT / f"tests/fixtures/{method}_v1.pth")
    stored["model"] |= {"precision": "bfloat16", "score_threshold": 0.0}
    torch.save(stored, weights := tmp_path / "model.pth")
    scene = site.edited(lambda scene: scene.update(ground=dict(x=[-1, 4.95], y=[2.5, 7])), "narrow.yaml")
    parts = dict(model=stored["model"], scene=str(scene), size=stored["input_size"], camera=camera)
    (tmp_path / "config.py").write_text(
        CONFIG.format(base=str(CHECKOUT / "configs/_base_/loaders.py"), **parts)
    )
    run("test", tmp_path / "config.py", weights, "--work-dir", tmp_path, "--out", tmp_path / "out.json")
    tested = [record["positions"] for record in json.loads((tmp_path / "out.json").read_text())]

    stream = BEVInferencer(weights, scene, cameras=camera).stream(range(3))
    assert all(tested) and tested == [people.positions.tolist() for people in stream]
    assert np.isin(np.concatenate(tested), [-1, 4.95, 2.5, 7]).any() or camera  # somebody on the edge

    run(
        "predict",
        weights,
        scene,
        "--frames",
        "0:3",
        "--out",
        tmp_path / "o",
        *["--camera", camera] * bool(camera),
    )
    written = read_people(tmp_path / "o/people.csv").positions
    np.testing.assert_allclose(written, np.concatenate(tested), atol=5.1e-4)
    capsys.readouterr()
    run("evaluate", *[tmp_path / "out.json"] * 2, "--threshold", 0.5, "--json")
    assert json.loads(capsys.readouterr().out) == pytest.approx(
        json.loads((tmp_path / "metrics.json").read_text())
    )
