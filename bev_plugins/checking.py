"""What `check` finds in a scene, and its pictures."""

from collections.abc import Mapping
from contextlib import closing
from itertools import islice

import numpy as np

from .footage import Instant
from .scene import Scene
from .scene.diagnosis import Finding, diagnose
from .scene.labels import read_scene_labels
from .visualization.calibration import draw_calibration, draw_coverage, draw_from_above
from .visualization.canvas import tile


def check_scene(scene: Scene) -> tuple[list[Finding], dict[str, np.ndarray]]:
    """The findings, faults first, and the pictures by file name."""
    labels = read_scene_labels(scene)
    findings = [*diagnose(scene), *map(Finding, labels.warnings), *(Finding(f, True) for f in labels.faults)]
    instants = _instants_to_draw(scene, labels.positions)
    images, views, nobody = {}, [], np.empty((0, 2))
    for name, calibration in scene.calibrations.items():
        if instant := instants.get(name):
            images[name], people = instant.images[name], labels.positions.get(instant.frame, nobody)
            views.append(draw_calibration(images[name], name, calibration, scene.ground, people))
        else:
            findings.append(Finding(f"Camera '{name}' gave no picture. Check its source.", True))
    pictures = {"views.jpg": tile(views)} if views else {}
    if shown := [camera for camera in scene.cameras if camera.name in images]:
        pictures["ground.jpg"] = draw_from_above([images[each.name] for each in shown], shown, scene.ground)
    if scene.cameras:
        pictures["coverage.png"] = draw_coverage(scene.cameras, scene.ground)
    return sorted(findings, key=lambda finding: not finding.is_fault), pictures


def _instants_to_draw(scene: Scene, labels: Mapping[int, np.ndarray]) -> dict[str, Instant]:
    """For each camera, the first of a few instants that it has a picture of.

    The best is the labelled frame with the most people, and then one from the middle of the footage.
    """
    choices: list[list[int] | None] = [None]
    if scene.spans:
        frames = scene.frames
        labelled = sorted(labels.keys() & set(frames), key=lambda frame: (-len(labels[frame]), frame))
        firsts = [round(max(first, 0) * scene.fps) for first, _ in scene.spans.values()]
        choices = [labelled[:1], [frames[len(frames) // 2]], *([first, first + 1] for first in firsts)]
    found: dict[str, Instant] = {}
    for choice in choices:
        if len(found) < len(scene.calibrations):
            with closing(scene.instants(choice)) as instants:
                for instant in islice(instants, 2):
                    found = dict.fromkeys(instant.images, instant) | found
    return found
