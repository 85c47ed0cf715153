"""What the boxes so far say about a calibration: how tall it makes people, and whether its cameras agree."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from ...geometry import USUAL_STATURE, Camera, Ground, box_feet, coverage, outlines
from ..locator import Checks, Fit
from .fusion import NO_BOX, MatchedPeople
from .measures import is_whole, measures, people_filling, spreads

CONFIDENT = 0.9  # the score from which a box is measured
STATURES = (1.0, 2.6)  # metres; a median outside these means a wrong calibration
TALLEST = 10_000  # millimetres
LOOSEST_FIT = 3.0  # `spreads` between a confirmed box's centre column and top, and its person's
COVERED = 0.75  # the share of a camera's ground that others see, from which it can be spared
PRIOR_BOXES = 5  # the weight of the usual stature
FEWEST_BOXES = 20  # to state a camera's agreement
ENOUGH_BOXES = 1000  # to judge the stature before the footage ends


class Consistency:
    """Running counts, in a fixed memory."""

    def __init__(self, ground: Ground) -> None:
        self.ground = ground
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
        for camera in cameras:
            own = boxes[camera.name]
            statures = people_filling(camera, own[_is_measurable(camera, own), :4])[:, 2]
            np.add.at(self.statures, (1000 * statures[np.isfinite(statures)]).clip(0, TALLEST).astype(int), 1)

    def add_people(
        self, cameras: Sequence[Camera], boxes: Mapping[str, np.ndarray], found: MatchedPeople
    ) -> None:
        for name, (_, confirmed) in check_boxes(cameras, boxes, found, self.ground).items():
            self._tested[name] += len(confirmed)
            self._confirmed[name] += int(confirmed.sum())


def check_boxes(
    cameras: Sequence[Camera], boxes: Mapping[str, np.ndarray], found: MatchedPeople, ground: Ground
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
        testable = _is_measurable(camera, lower_halves) & ground.contains(places)
        testable &= coverage(cameras, places) > 1
        checks[camera.name] = Checks(places[testable], np.isin(np.flatnonzero(testable), fitting))
    return checks


def missed_people(cameras: Sequence[Camera], view: int, found: MatchedPeople, ground: Ground) -> np.ndarray:
    """(N, 2) metres of the people in a camera's view, if it has a box for none of them, as in another room.

    A wall explains that too, so it is held only against a camera whose ground the others cover.
    """
    camera, spots = cameras[view], ground.spots()
    matched = found.matches != NO_BOX
    expected = (
        (matched.sum(1) > 1) & camera.project_plane(found.positions)[1] & ground.contains(found.positions)
    )
    covered = coverage(cameras, spots[camera.project_plane(spots)[1]]) > 1
    is_blind = expected.sum() > 1 and not matched[expected, view].any() and covered.mean() > COVERED
    return found.positions[expected & is_blind]


def _is_measurable(camera: Camera, boxes: np.ndarray) -> np.ndarray:
    return (boxes[:, 4] > CONFIDENT) & is_whole(camera, boxes[:, :4])
