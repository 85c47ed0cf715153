"""The `bev-plugins` program. Commands import torch only when they run, so that `--help` is quick."""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from ..errors import InputError

COMMANDS = (
    *("demo", "check", "label", "train", "test", "predict"),
    *("evaluate", "export", "benchmark", "browse_dataset", "attention"),
)


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="bev-plugins", description="People's positions on the ground, from cameras."
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name in COMMANDS:
        command = import_module(f".{name}", __name__)
        command.add_arguments(commands.add_parser(name, help=command.__doc__, description=command.__doc__))
    arguments = parser.parse_args(argv)
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")  # PyTorch's large maps then cost far fewer page faults
    try:
        import_module(f".{arguments.command}", __name__).run(arguments)
    except (InputError, OSError) as error:
        # From a loader's worker, the message is the last line of a traceback.
        message = str(error).strip().rpartition(f"{type(error).__name__}: ")[2]
        print(f"error: {message}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
