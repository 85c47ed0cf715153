"""Validate a scene, and draw its calibration and coverage."""

import argparse
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import InputError

if TYPE_CHECKING:
    import numpy as np

    from ..scene import Instant, Scene


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("scene", type=Path, help="a scene file")
    parser.add_argument(
        "--out",
        type=Path,
        default=Path("work_dirs/check"),
        help="where the pictures go (default: %(default)s)",
    )


def run(arguments: argparse.Namespace) -> None:
    import numpy as np

    from ..images import write_image
    from ..scene import read_scene
    from ..scene.diagnosis import Finding, diagnose, summary
    from ..scene.labels import read_scene_labels
    from ..visualization.calibration import draw_calibration, draw_coverage, draw_from_above
    from ..visualization.canvas import tile

    scene = read_scene(arguments.scene, checked=False)
    labels = read_scene_labels(scene)
    findings = [*diagnose(scene), *map(Finding, labels.warnings), *(Finding(f, True) for f in labels.faults)]
    instants = _instants_to_draw(scene, labels.positions)
    images, views, nobody = {}, [], np.empty((0, 2))
    for name, calibration in scene.calibrations.items():
        print(summary(name, calibration, scene.ground))
        if instant := instants.get(name):
            images[name], people = instant.images[name], labels.positions.get(instant.frame, nobody)
            views.append(draw_calibration(images[name], name, calibration, scene.ground, people))
        else:
            findings.append(Finding(f"Camera '{name}' gave no picture. Check its source.", True))
    for finding in sorted(findings, key=lambda finding: not finding.is_fault):
        print(finding)
    pictures = {"views.jpg": tile(views)} if views else {}
    if shown := [camera for camera in scene.cameras if camera.name in images]:
        pictures["ground.jpg"] = draw_from_above([images[each.name] for each in shown], shown, scene.ground)
    if scene.cameras:
        pictures["coverage.png"] = draw_coverage(scene.cameras, scene.ground)
    for file, picture in pictures.items():
        write_image(arguments.out / file, picture)
    print(f"The pictures are in {arguments.out}: {', '.join(pictures) or 'none'}.", flush=True)
    if faults := [finding for finding in findings if finding.is_fault]:
        raise InputError(f"{scene.path} has {len(faults)} fault{'s' * (len(faults) > 1)}, listed above.")
    print("No fault found. See that the grid lies on the ground, and that the poles are as tall as people.")


def _instants_to_draw(scene: "Scene", labels: "dict[int, np.ndarray]") -> "dict[str, Instant]":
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
