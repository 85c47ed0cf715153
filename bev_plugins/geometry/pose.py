"""BEV-Net's camera: known focal lengths, a height and a downward pitch, with no roll or yaw.

Its world has the origin on the ground below the camera, x forward and y to the left.
"""

import numpy as np

from .camera import Camera
from .ground import Ground


def pitched_camera(
    name: str, size: tuple[int, int], focal: tuple[float, float], height: float, pitch: float
) -> Camera:
    """`focal` is (fu, fv) pixels, `height` metres, `pitch` radians. The principal point is (W / 2, H / 2)."""
    cam2img = np.array([[focal[0], 0, size[1] / 2], [0, focal[1], size[0] / 2], [0, 0, 1]])
    sin, cos = np.sin(pitch), np.cos(pitch)
    world2cam = np.array([[0, -1, 0, 0], [-sin, 0, -cos, height * cos], [cos, 0, -sin, height * sin]])
    return Camera(name, size, cam2img, world2cam)


def height_and_pitch(camera: Camera) -> tuple[float, float]:
    """Metres above the ground, and radians below the horizontal."""
    return float(camera.centre[2]), float(np.arcsin(np.clip(-camera.world2cam[2, 2], -1, 1)))


def with_pose(camera: Camera, height: float, pitch: float) -> Camera:
    """A pitched camera with the same focal lengths and another pose."""
    return pitched_camera(
        camera.name, camera.size, (camera.cam2img[0, 0], camera.cam2img[1, 1]), height, pitch
    )


def bev_window(camera: Camera) -> Ground:
    """The ground that BEV-Net maps: centred on the optical axis, and as near as the image's bottom edge.

    It has the image's proportions, with rows along -x and columns along -y.
    """
    (rows, columns), (height, pitch) = camera.size, height_and_pitch(camera)
    sin, cos = np.sin(pitch), np.cos(pitch)
    scale = height / (sin * (rows / 2 * cos + camera.cam2img[1, 1] * sin))
    centre, half_depth, half_width = height * cos / sin, scale * rows / 2, scale * columns / 2
    return Ground((centre - half_depth, centre + half_depth), (-half_width, half_width))
