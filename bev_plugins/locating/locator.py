"""What every way of locating people has in common."""

from abc import ABC, abstractmethod
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..errors import InputError
from ..footage import Instant
from ..geometry import Camera, Ground
from ..people import People

ROUNDING = 1.0  # pixels by which a scaled picture's side may miss its proportion
UNSEEN = People(np.empty((0, 2)), np.empty(0), seen=False)


class Checks(NamedTuple):
    """People at (N, 2) metres whom a camera shares with others, and (N,) whether they agree on each.

    `excused` are the (M, 2) metres of others, whom a wall may keep the cameras from sharing.
    """

    positions: np.ndarray
    confirmed: np.ndarray
    excused: np.ndarray = np.empty((0, 2))


class Fit(NamedTuple):
    """Why a locator does not suit the site, or blank if it does, and whether its results are nonsense."""

    misfit: str = ""
    hopeless: bool = False


class Locator(ABC):
    """Finds the people whom calibrated cameras see on a ground. A subclass implements `locate`."""

    fixed_cameras = True  # False if it follows a camera that moves
    darkest: float = 20  # the grey level that a picture's brightest parts must reach for it to find people

    def __init__(self, cameras: Sequence[Camera], ground: Ground) -> None:
        self.cameras, self.ground = tuple(sorted(cameras, key=lambda camera: camera.name)), ground

    @abstractmethod
    def locate(self, instant: Instant) -> People:
        """Their positions and scores, in any order, and on the ground or not."""

    def __call__(self, instant: Instant) -> People:
        """The people of one instant who are on the ground, by falling score."""
        return self.complete(self.locate(instant) if instant.images else UNSEEN, instant)

    def stream(self, instants: Iterable[Instant]) -> Iterator[tuple[Instant, People]]:
        """The same for one instant after another. A subclass may work ahead, or learn as it goes."""
        return ((instant, self(instant)) for instant in instants)

    def state(self) -> dict[str, np.ndarray]:
        """What the latest stream has learnt so far. By default, nothing."""
        return {}

    def carry_on(self, state: Mapping[str, np.ndarray], since: Iterable[Instant]) -> None:
        """Makes the next stream go on from a `state`, which may be empty, and the instants `since` then."""
        return

    def background(self, camera: Camera) -> np.ndarray | None:
        """The mean `edges` of the view that it has learnt for this calibration, if any."""
        return None

    def cross_check(self, instant: Instant, names: Sequence[str]) -> dict[str, Checks]:
        """Tests each named camera against the instant's others. By default, nothing is tested."""
        return {}

    def fit(self, scores: np.ndarray, final: bool) -> Fit | None:
        """Judges the stream so far, or gives None if it cannot yet.

        Args:
            scores: Now and then, (N,) of the people who have moved since the last time. Otherwise empty.
            final: No more instants will come.
        """
        return None

    def complete(self, people: People, instant: Instant) -> People:
        ground = people.ground or self.ground
        positions, kept = ground.confine(people.positions)
        when = {name: getattr(instant, name) for name in ("frame", "time", "duration", "clock")}
        cameras = people.cameras or tuple(instant.cameras.get(each.name, each) for each in self.cameras)
        placed = replace(people, positions=positions, cameras=cameras, ground=ground, **when)[kept]
        return placed[np.argsort(-placed.scores, kind="stable")]


def without(instant: Instant, names: Container[str]) -> Instant:
    """The instant, had these cameras no picture."""
    return replace(instant, images={name: each for name, each in instant.images.items() if name not in names})


def cameras_for(instant: Instant, cameras: Iterable[Camera]) -> tuple[Camera, ...]:
    """The cameras, rescaled for pictures that have been scaled. Cropped or turned ones are refused."""
    return tuple(
        _fitted(instant.cameras.get(each.name, each), instant.images.get(each.name)) for each in cameras
    )


def _fitted(camera: Camera, image: np.ndarray | None) -> Camera:
    if image is None or image.shape[:2] == camera.size:
        return camera
    (height, width), (full_height, full_width) = image.shape[:2], camera.size
    if abs(height * full_width - width * full_height) > ROUNDING * max(camera.size):
        raise InputError(
            f"The picture of camera '{camera.name}' is {width} x {height}, but its calibration is for "
            f"{full_width} x {full_height}. Give the whole picture, in those proportions."
        )
    return camera.resized((height, width))
