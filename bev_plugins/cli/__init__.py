"""The `bev-plugins` program. Commands import torch only when they run, so that `--help` is quick."""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from ..errors import InputError
from ..memory import is_out_of_memory, watching_memory

COMMANDS = (
    *("demo", "check", "label", "train", "test", "predict"),
    *("evaluate", "export", "convert", "benchmark", "browse_dataset", "attention", "print_config"),
)
FEWER_CAMERAS = "Use fewer cameras or smaller pictures, or narrow the scene's `ground`."
LESS_MEMORY = {
    "train": "Lower train_dataloader.batch_size, dataset.input_size, dataset.cache_gb or "
    "train_dataloader.num_workers with --cfg-options, or narrow the ground.",
    "test": "Lower test_dataloader.batch_size or test_dataloader.dataset.input_size with --cfg-options.",
    "predict": "Choose fewer cameras with --camera, narrow the scene's `ground`, or leave out --video.",
    "benchmark": "Add --skip baseline training.",
    "evaluate": "Score fewer frames at a time, with --frames.",
}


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
    advice = LESS_MEMORY.get(arguments.command, FEWER_CAMERAS)

    def warn(held: int) -> None:
        print(
            f"Memory is running out: this holds {held / 1e9:.1f} GB, and may be killed. {advice}",
            file=sys.stderr,
        )

    try:
        with watching_memory(warn):
            import_module(f".{arguments.command}", __name__).run(arguments)
    except Exception as error:
        if is_out_of_memory(error):
            message = f"Out of memory. {advice}"
        elif isinstance(error, InputError | OSError):
            # From a loader's worker, the message is the last line of a traceback.
            message = str(error).strip().rpartition(f"{type(error).__name__}: ")[2]
        else:
            raise
        print(f"error: {message}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
