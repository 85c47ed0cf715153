"""From a scene's footage to a label file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import count as count_from
from pathlib import Path

from tqdm import tqdm

from ...errors import InputError
from ...files import replacing, write_text
from ...frames import FrameRanges, spread_evenly
from ...geometry import USUAL_STATURE
from ...scene import Scene
from ...scene.labels import cameras_file, cameras_record
from ...scene.people_file import HEADER_WITH_GROUND, people_rows
from .agreement import agreement
from .fusion import Located, locate
from .stature import estimate_stature
from .store import BoxStore, input_size

FRAMES_FOR_ONE_CAMERA, FRAMES_FOR_SEVERAL = 550, 300
STATURES = (1.0, 2.6)  # metres; a median outside these means a wrong calibration
LEAST_AGREEMENT = 0.7


@dataclass(frozen=True)
class Labels:
    """The people on the ground by frame, their usual stature in metres, and each camera's `agreement`."""

    frames: dict[int, Located]
    stature: float
    agreement: dict[str, float]


def choose_frames(scene: Scene, among: FrameRanges | None, count: int | None) -> list[int]:
    """Up to `count` of the scene's frames, spread evenly."""
    frames = [frame for frame in scene.frames if among is None or frame in among]
    if not frames:
        raise InputError(
            f"--frames names no frame of {scene.path}. Choose from {scene.frames[0]} to {scene.frames[-1]}."
        )
    count = count or (FRAMES_FOR_ONE_CAMERA if len(scene.cameras) == 1 else FRAMES_FOR_SEVERAL)
    return spread_evenly(frames, count)


def label_scene(scene: Scene, frames: Sequence[int], store: BoxStore) -> Labels:
    """Refuses a scene whose calibration the boxes contradict. They stay in the store for the next try."""
    sizes = {camera.name: input_size(camera, scene.ground) for camera in scene.cameras}
    with tqdm(scene.instants(set(frames)), "Detecting", len(frames), unit="frame") as instants:
        boxes = {
            instant.frame: {name: store.boxes(image, sizes[name]) for name, image in instant.images.items()}
            for instant in instants
        }
    stature = estimate_stature(scene.cameras, list(boxes.values())) or USUAL_STATURE
    mend = "Run `bev-plugins check` on it, mend it, and label again; the detector's work is kept."
    if not STATURES[0] < stature < STATURES[1]:
        raise InputError(f"{scene.path}: by its calibration, people are {stature:.2f} m tall. {mend}")

    placing = tqdm(boxes.items(), "Placing", unit="frame")
    found = {frame: locate(scene.cameras, views, stature) for frame, views in placing}
    shares = agreement(scene.cameras, scene.ground, zip(boxes.values(), found.values(), strict=True))
    for name, share in sorted(shares.items(), key=lambda item: item[1]):
        if share < LEAST_AGREEMENT:
            raise InputError(
                f"{scene.path}: the others bear out only {share:.0%} of the people that '{name}' sees, "
                f"so a calibration or a time offset is wrong. {mend}"
            )
    found = {frame: everyone.within(scene.ground) for frame, everyone in found.items()}
    if not any(len(each.people) for each in found.values()):
        raise InputError(
            f"{scene.path}: nobody was found on its ground in {len(found)} frames. Choose --frames with "
            "people in them, or run `bev-plugins check` on it."
        )
    return Labels(found, stature, shares)


def refuse_to_overwrite(path: Path, overwrite: bool) -> None:
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file with --out, such as {path / 'people.csv'}.")
    if path.exists() and not overwrite:
        raise InputError(f"{path} exists, and may hold corrections. Pass --overwrite, or another --out.")


def write_labels(path: Path, frames: Mapping[int, Located], scene: Scene) -> Path | None:
    """Writes people.csv and its `cameras_file`. If that replaces labels, returns their new name."""
    kept = None
    if path.exists():
        names = (path.with_stem(f"{path.stem}.old{number}") for number in count_from(1))
        kept = next(name for name in names if not name.exists())
        for source, copy in ((path, kept), (cameras_file(path), cameras_file(kept))):
            if source.exists():
                with replacing(copy) as draft:
                    draft.write_bytes(source.read_bytes())
    ground = (*scene.ground.x, *scene.ground.y)
    rows = (
        people_rows(frame, frame / scene.fps, each.people[:, :2], each.scores, ground=ground)
        for frame, each in frames.items()
    )
    write_text(path, HEADER_WITH_GROUND + "".join(rows))
    write_text(cameras_file(path), cameras_record(scene))
    return kept
