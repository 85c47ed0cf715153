import numpy as np
from mmengine.structures import InstanceData

from bev_plugins.datasets import RenderedDataset
from bev_plugins.geometry import GroundGrid, apply_affine
from bev_plugins.visualization.canvas import GAP
from bev_plugins.visualization.samples import FALSE_ALARM, HIT, MISS, VIEW_WIDTH, draw_inputs, draw_result

PIPELINE = [dict(type=name) for name in ("LoadViews", "RandomViewAffine", "ResampleViews", "PackViews")]


def load(scene):
    np.random.seed(0)
    return RenderedDataset(str(scene), "test", (96, 160), PIPELINE)[1]["data_samples"]


def middle_of(picture, colour):
    return np.argwhere((picture == colour).all(2)).mean(0)[::-1]


def test_the_map_marks_each_outcome_at_its_place(scene):
    sample = load(scene)
    grid = GroundGrid(sample.ground, 0.1)
    sample.gt_instances = InstanceData(positions=np.array([[0.0, 3], [4, 6]]))
    sample.pred_instances = InstanceData(positions=np.array([[0.1, 3], [2, 5]]))
    sample.pred_heatmap = np.zeros(grid.shape)
    ground = draw_result(sample, grid, 0.5)[:-26, 2 * (VIEW_WIDTH + GAP) :]
    for colour, (x, y) in ((HIT, (0.1, 3)), (MISS, (4, 6)), (FALSE_ALARM, (2, 5))):
        np.testing.assert_allclose(
            middle_of(ground, colour), np.array([x + 1, 7 - y]) * len(ground) / 5, atol=2
        )


def test_labels_are_drawn_where_the_augmented_view_shows_them(scene):
    sample = load(scene)
    sample.gt_instances = InstanceData(positions=np.array([[2.0, 4.5]]))
    first = draw_inputs(np.zeros((3, 96, 160, 3), np.uint8), sample)[:288, :VIEW_WIDTH]
    pixel = apply_affine(sample.views[0].ori2input, sample.views[0].camera.project(np.array([2, 4.5, 0]))[0])
    np.testing.assert_allclose(middle_of(first, HIT), 3 * pixel + 1, atol=3)
