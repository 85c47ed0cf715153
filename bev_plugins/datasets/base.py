"""What every reader shares, and the sampler that seeds its augmentation by run, epoch and frame."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from mmengine.dataset import BaseDataset, DefaultSampler

from ..errors import InputError
from ..frames import FrameRanges
from ..registry import DATA_SAMPLERS
from .view_images import ImageCache, default_budget


class BEVDataset(BaseDataset):
    """Instants seen by calibrated cameras. A reader implements `load_data_list`, and writes nothing.

    Each record has `views`, `image_paths`, `ground`, `sequence`, `frame`, `time` and, if labelled, `people`:
    a dict of the arrays that `BEVDataSample.gt_instances` lists. If they cover only part of what the cameras
    show, `labelled_ground` is that part. The pipeline also gets `input_size`; `antialias`; `rng`, a NumPy
    generator for all of its randomness; and `read`, which gives an entry's image.

    Its metainfo has `match_radius`, in metres, and may have:
        identity_step: Identities hold across the frames whose number is a multiple of this.
        camera_source: "labels" (fitted to them), "files", "none" (the views hold a stand-in) or "stand_in"
            (which has placed the labels too). Without it, the cameras are the dataset's own.

    Args:
        split: One of `SPLITS`, or "val" for the frames that are `held_out`. The reader then sees "train".
        input_size: (H, W) that every view is fitted into.
        frames: Keeps only these frames of the split, as in "0:1000" or "0:500,800:1000:10".
        indices: Keeps only the first so many records, or the listed ones.
        cache_gb: The memory for decoded training images; by default a quarter of the machine's.
        antialias: Smooths images as it shrinks them, as Pillow does in the code of MVDet and SHOT.
        held_out: The share at the end of each training sequence that goes to the "val" split instead.
    """

    SPLITS: tuple[str, ...] = ("train", "test")
    ROOT = "the dataset's folder"

    def __init__(
        self,
        data_root: str,
        split: str,
        input_size: tuple[int, int],
        pipeline: Sequence[Any] = (),
        frames: str | Sequence[str] | None = None,
        indices: int | Sequence[int] | None = None,
        cache_gb: float | None = None,
        antialias: bool = False,
        held_out: float = 0,
    ) -> None:
        self.root = Path(data_root).expanduser()
        if not self.root.exists():
            raise InputError(f"{self.root} does not exist. Give {self.ROOT} with --data-root.")
        if split not in (*self.SPLITS, "val"):
            choices = " or ".join(map(repr, (*self.SPLITS, "val")))
            raise InputError(f"The dataset's split is '{split}'. Make it {choices}.")
        if not 0 <= held_out < 1 or (split == "val" and not held_out):
            raise InputError(f"The dataset's held_out is {held_out}. Make it a share, such as 0.1.")
        if isinstance(input_size, str) and input_size == "auto":
            raise InputError("input_size='auto' needs from_scene, and a config that load_config has read.")
        if np.shape(input_size) != (2,) or min(input_size) < 32:
            raise InputError(f"The dataset's input_size is {input_size}. Make it [H,W], each at least 32.")
        self.split, self._is_val = "train" if split == "val" else split, split == "val"
        self.input_size, self.antialias = (int(input_size[0]), int(input_size[1])), antialias
        self.held_out = held_out if self.split == "train" else 0
        listed = ",".join(map(str, frames)) if isinstance(frames, list | tuple) else frames
        self._chosen = FrameRanges.parse(":" if listed is None else str(listed))
        # The same frames must be held out whichever are chosen, so the reader gives them all.
        self.frames = FrameRanges.parse(":") if self.held_out else self._chosen
        # `test_mode` stops MMEngine from swapping a frame that fails to load for a random other one.
        super().__init__(
            metainfo={"input_size": self.input_size, "antialias": antialias},
            pipeline=list(pipeline),
            indices=indices,
            serialize_data=False,
            test_mode=True,
        )
        self._cache = ImageCache()
        if split == "train" and len(self):
            self._cache = ImageCache(
                (path for record in self.data_list for path in record["image_paths"]),
                max(math.prod(view.camera.size) for view in self.get_data_info(0)["views"]),
                default_budget() if cache_gb is None else int(cache_gb * 1e9),
            )

    def filter_data(self) -> list[dict[str, Any]]:
        if not self.held_out:
            return self.data_list
        sequences: dict[str, list[int]] = {}
        for record in self.data_list:
            sequences.setdefault(record["sequence"], []).append(record["frame"])
        held = {
            (name, frame)
            for name, frames in sequences.items()
            for frame in sorted(frames)[round((1 - self.held_out) * len(frames)) :]
        }
        records = [
            record
            for record in self.data_list
            if ((record["sequence"], record["frame"]) in held) == self._is_val
            and record["frame"] in self._chosen
        ]
        if not records:
            raise InputError(
                f"{self.root} has no frame left for {'validation' if self._is_val else 'training'}, with "
                f"held_out={self.held_out}. Change that, or the dataset's frames."
            )
        return records

    def prepare_data(self, index: int) -> Any:
        seed = index.seed if isinstance(index, SeededIndex) else np.random.randint(2**31)
        extras = {
            "input_size": self.input_size,
            "antialias": self.antialias,
            "rng": np.random.default_rng(seed),
        }
        return self.pipeline(self.get_data_info(int(index)) | extras | {"read": self._cache.read})


def numbered_files(folder: Path, suffixes: Sequence[str]) -> dict[int, Path]:
    """The folder's files by the number in their name. Other files are passed over."""
    if not folder.is_dir():
        raise InputError(f"The folder {folder} is missing. Copy it in, or check --data-root.")
    files: dict[int, Path] = {}
    for path in sorted(folder.iterdir()):
        if path.stem.isdecimal() and path.suffix.lower() in suffixes:
            if int(path.stem) in files:
                raise InputError(f"{files[int(path.stem)]} and {path.name} are the same frame. Remove one.")
            files[int(path.stem)] = path
    return files


class SeededIndex(int):
    """A dataset index that takes its augmentation's seed along to whichever worker loads it."""

    seed: tuple[int, ...]

    def __sub__(self, start: int) -> SeededIndex:
        """As ConcatDataset finds the index in one of its datasets."""
        return seeded(int(self) - start, *self.seed)

    def __mod__(self, length: int) -> SeededIndex:
        """As RepeatDataset does."""
        return seeded(int(self) % length, *self.seed)


def seeded(index: int, *seed: int) -> SeededIndex:
    carrier = SeededIndex(index)
    carrier.seed = (*seed, index)
    return carrier


@DATA_SAMPLERS.register_module()
class SeededSampler(DefaultSampler):
    """MMEngine's sampler, with draws that neither repeat each epoch nor replay after a resume."""

    def __iter__(self) -> Iterator[int]:
        return (seeded(index, self.seed, self.epoch) for index in super().__iter__())
