"""Small rendered sites, written as a user's scene."""

from contextlib import ExitStack
from dataclasses import astuple, dataclass
from pathlib import Path

import cv2
import numpy as np
import yaml
from scipy.spatial.transform import Rotation

from bev_plugins.files import write_text
from bev_plugins.geometry import Ground
from bev_plugins.images import write_image
from bev_plugins.synthetic import Renderer, ring_rig, walk
from bev_plugins.visualization.video import VideoWriter

GROUND = Ground((-1.0, 5.0), (2.0, 7.0))


@dataclass
class Site:
    path: Path  # scene.yaml; beside it are C1.mp4 (or C1/), C1.yml, ... and the true people.csv
    renderer: Renderer  # has .cameras and .ground
    crowds: list  # the truth, by frame

    def edited(self, change, name="edited.yaml"):
        """Writes another scene file beside this one. `change` alters its dict in place."""
        scene = yaml.safe_load(self.path.read_text())
        change(scene)
        self.path.with_name(name).write_text(yaml.safe_dump(scene))
        return self.path.with_name(name)


def write_site(
    root, cameras=3, frames=20, size=(96, 160), fps=5, people=3, video=True, seed=0, ground=GROUND
):
    """Cameras C1, C2, ... as MP4 files, or as folders of images."""
    renderer = Renderer(ring_rig(ground, cameras, size, seed), ground, seed)
    crowds = walk(ground, range(frames), fps, people, seed)
    path = write_scene(Path(root), renderer, crowds, fps, VideoWriter if video else None)
    return Site(path, renderer, crowds)


def write_scene(root, renderer, crowds, fps, video_writer):
    """Writes NAME.mp4 and NAME.yml for each camera, the true people.csv, and last scene.yaml, its result.

    Args:
        crowds: For videos, those of frames 0, 1, 2 and so on.
        video_writer: `visualization.VideoWriter`, or None for a folder of images a camera.
    """
    names = [camera.name for camera in renderer.cameras]
    sources = [f"{name}.mp4" if video_writer else name for name in names]
    with ExitStack() as stack:
        videos = [stack.enter_context(video_writer(root / each, fps)) for each in sources if video_writer]
        for crowd in crowds:
            for view, image in enumerate(renderer.render(crowd)):
                if videos:
                    videos[view].write(image)
                else:
                    write_image(root / sources[view] / f"{crowd.frame:06d}.png", image)
    for camera in renderer.cameras:
        write_text(root / f"{camera.name}.yml", _calibration(camera))
    write_text(root / "people.csv", "frame,id,x,y\n" + "".join(map(_rows, crowds)))
    scene = {
        "ground": {"x": list(map(float, renderer.ground.x)), "y": list(map(float, renderer.ground.y))},
        **({} if video_writer else {"fps": float(fps)}),
        "cameras": [
            {"name": name, "source": source, "calibration": f"{name}.yml"}
            for name, source in zip(names, sources, strict=True)
        ],
    }
    write_text(root / "scene.yaml", yaml.safe_dump(scene, sort_keys=False, default_flow_style=None))
    return root / "scene.yaml"


def _rows(crowd):
    people = zip(crowd.ids, crowd.positions, strict=True)
    return "".join(f"{crowd.frame},{k},{x:.3f},{y:.3f}\n" for k, (x, y) in people) or f"{crowd.frame},,,\n"


def _calibration(camera):
    """OpenCV's YAML, in metres, for a camera with OpenCV's lens in a right-handed world."""
    file = cv2.FileStorage(".yml", cv2.FILE_STORAGE_WRITE | cv2.FILE_STORAGE_MEMORY)
    file.write("image_width", camera.size[1])
    file.write("image_height", camera.size[0])
    file.write("camera_matrix", camera.cam2img)
    file.write("distortion_coefficients", np.array([astuple(camera.lens)], np.float64))
    file.write("rvec", Rotation.from_matrix(camera.world2cam[:, :3].copy()).as_rotvec()[:, None])
    file.write("tvec", camera.world2cam[:, 3:].copy())
    return file.releaseAndGetString()
