"""Draw samples as the model gets them, with the ground grid and the labels."""

import argparse
from pathlib import Path

from .options import add_config_arguments, config_from


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config_arguments(parser)
    parser.add_argument("--split", choices=["train", "test"], default="train")
    parser.add_argument("--count", type=int, default=12, help="how many samples (default: 12)")
    parser.add_argument("--output-dir", type=Path, help="where the pictures go (default: WORK_DIR/browse)")


def run(arguments: argparse.Namespace) -> None:
    cfg = config_from(arguments)

    from ..inspection import draw_samples

    folder = arguments.output_dir or Path(cfg.work_dir, "browse")
    draw_samples(cfg, arguments.split, arguments.count, folder)
    print(f"The pictures are in {folder}")
