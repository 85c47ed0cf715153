"""A picture of some labelled frames, for a person to review."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np

from ..geometry import Camera, outlines
from ..locating.boxes.fusion import NO_BOX, MatchedPeople
from ..scene import Scene
from ..visualization.canvas import Colour, draw_dots, draw_paths, draw_text, tile

PICTURES, FEWEST_FRAMES = 24, 4
TILE_AREA = 640 * 400
FOUND: Colour = (60, 230, 140)
INFERRED: Colour = (255, 190, 40)


def contact_sheet(scene: Scene, labels: Sequence[Any]) -> np.ndarray:
    """From each stretch of the `MatchedPeople`, the frame with the least confident person, in every view."""
    count = min(len(labels), max(FEWEST_FRAMES, PICTURES // len(scene.cameras)))
    stretches = ([labels[index] for index in each] for each in np.array_split(range(len(labels)), count))
    doubtful = (min(stretch, key=lambda people: people.scores.min(initial=2)) for stretch in stretches)
    shown, pictures = {people.frame: people for people in doubtful}, []
    for instant in scene.instants(shown):
        people = shown[instant.frame]
        matches = dict(zip(people.views, people.matches.T, strict=True))
        for camera in scene.cameras:
            image = instant.images.get(camera.name) if camera.name in matches else None
            picture = _view(camera, image, people, matches.get(camera.name))
            draw_text(picture, f"frame {instant.frame}, {camera.name}: model-labelled", (0, 0))
            pictures.append(picture)
    return tile(pictures, len(scene.cameras) if len(scene.cameras) > 2 else 4)


def _view(camera: Camera, image: np.ndarray | None, people: MatchedPeople, matches: Any) -> np.ndarray:
    """People are numbered as their frame's rows are ordered."""
    height, width = np.rint(np.multiply(camera.size, np.sqrt(TILE_AREA / np.prod(camera.size)))).astype(int)
    if image is None:
        return np.zeros((height, width, 3), np.uint8)
    picture = cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA)
    camera = camera.resized((height, width))
    places, _ = camera.project_plane(people.positions)
    for row, box in enumerate(outlines(camera, np.column_stack([people.positions, people.statures]))):
        if (np.abs(box) < 1e4).all():
            colour = INFERRED if matches[row] == NO_BOX else FOUND
            draw_paths(picture, box[[0, 1, 2, 1, 2, 3, 0, 3, 0, 1]].reshape(1, 5, 2), colour)
            draw_dots(picture, places[row, None], 3, colour)
            draw_text(picture, str(row + 1), (int(box[0]), int(box[1]) - 22), colour)
    return picture
