"""The tutorial's own scene file and commands, on a rendered site, with a mock person detector."""

import re
import shlex
from pathlib import Path

import numpy as np

from bev_plugins import inferencer
from bev_plugins.evaluation.detection import detection_scores
from bev_plugins.images import write_image
from bev_plugins.locating.boxes import detectors
from bev_plugins.scene import read_scene
from tests.helpers import CHECKOUT, people_by_frame, run
from tests.locating.mock_boxes import MockDetector
from tests.sites import GROUND, write_site

FRAMES, LABELLED = 60, 45
NAMES = {"C1": "gate", "C2": "north", "C3": "roof"}
QUICKER = {  # the last frames stay unseen, and the network is small and needs no download
    "label": ["--frames", f":{LABELLED}"],
    "train": [
        *("--cfg-options", "from_scene.samples=600", "optim_wrapper.optimizer.lr=5e-3"),
        *(
            "model.backbone.init_cfg=None",
            "model.backbone.frozen_stages=-1",
            "model.backbone.base_channels=16",
        ),
        *("model.neck.in_channels=[32,64]", "model.neck.out_channels=32", "model.view_transformer.cell=0.2"),
        *("model.encoder.view_channels=16", "model.encoder.channels=16", "model.encoder.dilations=[1,2]"),
        *("model.head.offset_radius=1", "train_dataloader.num_workers=0", "test_dataloader.num_workers=0"),
    ],
}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (CHECKOUT / "docs" / page).read_text(), re.DOTALL)


def write_recordings(folder):
    """What a newcomer has: videos, measured marks and one calibration file, but no labels."""
    site = write_site(folder / "rendered", frames=FRAMES, fps=1)
    marks = np.random.default_rng(0).uniform(GROUND.low, GROUND.high, (40, 2))
    for camera in site.renderer.cameras:
        name, (pixels, seen) = NAMES[camera.name], camera.project_plane(marks)
        for suffix in (".mp4", ".yml"):
            (folder / name).with_suffix(suffix).hardlink_to(site.path.with_name(camera.name + suffix))
        pairs = np.hstack([pixels, marks])[seen][:8]
        np.savetxt(folder / f"{name}.csv", pairs, "%.2f", ",", header="u,v,x,y", comments="")
    return site


def test_the_tutorial_leads_from_recordings_to_the_true_people(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    site = write_recordings(tmp_path)
    mock = MockDetector(site, read_scene(site.path))
    for module in (detectors, inferencer):
        monkeypatch.setattr(module, "load_detector", lambda *_: mock)

    Path("scene.yaml").write_text(*blocks("tutorial.md", "yaml"))
    commands = [shlex.split(block) for block in blocks("tutorial.md", "sh")]
    assert [words[:2] for words in commands] == [
        ["bev-plugins", n] for n in ("check", "predict", "label", "train", "predict")
    ]
    for _, name, *arguments in commands:
        run(name, *arguments, *QUICKER.get(name, ()))

    named = re.findall(r"`([-\w/.]+\.(?:csv|jpg|png|mp4))`", (CHECKOUT / "docs/tutorial.md").read_text())
    assert len(named) >= 8 and not [name for name in named if not Path(name).is_file()]
    found = people_by_frame(Path("tracks/people.csv"))
    assert list(found) == list(range(FRAMES))
    scores = detection_scores(
        [(crowd.positions, found[crowd.frame]) for crowd in site.crowds[LABELLED:]], 0.5
    )
    assert scores["MODA"] >= 75

    # The Python example of the page that the tutorial leads to
    Path("model/model.pth").rename("model.pth")
    for name, image in next(read_scene("scene.yaml").instants([0])).images.items():
        write_image(Path(f"{name}.jpg"), image)
    example = {}
    exec(*blocks("predicting.md", "python"), example)
    assert len(example["people"]) and example["picture"].ndim == 3
