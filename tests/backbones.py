"""Trying a backbone and a neck in both detectors."""

import numpy as np

from bev_plugins.people import read_people
from tests.helpers import run, weights
from tests.sites import write_site

METHODS = {"booster_shot_fast_scene": 2, "bev_crowd_locator_fast_scene": 1}  # and their cameras


def train_test_and_predict(method, backbone, neck, folder):
    """Returns the weights after two steps, whose model has found the same people in both commands."""
    site = write_site(folder / "site", cameras=METHODS[method], frames=3, size=(64, 96), video=False)
    (config := folder / "mine.py").write_text(
        f"_base_ = {method!r}\n"
        f"model = dict(backbone=dict({backbone}, _delete_=True), neck=dict({neck}, _delete_=True), "
        "score_threshold=0.0)\n"
        "train_dataloader = dict(batch_size=1, num_workers=0)\n"
        "test_dataloader = dict(num_workers=0)\n"
        "train_cfg = dict(max_epochs=1)\n"
        "optim_wrapper = dict(optimizer=dict(lr=1e-6))\n"
    )
    common = "--data-root", site.path, "--work-dir", folder
    run("train", config, *common)
    run("test", config, folder / "model.pth", *common)
    run("predict", folder / "model.pth", site.path, "--frames", "2", "--out", folder / "out")
    tested = np.loadtxt(next(folder.glob("results/*.txt")), delimiter=",", ndmin=2)[:, 7:9]
    assert len(tested)
    np.testing.assert_allclose(read_people(folder / "out/people.csv").positions, tested, atol=2e-3)
    return weights(folder / "model.pth")
