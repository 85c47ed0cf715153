"""Pictures by which to judge a calibration."""

from collections.abc import Sequence

import cv2
import numpy as np

from ..geometry import (
    USUAL_STATURE,
    Calibration,
    Camera,
    Ground,
    GroundGrid,
    PointPairs,
    View,
    apply_affine,
    coverage,
    resize_matrix,
)
from .canvas import PAPER, WHITE, Colour, draw_dots, draw_paths, draw_text, heat_colours, stack, tile
from .overlays import GroundMap, draw_metre_grid, draw_on_view, metre_lines, rings

VIEW_WIDTH, WARP_SIDE, MAP_SIDE = 960, 600, 800  # pixels
POLES = 30  # in a view, at most
POLE: Colour = (255, 210, 40)
LABEL: Colour = (70, 235, 110)
PAIR: Colour = (255, 70, 200)
MISS: Colour = (255, 60, 50)
AREA: Colour = (70, 200, 255)


def draw_calibration(
    image: np.ndarray, name: str, calibration: Calibration, ground: Ground, people: np.ndarray
) -> np.ndarray:
    """The view with a metre grid and poles, rings at (N, 2) `people`, and the pairs with their residuals."""
    scale = VIEW_WIDTH / max(image.shape[:2])
    height, width = (max(1, round(side * scale)) for side in image.shape[:2])
    panel = cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA)
    if calibration.camera:
        _draw_ground(panel, View.of(calibration.camera).resized((height, width)), ground, people)
    if calibration.pairs:
        panel = _with_pairs(panel, calibration.pairs, scale)
    title = f"{name}: 1 m grid, {USUAL_STATURE} m poles" if calibration.camera else name
    draw_text(panel, title + ", REFUSED" * bool(calibration.fault), (0, 0))
    return panel


def _draw_ground(panel: np.ndarray, view: View, ground: Ground, people: np.ndarray) -> None:
    draw_metre_grid(panel, view, ground)
    draw_on_view(panel, view, _outline(ground), AREA, 2)
    feet = _pole_feet(view.camera, ground)
    levels = [view.camera.project_plane(feet, height)[0] for height in np.linspace(0, USUAL_STATURE, 8)]
    poles = apply_affine(view.ori2input, np.stack(levels, 1))
    draw_paths(panel, poles, POLE)
    draw_dots(panel, poles[:, 0], 2, WHITE)
    draw_dots(panel, poles[:, -1], 4, POLE)
    draw_on_view(panel, view, rings(people), LABEL, 2)


def _with_pairs(panel: np.ndarray, pairs: PointPairs, scale: float) -> np.ndarray:
    """Each pixel, and a line to where its position is seen. A border makes room for those outside."""
    ends = apply_affine(resize_matrix(scale, scale), np.stack([pairs.pixels, pairs.fitted], 1))
    sides = np.array(panel.shape[1::-1])
    beyond = np.array([-ends[:, 0].min(0, initial=0), ends[:, 0].max(0, initial=0) - sides])
    (left, top), (right, bottom) = (
        np.where(beyond > 0, np.minimum(beyond + 30, sides), 0).astype(int).tolist()
    )
    panel = cv2.copyMakeBorder(panel, top, bottom, left, right, cv2.BORDER_CONSTANT, value=PAPER)
    ends += (left, top)
    for number, (pixel, residual) in enumerate(zip(ends[:, 0], pairs.residuals, strict=True), 1):
        text = f"{number}: {residual:.1f} px" if np.isfinite(residual) else str(number)
        _write_beside(panel, text, pixel + (0, -34), PAIR)
    draw_paths(panel, ends, MISS, 2)
    draw_dots(panel, ends[:, 1], 3, MISS)
    draw_dots(panel, ends[:, 0], 4, PAIR)
    return panel


def draw_from_above(images: Sequence[np.ndarray], cameras: Sequence[Camera], ground: Ground) -> np.ndarray:
    """Each view warped onto the ground, after their mean. Marks on the ground should coincide."""
    grid = GroundGrid(ground, (ground.high - ground.low).max() / WARP_SIDE)
    positions = grid.centres()[:: 1 if cameras[0].is_reflected else -1]
    warps, counts = [], np.zeros(grid.shape)
    for image, camera in zip(images, cameras, strict=True):
        pixels, seen = camera.project_plane(positions)
        sources = np.where(seen[..., None], pixels, -9).astype(np.float32)
        warps.append(cv2.remap(image, sources, None, cv2.INTER_LINEAR))
        counts += seen
    warps.insert(0, (np.sum(warps, 0, np.float32) / counts.clip(1)[..., None]).astype(np.uint8))
    for warp, title in zip(warps, ["all", *(camera.name for camera in cameras)], strict=True):
        draw_text(warp, title, (0, 0))
    return tile(warps if len(cameras) > 1 else warps[1:])


def draw_coverage(cameras: Sequence[Camera], ground: Ground) -> np.ndarray:
    """How many cameras see each place of the area, and where they stand."""
    reach = (ground.high - ground.low).max()
    places = np.array([camera.centre[:2] for camera in cameras]).clip(ground.low - reach, ground.high + reach)
    corners = np.concatenate([places, [ground.low, ground.high]])
    low, high = corners.min(0) - reach / 10, corners.max(0) + reach / 10
    grid = GroundGrid(Ground((low[0], high[0]), (low[1], high[1])), (high - low).max() / (MAP_SIDE / 2))
    spots = grid.centres()
    counts = coverage(cameras, spots) * ground.contains(spots)
    most = max(counts.max(), 1)
    shades = np.append(0, np.linspace(0.9, 0.3, most)[::-1])
    plan = GroundMap(shades[counts], grid, (MAP_SIDE, MAP_SIDE), y_down=cameras[0].is_reflected)
    plan.draw(_outline(ground), AREA, 2)
    for x, y in (ground.low, ground.high):
        _write_beside(plan.image, f"{x:.10g}, {y:.10g}", plan.pixels(np.array([x, y])), AREA)
    for camera, place in zip(cameras, places, strict=True):
        if np.allclose(place, camera.centre[:2], rtol=0):
            plan.draw(np.array([[place, place + camera.world2cam[2, :2] * reach / 12]]), WHITE, 2)
            draw_dots(plan.image, plan.pixels(place[None]), 5, WHITE)
            _write_beside(plan.image, camera.name, plan.pixels(place), WHITE)
    return stack([_key(shades), plan.image], 0)


def _outline(ground: Ground) -> np.ndarray:
    """(4, P, 2) edges."""
    lines = metre_lines(ground)
    return lines[((lines == ground.low).all(1) | (lines == ground.high).all(1)).any(1)]


def _pole_feet(camera: Camera, ground: Ground) -> np.ndarray:
    """(N, 2) crossings of the metre grid that the camera sees, thinned so that they do not hide the view."""
    seen_area = camera.project_plane(ground.spots())[1].mean() * np.prod(ground.high - ground.low)
    step = max(1, np.ceil(np.sqrt(seen_area / POLES)))
    xs, ys = (np.arange(np.ceil(low / step) * step, high + 1e-6, step) for low, high in (ground.x, ground.y))
    feet = np.stack(np.meshgrid(xs, ys), -1).reshape(-1, 2)
    return feet[camera.project_plane(feet)[1]]


def _write_beside(image: np.ndarray, text: str, pixel: np.ndarray, colour: Colour) -> None:
    """Below and to the right of that pixel, and within the picture."""
    last = image.shape[1] - 10 * len(text) - 12, image.shape[0] - 22
    x, y = np.minimum(pixel + 8, last).clip(0).astype(int).tolist()
    draw_text(image, text, (x, y), colour)


def _key(shades: np.ndarray) -> np.ndarray:
    """A strip that shows the colour of up to eight counts of cameras."""
    strip = np.full((22, MAP_SIDE, 3), PAPER, np.uint8)
    x = draw_text(strip, "Seen by", (0, 0))
    for count in np.unique(np.linspace(0, len(shades) - 1, 8).round().astype(int)):
        strip[:, x : x + 22] = heat_colours(shades[None, [count]])
        x = draw_text(strip, str(count), (x + 22, 0))
    return strip[:, : x + 1]
