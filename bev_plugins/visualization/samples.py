"""Whole pictures of a sample."""

from pathlib import Path

import cv2
import numpy as np

from ..evaluation.detection import match
from ..geometry import GroundGrid
from ..images import read_image
from ..structures import BEVDataSample, View
from .canvas import GAP, PAPER, WHITE, Colour, draw_text, tile
from .overlays import GroundMap, draw_metre_grid, draw_on_view, rings

VIEW_WIDTH = 480
HIT: Colour = (60, 230, 140)
MISS: Colour = (80, 170, 255)
FALSE_ALARM: Colour = (255, 70, 70)

Marks = dict[str, tuple[np.ndarray, Colour]]


def draw_inputs(images: np.ndarray, sample: BEVDataSample) -> np.ndarray:
    """The (V, H, W, 3) images as the model gets them, with a metre grid and the labels."""
    marks = {"people": (sample.gt_instances.positions, HIT)} if "gt_instances" in sample else {}
    return tile(
        [_panel(image, view, sample, marks) for image, view in zip(images, sample.views, strict=True)]
    )


def draw_result(sample: BEVDataSample, grid: GroundGrid, radius: float) -> np.ndarray:
    """The camera views beside the ground heatmap, with hits, misses and false alarms at `radius` metres."""
    marks = _outcomes(sample, radius)
    views = tile(
        [
            _panel(read_image(Path(path)), View.of(view.camera), sample, marks)
            for path, view in zip(sample.image_paths, sample.views, strict=True)
        ]
    )
    ground = GroundMap(sample.pred_heatmap, grid, (views.shape[0], 2 * VIEW_WIDTH))
    for positions, colour in marks.values():
        ground.draw(rings(positions), colour, 2)
    below = views.shape[0] - ground.image.shape[0]
    beside = cv2.copyMakeBorder(ground.image, 0, below, GAP, 0, cv2.BORDER_CONSTANT, value=PAPER)
    picture = cv2.copyMakeBorder(np.hstack([views, beside]), 0, 26, 0, 0, cv2.BORDER_CONSTANT, value=PAPER)
    top = views.shape[0] + 2
    left = draw_text(picture, f"{sample.sequence}, frame {sample.frame}", (0, top))
    for name, (positions, colour) in marks.items():
        left = draw_text(picture, f"{name}: {len(positions)}", (left, top), colour)
    return picture


def _outcomes(sample: BEVDataSample, radius: float) -> Marks:
    found = sample.pred_instances.positions
    if "gt_instances" not in sample:
        return {"people": (found, WHITE)}
    people = sample.gt_instances.positions
    matches = match(people, found, radius)
    return {
        "hits": (found[matches.detections], HIT),
        "misses": (np.delete(people, matches.people, 0), MISS),
        "false alarms": (np.delete(found, matches.detections, 0), FALSE_ALARM),
    }


def _panel(image: np.ndarray, view: View, sample: BEVDataSample, marks: Marks) -> np.ndarray:
    view = view.resized((round(view.size[0] * VIEW_WIDTH / view.size[1]), VIEW_WIDTH))
    panel = cv2.resize(image, view.size[::-1], interpolation=cv2.INTER_AREA)
    draw_metre_grid(panel, view, sample.ground)
    for positions, colour in marks.values():
        draw_on_view(panel, view, rings(positions), colour, 2)
    draw_text(panel, view.camera.name, (0, 0))
    return panel
