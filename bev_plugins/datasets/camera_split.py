"""Two halves of a site with no camera in common, to train on one and test on the other."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..geometry import Camera, Ground, GroundGrid, coverage

COVERAGE_CELL = 0.25  # metres between the points at which coverage is counted


def halves(ground: Ground) -> tuple[Ground, Ground]:
    """The lower and the upper half of the longer side."""
    (width, depth), (x, y) = ground.high - ground.low, ground.centre.tolist()
    if width >= depth:
        return replace(ground, x=(ground.x[0], x)), replace(ground, x=(x, ground.x[1]))
    return replace(ground, y=(ground.y[0], y)), replace(ground, y=(y, ground.y[1]))


def share_cameras(cameras: Sequence[Camera], areas: tuple[Ground, Ground]) -> tuple[list[int], list[int]]:
    """Equally many cameras' indices for each area, so that they see the most. An odd one out is left out."""
    points = [GroundGrid(area, COVERAGE_CELL).centres() for area in areas]
    first, second = ([coverage([camera], each).mean() for camera in cameras] for each in points)
    order, count = np.argsort(np.subtract(second, first), kind="stable").tolist(), len(cameras) // 2
    return sorted(order[:count]), sorted(order[len(order) - count :])


def keep_half(records: Sequence[dict[str, Any]], half: int) -> list[dict[str, Any]]:
    """A fixed rig's records, cut down to one half's ground, its cameras, and the people on it."""
    areas, views = halves(records[0]["ground"]), records[0]["views"]
    kept = share_cameras([view.camera for view in views], areas)[half]
    shared = {"ground": areas[half], "views": tuple(views[index] for index in kept)}

    def cut(record: dict[str, Any]) -> dict[str, Any]:
        people = {**record["people"], "boxes": record["people"]["boxes"][:, kept]}
        here = (people["positions"] >= areas[1].low).all(1) == bool(half)
        return {
            **record,
            **shared,
            "image_paths": tuple(record["image_paths"][index] for index in kept),
            "people": {key: values[here] for key, values in people.items()},
        }

    return list(map(cut, records))
