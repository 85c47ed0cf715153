"""Train a model, and leave model.pth in the work folder."""

import argparse
from pathlib import Path

from .options import add_config_arguments, add_launcher_arguments, config_from


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config_arguments(parser)
    parser.add_argument("--amp", action="store_true", help="mixed precision, also on GPUs without bfloat16")
    parser.add_argument("--auto-scale-lr", action="store_true", help="scale the rate by the total batch size")
    parser.add_argument(
        "--resume", nargs="?", const="auto", metavar="CHECKPOINT", help="go on from it (default: the latest)"
    )
    add_launcher_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    cfg = config_from(arguments)

    from ..engine.launch import enable_amp, resume_latest, train
    from ..engine.processes import leave_process_group

    if arguments.amp:
        enable_amp(cfg)
    if arguments.auto_scale_lr:
        cfg.merge_from_dict({"auto_scale_lr.enable": True})
    if arguments.resume == "auto":
        resume_latest(cfg)
    elif arguments.resume is not None:
        cfg.resume = str(Path(arguments.resume).expanduser())
    train(cfg)
    leave_process_group()
