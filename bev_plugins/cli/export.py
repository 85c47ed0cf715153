"""Write a model as one ONNX file, which `predict` also accepts."""

import argparse
from pathlib import Path

from ..errors import InputError
from ..files import check_out_file
from .options import add_import_argument, import_parts


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, help="model.pth")
    parser.add_argument("--out", type=Path, help="the .onnx file (default: beside the model)")
    parser.add_argument("--scene", type=Path, help="export for this scene's cameras (default: the model's)")
    parser.add_argument("--camera", action="append", metavar="NAME", help="only this camera of the scene")
    parser.add_argument("--int8", action="store_true", help="faster; calibrated on the scene's frames")
    parser.add_argument("--overwrite", action="store_true", help="replace the file if it exists")
    add_import_argument(parser)


def run(arguments: argparse.Namespace) -> None:
    if not arguments.model.is_file():
        raise InputError(f"{arguments.model} is not a file. Give a trained model, such as W/model.pth.")
    out = arguments.out or arguments.model.with_suffix(".onnx")
    check_out_file(out, ".onnx", arguments.overwrite)
    if arguments.camera and not arguments.scene:
        raise InputError("--camera chooses among a scene's cameras. Add --scene.")

    from ..locating.trained.export import export_model
    from ..scene import read_scene

    import_parts(arguments)
    scene = arguments.scene and read_scene(arguments.scene, arguments.camera)
    export_model(arguments.model, out, scene, arguments.int8)
    print(f"Wrote {out} ({out.stat().st_size / 1e6:.0f} MB)")
