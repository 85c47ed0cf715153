"""Whole pictures of a sample."""

import numpy as np

from ..datasets import read_view_image
from ..geometry import GroundGrid, View
from ..structures import BEVDataSample
from .canvas import draw_text, stack, tile
from .marks import HIT, Marks, legend, outcome_marks
from .overlays import GroundMap, draw_metre_grid, draw_on_view, rings, scaled
from .standing_points import draw_standing_points

VIEW_WIDTH = 480


def draw_inputs(images: np.ndarray, sample: BEVDataSample) -> np.ndarray:
    """The (V, H, W, 3) images as the model gets them, with a metre grid and the labels."""
    marks = {"people": (sample.gt_instances.positions, HIT)} if "gt_instances" in sample else {}
    return tile(
        [_panel(image, view, sample, marks) for image, view in zip(images, sample.views, strict=True)]
    )


def draw_result(
    sample: BEVDataSample,
    grid: GroundGrid | None,
    radius: float,
    area_only: bool = False,
    camera_source: str | None = None,
) -> np.ndarray:
    """The images and the ground, with hits, misses and false alarms at `radius` metres.

    Args:
        grid: That of a dense model's `pred_heatmap`. None for a single-camera model, which has `feet`.
        area_only: The dataset's rule that nobody outside the sample's ground counts.
        camera_source: The dataset's, where its cameras are not simply the true ones.
    """
    images = [read_view_image(path) for path in sample.image_paths]
    if grid is None:
        return draw_standing_points(images[0], sample, radius, area_only, camera_source)
    marks = outcome_marks(sample, sample.pred_instances.positions, radius, area_only)
    views = tile(
        [
            _panel(image, View.of(view.camera), sample, marks)
            for image, view in zip(images, sample.views, strict=True)
        ]
    )
    size = views.shape[0], 2 * VIEW_WIDTH
    ground = GroundMap(sample.pred_heatmap, grid, size, y_down=sample.views[0].camera.is_reflected)
    for positions, colour in marks.values():
        ground.draw(rings(positions), colour, 2)
    picture = stack([views, ground.image], 1)
    return stack([picture, legend(f"{sample.sequence}, frame {sample.frame}", marks, picture.shape[1])], 0)


def _panel(image: np.ndarray, view: View, sample: BEVDataSample, marks: Marks) -> np.ndarray:
    panel, view = scaled(image, view, VIEW_WIDTH)
    draw_metre_grid(panel, view, sample.ground)
    for positions, colour in marks.values():
        draw_on_view(panel, view, rings(positions), colour, 2)
    draw_text(panel, view.camera.name, (0, 0))
    return panel
