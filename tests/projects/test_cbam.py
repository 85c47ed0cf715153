import torch
from mmengine.optim import build_optim_wrapper
from torch.nn import functional

from bev_plugins.engine.config import load_config
from bev_plugins.registry import MODELS
from tests.helpers import CHECKOUT, random_batch


def test_the_example_part_ignores_padding_and_learns_inside_the_detector():
    torch.manual_seed(0)
    cfg = load_config(CHECKOUT / "projects/cbam/booster_shot_cbam_terrace.py")
    model = MODELS.build(cfg.model)
    features, content = torch.randn(1, 64, 8, 12), functional.pad(torch.ones(1, 1, 8, 12).bool(), (0, 2))
    dark, bright = (model.attention(functional.pad(features, (0, 2), value=v), content) for v in (0, 9))
    torch.testing.assert_close(dark[..., :8], bright[..., :8])
    before = model.attention.spatial.weight.clone()
    optimiser = build_optim_wrapper(model, cfg.optim_wrapper)
    model.train_step(random_batch(), optimiser)
    assert (model.attention.spatial.weight - before).abs().max() > 1e-3
