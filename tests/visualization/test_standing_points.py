from types import SimpleNamespace

import numpy as np
import pytest
import torch
from mmengine.dataset import BaseDataset, ConcatDataset

from bev_plugins.engine.hooks import DrawResultsHook
from bev_plugins.geometry import resize_matrix, with_pose
from bev_plugins.images import write_image
from bev_plugins.visualization.canvas import WHITE
from bev_plugins.visualization.samples import FALSE_ALARM, HIT, IGNORED, MISS, draw_result
from tests.evaluation.single_camera import CAMERA, result

IMAGE, RISK_IMAGE, GROUND = np.s_[25:480, :640], np.s_[:480, 644:], np.s_[510:990, :640]


@pytest.fixture
def pictured(tmp_path):
    """`result`, with a black image."""
    write_image(tmp_path / "black.png", np.zeros((*CAMERA.size, 3), np.uint8))

    def make(*arguments, **options):
        sample = result(*arguments, **options)
        sample.set_metainfo(dict(image_paths=(str(tmp_path / "black.png"),)))
        return sample

    return make


def middle_of(mask):
    return np.argwhere(mask).mean(0)[::-1]


def pixel_of(position):
    return CAMERA.project_plane(np.array(position, float))[0] * 1.25


def test_outcomes_are_marked_in_the_image_and_on_a_map_with_forward_up(pictured):
    places = {HIT: (8, 3), MISS: (15, 5), FALSE_ALARM: (12, -4), IGNORED: (7, -2)}
    sample = pictured([(8, 3), (15, 5), (7, -2)], [(8, 3), (12, -4)], ignore=[0, 0, 1])
    picture, (far, left) = draw_result(sample, None, 1), sample.ground.high
    for colour, (x, y) in places.items():
        marked = (picture == colour).all(2)
        np.testing.assert_allclose(middle_of(marked[IMAGE]) + (0, 25), pixel_of((x, y)), atol=1.5)
        np.testing.assert_allclose(
            middle_of(marked[GROUND]), np.array([left - y, far - x]) * 320 / left, atol=2
        )


def test_risk_lies_under_the_feet_even_with_a_wrong_camera(pictured):
    sample = pictured(None, [(9, 2.4), (9, 1.6)], with_pose(CAMERA, 9, np.radians(30)))
    heat = draw_result(sample, None, 1)[RISK_IMAGE].astype(int)
    red = heat[..., 0] - heat[..., 2]
    np.testing.assert_allclose(middle_of(red > 0.9 * red.max()), pixel_of((9, 2)), atol=8)


def test_attention_is_brought_back_from_the_model_s_input(pictured):
    sample = pictured(None, [(9, 2)])
    sample.set_metainfo(dict(views=(sample.views[0].moved(resize_matrix(0.5, 0.5), (256, 256)),)))
    sample.pred_instances.attention = np.zeros((1, 16, 16))
    sample.pred_instances.attention[0, 4, 12] = 0.1  # original pixel (400, 144)
    panel = draw_result(sample, None, 1)[-238:, :318][25:]
    feet = (panel == WHITE).all(2)
    np.testing.assert_allclose(middle_of(feet) + (0, 25), pixel_of((9, 2)) * 318 / 640, atol=1.5)
    hot = panel[..., 0] > panel[..., 2].astype(int) + 40
    np.testing.assert_allclose(middle_of(hot) + (0, 25), np.array([400, 144]) * 318 / 512, atol=1.5)


@pytest.mark.parametrize(
    ("sequences", "names"),
    [(["a"], {"00000001.jpg"}), (["a", "b/c"], {"a_00000001.jpg", "b%2Fc_00000001.jpg"})],
)
def test_the_hook_asks_for_attention_and_keeps_sequences_apart(pictured, tmp_path, sequences, names):
    class Scenes(BaseDataset):
        def load_data_list(self):
            return [dict(sequence=sequence) for sequence in sequences]

        def get_data_info(self, index):
            pytest.fail("This is slow where cameras are fitted.")

    detector = torch.nn.Identity()
    detector.keep_attention = False
    loader = SimpleNamespace(
        dataset=ConcatDataset([Scenes(metainfo=dict(match_radius=1), serialize_data=False)])
    )
    runner, hook = (
        SimpleNamespace(model=detector, test_dataloader=loader),
        DrawResultsHook(True, tmp_path / "out"),
    )
    hook.before_test(runner)
    samples = [pictured([], [], sequence=sequence) for sequence in sequences]
    samples[0].pred_instances.attention = np.empty((0, 12, 16))
    hook.after_test_iter(runner, 0, outputs=samples)
    assert detector.keep_attention and {path.name for path in (tmp_path / "out").iterdir()} == names
