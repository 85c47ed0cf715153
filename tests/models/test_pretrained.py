"""Pretrained weights reach the model whole, or are refused."""

import re

import numpy as np
import pytest
import torch
from mmengine.model import BaseModule
from safetensors.torch import save_file
from torch import nn

from bev_plugins.engine.config import load_config
from bev_plugins.errors import InputError
from bev_plugins.locating.boxes.detectors import DEFAULT_DETECTOR, load_detector
from bev_plugins.models import PretrainedBackbone
from bev_plugins.models.weights import find_weights, read_weights_file
from bev_plugins.registry import MODELS
from tests.helpers import CHECKOUT

SMALL = dict(type="ResNet", depth=18, base_channels=4)
THREE_STAGES = dict(num_stages=3, strides=(1, 2, 2), dilations=(1, 1, 1), out_indices=(2,))


@MODELS.register_module(force=True)
class OwnEncoder(BaseModule):
    def __init__(self, in_channels, init_cfg=None):
        super().__init__(init_cfg)
        self.conv, self.out_channels = nn.Conv2d(in_channels, in_channels, 1), in_channels


@MODELS.register_module(force=True)
class PlainWrapper(nn.Module):
    def __init__(self, in_channels, inner):
        super().__init__()
        self.inner, self.out_channels = MODELS.build(dict(inner, in_channels=in_channels)), in_channels


def saved(module, path, prefix=None):
    """Gives the module weights that no initialiser would, and returns the `init_cfg` that loads them."""
    for tensor in module.parameters():
        nn.init.uniform_(tensor, 2, 3)
    torch.save(module.state_dict(prefix=f"{prefix}." if prefix else ""), path)
    return dict(type="PretrainedBackbone", checkpoint=str(path), prefix=prefix)


def initialised(config):
    model = MODELS.build(config)
    model.init_weights()
    return model


def assert_same_weights(found, wanted):
    torch.testing.assert_close(
        dict(found.named_parameters()), dict(wanted.named_parameters()), rtol=0, atol=0
    )


@pytest.fixture
def model():
    return load_config("bev_crowd_locator_fast_cityuhk", {"model.backbone.init_cfg": None}).model


def test_a_trained_pose_network_wins_over_the_imagenet_weights_of_its_backbone(model, tmp_path):
    model.pose_net.update(in_channels=32, backbone=SMALL)
    imagenet, trained = MODELS.build(SMALL), MODELS.build(model.pose_net)
    model.pose_net.backbone.init_cfg = saved(imagenet, tmp_path / "imagenet.pth")
    assert_same_weights(initialised(model).pose_net.backbone, imagenet)
    model.pose_net.init_cfg = saved(trained, tmp_path / "pose.pth", "pose_net")
    assert_same_weights(initialised(model).pose_net, trained)


@pytest.mark.parametrize(
    "backbone", [dict(type="MobileNetV2", widen_factor=0.25), dict(type="CSPDarknet", widen_factor=0.125)]
)
def test_layers_that_initialise_themselves_keep_the_loaded_weights(backbone, tmp_path):
    trained = MODELS.build(backbone)
    assert_same_weights(initialised(dict(backbone, init_cfg=saved(trained, tmp_path / "w.pth"))), trained)


@pytest.mark.parametrize("wrapped", [False, True])
def test_an_init_cfg_inside_a_branch_is_used(wrapped, model, tmp_path):
    trained = OwnEncoder(64)
    encoder = dict(type="OwnEncoder", init_cfg=saved(trained, tmp_path / "w.pth"))
    model.bev_branch.encoder = dict(type="PlainWrapper", inner=encoder) if wrapped else encoder
    found = initialised(model).bev_branch.encoder
    assert_same_weights(found.inner if wrapped else found, trained)


def test_a_whole_branch_starts_from_another_models(model, tmp_path):
    trained = MODELS.build(model).image_branch
    model.image_branch.init_cfg = saved(trained, tmp_path / "w.pth", "image_branch")
    assert_same_weights(initialised(model).image_branch, trained)


def test_a_file_may_hold_later_stages_and_a_classifier(tmp_path):
    whole, backbone = MODELS.build(SMALL), MODELS.build(SMALL | THREE_STAGES)
    save_file(whole.state_dict() | {"fc.bias": torch.zeros(9)}, tmp_path / "w.safetensors")
    PretrainedBackbone(str(tmp_path / "w.safetensors"))(backbone)
    assert_same_weights(backbone.layer3, whole.layer3)


@pytest.mark.parametrize(("stored", "built"), [(18, 34), (34, 18), (101, 50)])
@pytest.mark.parametrize("stages", [{}, THREE_STAGES])
def test_a_network_of_another_depth_is_refused(stored, built, stages, tmp_path):
    save_file(MODELS.build(SMALL | dict(depth=stored)).state_dict(), tmp_path / "w.safetensors")
    with pytest.raises(InputError, match=r"w\.safetensors holds another model's weights"):
        PretrainedBackbone(str(tmp_path / "w.safetensors"))(MODELS.build(SMALL | stages | dict(depth=built)))


def test_a_deeper_detr_is_refused(tmp_path):
    weights = read_weights_file(find_weights(DEFAULT_DETECTOR, ""))
    extra = {
        key.replace("layer3.5", "layer3.6"): weights[key].clone() for key in weights if "layer3.5" in key
    }
    save_file(weights | extra, tmp_path / "deeper.safetensors")
    with pytest.raises(InputError, match="is not DETR with a ResNet-50"):
        load_detector(tmp_path / "deeper.safetensors").detect(np.zeros((64, 64, 3), np.uint8), (64, 64))


def test_every_default_download_is_pinned_to_a_commit():
    texts = [path.read_text() for path in CHECKOUT.glob("configs/**/*.py")]
    addresses = re.findall(r'hf://[^"\s]+', " ".join([DEFAULT_DETECTOR, *texts]))
    assert len(addresses) >= 5
    assert all(re.fullmatch(r"hf://[\w.-]+/[\w.-]+@[0-9a-f]{40}", address) for address in addresses)


def test_the_pinned_commit_is_the_one_that_is_downloaded():
    address = load_config("booster_shot_fast_terrace").model.backbone.init_cfg.checkpoint
    assert find_weights(address, "").parent.name == address.partition("@")[2]


@pytest.mark.parametrize(("ending", "revision"), [("", None), ("@v2", "v2"), ("@refs/pr/1", "refs/pr/1")])
def test_a_failed_download_says_how_to_supply_the_file(ending, revision, monkeypatch):
    asked = []

    def offline(repository, name, revision):
        asked.append((repository, revision))
        raise ConnectionError

    monkeypatch.setattr("huggingface_hub.hf_hub_download", offline)
    with pytest.raises(InputError, match=r"huggingface\.co/owner/name\b.*init_cfg\.checkpoint=FILE"):
        PretrainedBackbone(f"hf://owner/name{ending}")(nn.Identity())
    assert asked == [("owner/name", revision)]
