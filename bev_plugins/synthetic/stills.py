"""Independent photos of crowds from one pitched camera, like a scene of CityUHK-X."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.transform import Rotation

from ..geometry import Camera, Ground, bev_window, pitched_camera
from .gathering import gather
from .renderer import Renderer
from .seeds import stream

SIZE, FOCAL = (384, 512), (464.7012, 468.1444)
HEIGHTS, PITCHES = (3.0, 16.0), np.radians([15, 65])
SITE_SIDES = (20.0, 80.0)  # metres
STEPS_PER_PIXEL = 4  # labels are whole pixels of a photo four times as large
CROWN = 0.1  # metres above the middle of the head


@dataclass(frozen=True)
class Photo:
    """An (H, W, 3) uint8 RGB `image`, (N, 2) pixels of `feet` and `heads`, and (N,) whose feet are hidden."""

    image: np.ndarray
    feet: np.ndarray
    heads: np.ndarray
    hidden: np.ndarray


def photograph(seed: int, scene: int, count: int) -> tuple[Camera, list[Photo]]:
    """A scene's camera and its first `count` photos. Each scene has its own pose, ground and light."""
    rng = stream(seed, "stills", scene)
    camera = pitched_camera(f"scene {scene}", SIZE, FOCAL, rng.uniform(*HEIGHTS), rng.uniform(*PITCHES))
    # The site lies at an angle to the camera, as real ones do.
    camera2site = Rotation.from_rotvec([0, 0, rng.uniform(0, 2 * np.pi)]).as_matrix()
    world2cam = np.column_stack([camera.world2cam[:, :3] @ camera2site.T, camera.world2cam[:, 3]])
    turn = camera2site[:2, :2].T
    renderer = Renderer(
        [replace(camera, world2cam=world2cam)], _site(camera, turn, rng), int(rng.integers(2**62))
    )
    photos = []
    for index in range(count):
        crowd = gather(camera, index, stream(seed, "gathering", scene, index))
        feet = _as_labelled(camera.project_plane(crowd.positions)[0])
        positions = camera.to_plane(feet)  # so that rounding adds no error to the labels
        heads, _ = camera.project(np.column_stack([positions, renderer.statures(crowd.ids) - CROWN]))
        crowd = replace(crowd, positions=positions @ turn, velocities=crowd.velocities @ turn)
        (image,), (hidden,) = renderer.render(crowd), renderer.hidden_feet(crowd)
        photos.append(Photo(image, feet, _as_labelled(heads), hidden))
    return camera, photos


def _site(camera: Camera, turn: np.ndarray, rng: np.random.Generator) -> Ground:
    """The paved area. Its size is drawn apart from the pose, or a pose network could read the pose off it."""
    centre, half = bev_window(camera).centre @ turn, rng.uniform(*SITE_SIDES, 2) / 2
    (left, front), (right, back) = centre - half, centre + half
    return Ground((left, right), (front, back))


def _as_labelled(pixels: np.ndarray) -> np.ndarray:
    return np.rint(pixels * STEPS_PER_PIXEL) / STEPS_PER_PIXEL
