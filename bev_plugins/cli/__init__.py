"""The `bev-plugins` program. Commands import torch only when they run, so that `--help` is quick."""

import argparse
import sys
from collections.abc import Sequence

from ..errors import InputError
from . import browse_dataset, demo, evaluate, test, train

COMMANDS = {
    "demo": demo,
    "train": train,
    "test": test,
    "evaluate": evaluate,
    "browse_dataset": browse_dataset,
}


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="bev-plugins", description="People's positions on the ground, from cameras."
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, command in COMMANDS.items():
        command.add_arguments(commands.add_parser(name, help=command.__doc__, description=command.__doc__))
    arguments = parser.parse_args(argv)
    try:
        COMMANDS[arguments.command].run(arguments)
    except (InputError, OSError) as error:
        # From a loader's worker, the message is the last line of a traceback.
        message = str(error).strip().rpartition(f"{type(error).__name__}: ")[2]
        print(f"error: {message}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
