import json

import numpy as np

from bev_plugins.geometry import View
from bev_plugins.images import read_image
from bev_plugins.visualization.attention import draw_maps
from tests.helpers import random_batch, run


def test_it_draws_each_view_and_plane_and_counts_the_choices_of_every_frame(config, trained, tmp_path):
    run("attention", config, trained / "model.pth", "--output-dir", tmp_path, "--count", 2)
    names = [
        f"{kind}_{frame:08d}.jpg" for kind in ("channels", "features", "spatial") for frame in (200, 230)
    ]
    assert {path.name for path in tmp_path.iterdir()} == {*names, "selection.json", "selection.png"}
    assert read_image(tmp_path / names[0]).shape == (3 * 244 - 4, 4 * 404 - 4, 3)
    selection = json.loads((tmp_path / "selection.json").read_text())
    shares = np.array(list(selection["shares"].values()))
    assert (selection["heights"], shares.shape) == ([0, 0.55, 1.1, 1.65], (3, 4, 32))
    np.testing.assert_allclose(shares.sum(2), 8, atol=0.01)


def test_a_map_is_brightest_over_the_place_that_it_marks_whatever_the_padding_holds():
    view = View.of(random_batch([1])["data_samples"][0].views[0].camera)
    maps, content = np.zeros((1, 1, 8, 12), np.float32), np.ones((1, 8, 12), bool)
    maps[..., 5, 2], maps[..., 10:], content[..., 10:] = 1, 50, False
    picture = draw_maps(np.zeros((1, 64, 96, 3), np.uint8), [view], maps, content, ["0 m"]).sum(2)
    picture[:22] = 0  # the label
    centre = np.argwhere(picture == picture.max()).mean(0)
    np.testing.assert_allclose(centre / picture.shape * (8, 12), (5.5, 2.5), atol=0.1)


def test_it_refuses_a_model_without_ham_and_another_models_weights(config, trained, refusal):
    command = ("attention", config, trained / "model.pth")
    assert "has no HAMNeck" in refusal(*command, "--cfg-options", "model.attention=None")
    assert "another model's weights" in refusal(*command, "--cfg-options", "model.attention.gate=released")
    assert "--count is 0" in refusal(*command, "--count", 0)
