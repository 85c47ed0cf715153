"""Cameras whose people meet the others' only once their pictures are corrected, which no wall explains.

In a crowd that also happens by chance, so a correction counts only if it has helped in most checks so far.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np

from ...geometry import USUAL_STATURE, Camera
from .consistency import USUAL, is_measurable, is_usual
from .fusion import NOBODY
from .measures import people_filling

SHIFT = 0.1  # the share of a picture by which it is shifted on trial
APART, CLOSER = 1.0, 0.25  # metres: between places that are two people's, and the mean gain of a right shift
ASIDE = APART * np.array(
    [[1, 0, 0], [-1, 0, 0], [0, 1, 0], [0, -1, 0]]
)  # moves that leave only chance meetings
FEWEST_GAINED = 3  # boxes that an exchange must bring together
PATIENCE = 8  # checks after which an exchange that has seldom helped is given up


class Corrections:
    """For one stream. A correction is known by the names of its cameras: one to turn, or two to exchange."""

    def __init__(self) -> None:
        self._tried: Counter[tuple[str, ...]] = Counter()
        self._helped: Counter[tuple[str, ...]] = Counter()

    def needed(
        self, cameras: Sequence[Camera], names: Sequence[str], boxes: Mapping[str, np.ndarray], stature: float
    ) -> dict[str, np.ndarray]:
        """The named cameras that need one, each with (N, 2) metres of the people whom an exchange moves."""
        whole = {each.name: boxes[each.name][is_measurable(each, boxes[each.name]), :4] for each in cameras}
        stated = {each.name: people_filling(each, whole[each.name]) for each in cameras}
        usual = {name: people[is_usual(people, stature)] for name, people in stated.items()}
        needed = {}
        for camera in (each for each in cameras if each.name in names):
            own = whole[camera.name][is_usual(stated[camera.name], stature)]
            helps = _is_turned(camera, own, _others(camera.name, usual)[:, :2])
            if helps is not None and self._count((camera.name,), helps):
                needed[camera.name] = NOBODY
        shared = {name: _shared(name, stated) for name in stated}
        for a, b in combinations(
            [each for each in cameras if 2 * shared[each.name] < len(whole[each.name])], 2
        ):
            pair = a.name, b.name
            if self._tried[pair] > PATIENCE + 4 * self._helped[pair] or not {*pair} & {*names}:
                continue
            trial = stated | {a.name: _seen_by(a, b, whole[b.name]), b.name: _seen_by(b, a, whole[a.name])}
            gain = sum(_shared(name, trial) - shared[name] for name in pair)
            if self._count(pair, gain >= max(FEWEST_GAINED, sum(len(whole[name]) for name in pair) / 2)):
                needed |= {name: trial[name][np.isfinite(trial[name]).all(1), :2] for name in pair}
        return needed

    def _count(self, names: tuple[str, ...], helps: bool) -> bool:
        self._tried[names] += 1
        self._helped[names] += helps
        return helps and 2 * self._helped[names] > self._tried[names]


def _is_turned(camera: Camera, boxes: np.ndarray, others: np.ndarray) -> bool | None:
    """Whether its people come closer to the (M, 2) others if its picture is shifted sideways.

    Two lines of sight cross somewhere, however a camera is turned. Only where the feet stand shows it.
    None if either has nobody.
    """
    if not (len(boxes) and len(others)):
        return None
    shifts = np.outer([0, -SHIFT, SHIFT], [camera.size[1], 0] * 2)
    places = np.stack([people_filling(camera, boxes + shift)[:, :2] for shift in shifts])
    gaps = np.fmin.reduce(np.linalg.norm(places[:, :, None] - others, axis=-1), 2, initial=APART)
    met = gaps.min(0) < APART / 2
    gains = (gaps[0] - gaps)[:, met]
    return bool(2 * met.sum() >= min(len(boxes), len(others)) and gains.sum(1).max() > CLOSER * met.sum())


def _seen_by(camera: Camera, source: Camera, boxes: np.ndarray) -> np.ndarray:
    """(N, 3) people, had the camera taken the picture in which `source` has those boxes."""
    return people_filling(camera, boxes * np.tile(np.divide(camera.size, source.size)[::-1], 2))


def _others(name: str, people: Mapping[str, np.ndarray]) -> np.ndarray:
    return np.vstack([np.empty((0, 3)), *(own for other, own in people.items() if other != name)])


def _shared(name: str, people: Mapping[str, np.ndarray]) -> float:
    """How many of a camera's (N, 3) people another has too, beyond chance."""
    moved = people[name] + np.vstack([np.zeros(3), ASIDE])[:, None]
    gaps = (moved[:, :, None] - _others(name, people)) / (APART / 2, APART / 2, USUAL * USUAL_STATURE)
    met, *by_chance = (np.linalg.norm(gaps, axis=-1) < 1).any(2).sum(1)
    return float(met - np.mean(by_chance))
