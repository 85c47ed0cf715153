"""Print a config as a run would get it: with its bases, the options and a scene's sizes."""

import argparse

from .options import add_config_arguments, config_from


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    from ..engine.config import config_text

    print(config_text(config_from(arguments)), end="")
