import json
import os
import re
import resource
import signal
from pathlib import Path

import numpy as np
import pytest
import yaml

from bev_plugins.errors import InputError
from bev_plugins.geometry import Ground
from bev_plugins.scene import CameraEntry, SceneFile

TEXT = """\
# Our site
---
Ground:   # watched
    X: &side [0,   8]  # along the wall
    y: *side
FPS: 30000/1001  # NTSC
labels:

# The cameras
cameras:
  # over the door
  - {Name: 01,    source: "a.mp4",  # new lens
     calibration: &rig [in.xml, ex.xml], unit: Millimetres}  # left
  # at the gate
  - source:
    - b\\1.mp4  # morning
    - b\\2.mp4
    name: no
    offset: '0,5'  # late
    calibration: *rig
  - {name: live, source: 'RTSP://me:hunter2@host/1', points: /srv/live.csv}

# The zones
zones:
  Door: [[0, 0.0],  # hinge
         [2, 0],
         [2, 1.5]]
# The end"""


@pytest.fixture
def scene(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "scene.yaml").write_text(TEXT)
    return SceneFile.load(tmp_path)


def meaning(scene):
    def plain(value):
        return os.path.realpath(value) if isinstance(value, Path) else value.get_secret_value()

    return json.dumps(scene.model_dump(), default=plain, sort_keys=True)


@pytest.mark.parametrize(
    "typed",
    [TEXT, "\ufeff" + TEXT.replace("\n", "\r\n"), TEXT.replace(": ", ":\N{NO-BREAK SPACE}")],
    ids=range(3),
)
def test_only_what_changed_is_written_anew(tmp_path, typed):
    (tmp_path / "scene.yaml").write_bytes(typed.encode())
    scene = SceneFile.load(tmp_path)
    assert scene.save().read_bytes() == scene.save(tmp_path / "copy.yaml").read_bytes() == typed.encode()
    scene.fps = 25
    assert scene.save().read_bytes() == typed.replace("30000/1001", "25").encode()


@pytest.mark.parametrize(
    ("edit", "changes"),
    [
        ("scene.fps = None", {"FPS: 30000/1001  # NTSC\n": ""}),
        ("scene.labels = 'my, labels.csv'", {"labels:": "labels: 'my, labels.csv'"}),
        ("scene.cameras[0].source = 'c.mp4'", {'"a.mp4"': '"c.mp4"'}),
        ("scene.cameras[0].name = '02'", {"01,": "'02',"}),
        ("scene.cameras[0].offset = -1.25", {"Millimetres": "Millimetres, offset: -1.25"}),
        ("scene.cameras[0].unit = None", {", unit: Millimetres": ""}),
        ("scene.cameras[1].up = '-Y'", {"*rig\n": "*rig\n    up: -y\n"}),
        ("scene.cameras[1].source += ('b/3.mp4',)", {"2.mp4\n": "2.mp4\n    - b/3.mp4\n"}),
        ("scene.cameras[1].calibration = 'b.yml'", {"*rig": "b.yml"}),
        (
            "scene.cameras += (dict(name='on', source='d'),)",
            {"csv}\n": "csv}\n  - {name: 'on', source: d}\n"},
        ),
        ("scene.cameras = scene.cameras[:2]", {re.search(r"  - \{name: live.*\n", TEXT)[0]: ""}),
        ("scene.ground = dict(x=[0, 9], y=[0, 8])", {"  8]": "  9]", "*side": "[0, 8]"}),
        ("scene.zones['Door'] += ((0, 1),)", {"1.5]]": "1.5], [0, 1]]"}),
        ("scene.tracker.speed = 4", {"# The end": "tracker:\n  speed: 4\n# The end"}),
    ],
)
def test_an_edit_keeps_the_rest_as_typed(scene, edit, changes):
    exec(edit)
    expected = TEXT
    for old, new in changes.items():
        expected = expected.replace(old, new)
    assert scene.save().read_text() == expected


def random_edit(scene, rng):
    camera, word = scene.cameras[rng.integers(len(scene.cameras))], f"{rng.integers(1e6):07}"
    name = rng.choice(["", "a: ", "# ", "é, ", "it's ", "- ", "*", '"']) + word
    corners = rng.uniform(0, 1, 2) + np.array([[0, 0], [2, 0], [2, 2], [0, 2]])[: rng.integers(3, 5)]
    edits = [
        (scene, "fps", [None, rng.uniform(1, 60)]),
        (scene, "labels", [None, f"{name}.csv".replace(":", "")]),
        (scene, "ground", [None, Ground((0, rng.integers(7, 10)), (0, 8))]),
        (scene, "zones", [{}, {**scene.zones, name: corners}, {"Door": corners}]),
        (scene, "cameras", [scene.cameras[::-1], scene.cameras[1:] or scene.cameras, scene.cameras[:1]]),
        (scene, "cameras", [(CameraEntry(name=name, source=word), *scene.cameras)]),
        (scene.tracker, "noise", [None, 1e-7]),
        (camera, "name", [name]),
        (camera, "offset", [0, rng.normal()]),
        (camera, "mirrored", [True, False]),
        (camera, "calibrated_size", [None, "640x360", (1920, 1080)]),
        (camera, "source", [word, [word, "b/2.mp4"], f"rtsp://me:a,{word}@host/?a=[1]"]),
        (camera, "points" if camera.points else "calibration", [None, f"{word}.csv"]),
    ]
    owner, key, values = edits[rng.integers(len(edits))]
    setattr(owner, key, values[rng.integers(len(values))])


@pytest.mark.parametrize("layout", ["typed", "block", "flow", "json"])
def test_any_edits_read_back_as_they_were_made(scene, tmp_path, layout):
    rng, data = np.random.default_rng(0), yaml.load(TEXT, yaml.BaseLoader)
    typed = {"typed": TEXT, "json": json.dumps(data, indent=2)}.get(layout)
    typed = typed or yaml.safe_dump(data, default_flow_style=layout == "flow")
    for _ in range(8):
        (tmp_path / "scene.yaml").write_text(typed)
        scene = SceneFile.load(tmp_path)
        for folder in rng.choice([".", ".", "a", "a/b"], 2):
            for _ in range(rng.integers(1, 6)):
                random_edit(scene, rng)
            assert meaning(SceneFile.load(scene.save(tmp_path / folder / "scene.yaml"))) == meaning(scene)
        if layout == "typed":
            assert {"# Our site", "# The cameras", "# The zones", "# The end"} <= {
                *scene.path.read_text().split("\n")
            }


def test_paths_follow_into_another_folder(scene, tmp_path):
    (tmp_path / "people.csv").touch()
    (tmp_path / "deep/down").mkdir(parents=True)
    (tmp_path / "link").symlink_to("deep/down")
    moved = SceneFile.load(scene.save(tmp_path / "link"))
    assert meaning(moved) == meaning(scene) and moved.labels.samefile(tmp_path / "people.csv")
    for kept in ('"../../a.mp4"', "../../b/1.mp4  # morning", "points: /srv/live.csv"):
        assert kept in moved.path.read_text()
    assert (tmp_path / "scene.yaml").read_text() == TEXT


def test_a_saved_file_is_no_more_readable_than_before(scene, tmp_path):
    def mode(path):
        return path.stat().st_mode & 0o777

    scene.path.chmod(0o640)
    scene.fps = 5
    (tmp_path / "open.yaml").touch()
    (tmp_path / "open.yaml").chmod(0o644)
    assert [mode(scene.save(path)) for path in (None, "out/new.yaml", "open.yaml")] == [0o640] * 3
    assert mode(SceneFile(cameras=scene.cameras).save("fresh.yaml")) == 0o600


def test_a_link_to_the_file_stays_a_link(scene, tmp_path):
    (tmp_path / "link.yaml").symlink_to("scene.yaml")
    linked = SceneFile.load("link.yaml")
    linked.fps = 5
    assert linked.save().is_symlink() and SceneFile.load(tmp_path).fps == 5


def test_a_failed_save_leaves_the_file_as_it_was(scene, tmp_path):
    scene.zones["line"] = [[0, 0], [1, 1]]
    with pytest.raises(InputError, match="'line' has no area"):
        scene.save()
    scene.zones = {}
    limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        with pytest.raises(InputError, match="Cannot write"):
            scene.save()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert [path.read_text() for path in tmp_path.iterdir()] == [TEXT]


def test_an_edit_made_meanwhile_is_not_overwritten(scene):
    scene.path.write_text(TEXT + " for now")
    with pytest.raises(InputError, match="changed since it was loaded"):
        scene.save()
    with pytest.raises(InputError, match="no file yet"):
        SceneFile(cameras=scene.cameras).save()
