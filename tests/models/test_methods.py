"""Every method and ablation that is a config of the dense detector."""

from copy import deepcopy
from functools import cache

import numpy as np
import pytest
import torch
import yaml
from mmengine.optim import build_optim_wrapper

from bev_plugins.engine.config import load_config, shipped_configs
from bev_plugins.registry import MODELS
from tests.helpers import CHECKOUT, random_batch, weights_without_gradient

# Counted on the authors' code, for Wildtrack's seven cameras and MultiviewX's six.
PARAMETERS = {
    "mvdet": (30_098_688, 27_739_392),
    "mvdet_ham": (30_141_408, 27_782_112),
    "shot": (19_196_416, 18_606_592),
    "shot_ham": (18_530_184, 17_940_360),
    "mvdetr": (12_409_896, 12_356_232),
    "booster_shot_tr": (12_490_160, 12_436_496),
}
CONFIGS = {
    name: path
    for name, path in shipped_configs().items()
    if name.startswith(("mvdet", "shot", "booster_shot"))
} | {path.stem: path for path in sorted(CHECKOUT.glob("projects/*/booster_shot*.py"))}


@cache
def config(name):
    return load_config(CONFIGS[name])


def narrow(name, cell=0.5):
    """The config's model with a quarter of the backbone's channels, a narrow ground net and coarse cells."""
    model = deepcopy(config(name).model)
    model.backbone.update(base_channels=16, init_cfg=None)
    model.view_transformer.cell, model.encoder.channels = cell, 32
    if "channels" in model.neck:
        model.neck.channels //= 4
    else:
        model.neck.in_channels = [channels // 4 for channels in model.neck.in_channels]
    torch.manual_seed(0)
    return MODELS.build(model)


@pytest.mark.parametrize("method", PARAMETERS)
def test_a_method_has_as_many_parameters_as_its_authors_code(method):
    with torch.device("meta"):
        models = [MODELS.build(config(f"{method}_{name}").model) for name in ("wildtrack", "multiviewx")]
    assert tuple(sum(each.numel() for each in model.parameters()) for model in models) == PARAMETERS[method]


def test_published_configs_have_the_released_gate_and_fast_ones_ours():
    necks = {name: config(name).model.get("attention") or {} for name in CONFIGS}
    gates = {
        ("fast" in name, neck.get("gate")) for name, neck in necks.items() if neck.get("type") == "HAMNeck"
    }
    assert gates == {(False, "released"), (True, "learned")}


@pytest.mark.parametrize("name", CONFIGS)
def test_every_config_trains_all_its_weights_on_nobody_and_on_a_crowd_and_predicts(name):
    cfg, model = config(name), narrow(name)
    views = cfg.model.encoder.get("num_views", 3)
    batch = random_batch([views, views], [0, 300], size=(32, 48))
    assert not weights_without_gradient(model, batch, cfg.optim_wrapper)
    with torch.no_grad():
        heatmaps = np.stack([sample.pred_heatmap for sample in model.eval().test_step(batch)])
    assert heatmaps.shape == (2, 6, 8)
    assert 0 <= heatmaps.min() <= heatmaps.max() <= 1


@pytest.mark.parametrize("method", [*PARAMETERS, "booster_shot", "booster_shot_fast"])
def test_float16_autocast_gives_the_losses_and_scores_of_float32(method):
    model, batch = narrow(f"{method}_terrace").eval(), random_batch([4], [2], size=(32, 48))
    model.precision, results = "float32", []
    for enabled in (False, True):
        with torch.autocast("cpu", torch.float16, enabled):
            inputs = model.data_preprocessor(batch)
            results.append((model(**inputs, mode="loss"), model(**inputs, mode="tensor")[0]))
    torch.testing.assert_close(*results, rtol=0.02, atol=1e-3)


@pytest.mark.parametrize("method", ["mvdet", "shot", "mvdetr"])
def test_a_method_learns_where_the_people_of_a_frame_are(method):
    model, batch = narrow(f"{method}_terrace", cell=0.25), random_batch([4], [2], size=(32, 48), seed=1)
    optimiser = build_optim_wrapper(model, dict(optimizer=dict(type="Adam", lr=1e-3, fused=True)))

    def error_after(steps):
        for _ in range(steps):
            model.train().train_step(batch, optimiser)
        with torch.no_grad():
            (sample,) = model.eval().test_step(batch)
        found, people = sample.pred_instances.positions[:2], sample.gt_instances.positions
        return np.linalg.norm(people[:, None] - found, axis=2).min(1, initial=np.inf).max()

    assert error_after(70) < 0.25 or error_after(70) < 0.25  # bfloat16's rounding can slow it down


def test_the_model_index_has_every_published_config_and_only_options_that_build():
    rows = yaml.safe_load((CHECKOUT / "model-index.yml").read_text())["Models"]
    published = {path for name, path in CONFIGS.items() if "fast" not in name and "cbam_terrace" not in name}
    published |= {shipped_configs()[f"bev_crowd_locator_{name}"] for name in ("cityuhk", "soccernet")}
    assert (
        published
        <= {CHECKOUT / row["Config"] for row in rows}
        <= {*CONFIGS.values(), *shipped_configs().values()}
    )
    with torch.device("meta"):
        for row in rows:
            if "Options" in row:
                MODELS.build(load_config(CHECKOUT / row["Config"], row["Options"]).model)
