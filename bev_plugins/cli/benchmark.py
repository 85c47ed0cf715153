"""Time a config at its dataset's real size and rig, against the published model. It needs no dataset."""

import argparse
import json
from concurrent.futures import BrokenExecutor
from typing import Any

from ..errors import InputError
from ..limits import MOST_CAMERAS
from .options import add_config_arguments, config_from

ROWS = {
    "frame_ms": "Images to positions, ms",
    "stream_ms": "  in a stream, ms",
    "peak_mb": "  peak memory, MB",
    "train_step_ms": "Training step, ms",
    "train_peak_mb": "  peak memory, MB",
}
LIMITS = {"cameras": MOST_CAMERAS, "people": 5000, "area": 100, "seconds": 3600}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config_arguments(parser)
    parser.add_argument("--json", action="store_true", help="print JSON instead of a table")
    parser.add_argument("--export", choices=["float32", "int8"], help="also time it on ONNX Runtime")
    parser.add_argument(
        "--skip", nargs="+", choices=["training", "baseline"], default=[], help="leave these out"
    )
    parser.add_argument("--cameras", type=int, help="a ring of so many, in place of the dataset's")
    parser.add_argument("--people", type=int, default=20, help="(default: 20)")
    parser.add_argument("--area", type=float, default=1, help="so many times the dataset's ground")
    parser.add_argument("--seconds", type=float, default=4, help="to spend on each figure (default: 4)")


def run(arguments: argparse.Namespace) -> None:
    for name, most in LIMITS.items():
        if (value := getattr(arguments, name)) is not None and not 0 < value <= most:
            raise InputError(f"--{name} is {value}. Make it above 0, and {most} at most.")
    cfg = config_from(arguments)

    from ..benchmark.comparison import compare
    from ..benchmark.workload import make_workload

    load = make_workload(cfg, arguments.people, arguments.cameras, arguments.area)
    parts = {"training", "baseline"} - set(arguments.skip)
    try:
        figures = compare(cfg, load, arguments.seconds, parts, arguments.export)
    except BrokenExecutor:
        raise InputError(
            "A timed process was killed, most likely for lack of memory. Add --skip baseline training."
        ) from None
    print(json.dumps(figures) if arguments.json else _table(figures))


def _table(figures: dict[str, Any]) -> str:
    baseline = figures.get("baseline", {})
    columns = {figures["precision"]: figures, "baseline": baseline}
    if "export" in figures:
        columns[f"ONNX {figures['export']['precision']}, CPU"] = figures["export"]
    columns = {name: column for name, column in columns.items() if column}

    def cell(column: dict[str, Any], key: str) -> str:
        compared = key.endswith("_ms") and key in column and key in baseline and column is not baseline
        ratio = f" ({baseline[key] / column[key]:.1f}x)" if compared else ""
        return f"{column[key]:,.1f}{ratio}" if key in column else ""

    lines = [
        "{config} on {device}: {cameras} cameras, {people} rendered people, random weights".format(**figures),
        *([f"The baseline is {baseline['config']}, in plain eager float32"] if baseline else []),
        "",
        " " * 24 + "".join(f"{name:>20}" for name in columns),
    ]
    for key in filter(figures.__contains__, ROWS):
        lines.append(f"{ROWS[key]:<24}" + "".join(f"{cell(column, key):>20}" for column in columns.values()))
    lines += ["", "By stage, ms (decode and tracking come on top of the frame's time)"]
    lines += [f"  {stage:<22}{spent:>20,.1f}" for stage, spent in figures["stages_ms"].items()]
    return "\n".join(lines)
