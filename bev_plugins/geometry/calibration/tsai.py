"""Tsai's calibration, as the XML of PETS and EPFL has it."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.spatial.transform import Rotation

from ...errors import InputError
from ..camera import Camera
from ..lenses import TsaiLens
from .parameters import Parameter, outermost

TSAI_UNIT = 0.001  # metres
POSITIVE_KEYS = ("focal", "sx", "dpx", "dpy", "width", "height")
KEYS = (*POSITIVE_KEYS, "kappa1", "cx", "cy", "tx", "ty", "tz", "rx", "ry", "rz")


def tsai_camera(name: str, tsai: Mapping[str, float], unit: float = TSAI_UNIT) -> Camera:
    """A camera from Tsai's parameters, named as in his XML, in radians and units of `unit` metres."""
    focal = tsai["focal"]
    cam2img = np.array(
        [[focal * tsai["sx"] / tsai["dpx"], 0, tsai["cx"]], [0, focal / tsai["dpy"], tsai["cy"]], [0, 0, 1]]
    )
    rotation = Rotation.from_euler("xyz", [tsai["rx"], tsai["ry"], tsai["rz"]]).as_matrix()
    world2cam = np.column_stack([rotation, np.array([tsai["tx"], tsai["ty"], tsai["tz"]]) / (1 / unit)])
    size = int(tsai["height"]), int(tsai["width"])
    return Camera(name, size, cam2img, world2cam, TsaiLens(tsai["kappa1"] * focal**2))


def tsai_values(parameters: Sequence[Parameter]) -> dict[str, float]:
    values = {}
    for key in KEYS:
        if not (found := outermost([each for each in parameters if each.name == key])):
            raise InputError(
                f"{parameters[0].path} has no attribute '{key}'. It must be a whole Tsai calibration."
            )
        values[key] = float(found[0].numbers(1)[0])
        if key in POSITIVE_KEYS and values[key] < (1 if key in ("width", "height") else 1e-9):
            raise found[0].fault("must be positive. Correct it")
    return values
