"""Feature and attention maps over their images, and how often channels are chosen."""

from collections.abc import Sequence

import cv2
import numpy as np

from ..geometry import View
from .canvas import PAPER, draw_text, heat_colours, stack, tile
from .overlays import scaled

PANEL_WIDTH = 400
CHANNEL_WIDTH, ROW_HEIGHT, LABEL_WIDTH = 8, 22, 90


def draw_maps(
    images: np.ndarray, views: Sequence[View], maps: np.ndarray, content: np.ndarray, titles: Sequence[str]
) -> np.ndarray:
    """A row for each of (V, H, W, 3) input images, and a column for each title's (V, T, h, w) map.

    Each map is stretched over its own range where (V, h, w) `content` is true. Its label gives that range.
    """
    panels = []
    for image, view, layers, shown in zip(images, views, maps, content, strict=True):
        grey = scaled(image, view, PANEL_WIDTH)[0].mean(2, keepdims=True)
        for layer, title in zip(layers, titles, strict=True):
            low, high = np.percentile(layer[shown], [1, 99.5]).tolist()
            levels = cv2.resize(shown * (layer - low) / max(high - low, 1e-6), grey.shape[1::-1])
            panels.append((0.4 * grey + 0.6 * heat_colours(levels)).astype(np.uint8))
            draw_text(panels[-1], f"{view.camera.name}, {title}: {low:.2f} to {high:.2f}", (0, 0))
    return tile(panels, len(titles))


def draw_selection(shares: dict[str, np.ndarray], planes: Sequence[str]) -> np.ndarray:
    """For each camera's (D, C) shares of frames, a row for each plane: black for never, yellow for always."""
    blocks = []
    for name, share in shares.items():
        cells = heat_colours(share).repeat(ROW_HEIGHT, 0).repeat(CHANNEL_WIDTH, 1)
        block = cv2.copyMakeBorder(cells, ROW_HEIGHT, 0, LABEL_WIDTH, 0, cv2.BORDER_CONSTANT, value=PAPER)
        for row, label in enumerate([f"{name}: channels 0 to {share.shape[1] - 1}", *planes]):
            draw_text(block, label, (0, row * ROW_HEIGHT))
        blocks.append(block)
    return stack(blocks, 0)
