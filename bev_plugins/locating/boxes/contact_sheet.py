"""A picture of some labelled frames, for a person to review."""

from collections.abc import Mapping

import cv2
import numpy as np

from ...geometry import Camera, outlines
from ...scene import Scene
from ...visualization.canvas import Colour, draw_dots, draw_paths, draw_text, tile
from .fusion import NO_BOX, Located

PICTURES, FEWEST_FRAMES = 24, 4
TILE_AREA = 640 * 400
FOUND: Colour = (60, 230, 140)
INFERRED: Colour = (255, 190, 40)


def contact_sheet(scene: Scene, labels: Mapping[int, Located]) -> np.ndarray:
    """From each stretch of the frames, the one with the least sure person, in every view."""
    count = min(len(labels), max(FEWEST_FRAMES, PICTURES // len(scene.cameras)))
    stretches = (stretch.tolist() for stretch in np.array_split(sorted(labels), count))
    shown = {min(frames, key=lambda frame: labels[frame].scores.min(initial=2)) for frames in stretches}
    pictures = []
    for instant in scene.instants(shown):
        for camera in scene.cameras:
            picture = _view(camera, instant.images.get(camera.name), labels[instant.frame])
            draw_text(picture, f"frame {instant.frame}, {camera.name}: model-labelled", (0, 0))
            pictures.append(picture)
    return tile(pictures, len(scene.cameras) if len(scene.cameras) > 2 else 4)


def _view(camera: Camera, image: np.ndarray | None, found: Located) -> np.ndarray:
    """People are numbered as their frame's rows are ordered."""
    height, width = np.rint(np.multiply(camera.size, np.sqrt(TILE_AREA / np.prod(camera.size)))).astype(int)
    if image is None:
        return np.zeros((height, width, 3), np.uint8)
    picture = cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA)
    camera = camera.resized((height, width))
    places, _ = camera.project_plane(found.people[:, :2])
    for row, box in enumerate(outlines(camera, found.people)):
        if (np.abs(box) < 1e4).all():
            colour = INFERRED if found.matches[camera.name][row] == NO_BOX else FOUND
            draw_paths(picture, box[[0, 1, 2, 1, 2, 3, 0, 3, 0, 1]].reshape(1, 5, 2), colour)
            draw_dots(picture, places[row, None], 3, colour)
            draw_text(picture, str(row + 1), (int(box[0]), int(box[1]) - 22), colour)
    return picture
