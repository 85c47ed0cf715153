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
    parser.add_argument(
        "--overwrite", action="store_true", help="start again, and move the results in --out to earlier/"
    )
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
    from ..outputs import publisher
    from ..outputs.folder import open_folder
    from ..predicting import Command, Prediction
    from .progress import in_progress

    command = Command(
        arguments.model,
        arguments.scene,
        frames=None if arguments.frames is None else FrameRanges.parse(arguments.frames),
        rate=arguments.rate,
        cameras=arguments.camera,
        threshold=arguments.threshold,
        detector=arguments.detector,
        extras=[name for name in EXTRAS if getattr(arguments, name)],
        overwrite=arguments.overwrite,
    )
    with open_folder(arguments.out) as folder:
        import_parts(arguments)
        prediction = Prediction(command, folder)
        further = [
            publisher(each, prediction.scene, folder.path) for each in dict.fromkeys(arguments.publish)
        ]
        with in_progress(prediction.results(), "Predicting", prediction.total) as results:
            count = prediction.write(results, further)
    print(
        f"Saved {count} frames in {folder.path}" if count else f"The prediction in {folder.path} is complete."
    )
