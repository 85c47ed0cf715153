"""Whether a camera still shows the same view, by the directions of its edges, which lighting leaves alone."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from ..footage.thumbnails import HEIGHT, INNER, WIDTH, edges

TILE = 23  # pixels
REACH = 32  # pixels within which a tile is searched for
TOLERANCE = 0.03  # the share of the picture by which a camera may sway
MATCH, CLOSE_MATCH = 0.45, 0.6  # correlations from which a tile shows the same thing
BETTER = 0.15  # by this, a tile prefers one place to another
FEWEST_TILES = 3
SIGNIFICANT = 7  # standard errors; pictures of different places reach 5
BARE = 10  # the energy of a tile with no lasting edge
AURA = 5  # pixels around a person that their edges reach
STEADY = 3  # looks that a first view must last, since a recording may begin as its camera is set down
SETTLING = 10  # looks that make the first background
MEMORY = 30  # looks that make the recent one
FIRST_EVERY = 15  # looks between comparisons with the first, which show a camera that creeps

TOPS, LEFTS = (
    range(part.start, side + part.stop - TILE + 1, TILE)
    for part, side in zip(INNER, (HEIGHT, WIDTH), strict=True)
)
CORNERS = np.array([(left, top) for top in TOPS for left in LEFTS])
CENTRES = CORNERS + (TILE - 1) / 2


class Comparison(NamedTuple):
    """`view` is "same", faintly "alike", "moved" by a `shift` that is a share of the picture, or "other"."""

    view: str
    shift: float = 0.0

    @property
    def stayed(self) -> bool:
        return self.view in ("same", "alike")


class Background:
    """The `first` and the `recent` average of a camera's (HEIGHT, WIDTH, 2) `edges`.

    `trained` is their average in the footage that a model learnt from. That may be of another season, so
    only a clear shift from it counts, or another camera's trained view, and only until the first view has
    settled. `is_swapped` holds from such a view until its own is back.
    """

    def __init__(self, trained: np.ndarray | None = None) -> None:
        self.trained, self._shifts, self.is_swapped = trained, 0, False
        self.first, self.recent = np.zeros((2, HEIGHT, WIDTH, 2), np.float32)
        self.looks = 0

    def start_again(self, keep_first: bool) -> None:
        """Takes the next view as the recent one, and unless it is kept, as the first too."""
        self.recent, self.looks = np.zeros_like(self.recent), max(self.looks, SETTLING) if keep_first else 0

    def look(self, small: np.ndarray, people: np.ndarray, others: Sequence[Background] = ()) -> Comparison:
        """Compares a thumbnail with the background, and learns from it if the view has stayed.

        Nothing is learnt near the `person_boxes` of `people`. The site's `others` expose swapped sources,
        whose views may be alike.
        """
        now = edges(small)
        trained = self.trained if self.looks < SETTLING else None
        if trained is not None and (found := self._against_training(trained, now, others)):
            self.start_again(keep_first=False)
            self._shifts += 1
            if self._shifts >= STEADY:  # so its edges are still there, and it is the view to return to
                self.first, self.recent, self.looks = trained.copy(), trained.copy(), SETTLING
            return found
        free = np.ones((HEIGHT, WIDTH, 1), np.float32)
        for left, top, right, bottom in (people[people[:, 2] > 0] + (-AURA, -AURA, AURA, AURA)).clip(0):
            free[top:bottom, left:right] = 0
        if not self.recent.any():
            self.recent = now * free
        found = compare(self.recent, now)
        if found.view == "other" or (found.stayed and (self.looks + 1) % FIRST_EVERY == 0):
            older = compare(self.first, now)
            if older.view == "moved":
                self.recent = self.first.copy()
            if older.view == "moved" or found.view == "other":
                found = older
        if found.view == "other" and (_tile_sums(self.recent**2) > BARE).sum() < 2 * FEWEST_TILES:
            found = Comparison("alike")  # too few edges to tell by
        if found.view == "alike" and any(
            _is_plainly_same(_correlations(each.recent, now)) for each in others
        ):
            found = Comparison("other")
        if not found.stayed and self.looks < STEADY:
            self.looks, found = 0, Comparison("alike")
        if found.stayed:
            self.looks += 1
            self.is_swapped &= found.view != "same"
            weights = np.where(self.recent == 0, free, free / min(self.looks, MEMORY))  # 0 was never free
            self.recent += weights * (now - self.recent)
            if self.looks <= SETTLING:
                self.first = self.recent.copy()
        return found

    def _against_training(
        self, trained: np.ndarray, now: np.ndarray, others: Sequence[Background]
    ) -> Comparison | None:
        found, theirs = compare(trained, now), (each.trained for each in others if each.trained is not None)
        if found.view != "same" and any(_is_plainly_same(_correlations(each, now)) for each in theirs):
            self.is_swapped = True
            return Comparison("other")
        return found if found.view == "moved" else None


def compare(known: np.ndarray, now: np.ndarray) -> Comparison:
    """A part of the view is enough, so people and vehicles may hide the rest."""
    in_place = _correlations(known, now)
    if _is_plainly_same(in_place):
        return Comparison("same")
    if (motion := _motion(known, now)) is not None:
        back = cv2.warpAffine(now, motion, (WIDTH, HEIGHT), flags=cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR)
        aligned = _correlations(known, back)
        shifts = (CENTRES @ motion[:, :2].T + motion[:, 2] - CENTRES) / (WIDTH, HEIGHT)
        shift = float(np.linalg.norm(shifts, axis=1).mean())
        went, stayed = ((a > MATCH) & (a > b + BETTER) for a, b in ((aligned, in_place), (in_place, aligned)))
        if shift > TOLERANCE and went.sum() > FEWEST_TILES + 3 * stayed.sum():
            return Comparison("moved", shift)
        if shift <= TOLERANCE and (aligned > MATCH).sum() >= FEWEST_TILES:
            return Comparison("same", shift)
        if shift <= TOLERANCE and _significance(known, back) > 2 * SIGNIFICANT:  # the search adds luck
            return Comparison("alike")
    return Comparison("alike" if _significance(known, now) > SIGNIFICANT else "other")


def _is_plainly_same(correlations: np.ndarray) -> bool:
    return bool((correlations > CLOSE_MATCH).mean() > 0.5)


def _motion(known: np.ndarray, now: np.ndarray) -> np.ndarray | None:
    """The (2, 3) shift, turn and zoom that most tiles agree on."""
    padded, shifts = cv2.copyMakeBorder(now, *[REACH] * 4, cv2.BORDER_CONSTANT), []
    for left, top in CORNERS:
        window = padded[top : top + TILE + 2 * REACH, left : left + TILE + 2 * REACH]
        fits = cv2.matchTemplate(window, known[top : top + TILE, left : left + TILE], cv2.TM_CCORR)
        shifts.append(cv2.minMaxLoc(fits)[3])
    return cv2.estimateAffinePartial2D(CENTRES, CENTRES + shifts - REACH, ransacReprojThreshold=2)[0]


def _correlations(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return _tile_sums(first * second) / np.sqrt(_tile_sums(first**2) * _tile_sums(second**2) + 3)


def _significance(first: np.ndarray, second: np.ndarray) -> float:
    """By how many standard errors the edges coincide, without the best tile, which may hold a caption."""
    products = first[..., 0] * second[..., 0] + first[..., 1] * second[..., 1]
    sums, squares = _tile_sums(products), _tile_sums(products**2)
    return float((sums.sum() - sums.max()) / np.sqrt(squares.sum() - squares[sums.argmax()] + 1e-3))


def _tile_sums(values: np.ndarray) -> np.ndarray:
    tiled = values[TOPS[0] : TOPS[-1] + TILE, LEFTS[0] : LEFTS[-1] + TILE]
    return tiled.reshape(len(TOPS), TILE, len(LEFTS), -1).sum(1).sum(2).ravel()
