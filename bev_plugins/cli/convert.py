"""Make a model.pth from a checkpoint of the MVDet, SHOT, MVDeTr or Booster-SHOT authors' code."""

import argparse
from pathlib import Path

from ..errors import InputError
from ..files import check_out_file
from .options import add_config_arguments, config_from


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("checkpoint", type=Path, help="the authors' MultiviewDetector.pth")
    add_config_arguments(parser)
    parser.add_argument("--out", type=Path, help="the .pth file (default: WORK_DIR/model.pth)")
    parser.add_argument(
        "--align-corners",
        action="store_true",
        help="for MVDet or SHOT trained with kornia 0.2.0 to 0.3.0, or with 0.5 or later",
    )
    parser.add_argument("--overwrite", action="store_true", help="replace the file if it exists")


def run(arguments: argparse.Namespace) -> None:
    cfg = config_from(arguments)
    out = arguments.out or Path(cfg.work_dir, "model.pth")
    if out.resolve() == arguments.checkpoint.resolve():
        raise InputError(f"--out is the checkpoint itself, {out}. Choose another file.")
    check_out_file(out, ".pth", arguments.overwrite)

    from ..engine.conversion import convert

    method = convert(arguments.checkpoint, cfg, out, arguments.align_corners)
    print(f"Wrote {method} to {out}")
