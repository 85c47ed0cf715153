"""What the boxes so far say about a calibration: how tall it makes people, and whether its cameras agree."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from ...errors import InputError
from ...geometry import USUAL_STATURE, Camera, Ground, box_feet, coverage
from .fusion import NO_BOX, MatchedPeople
from .measures import is_whole, people_filling

CONFIDENT = 0.9  # the score from which a box is measured
STATURES = (1.0, 2.6)  # metres; a median outside these means a wrong calibration
TALLEST = 10_000  # millimetres
LEAST_AGREEMENT = 0.7
PRIOR_BOXES = 5  # the weight of the usual stature
FEWEST_BOXES, ENOUGH_BOXES = 20, 1000  # to judge by at the end of the footage, and before it


class Consistency:
    """Running counts, in a fixed memory."""

    def __init__(self, ground: Ground) -> None:
        self.ground, self.is_checked = ground, False
        self._statures = np.zeros(TALLEST + 1, np.int64)  # boxes by millimetre
        self._statures[round(1000 * USUAL_STATURE)] = PRIOR_BOXES
        self._tested: Counter[str] = Counter()
        self._confirmed: Counter[str] = Counter()

    @property
    def stature(self) -> float:
        """The median over confident, whole boxes, in metres. The calibration's scale may be a little off."""
        return float(np.searchsorted(self._statures.cumsum(), self._statures.sum() / 2)) / 1000

    @property
    def agreement(self) -> dict[str, float]:
        """By camera, the share of its confident boxes on shared ground whose person another found too."""
        tested = sorted(self._tested.items())
        return {name: self._confirmed[name] / count for name, count in tested if count >= FEWEST_BOXES}

    @property
    def can_judge(self) -> bool:
        return bool(self._statures.sum() >= ENOUGH_BOXES)

    def add_boxes(self, cameras: Sequence[Camera], boxes: Mapping[str, np.ndarray]) -> None:
        """Takes (N, 5) boxes and scores for each of the cameras."""
        for camera in cameras:
            own = boxes[camera.name]
            statures = people_filling(camera, own[_is_measurable(camera, own), :4])[:, 2]
            np.add.at(
                self._statures, (1000 * statures[np.isfinite(statures)]).clip(0, TALLEST).astype(int), 1
            )

    def add_people(
        self, cameras: Sequence[Camera], boxes: Mapping[str, np.ndarray], found: MatchedPeople
    ) -> None:
        shared = found.matches[(found.matches != NO_BOX).sum(1) > 1]
        for camera, matches in zip(cameras, shared.T, strict=True):
            own = boxes[camera.name]
            places = camera.to_plane(box_feet(own))
            testable = (
                _is_measurable(camera, own) & self.ground.contains(places) & (coverage(cameras, places) > 1)
            )
            self._tested[camera.name] += int(testable.sum())
            self._confirmed[camera.name] += int(testable[matches[matches != NO_BOX]].sum())

    def check(self) -> None:
        """Refuses a calibration that the boxes contradict."""
        self.is_checked = True
        fix = "Run `bev-plugins check` on the scene, correct it, and try again. The detector's work is kept."
        if not STATURES[0] < self.stature < STATURES[1]:
            raise InputError(f"By this calibration, people are {self.stature:.2f} m tall. {fix}")
        for name, share in sorted(self.agreement.items(), key=lambda item: item[1]):
            if share < LEAST_AGREEMENT:
                raise InputError(
                    f"The other cameras confirm only {share:.0%} of the people that '{name}' sees, so a "
                    f"calibration or a time offset is wrong. {fix}"
                )


def _is_measurable(camera: Camera, boxes: np.ndarray) -> np.ndarray:
    return (boxes[:, 4] > CONFIDENT) & is_whole(camera, boxes[:, :4])
