"""How well each camera's boxes are borne out by the others, which shows a wrong calibration or clock."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from ...geometry import Camera, Ground, coverage
from .fusion import NO_BOX, Located
from .outlines import feet, is_whole
from .stature import SURE

FEWEST_BOXES = 20


def agreement(
    cameras: Sequence[Camera], ground: Ground, frames: Iterable[tuple[Mapping[str, np.ndarray], Located]]
) -> dict[str, float]:
    """By camera, the share of its sure boxes on shared ground whose person another camera found too.

    A camera with too few such boxes to judge by is left out.
    """
    outcomes: dict[str, list[bool]] = defaultdict(list)
    for boxes, found in frames:
        present = [camera for camera in cameras if camera.name in boxes]
        shared = np.sum([own != NO_BOX for own in found.matches.values()], 0) > 1
        for camera in present:
            own = boxes[camera.name]
            places = camera.to_plane(feet(own))
            testable = (own[:, 4] > SURE) & is_whole(camera, own[:, :4]) & ground.contains(places)
            testable &= coverage(present, places) > 1
            outcomes[camera.name] += np.isin(
                np.flatnonzero(testable), found.matches[camera.name][shared]
            ).tolist()
    return {name: float(np.mean(own)) for name, own in outcomes.items() if len(own) >= FEWEST_BOXES}
