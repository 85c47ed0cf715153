"""The usual mistakes in a scene, each with its mend."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from ..geometry import (
    Camera,
    Ground,
    camera_fault,
    coverage,
    height_and_pitch,
    person_pixels,
    share_of_picture,
)
from .labels import SceneLabels
from .scene import Scene

Pairs = tuple[np.ndarray, np.ndarray]  # (N, 2) pixels and (N, 2) metres

USUAL_HEIGHTS = 1.0, 15.0  # metres
SMALL_IN_PICTURE = 0.1  # the share of the picture that shows the area
STEEP = np.radians(65)
ENOUGH_PAIRS = 6
UNSEEN_BY_ONE, UNSEEN_BY_MANY, UNSEEN_FAULT = 0.5, 0.1, 2 / 3  # shares of the area
SAME_TIME = 1.0  # seconds


@dataclass(frozen=True)
class Finding:
    """A fault spoils the results. Anything else is a warning, which may be as the user meant it."""

    text: str
    is_fault: bool = False

    def __str__(self) -> str:
        return f"{'fault' if self.is_fault else 'warning'}: {self.text}"


def diagnose(scene: Scene, pairs: Mapping[str, Pairs], labels: SceneLabels) -> list[Finding]:
    """Faults first. `pairs` is by camera."""
    findings, sound = [], []
    for camera in scene.cameras:
        if fault := camera_fault(camera, scene.ground):
            findings.append(Finding(fault, True))
        else:
            sound.append(camera)
            findings += map(Finding, _doubts(camera, scene.ground, pairs.get(camera.name)))
    findings += _handedness(sound)
    if len(sound) == len(scene.cameras):  # else the gap is only a symptom
        findings += _unseen(sound, scene.ground)
    findings += [*_timing(scene), *map(Finding, labels.warnings), *(Finding(f, True) for f in labels.faults)]
    return sorted(findings, key=lambda finding: not finding.is_fault)


def summary(camera: Camera, ground: Ground, pairs: Pairs | None) -> str:
    """One line of figures that a user can hold against the real site."""
    (height, pitch), (x, y, _), spots = height_and_pitch(camera), camera.centre, ground.spots()
    seen = camera.project_plane(spots)[1]
    line = (
        f"{camera.name}: {camera.size[1]} x {camera.size[0]}, at x = {x:.1f}, y = {y:.1f}, "
        f"{height:.1f} m up, tilted {np.degrees(pitch):.0f} degrees down; sees {seen.mean():.0%} of the area"
    )
    if seen.any():
        line += f", people about {np.median(person_pixels(camera, spots[seen])):.0f} px tall"
    if pairs:
        errors = np.linalg.norm(camera.project_plane(pairs[1])[0] - pairs[0], axis=1)
        line += f"; {len(errors)} pairs fit within {errors.max():.1f} px (worst: pair {errors.argmax() + 1})"
    return line


def _doubts(camera: Camera, ground: Ground, pairs: Pairs | None) -> Iterator[str]:
    (height, pitch), who = height_and_pitch(camera), f"Camera '{camera.name}'"
    small = share_of_picture(camera, ground) < SMALL_IN_PICTURE
    if height < USUAL_HEIGHTS[0] or (height > USUAL_HEIGHTS[1] and small):
        yield f"{who} is {height:.1f} m up. If it is not, and the poles are out of scale, correct its unit."
    if camera.world2cam[1, 2] > 0 and pitch < STEEP:
        yield f"{who} is upside down. If its footage is not, count pixels from the top left corner."
    if pairs and len(pairs[0]) < ENOUGH_PAIRS:
        yield f"{who} has {len(pairs[0])} pairs, too few for a wrong one to show. Give eight if you can."
    if pairs and pitch > STEEP:
        yield (
            f"{who} looks almost straight down, so its pairs say little of its height. If it is not about "
            f"{height:.1f} m up, give it a calibration file."
        )


def _handedness(cameras: list[Camera]) -> Iterator[Finding]:
    groups = ([camera for camera in cameras if camera.is_reflected == side] for side in (True, False))
    odd, rest = sorted(groups, key=len)
    if odd:
        yield Finding(
            f"The ground of {_names([camera.name for camera in odd])} is the mirror image of that of camera "
            f"'{rest[0].name}'. Look for swapped columns (x and y, or u and v), or an axis that is reversed.",
            True,
        )


def _unseen(cameras: list[Camera], ground: Ground) -> Iterator[Finding]:
    spots = ground.spots()
    seen = spots[coverage(cameras, spots) > 0]
    unseen = 1 - len(seen) / len(spots)
    # One camera sees a wedge, which never fills the rectangle around it.
    if unseen > (UNSEEN_BY_MANY if len(cameras) > 1 else UNSEEN_BY_ONE):
        yield Finding(
            f"No camera sees {unseen:.0%} of the area, and nobody can be found there. Shrink 'ground' to "
            "what the coverage map shows in colour, or add a camera.",
            unseen > UNSEEN_FAULT,
        )


def _timing(scene: Scene) -> Iterator[Finding]:
    if not scene.spans:
        return
    firsts, lasts = np.array(list(scene.spans.values())).T
    spans = ", ".join(f"'{name}' {first:.1f} to {last:.1f} s" for name, (first, last) in scene.spans.items())
    if firsts.max() > lasts.min():
        yield Finding(f"The recordings never all run at once: {spans}. Correct each camera's 'offset'.", True)
    elif np.ptp(lasts - firsts) > max(SAME_TIME, 1.5 / scene.fps):
        yield Finding(
            f"The recordings have different lengths: {spans}. That is harmless if they are in step. If one "
            "began late, give its camera an 'offset' in seconds."
        )


def _names(names: list[str]) -> str:
    return f"camera{'s' * (len(names) > 1)} " + ", ".join(f"'{name}'" for name in names)
