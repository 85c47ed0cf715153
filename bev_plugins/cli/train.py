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
    parser.add_argument(
        "--seeds", nargs="+", type=int, help="train and test with each seed, and print the mean and spread"
    )
    add_launcher_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    cfg = config_from(arguments)

    from mmengine.dist import is_main_process

    from ..engine.launch import enable_amp, resume_latest, train
    from ..engine.processes import leave_process_group
    from ..engine.seeds import run_seeds

    if arguments.amp:
        enable_amp(cfg)
    if arguments.auto_scale_lr:
        cfg.merge_from_dict({"auto_scale_lr.enable": True})
    if arguments.resume == "auto" and not arguments.seeds:
        resume_latest(cfg)
    elif arguments.resume not in (None, "auto"):
        cfg.resume = str(Path(arguments.resume).expanduser())
    if not arguments.seeds:
        train(cfg)
    elif (summary := run_seeds(cfg, arguments.seeds)) and is_main_process():
        print(f"{'seeds: ' + str(len(arguments.seeds)):<32}{'mean':>10}{'std':>10}")
        for name, each in summary.items():
            print(f"{name:<32}" + "".join(f"{value:10.4f}" for value in each.values() if value is not None))
    leave_process_group()
