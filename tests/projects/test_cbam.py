import pytest
import torch
from torch.nn import functional

from projects.cbam import CBAMNeck, CCGNeck


@pytest.fixture
def features():
    torch.manual_seed(0)
    return torch.randn(2, 64, 8, 12)


def everywhere(features):
    return torch.ones_like(features[:, :1], dtype=torch.bool)


@pytest.mark.parametrize("part", [CBAMNeck, CCGNeck])
def test_padding_does_not_sway_the_gates(features, part):
    neck, content = part(64, 4).eval(), functional.pad(everywhere(features), (0, 2))
    dark, bright = (neck(functional.pad(features, (0, 2), value=v), content) for v in (0, 9))
    torch.testing.assert_close(dark[..., :8], bright[..., :8])


def test_cbam_weighs_each_channel_and_each_pixel_once(features):
    weights = (CBAMNeck(64, 4)(features, everywhere(features)) / features).flatten(2).detach()
    assert 0 < weights.min() < weights.max() < 1
    assert torch.linalg.matrix_rank(weights, rtol=1e-4).tolist() == [1, 1]


def test_ccg_opens_a_gate_as_often_as_its_sigmoid_says_and_never_by_half(features):
    neck, many = CCGNeck(64, 4), features[:1, :, :1, :1].expand(4000, -1, -1, -1)
    logits = neck.mlp(many[0].flatten())
    gates = (neck(many, everywhere(many)) / many).flatten(1)
    assert gates.unique().tolist() == [0, 1]
    torch.testing.assert_close(gates.mean(0), logits.sigmoid(), atol=0.03, rtol=0)
    assert torch.equal(neck.eval()(many[:1], everywhere(many[:1])).flatten() != 0, logits > 0)


def test_ccg_learns_which_channels_to_shut(features):
    neck, wanted = CCGNeck(64, 4), features * (torch.arange(64) % 3 == 0)[:, None, None]
    optimiser = torch.optim.Adam(neck.parameters(), 0.05)
    for _ in range(60):
        optimiser.zero_grad()
        functional.mse_loss(neck(features, everywhere(features)), wanted).backward()
        optimiser.step()
    assert torch.equal(neck.eval()(features, everywhere(features)), wanted)
