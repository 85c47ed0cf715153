"""Paints posed bodies and their shadows into a pinhole camera's picture."""

from itertools import pairwise

import cv2
import numpy as np

from ..geometry import Camera, resize_matrix
from .figures import Layer
from .gait import Bodies
from .scenery import Daylight

CORNERS = 20  # of a part's outline
NEAR_PLANE = 0.05  # metres
FRACTION_BITS = 4  # of OpenCV's fixed-point coordinates
FULL_LIGHT = 200  # the level of a light map that leaves a colour as it is
SHADOW_PIXELS = 400_000  # shadows are soft, so their mask need be no larger

_ANGLES = np.linspace(0, 2 * np.pi, CORNERS, endpoint=False)
_NORMALS = np.stack([np.cos(_ANGLES), np.sin(_ANGLES)]).astype(np.float32)


def paint_shadows(image: np.ndarray, camera: Camera, bodies: Bodies, light: Daylight) -> None:
    """Darkens (H, W, 3) `image` in place, where the bodies hide the sun from the ground."""
    height, width = camera.size
    scale = min(1.0, np.sqrt(SHADOW_PIXELS / (height * width)))
    mask = np.full((int(np.ceil(height * scale)), int(np.ceil(width * scale))), 255, np.uint8)
    onto_ground = np.eye(4)
    onto_ground[:3, 2] -= light.sun / light.sun[2]
    image2mask = resize_matrix(mask.shape[1] / width, mask.shape[0] / height)
    projection = image2mask @ camera.cam2img @ camera.world2cam @ onto_ground
    solid = bodies.parts["solid"]
    middles, offsets, seen = _outlines(projection, bodies.centres[solid], bodies.spreads[solid], mask.shape)
    for outline in fixed_point((middles + offsets)[seen]):
        cv2.fillConvexPoly(mask, outline, 255 * (1 - light.shadow), cv2.LINE_8, FRACTION_BITS)
    mask = cv2.resize(cv2.GaussianBlur(mask, (5, 5), 0), (width, height))
    cv2.multiply(image, cv2.cvtColor(mask, cv2.COLOR_GRAY2RGB), image, 1 / 255)


def paint_people(
    image: np.ndarray, camera: Camera, bodies: Bodies, light: Daylight, gains: np.ndarray
) -> None:
    """Paints into (H, W, 3) `image` in place, from far to near. `gains` are the camera's, for (3,) RGB."""
    projection, eye = camera.cam2img @ camera.world2cam, camera.centre
    middles, offsets, seen = _outlines(projection, bodies.centres, bodies.spreads, camera.size)
    to_eye = eye - bodies.centres[:, 0]
    layers = np.where((bodies.sides * to_eye).sum(1) > 0, *bodies.parts["layers"].T[::-1])
    # Upright people hide each other in the order of their distance along the ground, whatever the tilt.
    distances = np.linalg.norm(bodies.positions - eye[:2], axis=1)
    order = np.lexsort((layers, bodies.owners, -distances[bodies.owners]))
    order = order[(seen & (layers != Layer.HIDDEN))[order]]
    if not len(order):
        return
    middles, offsets, parts = middles[order], offsets[order], bodies.parts[order]

    # Light is two ever smaller and brighter copies of an outline, drawn towards its sunny side.
    sun = camera.world2cam[:, :3] @ light.sun
    sunny_side = offsets[..., (sun[:2] @ _NORMALS).argmax(), None] * np.hypot(sun[0], sun[1])
    shapes = np.stack([middles + size * offsets + (1 - size) * sunny_side for size in (1.0, 0.74, 0.42)], 1)
    levels = FULL_LIGHT * (np.array([0.62, 0.86, 1.06]) - 0.08 * sun[2])
    colours = np.column_stack([np.minimum(parts["colour"] * gains, 255), np.full(len(parts), 255)])
    metres = np.maximum(camera.depth(bodies.centres[order, 0]), 0.5) / camera.cam2img[0, 0]
    starts = np.flatnonzero(np.diff(bodies.owners[order], prepend=-1, append=-1))
    for start, stop in pairwise(starts):
        rows = slice(start, stop)
        _paint_person(
            image, shapes[rows], colours[rows], parts["solid"][rows], levels.tolist(), metres[start]
        )


def covered_feet(camera: Camera, bodies: Bodies) -> np.ndarray:
    """(N,) whose standing point `paint_people` paints over with someone nearer."""
    projection = camera.cam2img @ camera.world2cam
    middles, offsets, seen = _outlines(projection, bodies.centres, bodies.spreads, camera.size)
    seen &= bodies.parts["solid"]
    reach = ((middles + offsets)[seen] * _NORMALS).sum(1)
    inside = ((camera.project_plane(bodies.positions)[0] @ _NORMALS)[:, None] <= reach).all(2)
    distances = np.linalg.norm(bodies.positions - camera.centre[:2], axis=1)
    return (inside & (distances[bodies.owners[seen]] < distances[:, None])).any(1)


def _paint_person(
    image: np.ndarray,
    shapes: np.ndarray,
    colours: np.ndarray,
    solid: np.ndarray,
    levels: list[float],
    pixel: float,
) -> None:
    """Paints P parts from (P, 3, 2, CORNERS) nested outlines, one per light level, and (P, 4) RGBA.

    A pixel is `pixel` metres wide at the person.
    """
    low = np.maximum(np.floor(shapes[:, 0].min((0, 2))), 0).astype(int)
    high = np.minimum(np.ceil(shapes[:, 0].max((0, 2))) + 1, image.shape[1::-1]).astype(int)
    target = image[low[1] : high[1], low[0] : high[0]]
    height, width = target.shape[:2]
    halvings = 2 if pixel > 0.025 else 1
    zoom = 2**halvings
    paint = np.zeros((height * zoom, width * zoom, 4), np.uint8)
    lighting = np.full(paint.shape[:2], round(levels[0]), np.uint8)
    outlines = fixed_point((shapes - (low[:, None] - 0.5).astype(np.float32)) * zoom - 0.5)
    for nested, colour, is_solid in zip(outlines, colours.tolist(), solid.tolist(), strict=True):
        cv2.fillConvexPoly(paint, nested[0], colour, cv2.LINE_8, FRACTION_BITS)
        if is_solid:
            for ring, level in enumerate(levels):
                cv2.fillConvexPoly(lighting, nested[ring], level, cv2.LINE_8, FRACTION_BITS)
    for _ in range(halvings):  # OpenCV halves much faster than it quarters
        paint, lighting = (
            cv2.resize(canvas, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
            for canvas in (paint, lighting)
        )
    blur = 2 * round(0.018 / pixel) + 1
    lighting = cv2.cvtColor(cv2.blur(lighting, (blur, blur)), cv2.COLOR_GRAY2RGB)
    person = cv2.multiply(cv2.cvtColor(paint, cv2.COLOR_RGBA2RGB), lighting, scale=1 / FULL_LIGHT)
    clear = cv2.cvtColor(~paint[..., 3], cv2.COLOR_GRAY2RGB)
    target[:] = cv2.add(cv2.multiply(target, clear, scale=1 / 255), person)


def _outlines(
    projection: np.ndarray, centres: np.ndarray, spreads: np.ndarray, size: tuple[int, ...]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The outlines of P parts (see Bodies) under a (3, 4) projection whose last row gives depth.

    Returns:
        For each corner, the centre of the end that it lies on and its offset from there, both
        (P, 2, CORNERS) pixels; and (P,) whether the part touches a picture of (H, W).
    """
    linear = projection[:, :3]
    points = centres @ linear.T + projection[:, 3]
    spreads = (spreads.reshape(-1, 9) @ np.kron(linear, linear).T).reshape(spreads.shape)

    # An end that reaches behind the camera slides along the part until it is wholly in front.
    room = points[..., 2] - np.sqrt(abs(spreads[..., 2, 2])) - NEAR_PLANE
    in_front = room.max(1) > 0
    if (room < 0).any():
        slide = np.where(in_front[:, None], np.minimum(room, 0) / np.minimum(room - room[:, ::-1], -1e-9), 0)
        points = points + slide[..., None] * (points[:, ::-1] - points)
        spreads = spreads + slide[..., None, None] * (spreads[:, ::-1] - spreads)
        points[~in_front], spreads[~in_front] = (0, 0, 1), 0

    # An ellipsoid projects to an ellipse, read here from its dual conic.
    conics = points[..., :2, None] * points[..., None, :] - spreads[..., :2, :]
    conics /= (points[..., 2] ** 2 - spreads[..., 2, 2])[..., None, None]
    middles = conics[..., 2].astype(np.float32)
    ellipses = (conics[..., 2, None] * conics[..., None, :, 2] - conics[..., :2]).astype(np.float32)

    # Each corner is the point that lies farthest along its normal, on either ellipse.
    offsets = (ellipses.reshape(-1, 2) @ _NORMALS).reshape(-1, 2, 2, CORNERS)
    reach = np.sqrt(np.maximum(offsets[:, :, 0] * _NORMALS[0] + offsets[:, :, 1] * _NORMALS[1], 1e-6))
    offsets /= reach[:, :, None]
    first = ((middles[:, 0] - middles[:, 1]) @ _NORMALS > reach[:, 1] - reach[:, 0])[:, None]
    middles = np.where(first, middles[:, 0, :, None], middles[:, 1, :, None])
    offsets = np.where(first, offsets[:, 0], offsets[:, 1])
    corners = middles + offsets
    seen = in_front & (corners.max(2) > -0.5).all(1) & (corners.min(2) < np.subtract(size[::-1], 0.5)).all(1)
    return middles, offsets, seen


def fixed_point(outlines: np.ndarray) -> np.ndarray:
    """(..., 2, CORNERS) pixels as the (..., CORNERS, 2) integers that OpenCV draws."""
    steps = np.rint(outlines * 2**FRACTION_BITS).clip(-(2**24), 2**24)
    return steps.swapaxes(-1, -2).astype(np.int32, order="C")
