"""Render a scene, train on it with no download, test on other people, and draw the result."""

import argparse
from pathlib import Path

from .evaluate import print_scores


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--work-dir", type=Path, default=Path("work_dirs/demo"), help="(default: work_dirs/demo)"
    )


def run(arguments: argparse.Namespace) -> None:
    from ..demo import TEST_FRAMES, run_demo

    folder = arguments.work_dir
    print(f"Rendering a synthetic scene into {folder / 'scene'}", flush=True)
    metrics = run_demo(folder)
    print(f"\nOn {TEST_FRAMES} synthetic frames, with people that training never saw:")
    print_scores({name: value for name, value in metrics.items() if name.startswith("bev/")})
    print(f"\nLook at {max((folder / 'pictures').glob('*.jpg'))}, and the other pictures beside it.")
