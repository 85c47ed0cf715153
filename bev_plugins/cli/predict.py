"""Locate and track the people in a scene's footage, and leave people.csv."""

import argparse
from pathlib import Path

from ..errors import InputError
from ..frames import FrameRanges
from .options import add_import_argument, import_parts

EXTRAS = {
    "video": "also write tracks.mp4: the views beside a map",
    "heatmap": "also write heatmap.png: where people spent their time",
    "zones": "also write counts and dwell times for the scene's zones",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, help="model.pth, or an exported model")
    parser.add_argument("scene", type=Path, help="the scene file")
    parser.add_argument("--out", type=Path, required=True, help="the folder to write in")
    parser.add_argument("--frames", help="only these frames, as in 0:1500:5 (the end is left out)")
    for name, text in EXTRAS.items():
        parser.add_argument(f"--{name}", action="store_true", help=text)
    parser.add_argument(
        "--camera", action="append", metavar="NAME", help="use only this camera; repeat it for several"
    )
    parser.add_argument("--threshold", type=float, help="the least score (default: the model's own)")
    parser.add_argument("--overwrite", action="store_true", help="replace an earlier prediction in --out")
    add_import_argument(parser)


def run(arguments: argparse.Namespace) -> None:
    folder = arguments.out
    if folder.is_file() or (folder.suffix.lower() == ".csv" and not folder.is_dir()):
        raise InputError(f"--out is {folder}, a file. Make it a folder, which will hold people.csv.")
    frames = None if arguments.frames is None else FrameRanges.parse(arguments.frames)

    from tqdm import tqdm

    from ..apis.inferencer import BEVInferencer
    from ..apis.outputs import write_outputs
    from ..apis.stopping import stopping_like_ctrl_c
    from .progress import warnings_above_the_bar

    import_parts(arguments)
    inferencer = BEVInferencer(
        arguments.model, arguments.scene, cameras=arguments.camera, threshold=arguments.threshold
    )
    scene = inferencer.scene
    assert scene is not None
    if arguments.zones and not scene.zones:
        raise InputError(
            f"{scene.path} has no zones. Add some, as in zones: {{door: [[0, 0], [2, 0], [2, 1]]}}."
        )
    total = sum(frames is None or frame in frames for frame in scene.frames) if scene.spans else None
    if total == 0:
        first, last = scene.frames[0], scene.frames[-1]
        raise InputError(f"--frames names no frame of {scene.path}, which runs from {first} to {last}.")
    extras = [name for name in EXTRAS if getattr(arguments, name)]
    results = tqdm(inferencer.stream(frames), "Predicting", total, unit="frame", mininterval=1, delay=1)
    with stopping_like_ctrl_c(), results, warnings_above_the_bar():
        count = write_outputs(results, folder, scene, extras, arguments.overwrite)
    if not count:
        raise InputError(f"{scene.path} gave no pictures. Check its sources.")
    print(f"Saved {count} frames in {folder}")
