"""Writes rendered single-camera scenes as a clone of CityUHK-X-BEV lays out its files."""

import pickle
from collections.abc import Sequence
from pathlib import Path

import h5py
import numpy as np

from ..errors import InputError
from ..evaluation.social import density_map
from ..files import replacing, write_text
from ..geometry import Camera, bev_window, height_and_pitch
from .stills import FOCAL, SIZE, STEPS_PER_PIXEL, Photo, photograph

INNER_FOLDER = "CityUHK-X-BEV"
SLOTS = 121
TRAINING_SHARE = 0.85
MIXED_SEED, SPLIT_SEED = 0, 30  # the dataset's own


def write_cityuhk_layout(root: Path, scenes: int, images_per_scene: int, seed: int) -> None:
    """Writes scenes 1 to `scenes`, and both datalists."""
    for number in range(1, scenes + 1):
        write_cityuhk_scene(root, number, images_per_scene, seed)
    write_cityuhk_splits(root)


def write_cityuhk_scene(root: Path, number: int, images: int, seed: int) -> None:
    """Writes one scene's HDF5 file and CSV. Several processes may write different scenes at once."""
    if images < 1:
        raise InputError(f"A scene cannot have {images} images. Ask for 1 or more.")
    camera, photos = photograph(seed, number, images)
    name = f"scene_{number:03d}"
    write_text(root / "annotations" / name / "annotations.csv", _annotations(name, photos))
    arrays = [_arrays(camera, photo) for photo in photos]
    with replacing(root / INNER_FOLDER / f"{name}.h5") as draft, h5py.File(draft, "w") as file:
        file.attrs["scene_id"] = number
        for key in arrays[0]:
            data = np.stack([each[key] for each in arrays])
            chunks = (1, *data.shape[1:]) if data.ndim == 4 else data.shape  # an image is read alone
            file.create_dataset(key, data=data, chunks=chunks, compression="gzip", compression_opts=1)


def write_cityuhk_splits(root: Path) -> None:
    """Writes both datalists over the scenes in `root`, drawn as the dataset's own are."""
    counts = {}
    for path in (root / INNER_FOLDER).glob("scene_*.h5"):
        with h5py.File(path, "r") as file:
            counts[int(file.attrs["scene_id"])] = len(file["image"])
    pairs = [[scene, index] for scene in sorted(counts) for index in range(counts[scene])]
    train, test = _divide(pairs, MIXED_SEED)
    mixed = {"train": train, "test": test, "all": pairs}
    split = {"all": pairs}
    for side, scenes in zip(("train", "test"), _divide(sorted(counts), SPLIT_SEED), strict=True):
        split[f"{side}_scene"] = scenes
        split[side] = [[scene, index] for scene in scenes for index in range(counts[scene])]
    for name, datalist in (("scene-mixed", mixed), ("scene-split", split)):
        with replacing(root / INNER_FOLDER / f"{name}.datalist") as draft:
            draft.write_bytes(pickle.dumps(datalist))


def _divide(items: list, seed: int) -> tuple[list, list]:
    shuffled = [items[index] for index in np.random.RandomState(seed).permutation(len(items))]
    cut = int(TRAINING_SHARE * len(items))
    return shuffled[:cut], shuffled[cut:]


def _arrays(camera: Camera, photo: Photo) -> dict[str, np.ndarray]:
    """One image's part of each array. As in the real files, spare slots hold pixel (0, 0)."""
    count, window, (height, pitch) = len(photo.feet), bev_window(camera), height_and_pitch(camera)
    feet, heads = (np.pad(points, ((0, SLOTS - count), (0, 0))) for points in (photo.feet, photo.heads))
    rays = camera.rays(feet)
    world = rays[:, :2] * -height / rays[:, 2:]
    scale = (window.x[1] - window.x[0]) / SIZE[0]
    bev = (window.high - world)[:, ::-1] / scale
    slots = {"feet_annotation": feet, "head_annotation": heads, "world_coord": world, "bev_coord": bev}
    numbers = {
        **{key: np.vstack([points.T, np.ones(SLOTS)]) for key, points in slots.items()},
        "bev_center": [*window.centre, 1],
        "bev_scale": scale,
        "camera_height": height,
        "camera_angle": pitch,
        "camera_fu": FOCAL[0],
        "camera_fv": FOCAL[1],
        "feet_map": density_map(photo.feet, SIZE)[None],
        "head_map": density_map(photo.heads, SIZE)[None],
        "bev_map": density_map(bev[:count], SIZE)[None],
    }
    return {
        "image": photo.image.transpose(2, 0, 1),
        "num_annotations": np.array(count, np.uint8),
        **{key: np.asarray(values, np.float32) for key, values in numbers.items()},
    }


def _annotations(name: str, photos: Sequence[Photo]) -> str:
    rows = ["url,source,head,feet,type"]
    for index, photo in enumerate(photos):
        heads, feet = (points[:, ::-1] * STEPS_PER_PIXEL for points in (photo.heads, photo.feet))
        for head, foot, occluded in zip(
            heads.astype(int).tolist(), feet.tolist(), photo.occluded, strict=True
        ):
            kind = "Estimation" if occluded else "Valid"
            rows.append(f'none,{name}_{index:04d}_Original.jpg,"{tuple(head)}","{tuple(foot)}",{kind}')
    return "\n".join(rows) + "\n"
