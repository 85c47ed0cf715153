"""What `predict` leaves in its folder."""

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from ..errors import InputError
from ..files import growing_file, write_text
from ..images import write_image
from ..scene import Scene
from ..scene.people_file import HEADER, people_rows
from ..visualization.minimap import Minimap
from ..visualization.occupancy import Occupancy
from ..visualization.video import VideoWriter
from .result import People
from .stopping import uninterrupted
from .zone_tables import ZONE_FILES, zone_tables

PEOPLE, VIDEO, HEATMAP, UNFINISHED = "people.csv", "tracks.mp4", "heatmap.png", "UNFINISHED.txt"
FILES = (PEOPLE, VIDEO, HEATMAP, *ZONE_FILES)
NOTICE = "The prediction in this folder is still running, or stopped before the end of the footage.\n"

Sink = Callable[[People, float], None]  # takes a frame's people, and the seconds that the frame stands for


def write_outputs(
    results: Iterable[People], folder: Path, scene: Scene, extras: Collection[str], overwrite: bool
) -> int:
    """Writes people.csv, and any of the `extras` "video", "heatmap" and "zones". Returns the frame count.

    Earlier outputs go only once there is a first result. Whatever stops the results, each file is closed
    with the frames so far, and `UNFINISHED` stays.
    """
    _check_folder(folder, scene, overwrite)
    files, count = ExitStack(), 0
    try:
        for people in results:
            with uninterrupted():
                if not count:
                    _check_folder(folder, scene, overwrite)  # another run may have begun meanwhile
                    _start_afresh(folder)
                    wanted = [_SINKS[name] for name in ("people", *extras)]
                    sinks = [files.enter_context(sink(folder, scene)) for sink in wanted]
                for add in sinks:
                    add(people, people.duration)
                count += 1
    finally:
        with uninterrupted():
            files.close()
    if count:
        (folder / UNFINISHED).unlink()
    return count


def _check_folder(folder: Path, scene: Scene, overwrite: bool) -> None:
    """Refuses a folder where writing would destroy something."""
    if _same_file(folder / PEOPLE, scene.labels):
        raise InputError(f"{folder / PEOPLE} is the label file of {scene.path}. Choose another --out.")
    if not overwrite and (taken := [name for name in FILES if (folder / name).exists()]):
        raise InputError(f"{folder / taken[0]} exists already. Choose another --out, or add --overwrite.")


def _same_file(one: Path, other: Path) -> bool:
    return one.samefile(other) if one.exists() and other.exists() else one.resolve() == other.resolve()


def _start_afresh(folder: Path) -> None:
    write_text(folder / UNFINISHED, NOTICE)
    for name in FILES:
        (folder / name).unlink(missing_ok=True)


@contextmanager
def _people(folder: Path, scene: Scene) -> Iterator[Sink]:
    with growing_file(folder / PEOPLE, HEADER) as append:
        yield lambda p, _: append(people_rows(p.frame, p.time, p.positions, p.scores, p.ids))


@contextmanager
def _video(folder: Path, scene: Scene) -> Iterator[Sink]:
    minimap = Minimap.beside(scene.cameras, scene.ground, scene.zones.values())
    with VideoWriter(folder / VIDEO, scene.fps) as video:
        yield lambda people, _: video.write(people.draw(minimap), people.time)


@contextmanager
def _heatmap(folder: Path, scene: Scene) -> Iterator[Sink]:
    occupancy = Occupancy(scene.ground)
    yield lambda people, seconds: occupancy.add(people.positions, seconds)
    write_image(folder / HEATMAP, occupancy.draw(scene.cameras[0].is_reflected, scene.zones.values()))


_SINKS = {
    "people": _people,
    "video": _video,
    "heatmap": _heatmap,
    "zones": lambda folder, scene: zone_tables(folder, scene.zones),
}
