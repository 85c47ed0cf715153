"""What a view's boxes, or the instant before, say for or against a person at some place, in log odds."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import logit

from ...geometry import Camera, outlines
from .measures import areas, clipped, is_whole, measures, misfit, overlaps, people_filling, spreads
from .walls import Walls

MATCH = 3.0  # for a box of even odds that fits exactly
SCORE_WEIGHT = 0.8
HIGHEST_SCORE = 0.995
CUT = 0.5  # against a box at the image's edge, where it fits more places than a whole one
REPEAT = 1.5  # against a box that coincides with a more confident one
MISS = 3.0  # against somebody in plain view who has no box
CONTINUED, NEWCOMER = 1.5, 1.0  # for somebody where one stood a moment ago, and against anybody else
STRAY_STEP, PACE = 0.3, 0.8  # metres, and metres a second, by which they are apt to have moved
MOMENT = 1.0  # seconds
SOLID = 0.7  # the score from which a box hides what is behind it
SEED_DEPTHS = np.geomspace(0.3, 1.3, 16)  # as shares of the depth at which a whole person fills the box


@dataclass
class ViewEvidence:
    """A camera, its (M, 5) boxes and scores at one instant, and how far doubtful ones count for less."""

    camera: Camera
    boxes: np.ndarray
    strictness: float = 0.0
    walls: Walls = field(default_factory=Walls)

    @cached_property
    def measures(self) -> np.ndarray:
        return measures(self.camera, self.boxes[:, :4])

    @cached_property
    def worth(self) -> np.ndarray:
        """(M,) evidence of each box for somebody whom it fits exactly."""
        boxes, scores = self.boxes[:, :4], self.boxes[:, 4]
        shared = overlaps(boxes, boxes) * (scores > scores[:, None])
        repeated = (shared / (areas(boxes) + areas(boxes)[:, None] - shared).clip(1e-9)).max(1, initial=0)
        doubts = CUT * ~is_whole(self.camera, boxes) + REPEAT * repeated
        return MATCH + SCORE_WEIGHT * logit(scores.clip(max=HIGHEST_SCORE)) - self.strictness * doubts

    def seeds(self, stature: float) -> np.ndarray:
        """(M, S, 3) people whom each box may show. Its feet can be hidden, so most stand along its ray."""
        camera, boxes = self.camera, self.boxes
        middles = (boxes[:, :2] + boxes[:, 2:4]) / 2
        depths = camera.cam2img[1, 1] * stature / (boxes[:, 3] - boxes[:, 1]).clip(1)
        along = (
            camera.centre[:2] + camera.rays(middles)[:, None, :2] * np.outer(depths, SEED_DEPTHS)[..., None]
        )
        places = np.concatenate([along, camera.to_plane(middles, stature / 2)[:, None]], 1)
        whole = people_filling(camera, boxes[:, :4])
        return np.concatenate([whole[:, None], np.insert(places, 2, stature, -1)], 1)

    def weigh(self, people: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For (N, 3) people: (N, M) evidence if each box is theirs, and (N,) if none is."""
        expected = outlines(self.camera, people)
        errors = (self.measures - measures(self.camera, expected)[:, None]) / spreads(expected)[:, None]
        matched = self.worth - misfit(errors)[0]
        shown = clipped(self.camera, expected)
        in_image = np.nan_to_num(areas(shown) / areas(expected).clip(1e-9))
        matched = np.where(in_image[:, None] > 0, matched, -np.inf)

        nearer = (self.boxes[:, 4] > SOLID) & (self.boxes[:, 3] > shown[:, 3:] - spreads(expected)[:, 2:3])
        covered = nearer * overlaps(shown, self.boxes[:, :4]) / areas(shown).clip(1e-9)[:, None]
        in_sight = in_image * ~self.walls.hide(self.camera, people[:, :2])
        return matched, -MISS * in_sight * np.nan_to_num((1 - covered).prod(1))

    def pull(self, people: np.ndarray, matches: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(N, 3, 3) and (N, 3) normal equations that move (N, 3) people towards their (N,) boxes."""
        step = 0.01
        expected = outlines(self.camera, people[:, None] + step * np.eye(4, 3, -1))
        scale = spreads(expected[:, 0])
        shown = measures(self.camera, expected) / scale[:, None]
        errors = np.nan_to_num(self.measures[matches] / scale - shown[:, 0])
        slopes = np.nan_to_num(shown[:, 1:] - shown[:, :1]) / step
        weighted = slopes * misfit(errors)[1][:, None]
        return weighted @ slopes.transpose(0, 2, 1), (weighted @ errors[..., None])[..., 0]


@dataclass
class EarlierEvidence:
    """The (M, 2) positions that were found `interval` seconds ago. Like a box, each serves one person."""

    positions: np.ndarray
    interval: float
    strictness: float

    def weigh(self, people: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """As for a view."""
        steps = cdist(people[:, :2], self.positions) / (STRAY_STEP + PACE * self.interval)
        weight = self.strictness * (self.interval <= MOMENT)
        return weight * (CONTINUED - steps**2 / 2), np.full(len(people), -weight * NEWCOMER)
