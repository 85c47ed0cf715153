"""Whole pictures of a sample: its inputs, or its result with the hits, misses and false alarms."""

from dataclasses import replace

import cv2
import numpy as np

from ..datasets import read_view_image
from ..evaluation.detection import judge
from ..evaluation.samples import frame_of, placed_by
from ..evaluation.social import SAFE_DISTANCE, density_map, is_pitched, local_risk
from ..geometry import GroundGrid, View, apply_affine
from ..structures import BEVDataSample
from .canvas import GAP, PAPER, WHITE, Colour, draw_dots, draw_text, heat_colours, stack, tile, with_heat
from .overlays import GroundMap, draw_metre_grid, draw_on_view, rings, scaled, warp_to_view

VIEW_WIDTH = 480
HIT: Colour = (60, 230, 140)
MISS: Colour = (80, 170, 255)
FALSE_ALARM: Colour = (255, 70, 70)
IGNORED: Colour = (150, 150, 150)
LEGEND_HEIGHT = 22

Marks = dict[str, tuple[np.ndarray, Colour]]
PANEL_WIDTH = 640
MAP_CELLS = 512  # along the ground's longer side, as in BEV-Net
FULL_RISK = 4  # people, where the colours end
ATTENTION_PANELS = 4
LARGEST_ZOOM = 6.0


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


def outcome_marks(sample: BEVDataSample, found: np.ndarray, radius: float, area_only: bool) -> Marks:
    """The positions of each outcome, as the scores judge the (M, 2) detections."""
    if "gt_instances" not in sample:
        return {"people": (found, WHITE)}
    frame = frame_of(sample.to_dict(), found, area_only)
    outcomes = judge(frame, radius)
    marks = {
        "hits": (found[outcomes.hits], HIT),
        "misses": (frame.people[outcomes.misses], MISS),
        "false alarms": (found[outcomes.false_alarms], FALSE_ALARM),
    }
    return marks | ({"ignored": (frame.people[frame.ignored], IGNORED)} if np.any(frame.ignored) else {})


def legend(title: str, marks: Marks, width: int) -> np.ndarray:
    """A strip with the title, and each kind of mark's count."""
    strip = np.full((LEGEND_HEIGHT, width, 3), PAPER, np.uint8)
    left = draw_text(strip, title, (0, 0))
    for name, (positions, colour) in marks.items():
        left = draw_text(strip, f"{name}: {len(positions)}", (left, 0), colour)
    return strip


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
