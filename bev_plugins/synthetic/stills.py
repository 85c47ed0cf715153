"""Independent photos of crowds from one pitched camera, like a scene of CityUHK-X."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.transform import Rotation

from ..geometry import Camera, Ground, bev_window, pitched_camera
from .crowd import Crowd, to_xy
from .renderer import Renderer
from .seeds import stream

SIZE, FOCAL = (384, 512), (464.7012, 468.1444)
HEIGHTS, PITCHES = (3.0, 16.0), np.radians([15, 65])
SITE_SIDES = (20.0, 80.0)  # metres
STEPS_PER_PIXEL = 4  # labels are whole pixels of a photo four times as large
CROWN = 0.1  # metres above the middle of the head
FEWEST, MOST = 5, 80
DENSEST = 0.6  # people per square metre of the BEV window
SPACING = 0.55  # metres between any two people
PARTY_SIZES = {1: 0.42, 2: 0.26, 3: 0.14, 4: 0.08, 5: 0.05, 7: 0.03, 10: 0.02}  # and their shares
FARTHEST = 1.35  # window depths from its near edge
KNEE, HEAD = 0.5, 1.5  # heights that must be in the picture, in metres


@dataclass(frozen=True)
class Photo:
    """An (H, W, 3) uint8 RGB `image`, (N, 2) pixels of `feet` and `heads`, and (N,) `occluded` feet."""

    image: np.ndarray
    feet: np.ndarray
    heads: np.ndarray
    occluded: np.ndarray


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
        (image,), (occluded,) = renderer.render(crowd), renderer.occluded_feet(crowd)
        photos.append(Photo(image, feet, _as_labelled(heads), occluded))
    return camera, photos


def _site(camera: Camera, turn: np.ndarray, rng: np.random.Generator) -> Ground:
    """The paved area. Its size is drawn apart from the pose, or a pose network could read the pose off it."""
    centre, half = bev_window(camera).centre @ turn, rng.uniform(*SITE_SIDES, 2) / 2
    (left, front), (right, back) = centre - half, centre + half
    return Ground((left, right), (front, back))


def _as_labelled(pixels: np.ndarray) -> np.ndarray:
    return np.rint(pixels * STEPS_PER_PIXEL) / STEPS_PER_PIXEL


def gather(camera: Camera, frame: int, rng: np.random.Generator) -> Crowd:
    """5 to 80 people, alone or in parties, or as many as fit. No other frame has their ids.

    Most are inside the camera's BEV window. A few are beyond it, or have their feet below the picture.
    """
    window = bev_window(camera)
    room = int(np.clip(DENSEST * np.prod(window.high - window.low), FEWEST, MOST))
    wanted = rng.integers(FEWEST, room + 1)
    positions, velocities = np.empty((0, 2)), np.empty((0, 2))
    for _ in range(40 * wanted):
        offsets, paces = _party(rng)
        members = _somewhere(camera, rng) + offsets
        seen = _in_picture(camera, members)
        for position, velocity in zip(members[seen], paces[seen], strict=True):
            if len(positions) < wanted and (np.hypot(*(positions - position).T) >= SPACING).all():
                positions, velocities = np.vstack([positions, position]), np.vstack([velocities, velocity])
        if len(positions) == wanted:
            break
    return Crowd(frame, rng.uniform(0, 100), frame * MOST + np.arange(len(positions)), positions, velocities)


def _party(rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """(N, 2) metres from its centre and (N, 2) velocities, of people who walk, talk or queue together."""
    size = rng.choice(list(PARTY_SIZES), p=list(PARTY_SIZES.values()))
    ranks, gap, kind = np.arange(size), rng.uniform(0.65, 0.95), rng.random()
    if kind < 0.6:  # up to three abreast
        offsets, paces = gap * (1.3 * (ranks // 3) + 1j * (ranks % 3)), np.full(size, rng.uniform(0.8, 1.5))
    elif kind < 0.85:  # in a ring; a slight drift turns them inwards
        outward = np.exp(2j * np.pi * ranks / size)
        offsets, paces = outward * gap / (2 * np.sin(np.pi / max(size, 2))), -0.15 * outward
    else:
        offsets, paces = gap * ranks, np.full(size, 0.15)
    offsets = offsets - offsets.mean() + rng.normal(0, 0.07, (size, 2)) @ [1, 1j]
    turned = np.stack([offsets, paces]) * np.exp(2j * np.pi * rng.random())
    points = to_xy(turned)
    return points[0], points[1]


def _somewhere(camera: Camera, rng: np.random.Generator) -> np.ndarray:
    """(2,) metres."""
    window, zone = bev_window(camera), rng.random()
    near, far = window.x
    if zone < 0.04:
        x = near * (1 - rng.random() * HEAD / camera.centre[2])
    else:
        x = near + (far - near) * (rng.uniform(1, FARTHEST) if zone < 0.12 else rng.beta(1, 1.15))
    half_view = camera.depth(np.array([x, 0, 0])) * camera.cam2img[0, 2] / camera.cam2img[0, 0]
    return np.array([x, rng.uniform(-1, 1) * min(half_view, window.y[1])])


def _in_picture(camera: Camera, positions: np.ndarray) -> np.ndarray:
    """(N,) who shows from feet to knees, or shows their head above the picture's bottom edge."""
    feet, feet_seen = camera.project_plane(positions)
    knees_seen, head_seen = (camera.project_plane(positions, height)[1] for height in (KNEE, HEAD))
    return (feet_seen & knees_seen) | (head_seen & (feet[:, 1] >= camera.size[0] - 0.5))
