"""What a benchmark runs on: a dataset's real cameras, and a rendered crowd."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from mmengine import Config
from mmengine.registry import DefaultScope

from ..datasets.rigs import known_rig
from ..engine.dataset_wrappers import first_dataset_config
from ..geometry import Camera, Ground
from ..registry import DATASETS
from ..synthetic import Crowd, Renderer, ring_rig, walk

TRACKED_FRAMES, FPS = 20, 10
SAME_RIG = {"SoccerNetTrackingDataset": "SoccerNetGSRDataset"}


@dataclass(frozen=True)
class Workload:
    """The `images` show the first of the `crowds`."""

    cameras: tuple[Camera, ...]
    ground: Ground
    crowds: list[Crowd]
    images: list[np.ndarray]


def make_workload(cfg: Config, people: int, cameras: int | None, area: float) -> Workload:
    """With a number of `cameras`, or `area` times the ground, a ring stands in for the real rig."""
    rig, ground = _site(first_dataset_config(cfg.test_dataloader))
    if cameras or area != 1:
        half = (ground.high - ground.low) / 2 * area**0.5
        ground = Ground(*np.column_stack([ground.centre - half, ground.centre + half]))
        rig = ring_rig(ground, cameras or len(rig), rig[0].size, seed=0)
    crowds = walk(ground, range(TRACKED_FRAMES), FPS, people, seed=0)
    return Workload(tuple(rig), ground, crowds, Renderer(rig, ground, seed=0).render(crowds[0]))


def _site(reader: dict) -> tuple[list[Camera], Ground]:
    if rig := known_rig(SAME_RIG.get(reader["type"], reader["type"])):
        return rig
    if reader["type"] == "RenderedDataset" and not Path(reader["data_root"]).exists():
        ground = Ground((0.0, 10.0), (0.0, 10.0))
        return ring_rig(ground, 4, reader["input_size"], seed=0), ground
    with DefaultScope.overwrite_default_scope("mmdet"):
        record = DATASETS.build(reader).get_data_info(0)
    return [view.camera for view in record["views"]], record["ground"]
