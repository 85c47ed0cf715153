"""A rendered site whose people are coloured blocks, so that a few lines can detect them in any picture."""

from dataclasses import replace
from functools import cache

import cv2
import numpy as np

from bev_plugins.footage import Instant
from bev_plugins.geometry import Ground, outlines
from bev_plugins.health import MonitoredLocator
from bev_plugins.locating import Locator
from bev_plugins.locating.boxes.detectors import load_detector
from bev_plugins.locating.boxes.locator import BoxLocator
from bev_plugins.people import People
from bev_plugins.synthetic import Renderer, ring_rig, walk

GROUND, SIZE, FPS = Ground((0.0, 7.0), (0.0, 7.0)), (144, 240), 2.5
CAMERAS = ring_rig(GROUND, 4, SIZE, 0)
COLOURS = [(255, 0, 255), (0, 0, 255), (255, 255, 0), (0, 255, 255)]


@cache
def backgrounds(seed=0):
    (nobody,) = walk(GROUND, [0], FPS, 0, 0)
    pictures = Renderer(ring_rig(GROUND, 4, SIZE, seed), GROUND, seed).render(nobody)
    return {camera.name: each for camera, each in zip(CAMERAS, pictures, strict=True)}


def walkers(time):
    """Four people, each on an ellipse of their own."""
    angles = time * np.array([0.4, -0.5, 0.7, -0.33]) + [0, 2, 4, 1]
    return 3.5 + np.column_stack([np.cos(angles) * [2.8, 2, 1, 2.2], np.sin(angles) * [2.2, 1.4, 1.1, 3]])


def nobody(time):
    return np.empty((0, 2))


def footage(seconds, people=walkers, cameras=4, fps=FPS, start=0):
    for frame in range(round(start * fps), round(seconds * fps)):
        positions, images = people(frame / fps), {}
        for camera in CAMERAS[:cameras]:
            images[camera.name] = image = backgrounds()[camera.name].copy()
            boxes = outlines(camera, np.insert(positions, 2, 1.75, 1)).round().astype(int)
            for row in np.argsort(boxes[:, 3]):
                cv2.rectangle(image, boxes[row, :2], boxes[row, 2:] - 1, COLOURS[row], -1)
        yield Instant(frame, frame / fps, images)


def spoilt(instants, change, names="C2", start=0.0, end=np.inf):
    """`change` takes a picture and its time."""
    for each in instants:
        chosen = names.split() if start <= each.time < end else ()
        yield replace(each, images=each.images | {n: change(each.images[n], each.time) for n in chosen})


def swapped(instants, start=0.0):
    for each in instants:
        crossed = {"C1": each.images["C2"], "C2": each.images["C1"]} if each.time >= start else {}
        yield replace(each, images=each.images | crossed)


def shifted(across, down=0.0, degrees=0.0):
    def shift(image, time):
        matrix = cv2.getRotationMatrix2D((SIZE[1] / 2, SIZE[0] / 2), degrees, 1)
        matrix[:, 2] += across * SIZE[1], down * SIZE[0]
        return cv2.warpAffine(image, matrix, SIZE[::-1], None, cv2.INTER_NEAREST, cv2.BORDER_REPLICATE)

    return shift


def held():
    first = []
    return lambda image, time: (first.append(image), first[0])[1]


def noisy(image, time, gain=1.0, spread=3):
    noise = np.random.default_rng(round(100 * time)).standard_normal((*image.shape[:2], 1), np.float32)
    return (image * np.float32(gain) + spread * noise).clip(0, 255).astype(np.uint8)


def captioned(image, time):
    return cv2.putText(image.copy(), f"14:00:{time:04.1f}", (4, 24), 0, 0.35, (255, 255, 255))


class Oracle(Locator):
    """Knows where people are, and notes whose pictures it was given."""

    def __init__(self, people=walkers, cameras=CAMERAS):
        super().__init__(cameras, GROUND)
        self.people, self.given = people, {}

    def locate(self, instant):
        self.given[instant.time] = sorted(instant.images)
        positions = self.people(instant.time)
        return People(positions, np.full(len(positions), 0.9))


def find_blocks(image):
    boxes = (cv2.boundingRect(cv2.inRange(image, colour, colour)) for colour in COLOURS)
    return [(x, y, x + w, y + h, 0.99) for x, y, w, h in boxes if w]


def detector(cameras=4):
    return BoxLocator(CAMERAS[:cameras], GROUND, load_detector(find_blocks))


def events(locator, instants):
    """The time of each "CAMERA EVENT", which must not repeat."""
    monitored = locator if isinstance(locator, MonitoredLocator) else MonitoredLocator(locator)
    found = [event for instant, _ in monitored.stream(instants) for event in instant.events]
    times = {f"{each.camera} {each.event}".strip(): each.time for each in found}
    assert len(times) == len(found), found
    return times
