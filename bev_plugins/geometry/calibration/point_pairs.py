"""Cameras from pairs of a pixel and its place on the ground, and what can be wrong with such pairs."""

from dataclasses import replace
from itertools import combinations
from pathlib import Path

import cv2
import numpy as np

from ...tables import read_table
from ..camera import Camera
from ..ground import Ground
from ..pose import height_and_pitch
from .faults import STEEP, UNITS, camera_fault
from .picture_size import (
    EDGE,
    Size,
    judge_size,
    may_be_cropped,
    other_proportions,
    resize_pixels,
    size_around,
)
from .resection import (
    NO_PERSPECTIVE,
    Resection,
    fit_affine,
    is_affine,
    lacks_perspective,
    overhead_camera,
    resect,
)
from .result import Calibration, PointPairs

COLUMNS = (
    "u pixelx imagex px",
    "v pixely imagey py",
    "x worldx groundx easting",
    "y worldy groundy northing",
)
FEWEST_PAIRS, ENOUGH_PAIRS, MOST_PAIRS = 4, 6, 1000
FARTHEST_OUTSIDE = 0.5  # sides of the picture
OFF_CENTRE = 0.1  # long sides; no uncropped camera's principal point is this far from the middle
TAPE_ERROR = 0.03  # metres by which a position may well be off
LENS_ERROR = 0.004  # long sides by which one term may miss a real lens, at the middle of a short edge
DISAGREEMENT = 30.0  # the misfit that one pair may add: an error of 5.5 standard deviations
AS_LIKELY = 4.0  # misfits this close cannot be told apart
MOST_SUSPECTS = 10
WORST_FIT = 0.015  # the noise that is too much, in long sides of the picture
BUNCHED = 0.02  # long sides of the picture
FARTHEST = 25.0  # times the usual distance from the middle of the positions
THINNEST = 0.015  # breadth over length


def read_point_pairs(path: Path, unit: float | None) -> tuple[np.ndarray, np.ndarray]:
    """(N, 2) pixels and (N, 2) metres, from columns u, v, x, y.

    `unit` is metres in the unit of x and y. None is the unit in their headings, or else metres.
    """
    table = read_table(path, COLUMNS)
    rows = table.numbers("u", "v", "x", "y")
    return rows[:, :2], rows[:, 2:] * [unit or UNITS.get(table.units.get(axis, ""), 1.0) for axis in "xy"]


def calibrate_from_points(
    name: str, size: Size, path: Path, unit: float | None, calibrated_size: Size | None, ground: Ground
) -> Calibration:
    """From a table of pairs, for footage of (H, W) that watches `ground`."""
    found = fit_point_pairs(name, size, *read_point_pairs(path, unit), path, calibrated_size)
    if found.fault or found.camera is None:
        return found
    return replace(found, fault=camera_fault(found.camera, ground, unit or 1.0))


def likely_points_size(path: Path) -> Size:
    """The (H, W) that a table's pixels were picked in, if they are spread across the picture."""
    return size_around(read_point_pairs(path, None)[0])


def fit_point_pairs(
    name: str,
    size: Size,
    pixels: np.ndarray,
    positions: np.ndarray,
    source: Path,
    calibrated_size: Size | None = None,
) -> Calibration:
    """`calibrated_size` is the (H, W) of the picture in which the pixels were picked, if that is known."""
    picked = calibrated_size or size
    fault = _layout_fault(picked, pixels, positions, source)
    resized = resize_pixels(pixels, picked, size)
    found = (
        Calibration(None, fault) if fault else _fit(name, size, pixels, positions, source, calibrated_size)
    )
    fitted = found.camera.project_plane(positions)[0] if found.camera else _roughly_fitted(resized, positions)
    return replace(found, pairs=PointPairs(resized, positions, fitted))


def _fit(
    name: str, size: Size, picked: np.ndarray, positions: np.ndarray, source: Path, picked_size: Size | None
) -> Calibration:
    pixels = resize_pixels(picked, picked_size, size) if picked_size else picked
    zoom = size[1] / (picked_size or size)[1]
    click = max(1.0, zoom, max(size) / 1000)  # pixels
    noise = float(np.hypot(1.5 * click, TAPE_ERROR * _extent(pixels)[0] / _extent(positions)[0]))
    outwards = np.linalg.norm(pixels - np.divide(size[::-1], 2), axis=1) / (max(size) / 2)
    allowed = np.hypot(noise, LENS_ERROR * max(size) * outwards.clip(max=1.25) ** 4)
    fit = resect(name, size, pixels, positions, allowed)
    misfit, camera = (fit.misfit, fit.camera) if fit else (np.inf, None)
    strays, rest = _find_strays(name, size, pixels, positions, allowed, misfit)
    size_fault = size_warning = None
    if picked_size is None:
        worst = min(DISAGREEMENT + 4 * len(pixels), rest.misfit + DISAGREEMENT / 3 if rest else np.inf)
        size_fault, size_warning = judge_size(size, pixels, positions, allowed, misfit, worst, source)
    elif may_be_cropped(picked_size, size, picked, positions, allowed / zoom, misfit):
        size_fault = other_proportions(source, picked_size, size)
    if fault := _origin_fault(rest.camera if rest else camera, pixels, source) or size_fault:
        return Calibration(camera, fault)
    if rest:
        named = ", or else ".join(" and ".join(_describe(i, picked) for i in each) for each in strays)
        verb, them = ("disagrees", "it") if len(strays[0]) == 1 else ("disagree", "them")
        fault = f"{source}: {named} {verb} with the rest. Correct {them}, or leave {them} out."
        return Calibration(rest.camera, fault)
    if fit is None or not fit.misfit / fit.freedom < (WORST_FIT * max(size) / noise) ** 2:
        return Calibration(
            camera,
            f"{source}: no camera fits these pairs. Check that each pixel is beside its own position, and "
            "that all lie on one flat ground. Among eight or more, one or two wrong pairs can be named.",
        )
    for _ in range(2):  # the better the pairs agree, the more they count against the priors
        noise = np.sqrt((fit.misfit * noise**2 + click**2) / (fit.freedom + 1))
        fit = resect(name, size, pixels, positions, noise) or fit
    camera, warnings = _final_camera(fit.camera, pixels, positions, allowed)
    return Calibration(camera, warnings=(size_warning, *warnings) if size_warning else warnings)


def _final_camera(
    camera: Camera, pixels: np.ndarray, positions: np.ndarray, noise: np.ndarray
) -> tuple[Camera, tuple[str, ...]]:
    """The fitted one or, for pairs with no perspective, one overhead; and what the pairs leave in doubt."""
    (height, pitch), who, warnings = height_and_pitch(camera), f"Camera '{camera.name}'", []
    if len(pixels) < ENOUGH_PAIRS:
        warnings.append(
            f"{who} has {len(pixels)} pairs, too few for a wrong one to show. Give eight if you can."
        )
    affine, is_flat = fit_affine(positions, pixels), is_affine(positions, pixels, noise)
    is_foreshortened = np.linalg.cond(affine[:2, :2]) > 1.05
    if is_flat and (lacks_perspective(camera) or (pitch > STEEP and is_foreshortened)):
        camera = overhead_camera(camera.name, camera.size, affine)
        warnings.append(f"{who} has pairs that show {NO_PERSPECTIVE}")
    elif pitch > STEEP or is_flat:
        warnings.append(
            f"{who} has pairs with little perspective, as from straight above or far away, so they say "
            f"little of its height. If it is not about {height:.1f} m up, give it a calibration file."
        )
    return camera, tuple(warnings)


def _origin_fault(camera: Camera | None, pixels: np.ndarray, source: Path) -> str | None:
    """Pixels may lie outside the picture, unless the camera that fits them has its middle elsewhere too."""
    if camera is None or not (outside := _overhang(pixels, camera.size) > EDGE).any():
        return None
    off_centre = np.abs(camera.cam2img[:2, 2] - np.divide(camera.size[::-1], 2)).max() / max(camera.size)
    around_zero = (np.abs(pixels / camera.size[::-1]) < 0.5 + EDGE).all()  # as if counted from the middle
    return _outside(outside, pixels, camera.size, source) if off_centre > OFF_CENTRE or around_zero else None


def _overhang(pixels: np.ndarray, size: Size) -> np.ndarray:
    """(N,) sides of the picture by which pixels lie outside it."""
    return np.abs(pixels / size[::-1] - 0.5).max(1) - 0.5


def _outside(outside: np.ndarray, pixels: np.ndarray, size: Size, source: Path) -> str:
    return (
        f"{source}: {_describe(outside.argmax(), pixels)} is outside the {size[1]} x {size[0]} picture. Give "
        "u across and v down, from its top left corner. If they were picked in a larger picture, give the "
        "camera 'calibrated_size: [width, height]'."
    )


def _layout_fault(size: Size, pixels: np.ndarray, positions: np.ndarray, source: Path) -> str | None:
    places = np.unique(positions, axis=0)
    if len(places) < FEWEST_PAIRS or len(pixels) > MOST_PAIRS:
        return f"{source} has pairs for {len(places)} places. Give {FEWEST_PAIRS} to {MOST_PAIRS}, ideally 8."
    if (outside := _overhang(pixels, size) > FARTHEST_OUTSIDE).any():
        return _outside(outside, pixels, size, source)
    if _extent(pixels)[0] < BUNCHED * max(size):
        return (
            f"{source}: the pixels are bunched together. Give them in pixels, across the picture. If they "
            "were picked in a smaller one, give the camera 'calibrated_size: [width, height]'."
        )
    distances = np.abs(positions - np.median(positions, 0)).max(1)
    if distances.max() > FARTHEST * np.median(distances):
        return (
            f"{source}: {_describe(distances.argmax(), pixels)} disagrees with the rest: its position is far "
            "from theirs. Correct it, or leave it out."
        )
    for points, where in ((places, "on the ground"), (pixels, "in the picture")):
        without_one = (np.delete(points, index, 0) for index in range(len(points)))
        if any(across <= THINNEST * along for along, across in map(_extent, without_one)):
            return (
                f"{source}: the points are collinear {where}, or all but one are. Add points well to the "
                "side of that line."
            )
    return None


def _find_strays(
    name: str, size: Size, pixels: np.ndarray, positions: np.ndarray, noise: np.ndarray, misfit: float
) -> tuple[list[tuple[int, ...]], Resection | None]:
    """The likeliest ones or twos without which the other pairs agree, and the fit without the first."""
    for count in (1, 2):
        if len(pixels) - count < FEWEST_PAIRS + count - 1 or misfit < count * DISAGREEMENT:
            break
        misses = np.linalg.norm(_roughly_fitted(pixels, positions) - pixels, axis=1)
        rests = {}
        for strays in combinations(sorted(np.argsort(-misses)[:MOST_SUSPECTS].tolist()), count):
            kept = np.delete(np.arange(len(pixels)), strays)
            rest = resect(name, size, pixels[kept], positions[kept], noise[kept])
            if rest is None or rest.misfit > DISAGREEMENT + 2 * rest.freedom:
                continue
            if misfit - rest.misfit > count * DISAGREEMENT * max(1, rest.misfit / rest.freedom):
                rests[strays] = rest
        if ranked := sorted(rests, key=lambda strays: rests[strays].misfit):
            best = rests[ranked[0]]
            return [each for each in ranked[:3] if rests[each].misfit < best.misfit + AS_LIKELY], best
    return [], None


def _roughly_fitted(pixels: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """(N, 2) pixels of the positions, by a homography that most pairs follow. NaN if there is none."""
    if len(pixels) >= FEWEST_PAIRS:
        local = (positions - np.median(positions, 0))[None]
        homography, _ = cv2.findHomography(local, pixels, cv2.LMEDS)
        if homography is not None:
            return cv2.perspectiveTransform(local, homography)[0]
    return np.full_like(pixels, np.nan)


def _extent(points: np.ndarray) -> np.ndarray:
    """The standard deviations of (N, 2) points along their longest direction, and across it."""
    return np.linalg.svd(points - points.mean(0), compute_uv=False) / np.sqrt(len(points))


def _describe(index: int | np.integer, pixels: np.ndarray) -> str:
    return f"pair {index + 1} (u = {pixels[index, 0]:g}, v = {pixels[index, 1]:g})"
