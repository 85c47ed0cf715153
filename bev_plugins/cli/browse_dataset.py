"""Draw samples as the model gets them, with the ground grid and the labels."""

import argparse
from itertools import islice
from pathlib import Path

from .options import add_config_arguments, config_from


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config_arguments(parser)
    parser.add_argument("--split", choices=["train", "test"], default="train")
    parser.add_argument("--count", type=int, default=12, help="how many samples (default: 12)")
    parser.add_argument("--output-dir", type=Path, help="where the pictures go (default: WORK_DIR/browse)")


def run(arguments: argparse.Namespace) -> None:
    cfg = config_from(arguments)

    from mmengine.registry import init_default_scope

    from ..datasets import SeededSampler
    from ..evaluation.result_files import picture_name
    from ..images import write_image
    from ..registry import DATASETS
    from ..visualization.samples import draw_inputs

    init_default_scope(cfg.default_scope)
    dataset = DATASETS.build(cfg[f"{arguments.split}_dataloader"].dataset)
    folder = arguments.output_dir or Path(cfg.work_dir, "browse")
    indices = list(islice(SeededSampler(dataset, seed=cfg.randomness.seed), max(arguments.count, 0)))
    several = len({dataset.get_data_info(index)["sequence"] for index in indices}) > 1
    for index in indices:
        item = dataset[index]
        sample = item["data_samples"]
        picture = draw_inputs(item["inputs"].permute(0, 2, 3, 1).numpy(), sample)
        write_image(folder / picture_name(sample.sequence, sample.frame, several), picture)
    print(f"The pictures are in {folder}")
