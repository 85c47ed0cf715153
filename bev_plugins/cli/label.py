"""Label a scene's footage with a public person detector."""

import argparse
from pathlib import Path

from ..errors import InputError
from ..frames import FrameRanges

DETECTOR = "hf://facebook/detr-resnet-50@1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("scene", type=Path, help="the scene file")
    parser.add_argument("--out", type=Path, help="(default: the scene's label file, or people.csv beside it)")
    parser.add_argument("--frames", help="the frames to choose from, as in 0:2516 (the end is left out)")
    parser.add_argument("--count", type=int, help="how many to label (default: 300, or 550 for one camera)")
    parser.add_argument(
        "--detector", default=DETECTOR, help=f"or a file of its weights (default: {DETECTOR})"
    )
    parser.add_argument("--overwrite", action="store_true", help="replace the labels, keeping a copy of them")


def run(arguments: argparse.Namespace) -> None:
    from ..images import write_image
    from ..locating.boxes.contact_sheet import contact_sheet
    from ..locating.boxes.labeller import choose_frames, label_scene, refuse_to_overwrite, write_labels
    from ..locating.boxes.store import BoxStore
    from ..scene import read_scene
    from .progress import warnings_above_the_bar

    if arguments.count is not None and arguments.count < 1:
        raise InputError(f"--count is {arguments.count}. Make it 1 or more.")
    among = None if arguments.frames is None else FrameRanges.parse(arguments.frames)
    scene = read_scene(arguments.scene)
    out = arguments.out or scene.labels
    refuse_to_overwrite(out, arguments.overwrite)
    frames = choose_frames(scene, among, arguments.count)

    from ..locating.boxes.detr import load_detector  # torch is slow to import, so the refusals come first

    store = BoxStore(out.with_suffix(".boxes.jsonl"), load_detector(arguments.detector))
    with warnings_above_the_bar():
        labels = label_scene(scene, frames, store)
    refuse_to_overwrite(out, arguments.overwrite)  # it may have appeared meanwhile
    sheet = out.with_suffix(".review.jpg")
    write_image(sheet, contact_sheet(scene, labels.frames))
    if kept := write_labels(out, labels.frames, scene):
        print(f"The earlier labels are now in {kept}.")

    people = sum(len(each.people) for each in labels.frames.values())
    print(f"Wrote {people} model-labelled positions in {len(labels.frames)} frames to {out}.")
    print(f"By this calibration, people are about {labels.stature:.2f} m tall.")
    if labels.agreement:
        shares = ", ".join(f"{name} {share:.0%}" for name, share in labels.agreement.items())
        print(f"Of each camera's people, another camera found: {shares}.")
    print(f"Review {sheet}, and correct the rows where needed.")
    if scene.labels.resolve() != out.resolve():
        print(f"To train on them, name that file under `labels:` in {scene.path}.")
