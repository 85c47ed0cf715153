"""Score a result file, such as a people.csv, against the ground truth."""

import argparse
import json
import sys
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("gt", type=Path, help="the ground truth")
    parser.add_argument("result", type=Path, help="the detections or tracks")
    parser.add_argument(
        "--frames",
        help="the frames that were tested, as in 1800:2000:5 (the end is left out), or 'result' for those "
        "that the result has rows for",
    )
    parser.add_argument(
        "--threshold",
        type=float,
        help="the farthest match, in the files' unit (default only for whole numbers: 20 cells, or 0.5 m)",
    )
    parser.add_argument(
        "--track-threshold", type=float, help="the same for the tracking scores (default: 1 m, or 40 cells)"
    )
    parser.add_argument(
        "--sweep", type=Path, metavar="DIR", help="write the scores at each score threshold, and their curves"
    )
    parser.add_argument("--json", action="store_true", help="print JSON instead of a table")


def run(arguments: argparse.Namespace) -> None:
    from ..evaluation.comparison import compare_files

    thresholds = arguments.threshold, arguments.track_threshold
    comparison = compare_files(arguments.gt, arguments.result, arguments.frames, *thresholds, arguments.sweep)
    print(*comparison.notes, file=sys.stderr)
    if arguments.json:
        print(json.dumps(comparison.scores))
    else:
        print_scores({name.partition("/")[2]: value for name, value in comparison.scores.items()})


def print_scores(scores: dict[str, float | None]) -> None:
    for name, value in scores.items():
        shown = "undefined" if value is None else f"{value:.4f}" if isinstance(value, float) else value
        print(f"{name:<14}{shown:>10}")
