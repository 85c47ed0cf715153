import json

import numpy as np
import pytest

from bev_plugins.datasets.transforms import RandomViewAffine
from bev_plugins.geometry import PITCH_LINES, View
from bev_plugins.models.heads.pitch_camera import fit_to_maps, line_targets, position_targets
from bev_plugins.synthetic import write_gsr_clip
from bev_plugins.synthetic.broadcast import Broadcast
from tests.helpers import run

SIZE = (540, 960)


@pytest.mark.parametrize("seed", range(6))
def test_lines_correct_a_guess_that_is_metres_out(seed):
    shot = Broadcast(seed, 5, SIZE, 1).shots[-1]
    rng = np.random.default_rng(seed)
    (view,) = RandomViewAffine(0, (0.9, 1.1), 0.05)(dict(views=[View.of(shot.camera)], rng=rng))["views"]
    names, offsets = line_targets(view, (68, 120))
    guess = position_targets(view, (17, 30)) + np.array([2.0, -1.5])[:, None, None]
    camera = fit_to_maps(view, names, np.nan_to_num(offsets) + rng.normal(0, 0.03, offsets.shape), guess)
    pixels, seen = shot.camera.project_plane(shot.crowd.positions)
    errors = np.linalg.norm(camera.to_plane(pixels[seen]) - shot.crowd.positions[seen], axis=1)
    assert np.median(errors) < 0.3


def test_a_guess_with_no_lines_to_back_it_places_nobody():
    view = View.of(Broadcast(0, 1, SIZE, 1).shots[0].camera)
    no_lines = np.full((68, 120), len(PITCH_LINES))
    camera = fit_to_maps(view, no_lines, np.zeros((2, 68, 120)), position_targets(view, (17, 30)))
    assert camera.is_reflected
    assert np.isnan(camera.to_plane(np.array([[0, 0], [480, 539.0]]))).all()


def test_the_fast_config_trains_and_tests_with_either_camera(tmp_path, refusal):
    for split in ("train", "test"):
        write_gsr_clip(tmp_path, split, 1, frames=3, seed=0, size=(144, 256))
    options = ["--data-root", tmp_path, "--work-dir", tmp_path / "work", "--cfg-options"]
    options += ["model.backbone.init_cfg=None", "dataset.input_size=[144,256]", "train_cfg.max_epochs=1"]
    run("train", "bev_crowd_locator_fast_soccernet", *options)
    for extra, present, absent in (
        (["model.camera=given"], "track/MOTA_label_camera", "track/MOTA"),
        (["dataset.cameras=None"], "track@2.4m/MOTA", "track/MOTA_label_camera"),
    ):
        run(
            "test",
            "bev_crowd_locator_fast_soccernet",
            tmp_path / "work/model.pth",
            "--show-dir",
            tmp_path / "shown",
            *options,
            *extra,
        )
        scores = json.loads((tmp_path / "work/metrics.json").read_text())
        assert present in scores and absent not in scores
    assert len(list(tmp_path.glob("work/results/*.zip"))) == 2  # one for each kind of camera
    train = "train", "bev_crowd_locator_fast_soccernet", *options, "dataset.cameras=None"
    assert "Training needs cameras" in refusal(*train)
    assert "must predict the camera" in refusal(*train, "model.camera=given")
