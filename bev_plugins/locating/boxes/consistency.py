"""What the boxes so far say about a calibration: how tall it makes people, and whether its cameras agree."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from ...geometry import USUAL_STATURE, Camera, Ground, box_feet, coverage, outlines
from ..locator import Checks, Fit
from .fusion import NO_BOX, NOBODY, SEED_SCORE, MatchedPeople
from .measures import areas, clipped, is_whole, measures, overlaps, people_filling, spreads
from .walls import Walls

CONFIDENT = 0.9  # the score from which a box is measured
STATURES = (1.0, 2.6)  # metres; a median outside these means a wrong calibration
TALLEST = 10_000  # millimetres
LOOSEST_FIT = 3.0  # `spreads` between a confirmed box's centre column and top, and its person's
COVERED = 0.5  # the share of the ground in a camera's picture from which it cannot be another room
USUAL = 0.12  # the share of the median stature within which a box is taken to show the feet
TOUCHED = 0.2  # the share of a person's outline under boxes, from which they may be found or occluded
PRIOR_BOXES = 5  # the weight of the usual stature
FEWEST_BOXES = 20  # to state a camera's agreement
ENOUGH_BOXES = 1000  # to judge the stature before the footage ends


class Consistency:
    """Running counts, in a fixed memory."""

    def __init__(self, ground: Ground) -> None:
        self.ground, self.walls = ground, Walls()
        self.statures = np.zeros(TALLEST + 1, np.int64)  # boxes by millimetre
        self.statures[round(1000 * USUAL_STATURE)] = PRIOR_BOXES
        self._tested: Counter[str] = Counter()
        self._confirmed: Counter[str] = Counter()

    @property
    def stature(self) -> float:
        """The median over confident, whole boxes, in metres. The calibration's scale may be a little off."""
        return float(np.searchsorted(self.statures.cumsum(), self.statures.sum() / 2)) / 1000

    @property
    def agreement(self) -> dict[str, float]:
        """By camera, the share of its confident boxes on shared ground whose person another found too."""
        tested = sorted(self._tested.items())
        return {name: self._confirmed[name] / count for name, count in tested if count >= FEWEST_BOXES}

    def fit(self, final: bool) -> Fit | None:
        if not final and self.statures.sum() < ENOUGH_BOXES:
            return None
        if STATURES[0] < self.stature < STATURES[1]:
            return Fit()
        fix = "Run `bev-plugins check` on the scene, correct it, and try again. The detector's work is kept."
        return Fit(f"By this calibration, people are {self.stature:.2f} m tall. {fix}", hopeless=True)

    def add_boxes(self, cameras: Sequence[Camera], boxes: Mapping[str, np.ndarray]) -> None:
        """Takes (N, 5) boxes and scores for each of the cameras."""
        plain = []
        for camera in cameras:
            own = boxes[camera.name]
            people = people_filling(camera, own[is_measurable(camera, own), :4])
            plain.append(people := people[np.isfinite(people).all(1)])
            np.add.at(self.statures, (1000 * people[:, 2]).clip(0, TALLEST).astype(int), 1)
        if len(cameras) > 1:
            stature = self.stature
            plain = [people[is_usual(people, stature)] for people in plain]
            everyone = np.vstack(plain)
            for camera, own in zip(cameras, plain, strict=True):
                self.walls.note(camera, own[:, :2], _missed(camera, boxes[camera.name], everyone))

    def add_people(
        self, cameras: Sequence[Camera], boxes: Mapping[str, np.ndarray], found: MatchedPeople
    ) -> None:
        for name, (_, confirmed, _) in check_boxes(cameras, boxes, found, self.ground, self.walls).items():
            self._tested[name] += len(confirmed)
            self._confirmed[name] += int(confirmed.sum())


def check_boxes(
    cameras: Sequence[Camera],
    boxes: Mapping[str, np.ndarray],
    found: MatchedPeople,
    ground: Ground,
    walls: Walls,
) -> dict[str, Checks]:
    """By camera, whether each confident box on shared ground fits a person whom another camera found too."""
    shared, checks = found[(found.matches != NO_BOX).sum(1) > 1], {}
    for camera, matches in zip(cameras, shared.matches.T, strict=True):
        own, matched = boxes[camera.name], matches != NO_BOX
        expected = outlines(camera, np.column_stack([shared.positions, shared.statures])[matched])
        errors = (measures(camera, own[matches[matched], :4]) - measures(camera, expected)) / spreads(
            expected
        )
        fitting = matches[matched][np.hypot(*errors[:, :2].T) < LOOSEST_FIT]  # feet may be hidden
        places, lower_halves = camera.to_plane(box_feet(own)), own.copy()
        lower_halves[:, 1] = own[:, [1, 3]].mean(1)  # a camera that is knocked down cuts off heads
        testable = is_measurable(camera, lower_halves) & ground.contains(places)
        testable &= coverage(cameras, places) > 1
        confirmed = np.isin(np.arange(len(own)), fitting)
        tested = testable & (confirmed | _shown_by_others(camera, cameras, places, walls))
        checks[camera.name] = Checks(places[tested], confirmed[tested], places[testable & ~tested])
    return checks


def missed_people(
    cameras: Sequence[Camera], view: int, found: MatchedPeople, ground: Ground, walls: Walls
) -> np.ndarray:
    """(N, 2) metres of the people in a camera's view, if it has a box for none of them, as in another room.

    A wall explains that too, so it counts only if the others see most of the ground in its picture.
    """
    camera, matched = cameras[view], found.matches != NO_BOX
    expected = (
        (matched.sum(1) > 1) & camera.project_plane(found.positions)[1] & ground.contains(found.positions)
    )
    if expected.sum() < 2 or matched[expected, view].any():
        return NOBODY
    spots = camera.to_plane((np.mgrid[:20, :20].reshape(2, -1).T + 0.5) / 20 * camera.size[::-1])
    covered = _shown_by_others(camera, cameras, spots[ground.contains(spots)], walls)
    return found.positions[expected & (covered.sum() > COVERED * len(covered))]


def is_usual(people: np.ndarray, stature: float) -> np.ndarray:
    return abs(people[:, 2] - stature) < USUAL * stature


def _shown_by_others(
    camera: Camera, cameras: Sequence[Camera], places: np.ndarray, walls: Walls
) -> np.ndarray:
    return np.any([walls.show(each, places) & (each is not camera) for each in cameras], 0)


def _missed(camera: Camera, boxes: np.ndarray, people: np.ndarray) -> np.ndarray:
    """(M, 2) metres of those among (N, 3) people who would be in its picture, in a part that has no box."""
    people = people[camera.project(people * (1, 1, 0.5))[1]]
    expected = clipped(camera, outlines(camera, people))
    return people[
        overlaps(expected, boxes[boxes[:, 4] > SEED_SCORE, :4]).sum(1) < TOUCHED * areas(expected), :2
    ]


def is_measurable(camera: Camera, boxes: np.ndarray) -> np.ndarray:
    return (boxes[:, 4] > CONFIDENT) & is_whole(camera, boxes[:, :4])
