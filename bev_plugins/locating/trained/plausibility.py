"""What a trained model's scores say about each camera, and about the site."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np

from ...footage import Instant
from ...geometry import Camera, coverage
from ...people import People
from ..locator import Checks, Fit, Locator, without
from .predictor import Predictor

CONFIDENT = 0.5  # the score from which a person tests a camera
KEPT = 0.8  # the share of their score that a person keeps if a camera confirms them
ODDS = 1.25  # the factor from which a person's odds have changed
SHIFT = 0.08  # the share of a picture by which it is shifted on trial
SAME_PERSON = 0.4  # metres
LOWEST = 0.3  # scores under this are ignored, whatever the threshold
MARGIN, ENOUGH = 0.25, 0.6  # a fitting model's mean score is this far from its threshold towards 1, or this
SAME_CAMERA = 0.3  # by which no entry of `world2cam` differs


def leave_each_out(
    locator: Locator, instant: Instant, names: Sequence[str], threshold: float
) -> dict[str, Checks]:
    """Locates with and without each camera. One that is wrong lowers the scores of the others' people."""
    cameras = [camera for camera in locator.cameras if camera.name in instant.images]
    least, everyone, checks = max(CONFIDENT, threshold / KEPT), locator(instant), {}
    for camera in (each for each in cameras if each.name in names):
        others = locator(without(instant, {camera.name}))
        others = others[others.scores > least]
        scores = _scores_near(others, everyone)
        kept = scores > KEPT * others.scores
        if np.sum(lowered := _odds(others.scores) > ODDS * _odds(scores)) > len(others) / 3:
            # A poor view can lower scores a little too, but only a knocked one gains from a shift.
            trials = [_scores_near(others, locator(each)) for each in _shifted(instant, camera.name)]
            kept &= ~(lowered & (_odds(max(trials, key=np.sum)) > ODDS * _odds(scores)))
        rest = [each for each in cameras if each is not camera]
        counted = kept | ~_are_echoes(others.positions, others.positions[kept], rest)
        gained = everyone.positions[(everyone.scores > least) & (_scores_near(everyone, others) == 0)]
        places = np.vstack([others.positions[counted], gained])
        confirmed = np.append(kept[counted], [True] * len(gained))
        shared = camera.project_plane(places)[1] & (coverage(cameras, places) > 1)
        checks[camera.name] = Checks(places[shared], confirmed[shared].astype(bool))
    return checks


def fit_of_scores(locator: Locator, model: Predictor, scores: np.ndarray) -> Fit | None:
    """Low scores are hopeless if the model was trained with none of these cameras."""
    floor = max(model.threshold, LOWEST)
    if not len(scores := scores[scores >= floor]):
        return None
    if scores.mean() >= min(floor + MARGIN * (1 - floor), ENOUGH):
        return Fit()
    low = f"{model.name} gives the people that it finds a mean score of only {scores.mean():.2f}."
    pairs = ((own, given) for own in model.cameras for given in locator.cameras)
    at_home = any(np.allclose(a.world2cam, b.world2cam, 0, SAME_CAMERA) for a, b in pairs)
    if at_home or not (locator.fixed_cameras and model.fixed_cameras):
        return Fit(f"{low} Check the cameras' sources and the light, or train on footage like this.")
    return Fit(f"{low} It was trained with other cameras. Train a model here, or use 'detector'.", True)


def _scores_near(people: People, found: People) -> np.ndarray:
    """(N,) scores that `found` gives each of the people; 0 for those that it lacks."""
    near = np.linalg.norm(people.positions[:, None] - found.positions, axis=-1) < SAME_PERSON
    return (near * found.scores).max(1, initial=0)


def _are_echoes(places: np.ndarray, people: np.ndarray, cameras: Sequence[Camera]) -> np.ndarray:
    """Which of (N, 2) places lie in line with one of the (M, 2) people, from every camera that sees them.

    One view shows a person's bearing better than their distance, so it may find them several times. Another
    camera is right to remove the extra ones.
    """
    echoes = np.ones(len(places), bool)
    for camera in cameras:
        rays, known = ((each - camera.centre[:2]) @ [1, 1j] for each in (places, people))
        aside = abs(np.angle(rays[:, None] * known.conj())) * abs(known)
        echoes &= (aside < SAME_PERSON).any(1) | ~camera.project_plane(places)[1]
    return echoes


def _odds(scores: np.ndarray) -> np.ndarray:
    return scores / (1.001 - scores)


def _shifted(instant: Instant, name: str) -> Iterator[Instant]:
    """With one camera's picture moved left, right, up and down."""
    image = instant.images[name]
    size = image.shape[1::-1]
    for shift in SHIFT * np.vstack([np.diag(size), -np.diag(size)]):
        moved = cv2.warpAffine(image, np.c_[np.eye(2), shift], size, borderMode=cv2.BORDER_REPLICATE)
        yield replace(instant, images={**instant.images, name: moved})
