"""A run from nothing: a rendered scene, training, and a test on people that training never saw."""

from pathlib import Path
from typing import Any

from . import parts  # noqa: F401
from .engine.config import load_config
from .engine.launch import add_test_outputs, test, train
from .geometry import Ground
from .synthetic import Renderer, ring_rig, walk, write_wildtrack_layout

FPS, PEOPLE = 1, 12
TRAIN_FRAMES, TEST_FRAMES = 240, 40
GROUND = Ground((0.0, 10.0), (0.0, 10.0))


def run_demo(folder: Path) -> dict[str, Any]:
    """Returns the test's metrics, and leaves its pictures in `folder`/pictures."""
    cfg = load_config("booster_shot_fast_demo", data_root=folder / "scene", work_dir=folder)
    later = range(TRAIN_FRAMES, TRAIN_FRAMES + TEST_FRAMES)
    crowds = walk(GROUND, range(TRAIN_FRAMES), FPS, PEOPLE, seed=0)
    crowds += walk(GROUND, later, FPS, PEOPLE, seed=1, first_id=100_000)
    renderer = Renderer(ring_rig(GROUND, 4, cfg.train_dataloader.dataset.input_size, seed=0), GROUND, seed=0)
    write_wildtrack_layout(folder / "scene", renderer, crowds, FPS, TRAIN_FRAMES, ".jpg")
    train(cfg)
    add_test_outputs(cfg, None, str(folder / "pictures"), None, None)
    return test(cfg, folder / "model.pth")
