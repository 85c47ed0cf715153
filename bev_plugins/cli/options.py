"""The arguments that several commands share."""

import argparse
from importlib import import_module
from typing import TYPE_CHECKING, Any

from ..errors import InputError

if TYPE_CHECKING:
    from mmengine import Config


def add_config_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("config", help="a config file, or the name of a shipped one")
    parser.add_argument("--data-root", help="the dataset's folder (default: the config's, under data/)")
    parser.add_argument("--work-dir", help="where to write (default: work_dirs/CONFIG)")
    parser.add_argument(
        "--cfg-options",
        nargs="+",
        action="extend",
        default=[],
        metavar="KEY=VALUE",
        help="override the config, as in train_cfg.max_epochs=3 or 'dataset.input_size=[360,640]'",
    )


def add_launcher_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--launcher", choices=["none", "pytorch", "slurm", "mpi"], default="none")


def add_detector_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--detector",
        help="a person detector in place of DETR: a file, hf://OWNER/NAME or MODULE:FUNCTION",
    )


def add_import_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--import",
        dest="imports",
        action="append",
        default=[],
        metavar="MODULE",
        help="a module of yours that registers parts of the model",
    )


def import_parts(arguments: argparse.Namespace) -> None:
    for module in arguments.imports:
        try:
            import_module(module)
        except (ImportError, TypeError, ValueError) as error:  # the last two for names like ./parts.py
            raise InputError(f"--import {module}: {error}. Check it and PYTHONPATH.") from None


def config_from(arguments: argparse.Namespace) -> Config:
    from mmengine import DictAction

    from .. import parts  # noqa: F401
    from ..engine.config import load_config

    options: dict[str, Any] = {}
    for pair in arguments.cfg_options:
        key, equals, text = pair.partition("=")
        if not equals or text.count("[") != text.count("]") or text.count("(") != text.count(")"):
            raise InputError(f"Cannot read the option '{pair}'. Write KEY=VALUE, with no spaces.")
        DictAction([], "option")(None, parsed := argparse.Namespace(), [pair])
        is_name = key.endswith("dataset.camera") and text != "None"  # 01 is not 1
        options[key] = text if is_name else parsed.option[key]
    cfg = load_config(arguments.config, options, arguments.data_root, arguments.work_dir)
    cfg.launcher = getattr(arguments, "launcher", "none")
    return cfg
