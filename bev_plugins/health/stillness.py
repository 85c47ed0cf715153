"""Telling a frozen picture from a scene in which nothing happens."""

from collections import deque

import cv2
import numpy as np

from ..footage.thumbnails import HEIGHT, INNER, WIDTH, shares
from ..people import People
from .agreement import squares

CHANGE = 14  # grey levels that neither noise nor a codec's key frame reaches
FEWEST_PIXELS = 6
CAPTION_ROWS = 12  # the height of a running clock
NOISE = 0.3  # the mean change between looks, in grey levels, that only a live picture has
MOVING, WALKING = 0.1, 0.25  # shares of a person's box that change from one look to the next
JOLT = 0.15  # the share of the picture that changes, at least, when a camera is knocked
PATIENCE = (2.5, 7.0)  # seconds, for a camera whose pictures came quickly and for a slow or unknown one
STIR, STIR_PIXELS = 2, (2, 60)  # grey levels and pixels: a standing person's sway. A key frame does more
STIR_WEIGHT = 4  # quiet looks that one stir outweighs
FEWEST_PLACES = 3
CONFIDENT = 0.5  # a lower score may be a speck in an empty room
FIXTURE = 0.4  # metres
MOST_FIXTURES = 32


class Stillness:
    """A picture that has not changed `since` some second is frozen only if something says that it should.

    Attributes:
        reason: Why it is frozen. Blank if it is not.
        doubted: Whether it is new, or unchanged although somebody is in its view.
        motion: The mask of what changed at the latest look; None if the picture did not change.
        hidden: The square metres in which a walker changes nothing in this view, as behind a wall.
        fixtures: (N, 2) metres of those who stood in a frozen picture, and still did after it, like a poster.
    """

    def __init__(self) -> None:
        self.reason, self.since, self.doubted = "", 0.0, False
        self.motion: np.ndarray | None = None
        self.hidden: set[tuple[int, ...]] = set()
        self.fixtures = np.empty((0, 2))
        self._shown: set[tuple[int, ...]] = set()
        self._missed: set[tuple[int, ...]] = set()  # half-metre squares
        self._motions: deque[np.ndarray] = deque(maxlen=3)
        self._pictures: tuple[np.ndarray, np.ndarray] | None = None  # from `since`, and the latest
        self._sharp = np.zeros((HEIGHT, WIDTH), np.uint8)
        self._gaps = deque([np.inf], maxlen=3)
        self._noisy = 0  # looks with noise, less those without
        self._quiet = 0  # looks without the least change, less the others
        self._standing = np.empty((0, 2)), np.empty((0, 4), int)  # those it froze on, and their boxes

    @property
    def is_stuck(self) -> bool:
        """Whether the latest picture has neither a change nor noise to show that it is live."""
        return self.motion is None and self._noisy <= 0

    @property
    def is_quiet(self) -> bool:
        """Whether it lacks even the sway of somebody who stands."""
        return self._quiet > 1

    @property
    def jolted(self) -> bool:
        """Whether far more changed at the latest look than at the one before."""
        if self.motion is None or (share := np.count_nonzero(self.motion) / self.motion.size) < JOLT:
            return False
        return len(self._motions) == 1 or share > 2 * self._motions[-2].mean()

    def look(self, small: np.ndarray, time: float) -> None:
        self.motion, sharp, small = None, small, cv2.blur(small, (3, 3))  # a codec's errors cancel out
        before, self._sharp = self._sharp, sharp
        if self._pictures is None:
            self._pictures, self.since = (small, small), time
            return
        held, latest = self._pictures
        if _count(changed := _changes(held, small)) < FEWEST_PIXELS:
            self._pictures, flicker = (held, small), cv2.absdiff(sharp, before)
            self._noisy += 1 if flicker[INNER].mean() > NOISE else -1
            self._quiet += (1, -STIR_WEIGHT, -1)[np.digitize(_count(flicker > STIR), STIR_PIXELS)]
            return
        if self.reason:
            positions, boxes = self._standing
            stayed = positions[shares(changed, boxes) < MOVING]
            self.fixtures = np.vstack([self.fixtures, stayed])[-MOST_FIXTURES:]
            self.hidden |= {(x // 2, y // 2) for x, y in self._missed} - self._shown
        self.motion = _changes(latest, small)
        self._motions.append(self.motion)
        self._gaps.append(time - self.since)
        self._pictures, self.since, self.reason = (small, small), time, ""
        self._noisy, self._quiet, self._missed = 0, 0, set()

    def judge(self, people: People, boxes: np.ndarray, walking: np.ndarray, shared: np.ndarray) -> None:
        """Takes an instant's people and their `person_boxes`.

        Args:
            walking: (N,) whom other cameras see moving.
            shared: (N,) whom other live cameras may have found, so that this one need not show them.
        """
        time, positions = people.time, people.positions
        assert self._pictures
        self.doubted = False
        if self.motion is not None:
            changed = shares(self.motion, boxes)
            self._shown |= (shown := {*squares(positions[walking & (changed > MOVING)], 1)})
            self.hidden |= {*squares(positions[walking & (changed == 0)], 1)} - self._shown
            self.hidden -= shown
            return
        unchanged = shares(_changes(*self._pictures), boxes) < MOVING / 2
        no_wall = len(self.hidden) < FEWEST_PLACES
        for x, y in squares(positions[walking & unchanged], 0.5):
            square = x // 2, y // 2
            if square in self._shown or (self._noisy < 0 and no_wall and square not in self.hidden):
                self._missed.add((x, y))
        suspect = bool(self._missed) or (self.is_stuck and bool(boxes.any()))
        suspect |= time == self.since  # its first picture
        self.doubted = suspect and time - self.since < 2 * PATIENCE[1]
        if self.reason or time - self.since < np.clip(3 * max(self._gaps), *PATIENCE):
            return
        # Nobody halts in mid-stride, or keeps perfectly still for long.
        known = (np.linalg.norm(positions[:, None] - self.fixtures, axis=-1) < FIXTURE).any(1)
        moved = np.reshape([shares(each, boxes) for each in self._motions], (len(self._motions), len(boxes)))
        rested = self.is_quiet and time - self.since >= PATIENCE[1]
        halted = ((moved > WALKING).sum(0) >= 2) | (rested & (~shared | (moved > 0).any(0)))
        halted &= unchanged & ~known & ~walking & (people.scores >= CONFIDENT)
        still = f"Its picture has not changed for {time - self.since:.0f} s"
        if len(self._missed) >= FEWEST_PLACES:
            self.reason = f"{still}, while other cameras see people move in its view."
        elif halted.any() and self._noisy < -1 and (unchanged | (boxes[:, 2] == 0)).all():
            self.reason = f"{still}, though it shows a person."
            self._standing = positions[halted], boxes[halted]


def _changes(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    return cv2.absdiff(before, after) > min(CHANGE, 2 + int(before[INNER].max()) // 10)  # less if it is dim


def _count(changed: np.ndarray) -> int:
    """The pixels that have changed, apart from a line of text near the top or the bottom."""
    counts = changed[INNER].sum(1)
    lines = np.convolve(counts, np.ones(CAPTION_ROWS, int))
    reach = HEIGHT // 4 - INNER[0].start
    return int(counts.sum() - max(lines[:reach].max(), lines[-reach:].max()))
