"""The figures' presence and the work behind them. No test depends on how long anything takes."""

import json

import numpy as np
import pytest

from bev_plugins.benchmark import comparison
from bev_plugins.benchmark.workload import _site, make_workload
from bev_plugins.engine.config import load_config
from bev_plugins.engine.dataset_wrappers import first_dataset_config
from bev_plugins.registry import DATASETS
from tests.helpers import run


def test_it_prints_json_alone(config, capsys):
    run("benchmark", config, "--json", "--seconds", 0.01, "--skip", "baseline", "--people", 3)
    figures = json.loads(capsys.readouterr().out)
    assert min(figures[key] for key in ("frame_ms", "train_step_ms", "peak_mb")) > 0
    assert list(figures["stages_ms"]) == [
        *("decode", "preprocess", "backbone", "attention", "warp", "ground net", "positions", "tracking")
    ]


def test_the_table_compares_with_the_published_model(config, capsys, monkeypatch):
    monkeypatch.setattr(comparison, "_alone", lambda work, *arguments, **_: work(*arguments))
    run("benchmark", config, "--seconds", 0.01, "--skip", "training", "--cameras", 2, "--people", 3)
    table = capsys.readouterr().out
    assert "2 cameras" in table and "baseline is booster_shot_wildtrack" in table and "x)" in table


@pytest.mark.parametrize(
    ("name", "published", "size"),
    [
        ("booster_shot_fast_wildtrack", "booster_shot_wildtrack", (720, 1280)),
        ("bev_crowd_locator_fast_pets", "bev_crowd_locator_cityuhk", (432, 576)),
        ("booster_shot_terrace", "booster_shot_terrace", (288, 360)),
    ],
)
def test_the_baseline_is_the_published_config(name, published, size):
    baseline = comparison.baseline_of(load_config(name))
    assert baseline.filename.endswith(f"{published}.py")
    assert tuple(first_dataset_config(baseline.test_dataloader)["input_size"]) == size


def test_the_stored_rig_is_the_datasets(reference):
    reader = first_dataset_config(
        load_config("booster_shot_terrace", data_root=reference / "terrace").test_dataloader
    )
    record = DATASETS.build(reader).get_data_info(0)
    assert _site(reader) == ([view.camera for view in record["views"]], record["ground"])


def test_the_work_scales_as_asked(config):
    load = make_workload(load_config(config), people=8, cameras=5, area=4)
    assert len(load.images) == len(load.cameras) == 5
    np.testing.assert_allclose(load.ground.high - load.ground.low, [12, 10])
