"""Score a model on the test frames, and leave metrics.json and the benchmark's result files."""

import argparse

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
    cfg = config_from(arguments)

    from ..engine.launch import add_test_outputs, test
    from ..engine.processes import leave_process_group

    wait_time = arguments.wait_time if arguments.show else None
    add_test_outputs(cfg, arguments.out, arguments.show_dir, wait_time, arguments.video)
    test(cfg, arguments.checkpoint)
    leave_process_group()
