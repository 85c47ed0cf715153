"""Render a scene, train on it with no download, test on other people, and draw the result."""

import argparse
from pathlib import Path

from .evaluate import print_scores

FPS = 1
TRAIN_FRAMES, TEST_FRAMES = 240, 40
PEOPLE = 12


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--work-dir", type=Path, default=Path("work_dirs/demo"), help="(default: work_dirs/demo)"
    )


def run(arguments: argparse.Namespace) -> None:
    from .. import parts  # noqa: F401
    from ..engine.config import load_config
    from ..engine.launch import test, train

    folder = arguments.work_dir
    cfg = load_config("booster_shot_fast_demo", data_root=folder / "scene", work_dir=folder)
    print(f"Rendering a synthetic scene into {folder / 'scene'}", flush=True)
    render_scene(folder / "scene", cfg.train_dataloader.dataset.input_size)
    train(cfg)
    cfg.default_hooks.drawing = {"type": "DrawResultsHook", "out_dir": str(folder / "pictures")}
    metrics = test(cfg, folder / "model.pth")
    print(f"\nOn {TEST_FRAMES} synthetic frames, with people that training never saw:")
    print_scores({name: value for name, value in metrics.items() if name.startswith("bev/")})
    print(f"\nLook at {max((folder / 'pictures').glob('*.jpg'))}, and the other pictures beside it.")


def render_scene(root: Path, size: tuple[int, int]) -> None:
    from ..geometry import Ground
    from ..synthetic import Renderer, ring_rig, walk, write_wildtrack_layout

    ground = Ground((0.0, 10.0), (0.0, 10.0))
    seen = walk(ground, range(TRAIN_FRAMES), FPS, PEOPLE, seed=0)
    unseen = walk(
        ground, range(TRAIN_FRAMES, TRAIN_FRAMES + TEST_FRAMES), FPS, PEOPLE, seed=1, first_id=100_000
    )
    renderer = Renderer(ring_rig(ground, 4, size, seed=0), ground, seed=0)
    write_wildtrack_layout(root, renderer, seen + unseen, FPS, TRAIN_FRAMES, ".jpg")
