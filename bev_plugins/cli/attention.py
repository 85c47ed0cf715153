"""Draw what HAM attends to in each view and plane, and how often it chooses each channel."""

import argparse
from pathlib import Path

from ..errors import InputError
from .options import add_config_arguments, config_from


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config_arguments(parser)
    parser.add_argument("checkpoint", type=Path, help="model.pth, or an epoch's checkpoint")
    parser.add_argument("--count", type=int, default=3, help="how many test frames to draw (default: 3)")
    parser.add_argument("--output-dir", type=Path, help="where the pictures go (default: WORK_DIR/attention)")


def run(arguments: argparse.Namespace) -> None:
    if arguments.count < 1:
        raise InputError(f"--count is {arguments.count}. Make it 1 or more.")
    if arguments.output_dir and arguments.output_dir.is_file():
        raise InputError(f"--output-dir is {arguments.output_dir}, which is a file. Make it a folder.")
    cfg = config_from(arguments)

    from ..inspection import analyse_attention

    folder = arguments.output_dir or Path(cfg.work_dir, "attention")
    analyse_attention(cfg, arguments.checkpoint, folder, arguments.count)
    print(f"The pictures are in {folder}")
