"""Small rendered sites, written as a user's scene."""

from dataclasses import dataclass
from pathlib import Path

import yaml

from bev_plugins.geometry import Ground
from bev_plugins.synthetic import Renderer, ring_rig, walk, write_scene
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
