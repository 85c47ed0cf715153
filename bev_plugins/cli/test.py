"""Score a model on the test frames, and leave metrics.json and the benchmark's result files."""

import argparse
from pathlib import Path

from ..errors import InputError
from .options import add_config_arguments, add_launcher_arguments, config_from


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config_arguments(parser)
    parser.add_argument("checkpoint", help="model.pth, or an epoch's checkpoint")
    parser.add_argument("--out", help="also write every frame's positions to this .json or .pkl file")
    parser.add_argument("--show", action="store_true", help="show each frame's picture")
    parser.add_argument(
        "--wait-time", type=float, default=2, help="seconds to show it for; 0 waits for a key"
    )
    parser.add_argument("--show-dir", help="save each frame's picture in this folder")
    parser.add_argument("--video", metavar="DIR", help="save an MP4 of each sequence's tracks in this folder")
    add_launcher_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    if arguments.out and Path(arguments.out).suffix.lower() not in (".json", ".pkl", ".pickle"):
        raise InputError(f"--out is {arguments.out}. Make it a .json or .pkl file.")
    if arguments.video and Path(arguments.video).is_file():
        raise InputError(f"--video is {arguments.video}, which is a file. Make it a folder.")
    cfg = config_from(arguments)

    from ..engine.launch import test
    from ..engine.processes import leave_process_group

    if arguments.out:
        metrics = cfg.test_evaluator if isinstance(cfg.test_evaluator, list) else [cfg.test_evaluator]
        cfg.test_evaluator = [*metrics, {"type": "DumpPositions", "path": arguments.out}]
    if arguments.show or arguments.show_dir:
        wait_time = arguments.wait_time if arguments.show else None
        cfg.default_hooks.drawing = {
            "type": "DrawResultsHook",
            "out_dir": arguments.show_dir,
            "wait_time": wait_time,
        }
    if arguments.video:
        cfg.default_hooks.videos = {"type": "DrawVideosHook", "out_dir": arguments.video}
    test(cfg, arguments.checkpoint)
    leave_process_group()
