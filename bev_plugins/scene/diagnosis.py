"""The usual mistakes in a scene, each with its fix. Every command applies these checks."""

import logging
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np

from ..errors import InputError
from ..geometry import (
    Calibration,
    Camera,
    Ground,
    coverage,
    height_and_pitch,
    person_pixels,
    share_of_picture,
)
from ..geometry.calibration.faults import STEEP

if TYPE_CHECKING:
    from .scene import Scene

USUAL_HEIGHTS = 1.0, 15.0  # metres
SMALL_IN_PICTURE = 0.1  # the share of the picture that shows the area
UNSEEN_BY_ONE, UNSEEN_BY_MANY = 0.5, 0.1  # shares of the area
SAME_TIME = 1.0  # seconds
MOST_RESIDUALS = 20  # listed for a camera


@dataclass(frozen=True)
class Finding:
    """A fault spoils the results. Anything else is a warning, which may be as the user meant it."""

    text: str
    is_fault: bool = False
    shows_in_playback: bool = False  # so only `check` needs to say it

    def __str__(self) -> str:
        return f"{'fault' if self.is_fault else 'warning'}: {self.text}"


def diagnose(scene: Scene, has_all_cameras: bool = True) -> list[Finding]:
    """What is wrong with the cameras, the ground and the timing. Faults come first.

    Without all its cameras, a scene is not blamed for the ground or the time that the others would cover.
    """
    findings = diagnose_cameras(scene.settled_calibrations, scene.ground)
    if has_all_cameras and not any(each.fault for each in scene.calibrations.values()):
        findings += _unseen(list(scene.cameras), scene.ground)  # else the gap is only a symptom
    findings += _timing(scene, has_all_cameras)
    return sorted(findings, key=lambda finding: not finding.is_fault)


def diagnose_cameras(calibrations: Mapping[str, Calibration], ground: Ground) -> list[Finding]:
    """What is wrong with each of them, and between them."""
    findings, sound = [], []
    for calibration in calibrations.values():
        if calibration.fault:
            findings.append(Finding(calibration.fault, True))
        elif camera := calibration.camera:
            sound.append(camera)
            findings += map(Finding, [*calibration.warnings, *_doubts(camera, ground)])
    return [*findings, *_handedness(sound, calibrations), *_same_pose(sound)]


def refuse_faults(scene: Scene, has_all_cameras: bool) -> None:
    """Raises the first fault. If there is none, logs the warnings."""
    for finding in diagnose(scene, has_all_cameras):
        if finding.is_fault:
            raise InputError(f"{scene.path}: {finding.text} 'bev-plugins check' draws the calibration.")
        if not finding.shows_in_playback:
            logging.getLogger("bev_plugins").warning(f"{scene.path}: {finding.text}")


def summary(name: str, calibration: Calibration, ground: Ground) -> str:
    """One line of figures that a user can hold against the real site."""
    line = f"{name}: {_placement(calibration.camera, ground) if calibration.camera else 'no camera fits'}"
    if calibration.pairs is None or np.isnan(residuals := calibration.pairs.residuals).all():
        return line
    worst = np.argsort(-np.nan_to_num(residuals, nan=np.inf))[:MOST_RESIDUALS]
    if not calibration.fault:
        return (
            f"{line}; {len(residuals)} pairs fit within {residuals.max():.1f} px (worst: pair {worst[0] + 1})"
        )
    misses = (f"{index + 1} by {residuals[index]:.1f} px" for index in worst)
    return f"{line}; pairs miss, worst first: {', '.join(misses).replace('by nan px', 'out of view')}"


def _placement(camera: Camera, ground: Ground) -> str:
    (height, pitch), (x, y, _), spots = height_and_pitch(camera), camera.centre, ground.spots()
    seen = camera.project_plane(spots)[1]
    line = (
        f"{camera.size[1]} x {camera.size[0]}, at x = {x:.1f}, y = {y:.1f}, {height:.1f} m up, "
        f"tilted {np.degrees(pitch):.0f} degrees down; sees {seen.mean():.0%} of the area"
    )
    if seen.any():
        line += f", people about {np.median(person_pixels(camera, spots[seen])):.0f} px tall"
    return line


def _doubts(camera: Camera, ground: Ground) -> Iterator[str]:
    (height, pitch), who = height_and_pitch(camera), f"Camera '{camera.name}'"
    too_high = height > USUAL_HEIGHTS[1] and share_of_picture(camera, ground) < SMALL_IN_PICTURE
    if height < USUAL_HEIGHTS[0] or too_high:
        yield f"{who} is {height:.1f} m up. If it is not, and the poles are out of scale, correct its unit."
    if camera.world2cam[1, 2] > 0 and pitch < STEEP:
        yield f"{who} is upside down. If its footage is not, count pixels from the top left corner."


def _handedness(cameras: list[Camera], calibrations: Mapping[str, Calibration]) -> Iterator[Finding]:
    left_handed = {each.name: each.is_reflected != calibrations[each.name].mirrored for each in cameras}
    groups = ([name for name in left_handed if left_handed[name] == side] for side in (True, False))
    odd, rest = sorted(groups, key=len)
    if odd:
        yield Finding(
            f"The ground of {_names(odd)} is the mirror image of that of camera '{rest[0]}'. Look for "
            "swapped columns (x and y, or u and v), or an axis that is reversed. If a camera's footage is "
            "itself a mirror image, give it 'mirrored: true'.",
            True,
        )


def _same_pose(cameras: list[Camera]) -> Iterator[Finding]:
    for one, other in combinations(cameras, 2):
        if np.array_equal(one.world2cam, other.world2cam):
            yield Finding(
                f"The {_names([one.name, other.name])} have the same pose. Check their calibrations."
            )
            return


def _unseen(cameras: list[Camera], ground: Ground) -> Iterator[Finding]:
    spots = ground.spots()
    seen = spots[coverage(cameras, spots) > 0]
    unseen = 1 - len(seen) / len(spots)
    # One camera sees a wedge, which never fills the rectangle around it.
    if unseen > (UNSEEN_BY_MANY if len(cameras) > 1 else UNSEEN_BY_ONE):
        yield Finding(
            f"No camera sees {unseen:.0%} of the area, and nobody can be found there. Shrink 'ground' to "
            "what the coverage map shows in colour, or add a camera."
        )


def _timing(scene: Scene, has_all_cameras: bool) -> Iterator[Finding]:
    if not scene.spans:
        return
    firsts, lasts = np.array(sorted(scene.spans.values())).T
    spans = ", ".join(f"'{name}' {first:.1f} to {last:.1f} s" for name, (first, last) in scene.spans.items())
    if firsts.max() > lasts.min():
        # Recordings that take over from one another are sound. One that meets no other is out of step.
        has_gap = (firsts[1:] > np.maximum.accumulate(lasts)[:-1] + max(SAME_TIME, 1.5 / scene.fps)).any()
        yield Finding(
            f"The recordings never all run at once: {spans}. Correct each camera's 'offset'.",
            bool(has_gap and has_all_cameras),
        )
    elif np.ptp(lasts - firsts) > max(SAME_TIME, 1.5 / scene.fps):
        yield Finding(
            f"The recordings have different lengths: {spans}. That is harmless if they are in step. If one "
            "began late, give its camera an 'offset' in seconds.",
            shows_in_playback=True,
        )


def _names(names: list[str]) -> str:
    return f"camera{'s' * (len(names) > 1)} " + ", ".join(f"'{name}'" for name in names)
