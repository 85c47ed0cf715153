from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image

from bev_plugins.datasets.rigs import known_rig
from bev_plugins.datasets.transforms import ResampleViews, decoded_record
from bev_plugins.engine.config import load_config
from bev_plugins.engine.conversion import convert
from bev_plugins.errors import InputError
from bev_plugins.geometry import GroundGrid, View
from bev_plugins.locating.trained.loading import load_model
from bev_plugins.models import ViewPreprocessor
from bev_plugins.registry import DATASETS
from tests.authors import WIDTH, AuthorsModel
from tests.helpers import run

SIZE, CELL = (72, 128), 0.5
RIGS = {"wildtrack": known_rig("WildtrackDataset"), "multiviewx": known_rig("MultiviewXDataset")}


@pytest.fixture(autouse=True)
def no_datasets(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def narrow(method):
    """The options that make a published config as small as `AuthorsModel`."""
    options = {"backbone.base_channels": 4, "view_transformer.cell": CELL, "encoder.channels": WIDTH}
    if method in ("mvdet", "shot"):
        options |= {"neck.channels": 32} | ({"reducer.out_channels": WIDTH} if method == "shot" else {})
    else:
        options |= {"neck.in_channels": [32], "neck.out_channels": WIDTH}
    return {f"model.{key}": value for key, value in options.items()}


@torch.no_grad()
def run_authors(method, cameras, ground, images=None, rows_along_x=False, align_corners=False):
    """Saves theirs.pth in PyTorch's format of that time, and gives the outputs with rows along y."""
    torch.manual_seed(0)
    corners = GroundGrid(ground, CELL).centres() - CELL / 2
    model = AuthorsModel(cameras, corners.swapaxes(0, 1) if rows_along_x else corners, align_corners)
    images = torch.zeros(len(cameras), 3, *SIZE) if images is None else ViewPreprocessor().normalise(images)
    outputs, offsets = getattr(model, method)(images)
    torch.save(model.weights, "theirs.pth", _use_new_zipfile_serialization=False)
    return (outputs.T, offsets.flip(0).mT) if rows_along_x else (outputs, offsets)


@pytest.mark.parametrize(("dataset", "align_corners"), [("wildtrack", False), ("multiviewx", True)])
@pytest.mark.parametrize("method", ["mvdet", "shot", "mvdetr", "booster_shot"])
def test_a_converted_model_computes_what_the_authors_does(method, dataset, align_corners):
    cameras, ground = RIGS[dataset]
    images = torch.randint(256, (len(cameras), 3, *SIZE), generator=torch.manual_seed(1), dtype=torch.uint8)
    expected = run_authors(method, cameras, ground, images, dataset == "wildtrack", align_corners)
    cfg = load_config(f"{method}_{dataset}", narrow(method) | {"dataset.input_size": SIZE})
    convert(Path("theirs.pth"), cfg, Path("model.pth"), align_corners)
    predictor, outputs = load_model("model.pth", "cpu"), []
    predictor.detector.head.register_forward_hook(lambda *call: outputs.extend(each[0] for each in call[2]))
    predictor.predict(predictor.blank() | {"inputs": [images]})
    torch.testing.assert_close(outputs, list(expected), rtol=0, atol=2e-3 * expected[0].std())
    assert predictor.antialias == (method in ("mvdet", "shot"))


def test_test_takes_the_authors_conventions_from_the_file_alone(scene, tmp_path):
    reader = dict(type="RenderedDataset", data_root=str(scene), input_size=(48, 80))
    record = DATASETS.build({**reader, "split": "test"}).get_data_info(0)
    run_authors("mvdet", [view.camera for view in record["views"]], record["ground"])
    options = narrow("mvdet") | {f"dataset.{key}": value for key, value in reader.items()}
    cfg = load_config("mvdet_terrace", options | {"model.encoder.num_views": 3})
    cfg.dump("mine.py")
    run("convert", "theirs.pth", "mine.py", "--out", "model.pth")
    run("test", "mine.py", "model.pth", "--work-dir", "scores")
    used = load_config(next(tmp_path.glob("scores/*/config.py")))
    dataset = used.test_dataloader.dataset
    assert (used.model.view_transformer.warp, used.model.precision) == ("released", "float32")
    assert dataset.antialias and dataset.round_down
    assert torch.load("model.pth")["score_threshold"] == 0.4  # the config's is "auto"


def test_rounding_down_leaves_the_labels_where_they_are(scene):
    reader = dict(type="RenderedDataset", data_root=str(scene), split="train", input_size=SIZE)
    nearest, down = (
        DATASETS.build({**reader, "round_down": each}).metainfo["lattice"] for each in (False, True)
    )
    steps = np.column_stack([np.arange(1440), np.arange(1440)])
    assert (down.to_steps(down.to_metres(steps)) == steps).all()
    assert (down.to_steps(down.to_metres(steps + 0.9)) == steps).all()
    assert (nearest.to_steps(down.to_metres(steps + 0.9)) == steps + 1).all()


def test_antialiasing_gives_pillows_pixels():
    (camera, *_), ground = RIGS["wildtrack"]
    image = np.random.default_rng(0).integers(0, 256, (108, 192, 3), np.uint8)
    record = decoded_record([View.of(camera.resized((108, 192)))], [image], ground, SIZE)
    (resampled,) = ResampleViews()(record | {"antialias": True})["images"]
    expected = Image.fromarray(image).resize(SIZE[::-1], Image.Resampling.BILINEAR)
    assert np.abs(resampled.astype(int) - np.asarray(expected)).max() <= 1


@pytest.mark.parametrize(
    ("method", "dataset", "given", "options", "advice"),
    [
        ("mvdet", "wildtrack", "mvdet_multiviewx", {}, "MVDet for 7 cameras.*Use the config mvdet_wildtrack"),
        ("shot", "multiviewx", "mvdet_multiviewx", {}, "Use the config shot_multiviewx"),
        ("mvdetr", "wildtrack", "booster_shot_tr_wildtrack", {}, "Use the config mvdetr_wildtrack"),
        ("booster_shot", "multiviewx", "bev_crowd_locator_fast_pets", {}, "config booster_shot_multiviewx"),
        ("mvdetr", "wildtrack", "mvdetr_wildtrack", {"model.encoder.num_layers": 2}, "no encoder.layers.2"),
        ("shot", "multiviewx", "shot_wildtrack", {"model.encoder.num_views": 6}, "config shot_multiviewx"),
    ],
)
def test_weights_that_do_not_fit_are_told_their_config(method, dataset, given, options, advice):
    run_authors(method, *RIGS[dataset])
    cfg = load_config(given, narrow(given.rpartition("_")[0]) | options if "fast" not in given else {})
    with pytest.raises(InputError, match=advice):
        convert(Path("theirs.pth"), cfg, Path("model.pth"))
    assert not Path("model.pth").exists()


class Trap:
    def __reduce__(self):
        return Path.touch, (Path("sprung"),)


def test_other_files_are_refused_and_nothing_is_run_or_lost(refusal):
    for content, message in (
        ({"base.0.weight": Trap()}, "more than tensors"),
        ({"fc.weight": torch.ones(1)}, "not a checkpoint of MVDet"),
        ({"format_version": 1}, "already a bev_plugins model"),
    ):
        torch.save(content, "theirs.pth")
        assert message in refusal("convert", "theirs.pth", "mvdet_wildtrack", "--out", "model.pth")
    assert not Path("sprung").exists()
    Path("model.pth").write_text("mine")
    assert "--overwrite" in refusal("convert", "theirs.pth", "mvdet_wildtrack", "--out", "model.pth")
    assert "itself" in refusal(
        "convert", "theirs.pth", "mvdet_wildtrack", "--out", "theirs.pth", "--overwrite"
    )
    assert Path("model.pth").read_text() == "mine"
