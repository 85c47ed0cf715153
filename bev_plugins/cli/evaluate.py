"""Score a 'frame x y' result file, or a people.csv, against the ground truth."""

import argparse
import json
import math
import sys
from pathlib import Path

from ..errors import InputError
from ..frames import FrameRanges

CELLS = 20  # the benchmarks' 0.5 m


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("gt", type=Path, help="the ground truth")
    parser.add_argument("result", type=Path, help="the detections")
    parser.add_argument(
        "--frames", help="the frames that were tested, as in 1800:2000:5 (the end is left out)"
    )
    parser.add_argument(
        "--threshold",
        type=float,
        help="the farthest match, in the files' unit: metres for people.csv (default for cells: 20, 0.5 m)",
    )
    parser.add_argument("--json", action="store_true", help="print JSON instead of a table")


def run(arguments: argparse.Namespace) -> None:
    import numpy as np

    from ..evaluation.detection import detection_scores
    from ..evaluation.scored_frames import infer_frames
    from ..scene.people_file import read_people

    if arguments.threshold is not None and not 0 < arguments.threshold < math.inf:
        raise InputError(f"--threshold is {arguments.threshold}. Make it a distance above 0.")
    files = [(path, read_people(path)) for path in (arguments.gt, arguments.result)]
    people, found = (table.positions_by_frame() for _, table in files)
    in_metres = [
        path
        for path, table in files
        if table.times is not None
        or not table.is_person.all()
        or ((table.positions % 1).any() and path.suffix.lower() == ".csv")
    ]
    if in_metres and arguments.threshold is None:
        raise InputError(
            f"{in_metres[0]} seems to be in metres, and the default threshold is {CELLS} cells. "
            "Give the farthest match in the files' unit, as in --threshold 0.5."
        )
    # In people.csv a frame with no row is unlabelled, or was never looked at. Elsewhere it is empty.
    detected = found.keys() & people.keys() if in_metres else found.keys()
    if arguments.frames is not None:
        tested = FrameRanges.parse(arguments.frames)
        frames = {frame for frame in {*people, *detected} if frame in tested}
    elif files[1][1].times is not None:
        frames = set(detected)
    else:
        frames = infer_frames(people.keys(), detected)
    if not frames:
        raise InputError(
            f"{arguments.gt} and {arguments.result} have no rows to score. Check them and --frames."
        )
    nobody = np.empty((0, 2))
    pairs = ((people.get(frame, nobody), found.get(frame, nobody)) for frame in sorted(frames))
    scores = detection_scores(pairs, arguments.threshold or CELLS)

    note = f"Scored {len(frames)} frames from {min(frames)} to {max(frames)}; "
    note += f"{len(frames - found.keys())} have no detections."
    if left_out := detected - frames:
        note += f" --frames leaves out {len(left_out)} frames of the result."
    if unlabelled := found.keys() - detected:
        note += f" {len(unlabelled)} frames of the result are unlabelled, and left out."
    if arguments.frames is None and (untested := people.keys() - frames):
        note += f" {len(untested)} labelled frames are not in the result, and left out."
    if scores["MODA"] is None:
        note += " There is no ground truth in them, so MODA and recall are undefined."
    print(note, file=sys.stderr)
    if arguments.json:
        print(json.dumps({f"bev/{name}": value for name, value in scores.items()}))
    else:
        print_scores(scores)


def print_scores(scores: dict[str, float | None]) -> None:
    for name, value in scores.items():
        shown = "undefined" if value is None else f"{value:.4f}" if isinstance(value, float) else value
        print(f"{name:<14}{shown:>10}")
