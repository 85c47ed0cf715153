"""Locate and track the people in a scene's footage, and leave people.csv."""

import argparse
import sys
from contextlib import redirect_stdout
from pathlib import Path

from ..frames import FrameRanges
from .options import add_detector_argument, add_import_argument, import_parts

EXTRAS = {
    "video": "also write tracks.mp4: the views beside a map",
    "heatmap": "also write heatmap.png: where people spent their time",
    "zones": "also write counts and dwell times for the scene's zones",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", help="model.pth, an exported model, or 'detector', which needs no training")
    parser.add_argument("scene", type=Path, help="the scene file")
    parser.add_argument("--out", type=Path, required=True, help="the folder to write in")
    parser.add_argument("--frames", help="only these frames, as in 0:1500:5 (the end is left out)")
    parser.add_argument(
        "--rate",
        type=float,
        help="frames to locate a second (default: all, or 5 for 'detector')",
    )
    for name, text in EXTRAS.items():
        parser.add_argument(f"--{name}", action="store_true", help=text)
    parser.add_argument(
        "--camera", action="append", metavar="NAME", help="use only this camera; repeat it for several"
    )
    parser.add_argument("--threshold", type=float, help="the least score (default: the model's own)")
    parser.add_argument("--overwrite", action="store_true", help="replace an earlier prediction in --out")
    parser.add_argument(
        "--publish",
        action="append",
        default=[],
        metavar="TARGET",
        help="also send JSON to mqtt://HOST/TOPIC, or with - to standard output; repeat it for several",
    )
    add_detector_argument(parser)
    add_import_argument(parser)


def run(arguments: argparse.Namespace) -> None:
    from ..outputs.publishing import STANDARD_OUTPUT, check_target

    for target in arguments.publish:
        check_target(target)
    with redirect_stdout(sys.stderr if STANDARD_OUTPUT in arguments.publish else sys.stdout):
        _predict(arguments)


def _predict(arguments: argparse.Namespace) -> None:
    from ..inferencer import BEVInferencer
    from ..outputs import publisher, write_prediction
    from .progress import in_progress

    frames = None if arguments.frames is None else FrameRanges.parse(arguments.frames)
    import_parts(arguments)
    options = {"cameras": arguments.camera, "threshold": arguments.threshold, "detector": arguments.detector}
    inferencer = BEVInferencer(arguments.model, arguments.scene, **options)
    scene, rate = inferencer.scene, inferencer.rate if arguments.rate is None else arguments.rate
    assert scene is not None
    total = len(scene.footage.choose(frames, rate)) if scene.spans else None
    extras = [name for name in EXTRAS if getattr(arguments, name)]
    further = [publisher(target, scene, arguments.out) for target in dict.fromkeys(arguments.publish)]
    with in_progress(inferencer.stream(frames, rate, unseen=True), "Predicting", total) as results:
        count = write_prediction(results, arguments.out, scene, extras, arguments.overwrite, further)
    print(f"Saved {count} frames in {arguments.out}")
