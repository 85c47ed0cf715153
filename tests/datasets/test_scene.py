import json
import shutil

import numpy as np
import pytest
from mmengine import Config

from bev_plugins.cli import main
from bev_plugins.datasets import SceneDataset, read_view_image
from bev_plugins.engine.checkpoint import read_checkpoint
from bev_plugins.engine.config import find_config, load_config
from bev_plugins.engine.scene_sizes import input_size
from bev_plugins.errors import InputError
from bev_plugins.geometry import Camera, Ground, label_boxes
from bev_plugins.registry import MODELS
from bev_plugins.scene import read_scene
from bev_plugins.synthetic import Crowd
from tests.sites import GROUND, write_site

MULTIVIEW, SINGLE = "booster_shot_fast_scene", "bev_crowd_locator_fast_scene"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    return write_site(tmp_path_factory.mktemp("my site"), cameras=2)


def labelled(site, tmp_path, rows, **keys):
    (tmp_path / "labels.csv").write_text("frame,x,y\n" + rows)
    return site.edited(lambda scene: scene.update(labels=str(tmp_path / "labels.csv"), **keys))


def records(path, split="train", **options):
    dataset = SceneDataset(str(path), split, (64, 96), **options)
    return [dataset.get_data_info(index) for index in range(len(dataset))]


def test_the_last_tenth_is_held_out_and_pictures_are_those_of_the_instants(site, caplog):
    path = site.edited(lambda scene: scene["cameras"][0].update(offset=0.4))
    train, test = records(path), records(path, "test")
    assert [record["frame"] for record in test] == [18, 19]
    assert [len(record["views"]) for record in train] == [1, 1] + [2] * 16
    assert len(caplog.messages) == 1
    assert "'C1' has no picture of 2 of 20" in caplog.text
    for record, instant in zip(train + test, read_scene(path).instants(range(20)), strict=True):
        assert np.allclose(record["people"]["positions"], site.crowds[instant.frame].positions, atol=1e-3)
        for view, entry in zip(record["views"], record["image_paths"], strict=True):
            assert np.array_equal(read_view_image(entry), instant.images[view.camera.name])


def test_empty_frames_are_kept_and_unlabelled_ones_are_not(site, tmp_path, caplog):
    found = records(labelled(site, tmp_path, "2,1,3\n2,30,3\n5,,\n9,1,3\n"))
    assert [(each["frame"], len(each["people"]["positions"])) for each in found] == [(2, 2), (5, 0)]
    assert "1 of 3 people are outside" in caplog.text


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("1,1,3\n20,1,3\n", "such as 20.*0 to 19"),
        ("1,100,300\n2,100,300\n", "in metres"),
        ("1,,\n2,,\n", "nobody"),
        ("1,1,3\n", "Label more"),
    ],
)
def test_labels_that_do_not_fit_are_refused(site, tmp_path, rows, cause):
    with pytest.raises(InputError, match=cause):
        records(labelled(site, tmp_path, rows))


def test_missing_labels_and_too_many_cameras_name_the_fix(site, refusal):
    unlabelled = site.edited(lambda scene: scene.update(labels="later.csv"))
    assert "bev-plugins label" in refusal("train", MULTIVIEW, "--data-root", unlabelled)
    assert "dataset.camera=C1" in refusal("train", SINGLE, "--data-root", site.path)
    assert "'01'" in refusal("train", SINGLE, "--data-root", site.path, "--cfg-options", "dataset.camera=01")


@pytest.mark.parametrize(
    ("sizes", "distance", "expected"),
    [
        ([(288, 360)], 10, (288, 368)),
        ([(576, 768)], 10, (432, 576)),
        ([(2160, 3840)], 10, (544, 960)),
        ([(1080, 1920), (640, 480)], 10, (576, 960)),
        ([(1080, 1920)], 150, (1088, 1920)),
    ],
)
def test_the_input_size_follows_the_pictures_and_the_people(sizes, distance, expected):
    cameras = [Camera.looking_at("", size, (2, -distance, 5), (2, 4, 0), 1.0) for size in sizes]
    assert input_size([(camera, GROUND) for camera in cameras]) == expected


def test_the_crowd_the_area_and_the_labels_set_the_rest_unless_the_user_does(site, tmp_path):
    wide = {"x": [-20, 30], "y": [-20, 20]}
    path = labelled(site, tmp_path, "0,1,3\n" * 100 + "1,1,3\n", ground=wide)
    cfg = load_config(MULTIVIEW, data_root=path)
    assert (cfg.model.view_transformer.cell, cfg.train_cfg.max_epochs) == (0.15, 60)
    cfg = load_config(MULTIVIEW, {"model.view_transformer.cell": 0.1, "train_cfg.max_epochs": 3}, path)
    assert (cfg.model.view_transformer.cell, cfg.train_cfg.max_epochs) == (0.1, 3)
    assert load_config(SINGLE, {"dataset.camera": "C2"}, path).model.bev_branch.decoder.num_queries == 160
    assert load_config(MULTIVIEW, {"from_scene.samples": 90}, site.path).train_cfg.max_epochs == 5
    mine = tmp_path / "mine.py"
    mine.write_text(f"_base_ = '{MULTIVIEW}'\nmodel = dict(view_transformer=dict(cell=0.1))")
    assert load_config(mine, data_root=path).model.view_transformer.cell == 0.1
    mine.write_text(f"_base_ = '{SINGLE}'\nmodel = dict(bev_branch=dict(decoder=dict(num_queries=64)))")
    model = load_config(mine, {"dataset.camera": "C2"}, path).model
    assert (model.image_branch.decoder.num_queries, model.bev_branch.decoder.num_queries) == (160, 64)
    huge = Ground((-200, 200), (-200, 200))
    cfg = load_config(MULTIVIEW, {}, site.edited(lambda s: s.update(ground={"x": [*huge.x], "y": [*huge.y]})))
    with pytest.raises(InputError, match="1,600 x 1,600 cells"):
        MODELS.build(cfg.model).view_transformer.grid(huge)


@pytest.mark.parametrize("name", [MULTIVIEW, SINGLE])
@pytest.mark.parametrize("base", ["{}", "{}.py", "configs/{}.py"])
def test_a_users_config_builds_on_a_shipped_one_with_no_data(tmp_path, name, base):
    path = tmp_path / f"{name}.py"
    path.write_text(f"_base_ = {base.format(name)!r}\ntrain_cfg = dict(max_epochs=7)")
    cfg = load_config(path)
    assert (cfg.train_cfg.max_epochs, cfg.train_dataloader.dataset.type) == (7, "SceneDataset")


@pytest.mark.parametrize("name", [MULTIVIEW, SINGLE])
def test_a_scene_configs_model_builds_before_any_size_is_fitted(name):
    plain, loaded = (
        MODELS.build(cfg.model) for cfg in (Config.fromfile(find_config(name)), load_config(name))
    )
    assert repr(plain) == repr(loaded)


def test_a_base_beside_the_config_wins_and_a_misspelt_one_gets_a_hint(tmp_path):
    (tmp_path / f"{MULTIVIEW}.py").write_text(f"_base_ = '{MULTIVIEW}'\nrandomness = dict(seed=5)")
    (tmp_path / "mine.py").write_text(f"_base_ = '{MULTIVIEW}.py'")
    cfg = load_config(tmp_path / "mine.py")
    assert cfg.randomness.seed == 5
    assert MODELS.build(cfg.model).view_transformer.grid(GROUND).shape == (50, 60)
    (tmp_path / "mine.py").write_text("_base_ = 'boster_shot_fast_scene'")
    with pytest.raises(InputError, match=f"Did you mean '{MULTIVIEW}'"):
        load_config(tmp_path / "mine.py")


@pytest.mark.parametrize(("name", "extra"), [(MULTIVIEW, []), (SINGLE, ["dataset.camera=C2"])])
def test_a_scene_trains_resumes_and_tests(site, tmp_path, name, extra):
    scene = shutil.copytree(site.path.parent, tmp_path / "site")
    options = ["--data-root", str(scene), "--work-dir", str(tmp_path), "--cfg-options", *extra]
    options += ["model.backbone.init_cfg=None", "dataset.frames=0:4,18:20"]
    assert main(["train", name, *options, "train_cfg.max_epochs=1"]) == 0
    assert main(["train", name, "--resume", *options, "from_scene.samples=8"]) == 0
    assert main(["test", name, str(tmp_path / "model.pth"), *options]) == 0
    assert read_checkpoint(tmp_path / "epoch_2.pth")["input_size"] == [96, 160]
    saved = Config.fromfile(min(tmp_path.glob("2*/config.py")))
    assert saved.test_dataloader.dataset.input_size == (96, 160)
    scores = json.loads((tmp_path / "metrics.json").read_text())
    assert "bev/MODA" in scores
    assert not any(key.startswith("track") for key in scores)


def test_the_empty_site_keeps_the_labelled_people_and_loses_the_others(tmp_path):
    site = write_site(tmp_path, cameras=1, fps=0.5, people=2, video=False)
    rows = "".join("{},{},{}\n".format(each.frame, *each.positions[0]) for each in site.crowds)
    path = labelled(site, tmp_path, rows)
    shown, plain = (
        SceneDataset(str(path), "train", (96, 160), [dict(type="LoadViews"), step], single_camera=True)
        for step in (dict(type="RandomEmptySite", prob=prob) for prob in (1, 0))
    )
    (empty,) = site.renderer.render(Crowd(0, 0.0, np.empty(0, int), *[np.empty((0, 2))] * 2))
    camera, gone = site.renderer.cameras[0], []
    for index, crowd in enumerate(site.crowds[:18]):
        changed, original = shown[index], plain[index]
        assert "labelled_ground" in original
        assert "labelled_ground" not in changed
        (new,), (old,) = changed["images"], original["images"]
        boxes = label_boxes(camera, crowd.positions[:2]).clip(0)
        kept, other = (np.s_[int(box[1]) : int(box[3]), int(box[0]) : int(box[2])] for box in boxes)
        assert np.array_equal(new[kept], old[kept])
        gone.append([np.abs(each[other] - empty[other].astype(int)).mean() for each in (new, old)])
    after, before = np.median(gone, 0)
    assert after < before / 3


def test_several_cameras_see_the_empty_site_only_if_the_ground_was_widened(site, tmp_path):
    (tmp_path / "labels.csv").write_text(
        "frame,x,y,x_min,x_max,y_min,y_max\n1,1,3,-1,5,2,7\n2,1,3,-1,5,2,7\n"
    )
    for high, is_wider in ((4, False), (5, False), (6, True)):
        keys = dict(labels=str(tmp_path / "labels.csv"), ground=dict(x=[-1, high], y=[2, 7]))
        (record,) = records(site.edited(lambda scene, keys=keys: scene.update(keys)))
        assert ("site_paths" in record) == is_wider
