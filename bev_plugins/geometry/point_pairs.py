"""Cameras from pairs of a pixel and its place on the ground, and what can be wrong with such pairs."""

from itertools import combinations
from pathlib import Path

import cv2
import numpy as np

from ..errors import InputError
from ..tables import read_table
from .camera import Camera
from .resection import resect

COLUMNS = (
    "u pixelx imagex px",
    "v pixely imagey py",
    "x worldx groundx easting",
    "y worldy groundy northing",
)
FEWEST_PAIRS, MOST_PAIRS = 4, 1000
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
    """(N, 2) pixels and (N, 2) metres, from columns u, v, x, y. `unit` is metres in the unit of x and y."""
    rows = read_table(path, COLUMNS).numbers("u", "v", "x", "y")
    return rows[:, :2], rows[:, 2:] * (unit or 1.0)


def camera_from_points(
    name: str, size: tuple[int, int], pixels: np.ndarray, positions: np.ndarray, source: Path
) -> Camera:
    """The camera of (H, W) that sees (N, 2) ground `positions` at (N, 2) `pixels`, read from `source`."""
    _check_layout(size, pixels, positions, source)
    click = max(1.0, max(size) / 1000)  # pixels
    noise = float(np.hypot(1.5 * click, TAPE_ERROR * _extent(pixels)[0] / _extent(positions)[0]))
    outwards = np.linalg.norm(pixels - np.divide(size[::-1], 2), axis=1) / (max(size) / 2)
    allowed = np.hypot(noise, LENS_ERROR * max(size) * outwards**4)
    fit = resect(name, size, pixels, positions, allowed)
    if fit is None or fit.misfit > DISAGREEMENT:
        _name_strays(size, pixels, positions, allowed, fit.misfit if fit else np.inf, source)
    if fit is None or not fit.misfit / fit.freedom < (WORST_FIT * max(size) / noise) ** 2:
        raise InputError(
            f"{source}: no camera fits these pairs. Check that each pixel is beside its own position, and "
            "that all lie on one flat ground. Among eight or more, one or two wrong pairs can be named."
        )
    for _ in range(2):  # the better the pairs agree, the more they count against the priors
        noise = np.sqrt((fit.misfit * noise**2 + click**2) / (fit.freedom + 1))
        fit = resect(name, size, pixels, positions, noise) or fit
    return fit.camera


def _check_layout(size: tuple[int, int], pixels: np.ndarray, positions: np.ndarray, source: Path) -> None:
    places = np.unique(positions, axis=0)
    if len(places) < FEWEST_PAIRS or len(pixels) > MOST_PAIRS:
        raise InputError(
            f"{source} has pairs for {len(places)} places. Give {FEWEST_PAIRS} to {MOST_PAIRS}, ideally 8."
        )
    outside = (np.abs(pixels / size[::-1] - 0.5) > 0.52).any(1)
    if outside.any():
        raise InputError(
            f"{source}: {_describe(outside.argmax(), pixels)} is outside the {size[1]} x {size[0]} picture. "
            "Give u across and v down, in pixels of the footage itself."
        )
    if _extent(pixels)[0] < BUNCHED * max(size):
        raise InputError(
            f"{source}: the pixels are bunched together. Give them in pixels, across the picture."
        )
    distances = np.abs(positions - np.median(positions, 0)).max(1)
    if distances.max() > FARTHEST * np.median(distances):
        raise InputError(
            f"{source}: {_describe(distances.argmax(), pixels)} disagrees with the rest: its position is far "
            "from theirs. Correct it, or leave it out."
        )
    for points, where in ((places, "on the ground"), (pixels, "in the picture")):
        without_one = (np.delete(points, index, 0) for index in range(len(points)))
        if any(across <= THINNEST * along for along, across in map(_extent, without_one)):
            raise InputError(
                f"{source}: the points are collinear {where}, or all but one are. Add points well to the "
                "side of that line."
            )


def _name_strays(
    size: tuple[int, int],
    pixels: np.ndarray,
    positions: np.ndarray,
    noise: np.ndarray,
    misfit: float,
    source: Path,
) -> None:
    """Refuses the pairs if leaving out one or two makes the others agree."""
    suspects = sorted(np.argsort(-_rough_errors(pixels, positions))[:MOST_SUSPECTS])
    for count in (1, 2):
        if len(pixels) - count < FEWEST_PAIRS + count - 1 or misfit < count * DISAGREEMENT:
            return
        rests = {}
        for strays in combinations(suspects, count):
            kept = np.delete(np.arange(len(pixels)), strays)
            rest = resect("", size, pixels[kept], positions[kept], noise[kept])
            if rest is None or rest.misfit > DISAGREEMENT + 2 * rest.freedom:
                continue
            if misfit - rest.misfit > count * DISAGREEMENT * max(1, rest.misfit / rest.freedom):
                rests[strays] = rest.misfit
        if rests:
            likely = [strays for strays in rests if rests[strays] < min(rests.values()) + AS_LIKELY]
            named = ", or else ".join(" and ".join(_describe(i, pixels) for i in each) for each in likely[:3])
            verb, them = ("disagrees", "it") if count == 1 else ("disagree", "them")
            raise InputError(f"{source}: {named} {verb} with the rest. Correct {them}, or leave {them} out.")


def _rough_errors(pixels: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """(N,) pixels by which each pair misses a homography that most of them follow."""
    local = (positions - np.median(positions, 0))[None]
    homography, _ = cv2.findHomography(local, pixels, cv2.LMEDS)
    drawn = pixels if homography is None else cv2.perspectiveTransform(local, homography)[0]
    return np.linalg.norm(drawn - pixels, axis=1)


def _extent(points: np.ndarray) -> np.ndarray:
    """The standard deviations of (N, 2) points along their longest direction, and across it."""
    return np.linalg.svd(points - points.mean(0), compute_uv=False) / np.sqrt(len(points))


def _describe(index: int | np.integer, pixels: np.ndarray) -> str:
    return f"pair {index + 1} (u = {pixels[index, 0]:g}, v = {pixels[index, 1]:g})"
