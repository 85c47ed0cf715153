"""What `predict` leaves in its folder."""

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import InputError
from ..files import growing_file, write_text
from ..images import write_image
from ..people import HEADER, people_rows
from ..pipeline import Output, Result, write
from ..scene import Scene
from ..visualization.occupancy import Occupancy
from ..visualization.video import track_video
from .zone_tables import ZONE_FILES, zone_tables

PEOPLE, VIDEO, HEATMAP, UNFINISHED = "people.csv", "tracks.mp4", "heatmap.png", "UNFINISHED.txt"
FILES = (PEOPLE, VIDEO, HEATMAP, *ZONE_FILES)
NOTICE = "The prediction in this folder is still running, or stopped before the end of the footage.\n"


def write_prediction(
    results: Iterable[Result],
    folder: Path,
    scene: Scene,
    extras: Collection[str] = (),
    overwrite: bool = False,
    further: Iterable[Output] = (),
) -> int:
    """Writes people.csv, and any of the `extras` "video", "heatmap" and "zones". Returns the frame count.

    The `further` outputs get each result after the files have.
    Earlier outputs go only once there is a first result. `UNFINISHED` stays unless the results end.
    """

    def outputs() -> Iterator[Output]:
        _check_folder(folder, scene, overwrite)  # another run may have begun meanwhile
        write_text(folder / UNFINISHED, NOTICE)
        for name in FILES:
            (folder / name).unlink(missing_ok=True)
        yield people_file(folder / PEOPLE)
        if "video" in extras:
            yield video(folder / VIDEO, scene)
        if "heatmap" in extras:
            yield heatmap(folder / HEATMAP, scene)
        if "zones" in extras:
            yield zone_tables(folder, scene.zones)
        yield from further

    if "zones" in extras and not scene.zones:
        raise InputError(
            f"{scene.path} has no zones. Add some, as in zones: {{door: [[0, 0], [2, 0], [2, 1]]}}."
        )
    _check_folder(folder, scene, overwrite)
    if not (count := write(results, outputs())):
        raise InputError(f"{scene.path} gave no pictures. Check its sources.")
    (folder / UNFINISHED).unlink()
    return count


@contextmanager
def people_file(path: Path | str) -> Iterator[Callable[[Result], None]]:
    """A new people.csv, which grows by whole frames."""
    with growing_file(Path(path), HEADER) as append:
        yield lambda result: append(people_rows(result.people))


@contextmanager
def video(path: Path | str, scene: Scene) -> Iterator[Callable[[Result], None]]:
    with track_video(path, scene.fps, scene.zones.values()) as add:
        yield lambda result: add(result.people, result.images)


@contextmanager
def heatmap(path: Path | str, scene: Scene) -> Iterator[Callable[[Result], None]]:
    occupancy = Occupancy(scene.ground)
    yield lambda result: occupancy.add(result.positions, result.duration)
    write_image(Path(path), occupancy.draw(scene.cameras[0].is_reflected, scene.zones.values()))


def _check_folder(folder: Path, scene: Scene, overwrite: bool) -> None:
    """Refuses a folder where writing would destroy something."""
    if folder.is_file() or (folder.suffix.lower() == ".csv" and not folder.is_dir()):
        raise InputError(f"--out is {folder}, a file. Make it a folder, which will hold people.csv.")
    if _same_file(folder / PEOPLE, scene.labels):
        raise InputError(f"{folder / PEOPLE} is the label file of {scene.path}. Choose another --out.")
    if not overwrite and (taken := [name for name in FILES if (folder / name).exists()]):
        raise InputError(f"{folder / taken[0]} exists already. Choose another --out, or add --overwrite.")


def _same_file(one: Path, other: Path) -> bool:
    return one.samefile(other) if one.exists() and other.exists() else one.resolve() == other.resolve()
