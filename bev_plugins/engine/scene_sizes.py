"""The sizes and the schedule that a config with `from_scene` takes from the user's scene."""

import math
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from mmengine import Config, DefaultScope

from ..geometry import USUAL_STATURE, Camera, Ground, GroundGrid
from ..models.detectors.base import USUAL_SIZES
from ..registry import DATASETS
from ..scene.scene_file import scene_path
from .dataset_wrappers import dataset_configs, full_keys, option_at

# By how a key ends: its value for an ordinary scene, which also stands in while there is none.
USUAL: dict[str, Any] = {"input_size": (544, 960), "max_epochs": 10, **USUAL_SIZES}
MODEL_KEYS = (
    "model.view_transformer.cell",
    "model.image_branch.decoder.num_queries",
    "model.bev_branch.decoder.num_queries",
)
USUAL_SIDES, LONGEST_SIDE, SIDE_STEP = (576, 960), 1920, 16  # pixels
SMALL_PERSON = 32  # pixels of height that people keep, in three quarters of the area
CELLS, USUAL_CELLS = (0.1, 0.125, 0.15, 0.2, 0.25), 100_000  # metres; a coarser map would merge neighbours
MOST_EPOCHS = 60
QUERIES_PER_PERSON = 1.5


def open_keys(cfg: Config) -> list[str]:
    """The dotted keys that are set to "auto". Each is given its usual value until `fit_to_scene`."""
    if not cfg.get("from_scene"):
        return []
    keys = ["train_cfg.max_epochs", *MODEL_KEYS, *full_keys(cfg, "dataset.input_size")]
    keys = [key for key in keys if option_at(cfg, key) == "auto"]
    cfg.merge_from_dict({key: USUAL[_ending(key)] for key in keys})
    return keys


def fit_to_scene(cfg: Config, keys: Sequence[str]) -> None:
    """Sets the `open_keys` from the training frames, if the scene is there."""
    readers = dataset_configs(cfg.train_dataloader.dataset).values() if keys else ()
    if not keys or not all(scene_path(each["data_root"]).exists() for each in readers):
        return
    with DefaultScope.overwrite_default_scope("mmdet"):  # no runner has set it yet
        datasets = [DATASETS.build({**reader, "pipeline": ()}) for reader in readers]
    records = [dataset.get_data_info(index) for dataset in datasets for index in range(len(dataset))]
    views = {(view.camera, record["ground"]) for record in records for view in record["views"]}
    ground = max((ground for _, ground in views), key=lambda each: np.prod(each.high - each.low))
    crowd = max(len(record["people"]["positions"]) for record in records)
    values = {
        "input_size": input_size(views),
        "max_epochs": min(max(round(cfg.from_scene.samples / len(records)), 1), MOST_EPOCHS),
        "cell": next((cell for cell in CELLS if _count(ground, cell) <= USUAL_CELLS), CELLS[-1]),
        "num_queries": max(USUAL["num_queries"], _round_up(QUERIES_PER_PERSON * crowd, 16)),
    }
    cfg.merge_from_dict({key: values[_ending(key)] for key in keys})


def input_size(views: Collection[tuple[Camera, Ground]]) -> tuple[int, int]:
    """(H, W) that holds each camera's picture at the scale that it needs."""
    height, width = np.max([np.multiply(camera.size, _scale(camera, ground)) for camera, ground in views], 0)
    return max(_round_up(height, SIDE_STEP), 32), max(_round_up(width, SIDE_STEP), 32)


def _scale(camera: Camera, ground: Ground) -> float:
    """About a half, more for small pictures and small people, and never over 1."""
    spots = ground.spots()
    seen = spots[camera.project_plane(spots)[1]]
    # By distance, since a person under the camera is foreshortened, but no harder to see.
    distances = np.hypot(np.linalg.norm(seen - camera.centre[:2], axis=1), camera.centre[2])
    person = USUAL_STATURE * camera.cam2img[1, 1] / np.quantile(distances, 0.75) if len(seen) else math.inf
    side = max(camera.size)
    return float(
        min(max(np.clip(side / 2, *USUAL_SIDES) / side, SMALL_PERSON / person), LONGEST_SIDE / side, 1)
    )


def _count(ground: Ground, cell: float) -> int:
    return math.prod(GroundGrid(ground, cell).shape)


def _round_up(value: Any, step: int) -> int:
    return math.ceil(value / step - 1e-6) * step


def _ending(key: str) -> str:
    return key.rpartition(".")[2]
