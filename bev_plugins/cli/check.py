"""Validate a scene, and draw its calibration and coverage."""

import argparse
from pathlib import Path

from ..errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("scene", type=Path, help="a scene file")
    parser.add_argument(
        "--out",
        type=Path,
        default=Path("work_dirs/check"),
        help="where the pictures go (default: %(default)s)",
    )


def run(arguments: argparse.Namespace) -> None:
    from ..checking import check_scene
    from ..images import write_image
    from ..scene import read_scene
    from ..scene.diagnosis import summary

    scene = read_scene(arguments.scene, checked=False)
    findings, pictures = check_scene(scene)
    for line in [
        *(summary(name, each, scene.ground) for name, each in scene.calibrations.items()),
        *findings,
    ]:
        print(line)
    for file, picture in pictures.items():
        write_image(arguments.out / file, picture)
    print(f"The pictures are in {arguments.out}: {', '.join(pictures) or 'none'}.", flush=True)
    if faults := [finding for finding in findings if finding.is_fault]:
        raise InputError(f"{scene.path} has {len(faults)} fault{'s' * (len(faults) > 1)}, listed above.")
    print("No fault found. See that the grid lies on the ground, and that the poles are as tall as people.")
