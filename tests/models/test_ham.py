import pytest
import torch
from torch.nn import functional

from bev_plugins.models import HAMNeck


@pytest.fixture
def features():
    torch.manual_seed(0)
    return torch.randn(2, 64, 6, 9)


def everywhere(features):
    return torch.ones_like(features[:, :1], dtype=torch.bool)


def by_the_recipe(neck, features, planes, gate):
    """One view and one plane at a time, with indexing."""
    first, second = neck.spatial_gates.convs
    for view in features:
        logits = neck.channel_gate.mlp(view.mean((1, 2))) + neck.channel_gate.mlp(view.amax((1, 2)))
        scores = logits.view(-1, planes).softmax(0 if gate == "paper" else 1)
        for plane in range(planes):
            picks = scores[:, plane].argsort(descending=True)[: len(view) // planes]
            if planes == 1:
                chosen = view * (scores[:, 0] if gate == "paper" else logits.sigmoid())[:, None, None]
            elif gate == "learned":
                chosen = (view * planes * scores[:, plane, None, None])[sorted(picks.tolist())]
            else:
                chosen = view[picks]
            pooled = torch.stack([chosen.amax(0), chosen.mean(0)])
            hidden = functional.conv2d(pooled, first.weight.chunk(planes)[plane], padding=3)
            yield chosen * functional.conv2d(hidden, second.weight[plane, None], padding=3).sigmoid()


@pytest.mark.parametrize("planes", [1, 4])
@pytest.mark.parametrize("gate", ["learned", "released", "paper"])
def test_it_computes_the_recipe(features, gate, planes):
    neck = HAMNeck(64, planes, gate=gate)
    expected = torch.cat(list(by_the_recipe(neck, features, planes, gate))).view_as(features)
    torch.testing.assert_close(neck(features, everywhere(features)), expected)


@pytest.mark.parametrize(
    ("gate", "planes", "learns"),
    [("learned", 4, True), ("released", 4, False), ("paper", 4, False), ("released", 1, True)],
)
def test_which_gates_learn(features, gate, planes, learns):
    neck = HAMNeck(64, planes, gate=gate)
    neck(features, everywhere(features)).square().sum().backward()
    gradient = neck.channel_gate.mlp[2].bias.grad
    assert (gradient is not None and bool(gradient.any())) == learns


def test_mixing_reads_only_the_top_k_channels(features):
    gate = HAMNeck(64, 4, top_k=5, mix=True).channel_gate
    logits = gate.logits(features, everywhere(features))
    read = gate.selection(logits).ne(0).any(2)
    assert torch.equal(read, torch.zeros_like(read).scatter(2, logits.softmax(1).topk(5).indices, True))


def test_padding_does_not_sway_the_choice(features):
    gate = HAMNeck(64, 4).channel_gate
    padded, content = functional.pad(features, (0, 3), value=50), functional.pad(everywhere(features), (0, 3))
    torch.testing.assert_close(gate.logits(padded, content), gate.logits(features, everywhere(features)))
    assert gate(padded, torch.zeros_like(content)).isfinite().all()
