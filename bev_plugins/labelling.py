"""From a scene's footage to a label file: the detector's locator, with a file at the end."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import count as count_from
from pathlib import Path

from .errors import InputError
from .files import replacing, write_text
from .footage import Instant
from .frames import FrameRanges, spread_evenly
from .health import MonitoredLocator
from .images import write_image
from .locating import Locator
from .locating.boxes.locator import RATE
from .outputs.contact_sheet import contact_sheet
from .people import HEADER_WITH_GROUND, People, people_rows
from .scene import Scene
from .scene.labels import cameras_file, cameras_record

FRAMES_FOR_ONE_CAMERA, FRAMES_FOR_SEVERAL = 550, 300


def frames_to_label(scene: Scene, among: FrameRanges | None, count: int | None) -> list[int]:
    """Up to `count` frames, spread evenly. Those of `predict detector` come first, to share their boxes."""
    if count is not None and count < 1:
        raise InputError(f"--count is {count}. Make it 1 or more.")
    count = count or (FRAMES_FOR_ONE_CAMERA if len(scene.cameras) == 1 else FRAMES_FOR_SEVERAL)
    shared = scene.footage.choose(among, RATE)
    others = sorted({*scene.footage.choose(among)} - {*shared})
    return sorted(spread_evenly(shared, count) + spread_evenly(others, max(count - len(shared), 0)))


class Labeller:
    """Locates people, and notes when a camera showed a wrong picture, which is known only some seconds later.

    Training would pair such a picture with the labels, so its frame gets none. A black or dark picture
    teaches nothing wrong, so the other cameras label that frame.
    """

    def __init__(self, locator: Locator) -> None:
        self.locator, self._reason = MonitoredLocator(locator), ""
        self._wrong: dict[float, float] = {}  # the last second of each stretch, by its first

    def stream(self, instants: Iterable[Instant]) -> Iterator[People]:
        time = 0.0
        for _, people in self.locator.stream(instants):
            self._note(time := people.time)
            yield people
        self._note(time)

    def sound(self, frames: Sequence[People]) -> list[People]:
        """Those of the stream's frames that are fit to be labels."""
        spans = self._wrong.items()
        kept = [each for each in frames if each.seen and not any(a <= each.time <= b for a, b in spans)]
        if frames and not kept:
            raise InputError(
                f"No frame can be labelled. {self._reason or 'Every picture is black or too dark.'} Correct "
                "the scene, take that camera out of it, or choose other --frames."
            )
        return kept

    def _note(self, time: float) -> None:
        for name, camera in self.locator.health.cameras.items():
            if (fault := camera.fault) and fault.event not in ("black", "dark"):
                self._wrong[fault.since], self._reason = time, f"'{name}' is {fault.event}. {fault.detail}"
            elif camera.doubted:
                self._wrong[time] = time


def write_labels(
    labeller: Labeller, located: Iterable[People], scene: Scene, path: Path, overwrite: bool = False
) -> tuple[Sequence[People], Path | None]:
    """Writes people.csv, its `cameras_file` and its `review_file`, once `labeller` has `located` all.

    Returns the frames, and the new name of any labels that were replaced.
    """
    _refuse_to_overwrite(path, overwrite)
    frames = labeller.sound(list(located))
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
