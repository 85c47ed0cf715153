"""The empty site: a square in a lawn, enclosed by trees and houses, under a sky."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ..geometry import Camera, Ground
from . import textures
from .seeds import stream

HORIZON, ZENITH = np.array([[214, 226, 236], [110, 160, 220]], np.float32)
KERB, KERB_WIDTH = np.array([205, 202, 194], np.float32), 0.2
HAZE_DISTANCE, FARTHEST = 400.0, 5000.0  # metres
SUPERSAMPLED_BELOW = 400_000  # pixels


@dataclass(frozen=True)
class Daylight:
    """`sun` is the (3,) unit direction towards it, and `shadow` the share of light that a shadow loses."""

    sun: np.ndarray
    shadow: float


def daylight(
    rng: np.random.Generator, elevations: tuple[float, float], shadows: tuple[float, float]
) -> Daylight:
    """Light from any bearing, within ranges of the sun's elevation in radians and of `Daylight.shadow`."""
    bearing, elevation = rng.uniform(0, 2 * np.pi), rng.uniform(*elevations)
    sun = np.array([np.cos(bearing), np.sin(bearing), np.tan(elevation)]) * np.cos(elevation)
    return Daylight(sun, rng.uniform(*shadows))


class Scenery:
    """One site, the same from every camera. Nothing in it stands between a camera and the ground."""

    def __init__(self, cameras: Sequence[Camera], ground: Ground, seed: int) -> None:
        rng = stream(seed, "scenery")
        self.light = daylight(rng, elevations=(0.7, 1.1), shadows=(0.25, 0.42))
        self._centre = ground.centre
        self._square = (ground.high - ground.low) / 2 + rng.uniform(1, 3, 2)  # half extents, as below
        self._lawn = textures.lawn(rng)
        self._floor = textures.paving(rng) if rng.random() < 0.85 else textures.lawn(rng)
        site = np.max([self._square, *(abs(camera.centre[:2] - self._centre) for camera in cameras)], 0)
        self._walls = [(textures.buildings(rng), site + 14), (textures.greenery(rng), site + 3)]

    def picture(self, camera: Camera) -> np.ndarray:
        """(H, W, 3) float32 RGB from 0 to 255, as a pinhole camera sees it."""
        size = camera.size
        if size[0] * size[1] < SUPERSAMPLED_BELOW:
            camera = camera.resized((2 * size[0], 2 * size[1]))
        img2world = np.linalg.inv(camera.cam2img @ camera.world2cam[:, :3]).astype(np.float32)
        v, u = (np.arange(length, dtype=np.float32) for length in camera.size)
        rays = np.stack([row[0] * u + row[1] * v[:, None] + row[2] for row in img2world])
        rays /= np.linalg.norm(rays, axis=0)
        rays[abs(rays) < 1e-6] = 1e-6
        eye = (camera.centre - np.append(self._centre, 0)).astype(np.float32)[:, None, None]
        pixel = 1 / float(camera.cam2img[0, 0])  # radians

        to_ground = np.where(rays[2] < 0, np.minimum(abs(eye[2] / rays[2]), FARTHEST), FARTHEST)
        image = self._ground(eye + rays * to_ground, pixel * to_ground / np.sqrt(abs(rays[2])))
        sky = rays[2] > 0
        image[sky] = HORIZON + (ZENITH - HORIZON) * np.sqrt(rays[2][sky])[:, None]
        for texture, extent in self._walls:
            exits = (np.sign(rays[:2]) * extent[:, None, None].astype(np.float32) - eye[:2]) / rays[:2]
            rows = np.flatnonzero((exits.min(0) < to_ground).any(1))
            if len(rows):
                band = slice(rows[0], rows[-1] + 1)
                self._paint_wall(image[band], texture, eye, rays[:, band], exits[:, band], pixel)
        return cv2.resize(image, size[::-1], interpolation=cv2.INTER_AREA)

    def _ground(self, points: np.ndarray, footprint: np.ndarray) -> np.ndarray:
        """(H, W, 3) colours at (3, H, W) metres from the centre, for pixels `footprint` metres wide."""
        x, y, _ = points
        outside = np.maximum(abs(x) - float(self._square[0]), abs(y) - float(self._square[1]))
        image = np.ascontiguousarray(self._floor.sample(x, y, footprint)[..., :3])
        lawn = np.ascontiguousarray(self._lawn.sample(x, y, footprint)[..., :3])
        for cover, start in ((np.full_like(image, KERB), 0.0), (lawn, KERB_WIDTH)):
            share = np.clip((outside - start) / footprint + 0.5, 0, 1)
            image = cv2.blendLinear(image, cover, 1 - share, share)
        return image

    def _paint_wall(
        self,
        image: np.ndarray,
        texture: textures.Texture,
        eye: np.ndarray,
        rays: np.ndarray,
        exits: np.ndarray,
        pixel: float,
    ) -> None:
        """Paints in place. (3, H, W) rays cross the x and the y walls after (2, H, W) `exits` metres."""
        distance, across_x = exits.min(0), exits[0] < exits[1]
        x, y, z = eye + rays * distance
        outward = np.sign(np.where(across_x, rays[0], rays[1]))
        along = np.where(across_x, y + 17, x) + 11 * outward  # so that no two walls look alike
        colours = texture.sample(along, np.clip(z, 0.1, 99), pixel * distance)
        colours *= ((z > 0) & (z < 0.9 * texture.texel * len(texture.levels[0])))[..., None]
        sunlit = 0.92 - 0.2 * outward * np.where(across_x, *self.light.sun[:2].astype(np.float32))
        haze = (1 - np.exp(-distance / HAZE_DISTANCE))[..., None]
        alpha = colours[..., 3:] / 255
        image += colours[..., :3] * (sunlit[..., None] * (1 - haze)) + alpha * (haze * HORIZON - image)
