"""From a scene's footage to a label file: the detector's locator, with a file at the end."""

from collections.abc import Iterable, Sequence
from itertools import count as count_from
from pathlib import Path

from .errors import InputError
from .files import replacing, write_text
from .frames import FrameRanges, spread_evenly
from .images import write_image
from .locating.boxes.locator import RATE
from .outputs.contact_sheet import contact_sheet
from .people import HEADER_WITH_GROUND, People, people_rows
from .scene import Scene
from .scene.labels import cameras_file, cameras_record

FRAMES_FOR_ONE_CAMERA, FRAMES_FOR_SEVERAL = 550, 300


def choose_frames(scene: Scene, among: FrameRanges | None, count: int | None) -> list[int]:
    """Up to `count` frames, spread evenly. Those of `predict detector` come first, to share their boxes."""
    if count is not None and count < 1:
        raise InputError(f"--count is {count}. Make it 1 or more.")
    count = count or (FRAMES_FOR_ONE_CAMERA if len(scene.cameras) == 1 else FRAMES_FOR_SEVERAL)
    shared = scene.footage.choose(among, RATE)
    others = sorted({*scene.footage.choose(among)} - {*shared})
    return sorted(spread_evenly(shared, count) + spread_evenly(others, max(count - len(shared), 0)))


def write_labels(
    located: Iterable[People], scene: Scene, path: Path, overwrite: bool = False
) -> tuple[Sequence[People], Path | None]:
    """Writes people.csv, its `cameras_file` and its `review_file`, once all the frames are located.

    Returns the frames, and the new name of any labels that were replaced.
    """
    _refuse_to_overwrite(path, overwrite)
    frames = list(located)
    if not any(map(len, frames)):
        raise InputError(
            f"{scene.path}: nobody was found on its ground in {len(frames)} frames. Choose --frames with "
            "people in them, or run `bev-plugins check` on it."
        )
    _refuse_to_overwrite(path, overwrite)  # it may have appeared meanwhile
    write_image(review_file(path), contact_sheet(scene, frames))
    kept = _keep_a_copy(path) if path.exists() else None
    write_text(path, HEADER_WITH_GROUND + "".join(people_rows(each, scene.ground) for each in frames))
    write_text(cameras_file(path), cameras_record(scene))
    return frames, kept


def review_file(labels: Path) -> Path:
    return labels.with_suffix(".review.jpg")


def _refuse_to_overwrite(path: Path, overwrite: bool) -> None:
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file with --out, such as {path / 'people.csv'}.")
    if path.exists() and not overwrite:
        raise InputError(f"{path} exists, and may hold corrections. Pass --overwrite, or another --out.")


def _keep_a_copy(path: Path) -> Path:
    names = (path.with_stem(f"{path.stem}.old{number}") for number in count_from(1))
    kept = next(name for name in names if not name.exists())
    for source, copy in ((path, kept), (cameras_file(path), cameras_file(kept))):
        if source.exists():
            with replacing(copy) as draft:
                draft.write_bytes(source.read_bytes())
    return kept
