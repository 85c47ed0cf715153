import inspect
import traceback
from pathlib import Path

import numpy as np
import pytest

from bev_plugins.errors import InputError
from bev_plugins.geometry import Ground
from bev_plugins.scene import CameraEntry, SceneFile, read_scene
from bev_plugins.tracking import PointTracker
from tests.helpers import CHECKOUT
from tests.sites import GROUND, write_site

TEXT = """\
ground: {x: [-0.5, 7.0], y: [-1.5, 9.5]}
fps: 25
zones:
  door: [[0, 0], [2, 0], [2, 1.5]]
cameras:
  - {name: north, source: north.mp4, calibration: [in.xml, ex.xml], offset: 0.5}
  - name: gate
    source: frames/gate
    points: gate.csv
    unit: mm
"""


@pytest.fixture
def read(tmp_path):
    def read(old="", new=""):
        assert old in TEXT
        (tmp_path / "site.yaml").write_bytes(TEXT.replace(old, new).encode())
        return SceneFile.load(tmp_path / "site.yaml")

    return read


def test_every_key_is_read(read, tmp_path):
    scene = read()
    north, gate = scene.cameras
    assert (scene.ground, scene.fps, scene.labels) == (Ground((-0.5, 7), (-1.5, 9.5)), 25, None)
    assert scene.zones == {"door": ((0, 0), (2, 0), (2, 1.5))}
    assert (*gate.source, gate.points, gate.unit) == (tmp_path / "frames/gate", tmp_path / "gate.csv", "mm")
    assert (north.calibration, north.offset) == ((tmp_path / "in.xml", tmp_path / "ex.xml"), 0.5)
    assert list(scene.sources()) == ["gate", "north"]
    assert read("fps: 25", "labels: later.csv").labels == tmp_path / "later.csv"
    assert read("fps: 25", "fps: 30000/1001").fps == 30000 / 1001


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("\n", "\r\n\r\n"),
        ("ground", "\ufeff---\n# Our site\nversion: 1\nlabels:\nGround"),
        ("name", "NAME"),
        (": ", ":\N{NO-BREAK SPACE}"),
        ("frames/gate", "frames\\gate"),
        ("fps: 25", "fps: 25,0"),
        ("0.5}", "'0,5', unit: }"),
        ("-0.5", "\N{MINUS SIGN}5e-1"),
        ("mm", "Millimetres"),
        ("0.5}", "0.5, unit:, up: ~}"),
        ("fps: 25", "fps: &rate !!int 25\ntracker:"),
    ],
)
def test_ordinary_variants_mean_the_same(read, old, new):
    plain, variant = read(), read(old, new)
    assert (variant.ground, variant.fps, variant.cameras) == (plain.ground, plain.fps, plain.cameras)


@pytest.mark.parametrize("name", ["01", "no", "1.10", "null", "12:30", "entrée", "=1+1", "lobby: east @ 2m"])
def test_names_stay_as_typed(read, name):
    assert name in [
        each.name for each in read("name: gate", f"name: {name if ' ' not in name else repr(name)}").cameras
    ]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("cameras", "camras", "Did you mean 'cameras'"),
        ("offset", "ofset", "line 6.*Did you mean 'offset'"),
        ("fps: 25", "fps: 25\nFPS: 30", "line 3.*twice"),
        ("name: gate", "name: North", "two cameras are named"),
        ("fps: 25", "version: 2\nnew: key", "Upgrade"),
        ("fps: 25", "fps: 0", "line 2: fps is 0"),
        ("fps: 25", "Tracker:\n  speed: 2\n  Noise: 0", "line 4.*noise is 0"),
        ("fps: 25", "tracker: {confirmation: -1}", "0 or more"),
        ("fps: 25", "tracker: {survival: inf}", "not a plain number"),
        ("fps: 25", "tracker: {sped: 1}", "Did you mean 'speed'"),
        ("fps: 25", "fps: &a [*a]", "line 2.*aliases"),
        (
            "fps: 25",
            "a0: &a0 x" + "".join(f"\na{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]" for n in range(12)),
            "aliases",
        ),
        ("    source: frames/gate\n", "", "line 7: A camera needs 'source'"),
        ("frames/gate", "\n    - a.mp4\n    - host:554/a", "line 10: this source is no file"),
        ("[2, 1.5]", "\n    [2]", "line 5: A corner of zone 'door'"),
        ("fps: 25", "fps: .nan", "not a plain number"),
        ("7.0]", "7,5]", "decimal points"),
        ("0.5}", "0,5}", "comma"),
        ("7.0]", "7000]", "millimetres"),
        ("[-0.5, 7.0]", "[7, 0]", "lower number first"),
        ("[-0.5, 7.0]", "[51.5001, 51.5003]", "degrees"),
        ("[2, 1.5]", "[4, 0]", "no area"),
        ("[2, 1.5]", "[0, 2], [3, 2]", "'door' crosses itself"),
        ("unit: mm", "certificate: gate.pem", "for an https"),
        ("[2, 1.5]", "[2000, 1500]", "in metres"),
        ("unit: mm", "unit: yards", "line 10.*no unit 'yards'"),
        ("unit: mm", "calibration: a.xml", "either"),
        ("frames/gate", '"frames\\north"', "single quotes"),
        ("  - name", "\t- name", "line 7.*spaces"),
        ("fps: 25", "fps: !!python/object/apply:os.getpid []", "one plain value"),
        ("cameras:\n", "cameras:\n" + "  - {}\n" * 70, "1 to 64"),
        (TEXT, "", "empty"),
        (TEXT, "[" * 5000, "not valid YAML"),
    ],
    ids=lambda value: value[:20],
)
def test_mistakes_are_named(read, old, new, cause):
    with pytest.raises(InputError, match=cause):
        read(old, new)


@pytest.mark.parametrize(
    "typed",
    [
        "source: rtsp://me:hunter2@host/a?x=1",
        "source: 'rtsp://me:hunter2@host/a",
        "source: rtsp://me:a,hunter2,b@host/a",
        "source: rtsp://me:a,hunter2: b@host/a",
        "source:rtsp://me:hunter2@host/a",
        "source: rtps://me:hunter2@host/a",
        "source: rtsp:/me:hunter2@host/a",
        "source: rtsp//me:hunter2@host/a",
        "source: me:hunter2@host/a",
        "source: 'host/a?token=hunter2'",
        "source: a.mp4, unit: rtsp://me:hunter2@host",
        "source: *hunter2",
        "source: '10.0.0.5:554/user=admin_password=hunter2_channel=1'",
        "source: 'admin:a hunter2@camera/1'",
        "source: 'admin:/hunter2@camera/1'",
        "source: 'camera.example/live/hunter2'",
        "source: '//camera.example/live/hunter2'",
        "source: 'camera:7447/hunter2'",
        "source: [a.mp4, 'rtsp://me:hunter2@host/a']",
    ],
)
def test_a_mistyped_address_is_not_quoted(read, typed):
    with pytest.raises(InputError) as caught:
        read("source: north.mp4", typed)
    assert "hunter2" not in "".join(traceback.format_exception(caught.value))


def test_an_address_is_not_shown_in_python(read):
    address = "rtsp://me:hunter2@host/a"
    scene = read("north.mp4", f"'{address}'")
    assert scene.sources()["north"].location.url == address
    shown = [repr(scene), str(scene), scene.model_dump(), scene.model_dump_json(), scene.sources()]
    for change in (
        lambda: CameraEntry(name=address, source=address),
        lambda: CameraEntry(name="a", source=address, offset="soon"),
        lambda: CameraEntry(name="a", source=Path(address).absolute()),
        lambda: CameraEntry(name="a", source=address, points=Path(address).absolute()),
        lambda: SceneFile(cameras=[{"source": address}]),
        lambda: SceneFile(cameras=address),
        lambda: SceneFile.model_validate(address),
        lambda: setattr(scene, "labels", address),
        lambda: setattr(scene, address, 1),
    ):
        with pytest.raises(InputError) as caught:
            change()
        shown += [caught.value, caught.value.__context__]
    assert "hunter2" not in str(shown)


def test_a_refused_edit_changes_nothing(read):
    scene = read()
    for owner, key, value, cause in [
        (scene, "fps", 0, "fps is 0"),
        (scene, "fsp", 5, "Did you mean 'fps'"),
        (scene, "ground", Ground((20, 30), (0, 5)), "'door' lies outside"),
        (scene, "cameras", scene.cameras * 2, "two cameras"),
        (scene.cameras[0], "points", "a.csv", "either"),
        (scene.tracker, "speed", float("nan"), "not a plain number"),
    ]:
        with pytest.raises(InputError, match=cause):
            setattr(owner, key, value)
    assert scene == read()


def test_footage_opens_before_there_is_a_ground_or_a_calibration(tmp_path):
    write_site(tmp_path, cameras=1, frames=2, size=(48, 80), video=False)
    scene = SceneFile(fps=5, cameras=[CameraEntry(name="C1", source=tmp_path / "C1")])
    assert [each.images["C1"].shape for each in scene.open_footage().instants()] == [(48, 80, 3)] * 2
    with pytest.raises(InputError, match="line 1: A scene needs 'ground'"):
        read_scene(scene.save(tmp_path / "new.yaml"))
    scene.ground = GROUND
    with pytest.raises(InputError, match="line 3: camera 'C1' needs either 'calibration' or 'points'"):
        read_scene(scene.save())
    scene.cameras[0].calibration, scene.tracker.speed = tmp_path / "C1.yml", 4
    opened = read_scene(scene.save())
    assert (opened.ground, opened.tracker, opened.labels) == (GROUND, {"speed": 4}, tmp_path / "people.csv")


def test_the_tracker_takes_every_setting_and_no_other(read):
    keys = list(inspect.signature(PointTracker).parameters)
    settings = read("fps: 25", f"tracker: {dict.fromkeys(keys, 2)}").tracker.model_dump()
    assert settings == dict.fromkeys(keys, 2)


def test_the_folders_above_a_scene_may_have_any_name(tmp_path):
    folder = tmp_path / "share:user=me@work\N{NO-BREAK SPACE}2"
    folder.mkdir()
    (folder / "scene.yaml").write_text(TEXT + "labels: new/people.csv")
    scene = SceneFile.load(folder)
    scene.cameras[1].offset = 1
    assert SceneFile.load(scene.save()).sources()["gate"].location == (folder / "frames/gate",)


def test_mangled_files_are_read_or_refused_in_one_line(read):
    rng, refused = np.random.default_rng(0), 0
    for _ in range(400):
        start = rng.integers(len(TEXT))
        noise = "".join(rng.choice(list("{}[],:-&*!'\"\\\n #0e.\0"), rng.integers(3)))
        try:
            read(TEXT, TEXT[:start] + noise + TEXT[start + rng.integers(6) :])
        except InputError as error:
            refused += "\n" not in str(error) or pytest.fail(str(error))
    assert 200 < refused < 400


def test_a_wrong_unit_is_refused_unless_it_is_being_checked(tmp_path):
    site = write_site(tmp_path, cameras=2, frames=1, video=False)
    path = site.edited(lambda scene: scene["cameras"][1].update(unit="mm"))
    with pytest.raises(InputError, match=r"'C2'.*unit"):
        read_scene(path)
    assert len(read_scene(path, checked=False).cameras) == 2
    with pytest.raises(InputError, match="no camera 'C22'"):
        read_scene(path, ["C22"])
    with pytest.raises(InputError, match="Add their 'fps'"):
        read_scene(site.edited(lambda scene: scene.pop("fps")))


def test_a_camera_is_chosen_however_its_accents_are_encoded(tmp_path):
    site = write_site(tmp_path, cameras=2, frames=1, video=False)
    path = site.edited(lambda scene: scene["cameras"][0].update(name="Entr\u00e9e"))
    assert [camera.name for camera in read_scene(path, ["Entre\u0301e"]).cameras] == ["Entr\u00e9e"]


def test_the_example_scene_opens():
    scene = read_scene(CHECKOUT / "data" / "example")
    assert next(scene.instants()).images.keys() == {camera.name for camera in scene.cameras}
    assert scene.zones
    assert any(each.pairs for each in scene.calibrations.values())
