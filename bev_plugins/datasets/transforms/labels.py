"""Changes to the labels themselves."""

import zlib
from typing import Any

import numpy as np
from mmcv.transforms import BaseTransform

from ...errors import InputError
from ...registry import TRANSFORMS


@TRANSFORMS.register_module()
class RandomFeetNoise(BaseTransform):
    """Annotation error, as in BEVCrowdLocator's Figure 5: moves `feet`, and `positions` with them.

    A frame gets the same noise in every epoch. Feet that it would lift over the horizon stay as they are.

    Args:
        sigma: The standard deviation along each axis, in the camera's own pixels.
    """

    def __init__(self, sigma: float) -> None:
        if not 0 <= sigma < np.inf:
            raise InputError(f"RandomFeetNoise's sigma is {sigma}. Make it 0 or more pixels.")
        self.sigma = sigma

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        if "people" not in results:
            return results
        people, views = results["people"], results["views"]
        if len(views) != 1 or "feet" not in people:
            raise InputError("RandomFeetNoise needs one camera and feet labels. Take it out of the pipeline.")
        rng = np.random.default_rng([zlib.crc32(results["sequence"].encode()), results["frame"]])
        feet = people["feet"] + self.sigma * rng.standard_normal(people["feet"].shape)
        positions = views[0].camera.to_plane(feet[:, 0])
        lost = np.isnan(positions).any(1)
        feet[lost], positions[lost] = people["feet"][lost], people["positions"][lost]
        return {**results, "people": {**people, "feet": feet, "positions": positions}}
