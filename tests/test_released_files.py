"""Files written by a released version must keep opening. Never regenerate them; add new ones."""

import shutil

import numpy as np
import pytest
import torch

from bev_plugins.engine.checkpoint import read_checkpoint
from bev_plugins.people import read_people
from bev_plugins.registry import MODELS
from bev_plugins.scene import read_scene
from bev_plugins.scene.labels import read_scene_labels
from tests.helpers import CHECKOUT, random_batch, run


@pytest.mark.parametrize(("name", "best_logit"), [("dense_v1", -4.528), ("query_v1", -2.024)])
def test_a_released_model_file_opens_whole_and_computes_the_same(name, best_logit):
    saved = read_checkpoint(CHECKOUT / f"tests/fixtures/{name}.pth")
    model = MODELS.build(saved["model"]).eval()
    model.load_state_dict(saved["state_dict"])
    with torch.no_grad():
        logits = model(**model.data_preprocessor(random_batch([1], [1])), mode="tensor")[0].logit()
    assert logits.max().item() == pytest.approx(best_logit, abs=2e-3)
    assert model.score_threshold == saved["score_threshold"]


@pytest.fixture
def released(tmp_path):
    """The example's footage, with the scene, labels, models and predictions that version 0.2 made of it."""
    for folder in ("data/example", "tests/fixtures/released_0.2"):
        shutil.copytree(CHECKOUT / folder, tmp_path, dirs_exist_ok=True)
    return tmp_path


@pytest.mark.parametrize("kind", ["pth", "onnx"])
def test_a_released_model_and_scene_give_the_same_positions(released, kind):
    run("predict", released / f"model.{kind}", released, "--out", released / "out", "--frames", "0:30:6")
    now, then = (read_people(released / name) for name in ("out/people.csv", f"predicted_{kind}.csv"))
    assert (now.frames.tolist(), now.ids.tolist()) == (then.frames.tolist(), then.ids.tolist())
    np.testing.assert_allclose(
        now.positions, then.positions, atol=0.004
    )  # OpenCV 4 resamples a little differently
    np.testing.assert_allclose(now.scores, then.scores, atol=0.004)


def test_released_labels_open_whole(released):
    labels = read_scene_labels(read_scene(released))
    rows = np.loadtxt(released / "people.csv", delimiter=",", skiprows=1, usecols=(0, 3, 4))
    assert not labels.faults and not labels.warnings
    assert [[frame, *xy] for frame, each in labels.positions.items() for xy in each.tolist()] == rows.tolist()
