"""Label a scene's footage with a public person detector."""

import argparse
from pathlib import Path

from ..frames import FrameRanges
from .options import add_detector_argument


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("scene", type=Path, help="the scene file")
    parser.add_argument("--out", type=Path, help="(default: the scene's label file, or people.csv beside it)")
    parser.add_argument("--frames", help="the frames to choose from, as in 0:2516 (the end is left out)")
    parser.add_argument("--count", type=int, help="how many to label (default: 300, or 550 for one camera)")
    add_detector_argument(parser)
    parser.add_argument("--overwrite", action="store_true", help="replace the labels, keeping a copy of them")


def run(arguments: argparse.Namespace) -> None:
    from ..labelling import Labeller, frames_to_label, review_file, write_labels
    from ..locating.boxes.detectors import DEFAULT_DETECTOR, load_detector
    from ..locating.boxes.locator import BoxLocator
    from ..scene import read_scene
    from .progress import in_progress

    among = None if arguments.frames is None else FrameRanges.parse(arguments.frames)
    scene = read_scene(arguments.scene)
    out, frames = arguments.out or scene.labels, frames_to_label(scene, among, arguments.count)
    locator = BoxLocator(scene.cameras, scene.ground, load_detector(arguments.detector or DEFAULT_DETECTOR))
    labeller = Labeller(locator)
    located = labeller.stream(scene.instants(set(frames)))
    with in_progress(located, "Labelling", len(frames)) as coming:
        labels, kept = write_labels(labeller, coming, scene, out, arguments.overwrite)

    if kept:
        print(f"The earlier labels are now in {kept}.")
    print(f"Wrote {sum(map(len, labels))} model-labelled positions in {len(labels)} frames to {out}.")
    if unlabelled := len(frames) - len(labels):
        print(
            f"Left {unlabelled} frames unlabelled, because a camera's picture was wrong or none was usable."
        )
    print(f"By this calibration, people are about {locator.consistency.stature:.2f} m tall.")
    if shares := [f"{name} {share:.0%}" for name, share in locator.consistency.agreement.items()]:
        print(f"Of each camera's people, another camera found: {', '.join(shares)}.")
    print(f"Review {review_file(out)}, and correct the rows where needed.")
    if scene.labels.resolve() != out.resolve():
        print(f"To train on them, name that file under `labels:` in {scene.path}.")
