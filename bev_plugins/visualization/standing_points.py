"""The picture of a single-camera result: standing points, the local risk, and queries' attention."""

from dataclasses import replace

import cv2
import numpy as np

from ..evaluation.risk import SAFE_DISTANCE, density_map, local_risk
from ..evaluation.samples import placed_by
from ..evaluation.social import is_pitched
from ..geometry import GroundGrid, View, apply_affine
from ..structures import BEVDataSample
from .canvas import GAP, PAPER, WHITE, draw_dots, draw_text, heat_colours, stack, with_heat
from .marks import legend, outcome_marks
from .overlays import GroundMap, rings, scaled, warp_to_view

PANEL_WIDTH = 640
MAP_CELLS = 512  # along the ground's longer side, as in BEV-Net
FULL_RISK = 4  # people, where the colours end
ATTENTION_PANELS = 4
LARGEST_ZOOM = 6.0


def draw_standing_points(
    image: np.ndarray, sample: BEVDataSample, radius: float, area_only: bool, camera_source: str | None
) -> np.ndarray:
    """The camera's (H, W, 3) image above and the ground below; outcomes on the left and risk on the right.

    A white dot is a detection. Where the camera was predicted, the ground shows where that one puts people,
    while the image's outcomes are those under the dataset's, if it has one. A stand-in has no ground to draw.
    """
    camera, found = sample.views[0].camera, sample.pred_instances
    if camera_source == "none":
        camera = sample.pred_camera
    panel, view = scaled(image, View.of(camera), PANEL_WIDTH)
    grid = GroundGrid(sample.ground, max(sample.ground.high - sample.ground.low) / MAP_CELLS)
    risk = local_risk(density_map(grid.to_map(found.positions), grid.shape), grid.cell) / FULL_RISK
    placing = replace(view, camera=sample.get("pred_camera", camera))
    risk_panel = with_heat(panel, warp_to_view(risk, grid, placing))
    ground, risk_ground = (
        GroundMap(levels, grid, view.size, is_pitched(camera), camera.is_reflected)
        for levels in (0 * risk, risk)
    )

    in_image = outcome_marks(sample, placed_by(camera, found.to_dict()), radius, area_only)
    for positions, colour in reversed(in_image.values()):
        draw_dots(panel, apply_affine(view.ori2input, camera.project_plane(positions)[0]), 6, colour)
    on_ground = outcome_marks(sample, found.positions, radius, area_only)
    for positions, colour in reversed(on_ground.values()):
        ground.draw(rings(positions), colour, 2)
    for picture in (panel, risk_panel):
        draw_dots(picture, apply_affine(view.ori2input, found.feet), 2, WHITE)
    for plan in (ground, risk_ground):
        draw_dots(plan.image, plan.pixels(found.positions), 2, WHITE)

    draw_text(panel, f"{sample.sequence}, frame {sample.frame}", (0, 0))
    if camera_source == "stand_in":
        return stack([panel, legend("image", in_image, PANEL_WIDTH)], 0)
    own = {"labels": "label camera", "none": "image"}.get(camera_source or "", "true camera")
    above, below = (own, "predicted camera") if "pred_camera" in sample else ("image", "ground")
    left = [panel, legend(above, in_image, PANEL_WIDTH), ground.image, legend(below, on_ground, PANEL_WIDTH)]
    right = [risk_panel, _risk_legend(), risk_ground.image]
    rows = [stack([stack(left, 0), stack(right, 0)], 1)]
    if "attention" in found and len(found):
        rows.append(stack([_attention(image, sample, n) for n in range(len(found))[:ATTENTION_PANELS]], 1))
    return stack(rows, 0)


def _risk_legend() -> np.ndarray:
    strip = legend("", {}, PANEL_WIDTH)
    left = draw_text(strip, f"people within {SAFE_DISTANCE} m: 0", (0, 0))
    strip[5:-5, left : left + 160] = heat_colours(np.linspace(0, 1, 160)[None])
    draw_text(strip, f"{FULL_RISK} or more", (left + 160, 0))
    return strip


def _attention(image: np.ndarray, sample: BEVDataSample, index: int) -> np.ndarray:
    """One detection's attention, scaled to its own maximum, and its standing point."""
    found, model_view = sample.pred_instances, sample.views[0]
    panel, view = scaled(image, View.of(model_view.camera), 2 * (PANEL_WIDTH + GAP) // ATTENTION_PANELS - GAP)
    weights = np.asarray(found.attention[index], np.float32)
    map2ori = np.linalg.inv(model_view.resized(weights.shape).ori2input)
    attended = np.vstack([apply_affine(map2ori, np.argwhere(weights > 0)[:, ::-1]), found.feet[index]])
    zoom = np.min(view.camera.size[::-1] / (1.5 * np.ptp(attended, axis=0) + 1))
    if zoom > 2:  # a query that sees only a window would be a speck
        middle = apply_affine(view.ori2input, (attended.min(0) + attended.max(0)) / 2)
        closer = np.diag([min(zoom, LARGEST_ZOOM)] * 2 + [1.0])
        closer[:2, 2] = np.divide(view.size[::-1], 2) - closer[0, 0] * middle
        view = view.moved(closer)
        panel = cv2.warpAffine(image, view.ori2input[:2], view.size[::-1])
    map2panel = view.ori2input @ map2ori
    levels = cv2.warpAffine(
        weights / (weights.max() or 1), map2panel[:2], view.size[::-1], borderMode=cv2.BORDER_REPLICATE
    )
    panel = with_heat(panel, levels)
    for size, colour in ((4, PAPER), (3, WHITE)):
        draw_dots(panel, apply_affine(view.ori2input, found.feet[index, None]), size, colour)
    draw_text(panel, f"attention, score {found.scores[index]:.2f}", (0, 0))
    return panel
