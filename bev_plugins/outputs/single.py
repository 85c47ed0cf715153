"""Single outputs, for a pipeline of one's own."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ..files import growing_file
from ..images import write_image
from ..people import HEADER, people_rows
from ..pipeline import Result
from ..scene import Scene
from ..visualization.occupancy import Occupancy
from ..visualization.video import track_video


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
