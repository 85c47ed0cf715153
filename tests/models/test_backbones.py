import pytest
import torch

from bev_plugins.engine.config import load_config
from bev_plugins.errors import InputError
from bev_plugins.registry import MODELS
from tests.backbones import METHODS, train_test_and_predict
from tests.helpers import random_batch, weights_without_gradient

SWIN = dict(
    type="SwinTransformer", embed_dims=8, depths=(2, 1, 1, 1), num_heads=(1, 1, 2, 2), out_indices=(1, 2, 3)
)
FPN = dict(type="FPN", in_channels=[16, 32, 64], out_channels=32, num_outs=3)


def build(method, **parts):
    cfg = load_config(method)
    cfg.model.update({name: None for name in parts})
    cfg.model.update(parts)
    torch.manual_seed(0)
    return MODELS.build(cfg.model), cfg


@pytest.mark.parametrize("method", METHODS)
def test_a_pretrained_swin_with_an_fpn_trains_tests_and_predicts(method, tmp_path):
    start = {name: value + 0.01 for name, value in MODELS.build(SWIN).named_parameters()}
    torch.save(MODELS.build(SWIN).state_dict() | start, tmp_path / "swin.pth")
    init_cfg = dict(type="PretrainedBackbone", checkpoint=str(tmp_path / "swin.pth"))
    trained = train_test_and_predict(method, dict(SWIN, init_cfg=init_cfg), FPN, tmp_path)
    for name, value in start.items():
        torch.testing.assert_close(trained[f"backbone.{name}"], value, rtol=0, atol=1e-4)


@pytest.mark.parametrize(
    ("method", "neck"),
    [
        ("booster_shot_fast_scene", FPN),
        ("booster_shot_fast_scene", [FPN, dict(type="MergeNeck", in_channels=[32] * 3, out_channels=16)]),
        (
            "bev_crowd_locator_fast_scene",
            dict(type="ChannelMapper", in_channels=[16, 32, 64], out_channels=32),
        ),
        ("bev_crowd_locator_fast_scene", None),
    ],
)
def test_every_level_learns_as_distributed_training_requires(method, neck):
    backbone = dict(SWIN, drop_path_rate=0.0, out_indices=(1, 2, 3) if neck else (3,))
    model, cfg = build(method, backbone=backbone, neck=neck)
    batch = random_batch([METHODS[method]], [3], size=(128, 192))
    idle = weights_without_gradient(model, batch, cfg.optim_wrapper)
    assert not [name for name in idle if name.startswith(("backbone", "neck"))]
    assert model.extract_feat(torch.zeros(1, 3, 64, 96)).shape[2:] == ((8, 12) if neck else (2, 3))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("neck", "cause"),
    [
        (dict(FPN, in_channels=[16, 32, 128]), r"gives \[16, 32, 64\]"),
        (dict(FPN, in_channels=[32, 64]), r"gives \[16, 32, 64\]"),
        (dict(type="MergeNeck", in_channels=[16, 32], out_channels=32), r"gives \[16, 32, 64\]"),
        (dict(type="UpsampleNeck", channels=32), "have 64 channels"),
    ],
)
def test_channels_that_do_not_fit_are_named(method, neck, cause):
    with pytest.raises(InputError, match=cause):
        build(method, backbone=SWIN, neck=neck)[0].extract_feat(torch.zeros(1, 3, 64, 96))


def test_a_later_part_cannot_contradict_the_one_before():
    with pytest.raises(InputError, match="in_channels=7, but MergeNeck gives 64"):
        build("booster_shot_fast_scene", reducer=dict(type="DilatedReducer", in_channels=7))


@pytest.mark.parametrize(("depth", "third"), [(18, 2), (34, 6), (50, 6), (101, 23), (152, 36)])
def test_the_dilated_resnet_has_stride_8_at_every_depth(depth, third):
    net = MODELS.build(dict(type="DilatedResNet", depth=depth, base_channels=4))
    assert net(torch.zeros(1, 3, 32, 48))[0].shape == (1, 32 if depth < 50 else 128, 4, 6)
    convs = [block.conv1 if depth < 50 else block.conv2 for block in (*net.layer3, *net.layer4)]
    assert [conv.dilation[0] for conv in convs] == [1] + [2] * third + [4] * (1 if depth == 18 else 2)
    with pytest.raises(InputError, match=f"needs {len(convs)} numbers"):
        MODELS.build(dict(type="DilatedResNet", depth=depth, base_channels=4, block_dilations=[1]))
