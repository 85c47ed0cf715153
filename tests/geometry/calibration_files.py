"""The camera that the tests of calibration files write."""

import json

import numpy as np

from bev_plugins.geometry import Ground

SIZE, GROUND = (720, 1280), Ground((0, 8), (0, 6))
K, LENS = np.array([[1000.0, 0, 645], [0, 1002, 355], [0, 0, 1]]), [-0.25, 0.08, 0.001, -0.002, 0.0]


def text(data):
    return json.dumps(data, default=lambda array: array.tolist())
